import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "../api/schemas.js";
import { pathTo } from "../paths.js";
import { send, useAction } from "./api.js";
import { Problem } from "./controls.js";
import { navigate } from "./router.js";
import { control, Field, FormPage, TaskFields, taskIn, textIn } from "./task-fields.js";

export function NewTask(): JSX.Element {
  const { busy, error, run } = useAction();
  // With this, a form that is sent again after a lost answer finds its task rather than start a second.
  const [fallbackId] = useState(
    () =>
      `task-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`,
  );
  const start = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const task = { ...taskIn(event.currentTarget), id: textIn(event.currentTarget, "id") ?? fallbackId };
    run(async () => navigate(pathTo("tasks", (await send<Status>("/api/tasks", task)).id)));
  };
  return (
    <FormPage title="New task">
      {(agents) => (
        <form class="card pad stack wide" onSubmit={start}>
          <TaskFields agents={agents} error={error} hint="Give every value that it needs, and no password." />
          <Field
            name="id"
            label="Id"
            hint="Optional. An id never runs twice, so the invoice's number makes a good one."
          >
            <input {...control("id", error)} maxLength={200} />
          </Field>
          <Problem error={error} />
          <div class="buttons">
            <button class="primary" aria-disabled={busy}>
              Start task
            </button>
          </div>
        </form>
      )}
    </FormPage>
  );
}
