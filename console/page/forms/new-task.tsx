import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "../../api/schemas.js";
import { apiPath, pathTo } from "../../paths.js";
import { ApiError, get, upload, useAction } from "../api.js";
import { Link, navigate } from "../router.js";
import { FormPage, InputField, TaskFields, taskIn, textIn } from "./task-fields.js";

const exists = (id: string) =>
  get(apiPath("tasks", id)).then(
    () => true,
    (error: ApiError) => (error.status === 404 || error.status === 400 ? false : Promise.reject(error)),
  );

export function NewTask(): JSX.Element {
  const { busy, error, run } = useAction();
  // With a fixed id, a form that is sent again after a lost answer finds its task rather than start a second.
  const [fallbackId] = useState(
    () =>
      `task-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`,
  );
  const [taken, setTaken] = useState<string>();
  const start = (form: HTMLFormElement) => {
    const id = textIn(form, "id");
    const task = { ...taskIn(form), id: id ?? fallbackId };
    run(async () => {
      const isTaken = id !== undefined && (await exists(id));
      setTaken(isTaken ? id : undefined);
      if (isTaken)
        throw new ApiError(409, "Nothing was started: a task has this id, and an id never runs twice.", "id");
      navigate(pathTo("tasks", (await upload<Status>("/api/tasks", form, task)).id));
    });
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
      {taken !== undefined && <Link to={pathTo("tasks", taken)}>See the task that has this id</Link>}
    </FormPage>
  );
}
