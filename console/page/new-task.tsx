import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "../api/schemas.js";
import { pathTo } from "../paths.js";
import { send, useAction, usePolled } from "./api.js";
import { Empty, Heading, Problem } from "./controls.js";
import { navigate } from "./router.js";

function Field({
  name,
  label,
  hint,
  children,
}: {
  name: string;
  label: string;
  hint?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="stack tight">
      <label for={name}>{label}</label>
      {children}
      {hint && (
        <p class="small muted" id={`${name}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function NewTask(): JSX.Element {
  const { data: agents, error: unreachable } = usePolled<string[]>("/api/agents", 5000);
  const { busy, error, run } = useAction();
  // With this, a form that is sent again after a lost answer finds its task rather than start a second.
  const [fallbackId] = useState(
    () =>
      `task-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`,
  );
  const start = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const given = (name: string) => (form.get(name) as string | null)?.trim() || undefined;
    const askBefore = given("policy");
    const task = {
      id: given("id") ?? fallbackId,
      instruction: given("instruction"),
      startUrl: given("startUrl"),
      agent: given("agent"),
      policy: askBefore && {
        askBefore: askBefore
          .split(",")
          .map((text) => text.trim())
          .filter(Boolean),
      },
    };
    run(async () => navigate(pathTo("tasks", (await send<Status>("/api/tasks", task)).id)));
  };
  const own = (name: string) => ({
    id: name,
    name,
    "aria-describedby": `${name}-hint`,
    "aria-invalid": error?.field === name,
  });
  return (
    <div class="narrow">
      <Heading title="New task" />
      <Problem error={unreachable} />
      {agents?.length === 0 && (
        <Empty title="No agent is being served">
          Define one in the config file, and start a worker. It then appears here.
        </Empty>
      )}
      {agents && agents.length > 0 && (
        <form class="card pad stack wide" onSubmit={start}>
          <Field
            name="instruction"
            label="What should be done?"
            hint="Give every value that it needs, and no password."
          >
            <textarea {...own("instruction")} rows={5} required />
          </Field>
          <Field name="startUrl" label="Start page" hint="Optional.">
            <input {...own("startUrl")} type="url" placeholder="https://" />
          </Field>
          <Field name="agent" label="Agent" hint="It brings the model, the logins and rules of its own.">
            <select {...own("agent")}>
              {agents.map((agent) => (
                <option>{agent}</option>
              ))}
            </select>
          </Field>
          <Field
            name="policy"
            label="Ask before"
            hint="Optional. Names of buttons that need an approval, with commas between: Pay, Delete"
          >
            <input {...own("policy")} />
          </Field>
          <Field
            name="id"
            label="Id"
            hint="Optional. An id never runs twice, so the invoice's number makes a good one."
          >
            <input {...own("id")} maxLength={200} />
          </Field>
          <Problem error={error} />
          <div class="buttons">
            <button class="primary" aria-disabled={busy}>
              Start task
            </button>
          </div>
        </form>
      )}
    </div>
  );
}
