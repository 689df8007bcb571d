import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { BatchPlan, BatchPreview, BatchSettings } from "../../api/office-schemas.js";
import type { Reading } from "../../api/schemas.js";
import { apiPath, pathTo } from "../../paths.js";
import { upload, useAction, usePolled, type ApiError } from "../api.js";
import { Problem } from "../controls.js";
import { Link, navigate } from "../router.js";
import { honest, rowsWords } from "../words.js";
import { Preview } from "./batch-preview.js";
import { inFormWords, LABELS } from "./batch-words.js";
import { FindFields, PaceFields, RowFileFields, rowOptionsIn, Stages } from "./row-fields.js";
import { Field, FormPage, InputField, TaskFields, taskIn, textIn, Tick } from "./task-fields.js";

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

function optionsIn(form: HTMLFormElement, resend: string[]) {
  const text = (name: string) => textIn(form, name);
  const ticks = ["retryFailed", "approveOnce", "runAgain", "resetSettings"];
  return {
    ...{ ...taskIn(form), key: text("key"), name: text("name"), sheet: text("sheet"), resend, checkOthers: true },
    ...Object.fromEntries(ticks.map((name) => [name, text(name) !== undefined])),
    ...rowOptionsIn(form),
    concurrency: Number(text("concurrency")) || undefined,
    perMinute: Number(text("perMinute")) || undefined,
    encoding: text("reading") ?? text("encoding"),
  };
}

function MoreSettings({ given }: { given?: BatchSettings }): JSX.Element {
  return (
    <details>
      <summary>More settings</summary>
      <div class="pair">
        <PaceFields given={given} />
        <InputField name="sheet" label={LABELS["--sheet"]} hint="If a workbook has several." />
        <InputField
          name="encoding"
          label={LABELS["--encoding"]}
          hint="Of a text file that is not UTF-8, as windows-1250."
        />
        <Tick name="resetSettings">{LABELS["--reset-settings"]}</Tick>
      </div>
    </details>
  );
}

interface Checked {
  plan: BatchPreview;
  form: HTMLFormElement;
  options: ReturnType<typeof optionsIn>;
  edits: number;
}

