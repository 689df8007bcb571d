// What the forms for a task, a batch and a schedule have in common.
import { createContext, type ComponentChildren, type InputHTMLAttributes, type JSX } from "preact";
import { useContext, useRef } from "preact/hooks";
import type { SessionPolicyOptions } from "../../../src/loop/policy/policy-options.js";
import { usePolled, type ApiError } from "../api.js";
import { Empty, Heading, Problem } from "../controls.js";
import { rulesWords } from "../rules-words.js";
import { agentWords, honest } from "../words.js";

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

/** From a field that has commas between its items. */
export function listIn(form: HTMLFormElement, name: string): string[] | undefined {
  return textIn(form, name)
    ?.split(",")
    .map((text) => text.trim())
    .filter(Boolean);
}

export const useAgents = (): string[] => useContext(FormContext).agents;

export function taskIn(form: HTMLFormElement): Partial<TaskSettings> {
  const askBefore = listIn(form, "policy");
  const receipts = textIn(form, "receipts")?.split(/\s*\n\s*/);
  return {
    instruction: textIn(form, "instruction"),
    startUrl: textIn(form, "startUrl"),
    agent: textIn(form, "agent"),
    policy: (askBefore ?? receipts) && { askBefore, receipts },
    outcomes: listIn(form, "outcomes"),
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

/** Shows its form once there is an agent to choose. The form then stays, so that a worker's restart loses nothing. */
export function FormPage({ title, error, buttons, children, onSubmit, onInput }: FormPageProps): JSX.Element {
  const { data: offered, error: unreachable } = usePolled<string[]>("/api/agents", 5000);
  const seen = useRef(new Set<string>()).current;
  for (const agent of offered ?? []) seen.add(agent);
  const agents = offered && [...seen];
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
          Define one in the config file, and start a worker with <code>perdure worker</code>. It then appears here.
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

export interface TaskSettings {
  instruction: string;
  startUrl?: string;
  agent: string;
  policy?: SessionPolicyOptions;
  outcomes?: string[];
}

/** @param given what the fields begin with */
export function TaskFields({ hint, given }: { hint: string; given?: TaskSettings }): JSX.Element {
  const { agents, error } = useContext(FormContext);
  const { askBefore, receipts, ...others } = given?.policy ?? {};
  // The field cannot show a name that has a comma, so such a rule is left as it is.
  const isEditable = !askBefore?.some((name) => name.includes(","));
  const rules = rulesWords(isEditable ? others : { ...others, askBefore });
  return (
    <>
      <Field name="instruction" label="What should be done?" hint={hint}>
        <textarea {...control("instruction", error)} rows={5} required defaultValue={given?.instruction} />
      </Field>
      <InputField
        name="startUrl"
        label="Start page"
        hint="Optional."
        inputMode="url"
        placeholder="https://"
        defaultValue={given?.startUrl}
      />
      <Field name="agent" label="Agent" hint="It brings the model, the logins and rules of its own.">
        <select {...control("agent", error)}>
          {[...new Set([...(given ? [given.agent] : []), ...agents])].map((agent) => (
            <option key={agent} value={agent}>
              {agentWords(agent)}
            </option>
          ))}
        </select>
      </Field>
      {isEditable && (
        <InputField
          name="policy"
          label="Ask before"
          hint="Optional. Names of buttons that need an approval, with commas between: Pay, Delete"
          defaultValue={askBefore?.join(", ")}
        />
      )}
      {rules.length > 0 && <p class="small muted text">It keeps its other rules: {honest(rules.join("; "))}.</p>}
      <Field
        name="receipts"
        label="Receipts pages"
        hint="Optional. Pages that list what the task makes, one on each line, such as /payments. Perdure checks its work there."
      >
        <textarea {...control("receipts", error)} rows={2} spellcheck={false} defaultValue={receipts?.join("\n")} />
      </Field>
      <div class="pair">
        <InputField
          name="outcomes"
          label="Other outcomes"
          hint="Optional. Endings that are no failure, with commas between: already paid, on hold"
          defaultValue={given?.outcomes?.join(", ")}
        />
        <InputField
          name="files"
          label="Documents"
          hint={`Optional. It may read and upload them.${given ? " If you choose none, it keeps those that it has." : ""}`}
          type="file"
          multiple
        />
      </div>
    </>
  );
}

export function Tick({ name, children, ...attributes }: { name: string } & InputHTMLAttributes): JSX.Element {
  return (
    <label class="row tick">
      <input type="checkbox" name={name} {...attributes} /> <span>{children}</span>
    </label>
  );
}
