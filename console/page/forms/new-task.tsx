import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "../../api/schemas.js";
import { pathTo } from "../../paths.js";
import { send, useAction } from "../api.js";
import { navigate } from "../router.js";
import { FormPage, InputField, TaskFields, taskIn, textIn } from "./task-fields.js";

export function NewTask(): JSX.Element {
  const { busy, error, run } = useAction();
  // With a fixed id, a form that is sent again after a lost answer finds its task rather than start a second.
  const [fallbackId] = useState(
    () =>
      `task-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`,
  );
  const start = (form: HTMLFormElement) => {
    const task = { ...taskIn(form), id: textIn(form, "id") ?? fallbackId };
    run(async () => navigate(pathTo("tasks", (await send<Status>("/api/tasks", task)).id)));
  };
  const buttons = (
    <button class="primary" aria-disabled={busy}>
      Start task
    </button>
  );
  return (
    <FormPage title="New task" error={error} buttons={buttons} onSubmit={start}>
      <TaskFields hint="Give every value that it needs, and no password." />
      <InputField
        name="id"
        label="Id"
        hint="Optional. An id never runs twice, so the invoice's number makes a good one."
        maxLength={200}
      />
    </FormPage>
  );
}
