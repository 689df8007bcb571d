import type { JSX } from "preact";
import { count } from "../../src/base/text.js";
import type { Limit, PausedLogin } from "../api/office-schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayStart, usePolled } from "./api.js";
import { Problem, When } from "./controls.js";
import { Field, InputField, textIn } from "./forms/task-fields.js";
import { Link } from "./router.js";
import { honest } from "./words.js";

const KINDS: Record<Limit["kind"], string> = { site: "Site", login: "Login", agent: "Agent" };

export function Limits(): JSX.Element {
  const { data = [], error, refresh } = usePolled<Limit[]>("/api/limits", 2000);
  const action = useAction();
  const mayChange = useMayStart();
  const submit = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = event.currentTarget;
    const limit = { kind: textIn(form, "kind"), name: textIn(form, "name"), max: Number(textIn(form, "max")) };
    action.run(() => send("/api/limits", limit).then(() => (form.reset(), refresh())));
  };
  return (
    <section class="card pad stack limits" aria-label="Limits">
      <h2>Limits</h2>
      <p class="muted">How many tasks may use one site, login or agent at once, on all workers together.</p>
      {data.map(({ kind, name, max, running, waiting }) => (
        <div key={`${kind} ${name}`} class="row">
          <span>
            {KINDS[kind]} <b>{honest(name)}</b>: at most {count(max, "task")}.{" "}
            <span class="muted">
              {running} running, {waiting} waiting
            </span>
          </span>
          {mayChange && (
            <button
              class="push"
              aria-label={`Remove the limit of ${name}`}
              onClick={() => action.run(() => send("/api/limits", { kind, name }).then(refresh))}
            >
              Remove
            </button>
          )}
        </div>
      ))}
      {mayChange && (
        <form class="stack" onSubmit={submit}>
          <div class="pair">
            <Field name="kind" label="For">
              <select id="kind" name="kind">
                {Object.entries(KINDS).map(([kind, words]) => (
                  <option value={kind}>{words}</option>
                ))}
              </select>
            </Field>
            <InputField
              name="name"
              label="Which"
              hint="A host, the name of a secret or saved login, or an agent's name."
              required
            />
            <InputField name="max" label="Tasks at once" type="number" min={1} max={1000} defaultValue={1} required />
          </div>
          <div class="buttons">
            <button aria-disabled={action.busy}>Set limit</button>
          </div>
        </form>
      )}
      <Problem error={action.error ?? error} />
    </section>
  );
}

/** It stands below every page, since work waits for as long as a login is paused. */
export function PausedLogins(): JSX.Element {
  const { data = [], refresh } = usePolled<PausedLogin[]>("/api/paused-logins", 5000);
  const { error, run } = useAction();
  const mayResume = useMayStart();
  return (
    <>
      {data.map(({ name, host, task, at }) => (
        <div key={task} class="buttons notice warn paused-login" role="note">
          <span>
            {honest(host)} <Link to={pathTo("tasks", task)}>refused a sign-in</Link> with {name} <When time={at} />.
            Tasks that need it wait, so that the account is not locked. Give the secret a new value, or put the account
            right and resume.
          </span>
          {mayResume && (
            <button onClick={() => run(() => send(apiPath("paused-logins", name), {}, "DELETE").then(refresh))}>
              Resume {name}
            </button>
          )}
          <Problem error={error} />
        </div>
      ))}
    </>
  );
}
