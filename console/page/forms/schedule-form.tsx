import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Schedule } from "../../api/office-schemas.js";
import { apiPath } from "../../paths.js";
import { upload, useAction, usePolled } from "../api.js";
import { Problem } from "../controls.js";
import { OVERLAP_WORDS, PERIODS, rhythmOf, RHYTHMS } from "../rhythms.js";
import { navigate } from "../router.js";
import { inFormWords, LABELS } from "./batch-words.js";
import { FindFields, PaceFields, RowFileFields, rowOptionsIn, Stages } from "./row-fields.js";
import { Field, FormPage, InputField, TaskFields, taskIn, textIn, Tick } from "./task-fields.js";

const [INTERVAL, CRON] = ["At an interval", "By a cron line"];

function timesIn(form: HTMLFormElement, rhythm: string): { cron?: string; everyMs?: number } {
  if (rhythm === INTERVAL) return { everyMs: Math.round(Number(textIn(form, "everyMs")) * PERIODS.minute) };
  if (rhythm === CRON) return { cron: textIn(form, "cron") };
  const [hour, minute] = (textIn(form, "time") ?? "").split(":").map(Number);
  return { cron: `${minute} ${hour} ${RHYTHMS[rhythm]}` };
}

/** The form shows what the schedule has, so a field that is empty has been emptied on purpose. */
function changesIn(form: HTMLFormElement, { agent: old }: Schedule): object {
  const {
    instruction,
    startUrl = "",
    agent,
    outcomes = [],
    policy: { askBefore = [], receipts = [] } = {},
  } = taskIn(form);
  const policy = { receipts, ...(new FormData(form).has("policy") && { askBefore }) };
  return { instruction, startUrl, policy, outcomes, agent: agent === old ? undefined : agent };
}

const KINDS = {
  task: "One task",
  find: "A batch, whose rows a task finds",
  from: "A batch, from a sheet on the worker",
};
type Kind = keyof typeof KINDS;

const kindOf = (given?: Schedule): Kind => (!given?.batch ? "task" : given.batch.find ? "find" : "from");

function batchIn(form: HTMLFormElement): object {
  const text = (name: string) => textIn(form, name);
  const { rowFiles = [], ...rows } = rowOptionsIn(form);
  return {
    ...{ ...rows, rowFiles, from: text("from"), key: text("key"), sheet: text("sheet"), encoding: text("encoding") },
    ...{ approveOnce: text("approveOnce") !== undefined, retryFailed: text("retryFailed") !== undefined },
    ...{ concurrency: Number(text("concurrency")) || undefined, perMinute: Number(text("perMinute")) || undefined },
  };
}

function BatchFields({ kind, given }: { kind: "find" | "from"; given: Schedule["batch"] }): JSX.Element {
  return (
    <>
      <Stages given={given?.then} />
      <InputField
        name="key"
        label={LABELS["--key"]}
        hint="The column that tells one row from another. Each key is done once, however often it comes."
        defaultValue={given?.key}
        readOnly={given !== undefined}
        required={!given}
      />
      <Tick name="approveOnce" defaultChecked={given?.approveOnce}>
        {LABELS["--approve-once"]}
      </Tick>
      <Tick name="retryFailed" defaultChecked={given?.retryFailed}>
        {LABELS["--retry-failed"]}
      </Tick>
      <RowFileFields source={kind} given={given?.rowFiles} />
    </>
  );
}

function Times({ rhythm, given }: { rhythm: string; given?: Schedule }): JSX.Element {
  if (rhythm === INTERVAL)
    return (
      <InputField
        name="everyMs"
        label="Minutes between runs"
        hint="Counted from when you set it."
        type="number"
        step="any"
        defaultValue={given?.everyMs && given.everyMs / PERIODS.minute}
        required
      />
    );
  if (rhythm === CRON)
    return (
      <InputField
        name="cron"
        label="Cron line"
        hint="Minute, hour, day, month and weekday."
        placeholder="0 6 * * MON"
        defaultValue={given?.cron}
        required
      />
    );
  return (
    <InputField name="time" label="At" type="time" defaultValue={rhythmOf(given?.cron)?.time ?? "06:00"} required />
  );
}

