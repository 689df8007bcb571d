// What the forms for a task, a batch and a schedule have in common.
import type { ComponentChildren, JSX } from "preact";
import { usePolled, type ApiError } from "./api.js";
import { Empty, Heading, Problem } from "./controls.js";

export function Field({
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

/** Ties a control to its `Field`, and to a refusal that names it. */
export const control = (name: string, error: ApiError | undefined) => ({
  id: name,
  name,
  "aria-describedby": `${name}-hint`,
  "aria-invalid": error?.field === name,
});

export function textIn(form: HTMLFormElement, name: string): string | undefined {
  return (new FormData(form).get(name) as string | null)?.trim() || undefined;
}

export function taskIn(form: HTMLFormElement): object {
  const askBefore = textIn(form, "policy")
    ?.split(",")
    .map((text) => text.trim())
    .filter(Boolean);
  return {
    instruction: textIn(form, "instruction"),
    startUrl: textIn(form, "startUrl"),
    agent: textIn(form, "agent"),
    policy: askBefore && { askBefore },
  };
}

/** Shows its form only when there is an agent to choose. */
export function FormPage({
  title,
  children,
}: {
  title: string;
  children: (agents: string[]) => ComponentChildren;
}): JSX.Element {
  const { data: agents, error } = usePolled<string[]>("/api/agents", 5000);
  return (
    <div class="narrow">
      <Heading title={title} />
      <Problem error={error} />
      {agents?.length === 0 && (
        <Empty title="No agent is being served">
          Define one in the config file, and start a worker. It then appears here.
        </Empty>
      )}
      {agents && agents.length > 0 && children(agents)}
    </div>
  );
}

export function TaskFields({ agents, hint, error }: { agents: string[]; hint: string; error?: ApiError }): JSX.Element {
  return (
    <>
      <Field name="instruction" label="What should be done?" hint={hint}>
        <textarea {...control("instruction", error)} rows={5} required />
      </Field>
      <Field name="startUrl" label="Start page" hint="Optional.">
        <input {...control("startUrl", error)} inputMode="url" placeholder="https://" />
      </Field>
      <Field name="agent" label="Agent" hint="It brings the model, the logins and rules of its own.">
        <select {...control("agent", error)}>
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
        <input {...control("policy", error)} />
      </Field>
    </>
  );
}
