import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { send, useAction } from "../api.js";
import { navigate } from "../router.js";
import { PERIODS } from "../schedules.js";
import { Field, FormPage, InputField, TaskFields, taskIn, textIn } from "./task-fields.js";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** The last three fields of each rhythm's cron line. */
const RHYTHMS: Record<string, string> = {
  "Every day": "* * *",
  "Monday to Friday": "* * MON-FRI",
  ...Object.fromEntries(DAYS.map((day) => [`Every ${day}`, `* * ${day.slice(0, 3).toUpperCase()}`])),
  "On the first of the month": "1 * *",
};
const [INTERVAL, CRON] = ["At an interval", "By a cron line"];

function timesIn(form: HTMLFormElement, rhythm: string): { cron?: string; everyMs?: number } {
  if (rhythm === INTERVAL) return { everyMs: Number(textIn(form, "everyMs")) * PERIODS.minute };
  if (rhythm === CRON) return { cron: textIn(form, "cron") };
  const [hour, minute] = (textIn(form, "time") ?? "").split(":").map(Number);
  return { cron: `${minute} ${hour} ${RHYTHMS[rhythm]}` };
}

export function NewSchedule(): JSX.Element {
  const { busy, error, run } = useAction();
  const [rhythm, setRhythm] = useState("Every day");
  const create = (form: HTMLFormElement) => {
    const own = { name: textIn(form, "name"), timeZone: textIn(form, "timeZone"), ...timesIn(form, rhythm) };
    run(() => send("/api/schedules", { ...taskIn(form), ...own }).then(() => navigate("/schedules")));
  };
  const buttons = (
    <button class="primary" aria-disabled={busy}>
      Create schedule
    </button>
  );
  return (
    <FormPage title="New schedule" error={error} buttons={buttons} onSubmit={create}>
      <InputField name="name" label="Name" hint="The id of each run's task begins with it." maxLength={100} required />
      <div class="pair">
        <Field name="rhythm" label="When">
          <select id="rhythm" value={rhythm} onChange={(event) => setRhythm(event.currentTarget.value)}>
            {[...Object.keys(RHYTHMS), INTERVAL, CRON].map((each) => (
              <option>{each}</option>
            ))}
          </select>
        </Field>
        {rhythm === INTERVAL ? (
          <InputField
            key="every"
            name="everyMs"
            label="Minutes between runs"
            hint="Counted from now."
            type="number"
            min={1}
            required
          />
        ) : rhythm === CRON ? (
          <InputField
            key="cron"
            name="cron"
            label="Cron line"
            hint="Minute, hour, day, month and weekday."
            placeholder="0 6 * * MON"
            required
          />
        ) : (
          <Field key="time" name="time" label="At">
            <input id="time" name="time" type="time" defaultValue="06:00" required />
          </Field>
        )}
      </div>
      <InputField
        name="timeZone"
        label="Time zone"
        hint="A place, such as Europe/Berlin."
        defaultValue={new Intl.DateTimeFormat().resolvedOptions().timeZone}
        required
      />
      <TaskFields hint="{{plannedDate}} and {{plannedTime}} are filled in for each run." />
    </FormPage>
  );
}