/** The file is checked and its rows are shown before anything can be started. */
function BatchForm({ name, given }: { name?: string; given?: BatchSettings }): JSX.Element {
  const { busy, error, run } = useAction();
  const [checked, setChecked] = useState<Checked>();
  const [edits, setEdits] = useState(0);
  const [readings, setReadings] = useState<Reading[]>();
  const [proposed, setProposed] = useState<string>();
  const [hasRepeats, setHasRepeats] = useState(false);
  const [finds, setFinds] = useState(given?.find !== undefined);
  const current = checked?.edits === edits ? checked : undefined;
  const check = (form: HTMLFormElement, resend: string[] = []) => {
    const preview = async () => {
      const options = optionsIn(form, resend);
      const plan = await upload<BatchPreview>("/api/batch-previews", form, options).catch((refusal: ApiError) => {
        if (refusal.readings) setReadings(refusal.readings);
        if (refusal.field === "runAgain") setHasRepeats(true);
        setChecked(undefined);
        throw refusal;
      });
      return { plan, form, options, edits };
    };
    run(async () => {
      const first = await preview();
      const key = first.plan.likelyKey;
      // Whoever empties the field again wants no key.
      if (key === undefined || key === proposed) return setChecked(first);
      (form.elements.namedItem("key") as HTMLInputElement).value = key;
      setProposed(key);
      setChecked(await preview());
    });
  };
  const start = ({ form, options }: Pick<Checked, "form" | "options">) =>
    run(async () => navigate(pathTo("batches", (await upload<BatchPlan>("/api/batches", form, options)).name)));
  const buttons = finds ? (
    <button class="primary" aria-disabled={busy}>
      Find the rows, and start them
    </button>
  ) : (
    <>
      {current && (current.plan.toRun > 0 || current.plan.held.length > 0) && (
        <button key="start" type="button" class="primary" aria-disabled={busy} onClick={() => start(current)}>
          {current.plan.toRun > 0 ? `Start ${rowsWords(current.plan.toRun)}` : "Keep this file, and run nothing"}
        </button>
      )}
      <button key="check" class={current ? "" : "primary"} aria-disabled={busy}>
        Check the file
      </button>
      {error?.batch !== undefined && (
        <Link key="other" class="button" to={pathTo("batches", error.batch, "file")}>
          Go on with that batch
        </Link>
      )}
    </>
  );
  const changeFile = ({ currentTarget: { form } }: JSX.TargetedEvent<HTMLInputElement>) => {
    setReadings(undefined);
    // Consent to run rows again was for the file that has been replaced.
    setHasRepeats(false);
    const key = form?.elements.namedItem("key") as HTMLInputElement | null;
    if (key && key.value === proposed) key.value = "";
    setProposed(undefined);
  };
  return (
    <FormPage
      title={name === undefined ? "New batch" : `A file for ${name}`}
      error={error && inFormWords(error)}
      buttons={buttons}
      onSubmit={finds ? (form) => start({ form, options: optionsIn(form, []) }) : check}
      onInput={() => setEdits(edits + 1)}
    >
      {given && (
        <p class="muted">
          A row that has run is not run again, and stays in the batch whether or not this file has it. The batch keeps
          each setting that you leave empty.
        </p>
      )}
      <Field name="source" label="The rows come from">
        <select
          id="source"
          value={finds ? "find" : "upload"}
          onChange={({ currentTarget }) => setFinds(currentTarget.value === "find")}
        >
          <option value="upload">A sheet that you upload</option>
          <option value="find">A task that finds them on a site</option>
        </select>
      </Field>
      {finds ? (
        <FindFields given={given?.find} />
      ) : (
        <InputField
          name="file"
          label="File"
          hint="CSV, TSV, xlsx, JSON or JSONL, with one row for each task."
          type="file"
          required
          onChange={changeFile}
        />
      )}
      <TaskFields hint="Name columns in double braces: Pay {{Invoice}}, for {{Amount}}." given={given} />
      <Stages given={given?.then} onChange={() => setEdits(edits + 1)} />
      <InputField
        name="key"
        label={LABELS["--key"]}
        hint={`The column that tells one row from another, such as the invoice's number. By it, a corrected row is known to have run.${finds ? "" : " If you leave it empty, one is proposed."}`}
        required={finds}
        defaultValue={given?.key}
        readOnly={given !== undefined}
      />
      {name === undefined ? (
        <InputField
          name="name"
          label={LABELS["--id"]}
          hint="Optional. Under the same name, a row that is done is not done again."
          maxLength={100}
        />
      ) : (
        <input type="hidden" name="name" value={name} />
      )}
      <Tick name="approveOnce" defaultChecked={given?.approveOnce}>
        {LABELS["--approve-once"]}
      </Tick>
      <Tick name="retryFailed">{LABELS["--retry-failed"]}</Tick>
      <RowFileFields source={finds ? "find" : "upload"} given={given?.rowFiles} />
      <MoreSettings given={given} />
      {readings && readings.length > 0 && <Encodings readings={readings} />}
      {hasRepeats && <Tick name="runAgain">{LABELS["--run-again"]}</Tick>}
      <div class="stack" role="status">
        {current && proposed !== undefined && current.options.key === proposed && (
          <p class="notice info text">
            “{honest(proposed)}” has been filled in as the key column. Change it if it does not tell one row from
            another for good.
          </p>
        )}
        {current?.options.key === undefined && current && !finds && (
          <p class="notice warn">
            With no key column, a corrected row cannot be told from a new one. Name one if the file has one.
          </p>
        )}
        {current && !finds && (
          <Preview plan={current.plan} onResend={(id) => check(current.form, [...current.options.resend, id])} />
        )}
      </div>
    </FormPage>
  );
}

export const NewBatch = (): JSX.Element => <BatchForm />;

export function FurtherFile({ name }: { name: string }): JSX.Element {
  const { data, error } = usePolled<BatchSettings>(apiPath("batches", name, "settings"));
  return data ? <BatchForm name={name} given={data} /> : <Problem error={error} />;
}
