import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { UNKNOWN_SITE } from "../../src/loop/journal/endpoints.js";
import type { SiteRule } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayStart, usePolled } from "./api.js";
import { Empty, Heading, Problem, When } from "./controls.js";
import { InputField, textIn } from "./forms/task-fields.js";
import { Badge } from "./parts.js";
import { Link } from "./router.js";
import { honest, type BadgeWords } from "./words.js";

const KINDS: Record<SiteRule["kind"], BadgeWords> = {
  saves_nothing: ["Saves nothing", "info"],
  receipts: ["Receipts page", "good"],
  varies: ["Changes by itself", "info"],
  unreadable: ["Cannot be read", "warn"],
};

const FORGETTING: Record<SiteRule["kind"], string> = {
  saves_nothing: "Its requests will count as writes again.",
  receipts: "Perdure will no longer look there.",
  varies: "Such a change will need a second approval again.",
  unreadable: "It has no effect.",
};

function Rule({ rule, onChange }: { rule: SiteRule; onChange: () => void }): JSX.Element {
  const { id, origin, kind, pattern, url, covers, by, at, task } = rule;
  const mayForget = useMayStart();
  const [asked, setAsked] = useState(false);
  const { busy, error, run } = useAction();
  const forget = () =>
    run(() => send(apiPath("sites", origin ?? UNKNOWN_SITE, "rules", id), {}, "DELETE").then(onChange));
  return (
    <article class="card pad stack" aria-label={`Rule ${id}`}>
      <div class="row">
        <Badge of={KINDS[kind]} />
        <span class="small muted push">{id}</span>
      </div>
      <p class="text">{honest(covers)}</p>
      {pattern && <pre>{honest(pattern)}</pre>}
      {url && <pre>{honest(url)}</pre>}
      {at && (
        <p class="small muted">
          Made by {by} <When time={at} />
          {task && (
            <>
              , in {kind === "receipts" ? "" : "answer to "}
              <Link to={pathTo("tasks", task)}>{task}</Link>
            </>
          )}
        </p>
      )}
      {mayForget && (
        <div class={`buttons${asked ? " notice bad" : ""}`}>
          {asked && <span>Forget this rule? {FORGETTING[kind]}</span>}
          <button class="danger" key="forget" aria-disabled={busy} onClick={asked ? forget : () => setAsked(true)}>
            {asked ? "Yes, forget it" : "Forget…"}
          </button>
          {asked && <button onClick={() => setAsked(false)}>Back</button>}
        </div>
      )}
      <Problem error={error} />
    </article>
  );
}

function NewReceiptsPage({ onAdded, onCancel }: { onAdded: () => void; onCancel: () => void }): JSX.Element {
  const { busy, error, run } = useAction();
  const add = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const [url, control, origin] = ["url", "control", "origin"].map((name) => textIn(event.currentTarget, name));
    run(() => send("/api/receipts-pages", { url, control, origin }).then(onAdded));
  };
  return (
    <form class="card pad stack" aria-label="New receipts page" onSubmit={add}>
      <InputField
        name="url"
        label="Address"
        hint="A page that lists what the site's submissions make. {{Invoice}} stands for the value of the field Invoice."
        inputMode="url"
        placeholder="https://"
        required
      />
      <InputField name="control" label="Control" hint='Optional. Only for its submissions: button "Pay"' />
      <InputField
        name="origin"
        label="Site"
        hint="Optional. The origin that the submissions go to, if it is not the page's."
      />
      <Problem error={error} />
      <div class="buttons">
        <button class="primary" aria-disabled={busy}>
          Add
        </button>
        <button type="button" onClick={onCancel}>
          Back
        </button>
      </div>
    </form>
  );
}

export function Sites(): JSX.Element {
  // It is not polled, since a listing may have to read every stored result.
  const { data, error, refresh } = usePolled<SiteRule[]>("/api/sites");
  const [mayAdd, [adding, setAdding]] = [useMayStart(), useState(false)];
  const added = () => {
    setAdding(false);
    refresh();
  };
  return (
    <>
      <Heading title="Sites">
        {mayAdd && !adding && (
          <button class="push" onClick={() => setAdding(true)}>
            Add a receipts page
          </button>
        )}
      </Heading>
      <Problem error={error} />
      {data?.length === 0 && !adding && (
        <Empty title="No site rules yet">
          When an admin answers a possible repeat with “This saves nothing”, the rule appears here. So does a page on
          which the model has found a receipt.
        </Empty>
      )}
      <div class="stack wide">
        {adding && <NewReceiptsPage onAdded={added} onCancel={() => setAdding(false)} />}
        {[...new Set(data?.map(({ origin }) => origin))].map((site) => (
          <section class="stack" key={site ?? UNKNOWN_SITE}>
            <h2 class="text">{site ?? "Unknown site"}</h2>
            {data?.map((rule) => rule.origin === site && <Rule key={rule.id} rule={rule} onChange={refresh} />)}
          </section>
        ))}
      </div>
    </>
  );
}