function ScheduleForm({ given }: { given?: Schedule }): JSX.Element {
  const { busy, error, run } = useAction();
  const [rhythm, setRhythm] = useState(
    !given ? "Every day" : given.cron === undefined ? INTERVAL : (rhythmOf(given.cron)?.rhythm ?? CRON),
  );
  const [kind, setKind] = useState(kindOf(given));
  const save = (form: HTMLFormElement) => {
    const number = (name: string, unit = 1) => Math.round(Number(textIn(form, name)) * unit) || undefined;
    const terms = {
      ...{ timeZone: textIn(form, "timeZone"), overlap: textIn(form, "overlap"), ...timesIn(form, rhythm) },
      ...(kind !== "task" && batchIn(form)),
      ...{ catchUpMs: number("catchUpMs", PERIODS.hour), maxFailures: number("maxFailures") },
    };
    const sent = () =>
      given
        ? upload(apiPath("schedules", given.name, "update"), form, { ...changesIn(form, given), ...terms })
        : upload("/api/schedules", form, { ...taskIn(form), ...terms, name: textIn(form, "name") });
    run(() => sent().then(() => navigate("/schedules")));
  };
  const buttons = (
    <button class="primary" aria-disabled={busy}>
      {given ? "Save schedule" : "Create schedule"}
    </button>
  );
  return (
    <FormPage
      title={given ? `Edit ${given.name}` : "New schedule"}
      error={error && inFormWords(error)}
      buttons={buttons}
      onSubmit={save}
    >
      {!given && (
        <InputField
          name="name"
          label="Name"
          hint="The id of each run's task begins with it."
          maxLength={100}
          required
        />
      )}
      <div class="pair">
        <Field name="rhythm" label="When">
          <select id="rhythm" value={rhythm} onChange={(event) => setRhythm(event.currentTarget.value)}>
            {[...Object.keys(RHYTHMS), INTERVAL, CRON].map((each) => (
              <option>{each}</option>
            ))}
          </select>
        </Field>
        <Times key={rhythm in RHYTHMS ? "time" : rhythm} rhythm={rhythm} given={given} />
      </div>
      <InputField
        name="timeZone"
        label="Time zone"
        hint="A place, such as Europe/Berlin."
        defaultValue={given?.timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone}
        required
      />
      <Field name="kind" label="Each run is">
        <select id="kind" value={kind} onChange={({ currentTarget }) => setKind(currentTarget.value as Kind)}>
          {Object.entries(KINDS).map(([value, words]) => (
            <option value={value} disabled={given?.batch && value === "task"}>
              {words}
            </option>
          ))}
        </select>
      </Field>
      {kind === "find" && <FindFields given={given?.batch?.find} />}
      {kind === "from" && (
        <InputField
          name="from"
          label={LABELS["--from"]}
          hint="In the console's folder for files. It is read at each run."
          defaultValue={given?.batch?.from}
          required
        />
      )}
      <TaskFields
        hint={`${kind === "task" ? "" : "For each row. Name columns in double braces: Pay {{Invoice}}. "}{{plannedDate}} and {{plannedTime}} are filled in for each run.`}
        given={given}
      />
      {kind !== "task" && <BatchFields kind={kind} given={given?.batch} />}
      <details>
        <summary>More settings</summary>
        <div class="pair">
          <Field name="overlap" label="During a run">
            <select id="overlap" name="overlap">
              {[...new Set([given?.overlap ?? "skip", "skip", "queue", "allow"] as const)].map((each) => (
                <option value={each}>{OVERLAP_WORDS[each]}</option>
              ))}
            </select>
          </Field>
          <InputField
            name="catchUpMs"
            label="Hours that a run may be late"
            type="number"
            step="any"
            defaultValue={given ? given.catchUpMs / PERIODS.hour : 24}
          />
          <InputField
            name="maxFailures"
            label="Failures in a row that pause it"
            type="number"
            min={1}
            defaultValue={given?.maxFailures ?? 3}
          />
          {kind !== "task" && <PaceFields given={given?.batch} />}
          {kind === "from" && (
            <>
              <InputField
                name="sheet"
                label={LABELS["--sheet"]}
                hint="If a workbook has several."
                defaultValue={given?.batch?.sheet}
              />
              <InputField
                name="encoding"
                label={LABELS["--encoding"]}
                hint="Of a text file that is not UTF-8."
                defaultValue={given?.batch?.encoding}
              />
            </>
          )}
        </div>
      </details>
    </FormPage>
  );
}

export const NewSchedule = (): JSX.Element => <ScheduleForm />;

export function EditSchedule({ name }: { name: string }): JSX.Element {
  const { data, error } = usePolled<Schedule>(apiPath("schedules", name));
  return data ? <ScheduleForm given={data} /> : <Problem error={error} />;
}
