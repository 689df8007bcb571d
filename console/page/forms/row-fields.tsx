// What the forms for a batch and for a schedule that runs one have in common: finding the rows, their stages and their files.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Stage } from "../../api/office-schemas.js";
import { agentWords } from "../words.js";
import { LABELS } from "./batch-words.js";
import { Field, InputField, listIn, textIn, useAgents } from "./task-fields.js";

const MAX_STAGES = 9;

/** The form has no field for some of a stage's settings, such as its rules, so it carries them along unseen. */
function stageIn(form: HTMLFormElement, name: string): Stage {
  const text = (part: string) => textIn(form, `${name}.${part}`);
  const others = JSON.parse(text("others") ?? "{}") as Partial<Stage>;
  const [startUrl, agent, routine] = ["startUrl", "agent", "routine"].map(text);
  return {
    ...others,
    instruction: text("instruction") ?? "",
    startUrl,
    agent,
    routine,
    afterOutcomes: listIn(form, `${name}.afterOutcomes`),
  };
}

export function rowOptionsIn(form: HTMLFormElement) {
  const data = new FormData(form);
  const retries = textIn(form, "retries");
  return {
    find: data.has("find.instruction") ? stageIn(form, "find") : undefined,
    then: data.getAll("stage").map((name) => stageIn(form, name as string)),
    rowFiles: textIn(form, "rowFileNames")?.split(/\s*\n\s*/),
    retries: retries === undefined ? undefined : Number(retries),
  };
}

type StageProps = { name: string; title: string; hint: string; given?: Stage; children?: JSX.Element };

function StageFields({ name, title, hint, given, children }: StageProps): JSX.Element {
  const agents = [...new Set([...(given?.agent ? [given.agent] : []), ...useAgents()])];
  return (
    <fieldset class="stack choices stage">
      <legend>{title}</legend>
      <input type="hidden" name={`${name}.others`} value={JSON.stringify(given ?? {})} />
      <Field name={`${name}.instruction`} label="Instruction" hint={hint}>
        <textarea
          id={`${name}.instruction`}
          name={`${name}.instruction`}
          rows={3}
          required
          defaultValue={given?.instruction}
        />
      </Field>
      <div class="pair">
        <InputField
          name={`${name}.startUrl`}
          label="Its own first page"
          hint="Optional."
          inputMode="url"
          placeholder="https://"
          defaultValue={given?.startUrl}
        />
        <Field name={`${name}.agent`} label="Done by">
          <select id={`${name}.agent`} name={`${name}.agent`}>
            <option value="">The same agent</option>
            {agents.map((agent) => (
              <option key={agent} value={agent} selected={agent === given?.agent}>
                {agentWords(agent)}
              </option>
            ))}
          </select>
        </Field>
        <InputField
          name={`${name}.routine`}
          label="Routine"
          hint="Optional. Recorded once, and replayed afterwards."
          defaultValue={given?.routine}
        />
        {children && (
          <InputField
            name={`${name}.afterOutcomes`}
            label="Also after"
            hint="Optional. Outcomes of the stage before that do not end the row."
            defaultValue={given?.afterOutcomes?.join(", ")}
          />
        )}
      </div>
      {children}
    </fieldset>
  );
}

export const FindFields = ({ given }: { given?: Stage }): JSX.Element => (
  <StageFields
    name="find"
    title="Finding the rows"
    hint="Say where they are listed, and which of them are wanted."
    given={given}
  />
);

/** @param onChange adding or removing a stage is no input event, and makes a check of the file outdated all the same */
export function Stages({ given = [], onChange }: { given?: Stage[]; onChange?: () => void }): JSX.Element {
  const made = useRef(given.length);
  const [stages, setStages] = useState([...given.keys()]);
  const change = (to: number[]) => (setStages(to), onChange?.());
  return (
    <>
      {stages.map((id, at) => (
        <StageFields
          key={id}
          name={`then${id}`}
          title={`Stage ${at + 2}`}
          hint="It gets the row's columns, the files of earlier stages, and what they found as {{output.FIELD}}."
          given={given[id]}
        >
          <div class="buttons">
            <input type="hidden" name="stage" value={`then${id}`} />
            <button type="button" onClick={() => change(stages.filter((each) => each !== id))}>
              Remove stage {at + 2}
            </button>
          </div>
        </StageFields>
      ))}
      {stages.length < MAX_STAGES && (
        <div class="buttons">
          <button type="button" onClick={() => change([...stages, made.current++])}>
            Add a stage for each row
          </button>
        </div>
      )}
    </>
  );
}

const WHERE = {
  upload: "Each row gets the document that its cells name, from those below.",
  find: "Each row gets the document that its cells name, from those that the search downloads.",
  from: "Paths in the console's folder for files.",
};

export function RowFileFields({ source, given }: { source: keyof typeof WHERE; given?: string[] }): JSX.Element {
  return (
    <details open={given !== undefined}>
      <summary>A document for each row</summary>
      <div class="pair">
        <Field
          name="rowFileNames"
          label={LABELS["--file"]}
          hint={`As {{Invoice}}.pdf, one on each line. ${WHERE[source]}`}
        >
          <textarea
            id="rowFileNames"
            name="rowFileNames"
            rows={2}
            spellcheck={false}
            defaultValue={given?.join("\n")}
          />
        </Field>
        {source === "upload" && (
          <InputField name="rowFiles" label="The rows' documents" hint="Up to 100 MB in all." type="file" multiple />
        )}
      </div>
    </details>
  );
}

export function PaceFields({
  given,
}: {
  given?: { concurrency?: number; perMinute?: number; retries?: number };
}): JSX.Element {
  return (
    <>
      <InputField
        name="concurrency"
        label="Rows at once"
        hint="4, unless you say otherwise."
        type="number"
        min={1}
        max={100}
        defaultValue={given?.concurrency}
      />
      <InputField
        name="perMinute"
        label="Rows a minute"
        hint="At most."
        type="number"
        min={0.001}
        step="any"
        defaultValue={given?.perMinute}
      />
      <InputField
        name="retries"
        label="Further tries after a fault"
        hint="For a task that has sent nothing. 2, unless you say otherwise."
        type="number"
        min={0}
        max={10}
        defaultValue={given?.retries}
      />
    </>
  );
}
