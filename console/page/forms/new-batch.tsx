import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { BatchPlan } from "../../api/office-schemas.js";
import type { Reading } from "../../api/schemas.js";
import { pathTo } from "../../paths.js";
import { upload, useAction, type ApiError } from "../api.js";
import { navigate } from "../router.js";
import { FormPage, InputField, TaskFields, taskIn, textIn } from "./task-fields.js";
import { honest, number, rowsWords } from "../words.js";

function Preview({ plan }: { plan: BatchPlan }): JSX.Element {
  const { rows, toRun, succeeded, failed, notes, first } = plan;
  return (
    <section class="stack" aria-label="What will run">
      <h2>
        {number(toRun)} of {rowsWords(rows)} will run
      </h2>
      {toRun < rows && (
        <p class="notice info">
          This batch has run before: {number(succeeded)} succeeded and {number(failed)} failed. Those rows are left
          alone.
        </p>
      )}
      {notes.map((note) => (
        <p class="notice warn">{honest(note)}</p>
      ))}
      <ol class="trail">
        {first.map(({ row, instruction }) => (
          <li>
            <span class="small muted">Row {row}</span>
            <span class="text">{honest(instruction.slice(0, 1000))}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

/** A wrong encoding gives wrong names and no error, so a person picks the one in which the file's own words look right. */
function Encodings({ readings }: { readings: Reading[] }): JSX.Element {
  return (
    <fieldset class="stack tight choices">
      <legend>Which of these is spelt right?</legend>
      {readings.map(({ encoding, region, sample }) => (
        <label class="row">
          <input
            type="radio"
            name="reading"
            value={encoding}
            onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}
          />
          <span>
            <span class="text">{honest(sample)}</span>{" "}
            <span class="small muted">
              {region}, {encoding}
            </span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

/** The file is checked and its first rows are shown before anything can be started. */
export function NewBatch(): JSX.Element {
  const { busy, error, run } = useAction();
  const [checked, setChecked] = useState<{ plan: BatchPlan; file: File; options: object; edits: number }>();
  const [edits, setEdits] = useState(0);
  const [readings, setReadings] = useState<Reading[]>();
  const current = checked?.edits === edits ? checked : undefined;
  const check = (form: HTMLFormElement) => {
    const file = new FormData(form).get("file") as File;
    const text = (name: string) => textIn(form, name);
    const options = {
      ...taskIn(form),
      key: text("key"),
      name: text("name"),
      sheet: text("sheet"),
      concurrency: Number(text("concurrency")) || undefined,
      perMinute: Number(text("perMinute")) || undefined,
      retryFailed: text("retryFailed") !== undefined,
      approveOnce: text("approveOnce") !== undefined,
      encoding: text("reading") ?? text("encoding"),
    };
    run(async () => {
      const plan = await upload<BatchPlan>("/api/batch-previews", file, options).catch((refusal: ApiError) => {
        if (refusal.readings) setReadings(refusal.readings);
        throw refusal;
      });
      setChecked({ plan, file, options, edits });
    });
  };
  const start = ({ file, options }: NonNullable<typeof checked>) =>
    run(async () => navigate(pathTo("batches", (await upload<BatchPlan>("/api/batches", file, options)).name)));
  const buttons = (
    <>
      {current && current.plan.toRun > 0 && (
        <button key="start" type="button" class="primary" aria-disabled={busy} onClick={() => start(current)}>
          Start {rowsWords(current.plan.toRun)}
        </button>
      )}
      <button key="check" class={current ? "" : "primary"} aria-disabled={busy}>
        Check the file
      </button>
    </>
  );
  return (
    <FormPage title="New batch" error={error} buttons={buttons} onSubmit={check} onInput={() => setEdits(edits + 1)}>
      <InputField
        name="file"
        label="File"
        hint="CSV, TSV, xlsx, JSON or JSONL, with one row for each task."
        type="file"
        required
        onChange={() => setReadings(undefined)}
      />
      <TaskFields hint="Name columns in double braces: Pay {{Invoice}}, for {{Amount}}." />
      <InputField
        name="key"
        label="Key column"
        hint="Optional. The column that tells one row from another, such as the invoice's number."
      />
      <InputField
        name="name"
        label="Name"
        hint="Optional. Under the same name, a row that is done is not done again."
        maxLength={100}
      />
      <label class="row">
        <input type="checkbox" name="approveOnce" /> Approve the whole sheet with one answer
      </label>
      <details>
        <summary>More settings</summary>
        <div class="pair">
          <InputField
            name="concurrency"
            label="Rows at once"
            hint="4, unless you say otherwise."
            type="number"
            min={1}
            max={100}
          />
          <InputField name="perMinute" label="Rows a minute" hint="At most." type="number" min={0.001} step="any" />
          <InputField name="sheet" label="Sheet" hint="If a workbook has several." />
          <InputField name="encoding" label="Encoding" hint="Of a text file that is not UTF-8, as windows-1250." />
          <label class="row">
            <input type="checkbox" name="retryFailed" /> Retry failed rows that sent nothing
          </label>
        </div>
      </details>
      {readings && readings.length > 0 && <Encodings readings={readings} />}
      <div class="stack" role="status">
        {current && <Preview plan={current.plan} />}
      </div>
    </FormPage>
  );
}
