import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { send, useAction } from "./api.js";
import { Problem } from "./controls.js";
import { navigate } from "./router.js";
import { PERIODS } from "./schedules.js";
import { control, Field, FormPage, TaskFields, taskIn, textIn } from "./task-fields.js";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** Each with the last three fields of its cron line. */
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
  const create = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = event.currentTarget;
    const own = { name: textIn(form, "name"), timeZone: textIn(form, "timeZone"), ...timesIn(form, rhythm) };
    run(() => send("/api/schedules", { ...taskIn(form), ...own }).then(() => navigate("/schedules")));
  };
  return (
    <FormPage title="New schedule">
      {(agents) => (
        <form class="card pad stack wide" onSubmit={create}>
          <Field name="name" label="Name" hint="The id of each run's task begins with it.">
            <input {...control("name", error)} maxLength={100} required />
          </Field>
          <div class="pair">
            <Field name="rhythm" label="When">
              <select id="rhythm" value={rhythm} onChange={(event) => setRhythm(event.currentTarget.value)}>
                {[...Object.keys(RHYTHMS), INTERVAL, CRON].map((each) => (
                  <option>{each}</option>
                ))}
              </select>
            </Field>
            {rhythm === INTERVAL ? (
              <Field key="every" name="everyMs" label="Minutes between runs" hint="Counted from now.">
                <input {...control("everyMs", error)} type="number" min={1} required />
              </Field>
            ) : rhythm === CRON ? (
              <Field key="cron" name="cron" label="Cron line" hint="Minute, hour, day, month and weekday.">
                <input {...control("cron", error)} placeholder="0 6 * * MON" required />
              </Field>
            ) : (
              <Field key="time" name="time" label="At">
                <input id="time" name="time" type="time" defaultValue="06:00" required />
              </Field>
            )}
          </div>
          <Field name="timeZone" label="Time zone" hint="A place, such as Europe/Berlin.">
            <input
              {...control("timeZone", error)}
              defaultValue={new Intl.DateTimeFormat().resolvedOptions().timeZone}
              required
            />
          </Field>
          <TaskFields
            agents={agents}
            error={error}
            hint="{{plannedDate}} and {{plannedTime}} are filled in for each run."
          />
          <Problem error={error} />
          <div class="buttons">
            <button class="primary" aria-disabled={busy}>
              Create schedule
            </button>
          </div>
        </form>
      )}
    </FormPage>
  );
}
