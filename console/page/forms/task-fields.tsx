// What the forms for a task, a batch and a schedule have in common.
import { createContext, type ComponentChildren, type InputHTMLAttributes, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { usePolled, type ApiError } from "../api.js";
import { Empty, Heading, Problem } from "../controls.js";

/** The agents that the form offers, and why the API last refused the form. */
const FormContext = createContext<{ agents: string[]; error?: ApiError }>({ agents: [] });

type FieldProps = { name: string; label: string; hint?: string };

export function Field({ name, label, hint, children }: FieldProps & { children: ComponentChildren }): JSX.Element {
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
const control = (name: string, error: ApiError | undefined) => ({
  id: name,
  name,
  "aria-describedby": `${name}-hint`,
  "aria-invalid": error?.field === name,
});

export function InputField({ name, label, hint, ...attributes }: FieldProps & InputHTMLAttributes): JSX.Element {
  return (
    <Field name={name} label={label} hint={hint}>
      <input {...control(name, useContext(FormContext).error)} {...attributes} />
    </Field>
  );
}

export function textIn(form: HTMLFormElement, name: string): string | undefined {
  return (new FormData(form).get(name) as string | null)?.trim() || undefined;
}

export function taskIn(form: HTMLFormElement): object {
  const askBefore = textIn(form, "policy")
    ?.split(",")
    .map((text) => text.trim())
    .filter(Boolean);
  const receipts = textIn(form, "receipts")?.split(/\s*\n\s*/);
  return {
    instruction: textIn(form, "instruction"),
    startUrl: textIn(form, "startUrl"),
    agent: textIn(form, "agent"),
    policy: (askBefore ?? receipts) && { askBefore, receipts },
  };
}

interface FormPageProps {
  title: string;
  /** Why the API last refused the form. */
  error: ApiError | undefined;
  buttons: ComponentChildren;
  children: ComponentChildren;
  onSubmit: (form: HTMLFormElement) => void;
  onInput?: () => void;
}

/** Shows its form only when there is an agent to choose. */
export function FormPage({ title, error, buttons, children, onSubmit, onInput }: FormPageProps): JSX.Element {
  const { data: agents, error: unreachable } = usePolled<string[]>("/api/agents", 5000);
  const submit = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    onSubmit(event.currentTarget);
  };
  return (
    <div class="narrow">
      <Heading title={title} />
      <Problem error={unreachable} />
      {agents?.length === 0 && (
        <Empty title="No agent is being served">
          Define one in the config file, and start a worker. It then appears here.
        </Empty>
      )}
      {agents && agents.length > 0 && (
        <form class="card pad stack wide" onSubmit={submit} onInput={onInput}>
          <FormContext.Provider value={{ agents, error }}>{children}</FormContext.Provider>
          <Problem error={error} />
          <div class="buttons">{buttons}</div>
        </form>
      )}
    </div>
  );
}

export function TaskFields({ hint }: { hint: string }): JSX.Element {
  const { agents, error } = useContext(FormContext);
  return (
    <>
      <Field name="instruction" label="What should be done?" hint={hint}>
        <textarea {...control("instruction", error)} rows={5} required />
      </Field>
      <InputField name="startUrl" label="Start page" hint="Optional." inputMode="url" placeholder="https://" />
      <Field name="agent" label="Agent" hint="It brings the model, the logins and rules of its own.">
        <select {...control("agent", error)}>
          {agents.map((agent) => (
            <option>{agent}</option>
          ))}
        </select>
      </Field>
      <InputField
        name="policy"
        label="Ask before"
        hint="Optional. Names of buttons that need an approval, with commas between: Pay, Delete"
      />
      <Field
        name="receipts"
        label="Receipts pages"
        hint="Optional. Pages that list what the task makes, one on each line, such as /payments. Perdure checks its work there."
      >
        <textarea {...control("receipts", error)} rows={2} spellcheck={false} />
      </Field>
    </>
  );
}
