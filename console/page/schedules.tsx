import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../src/base/text.js";
import type { Batch, Schedule } from "../api/office-schemas.js";
import type { Status } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide, useMayStart, usePolled } from "./api.js";
import { Empty, Heading, NewLink, Problem } from "./controls.js";
import { withLabels } from "./forms/batch-words.js";
import { Badge, Values } from "./parts.js";
import { lengthWords, OVERLAP_WORDS, timesWords } from "./rhythms.js";
import { Link, navigate } from "./router.js";
import { rulesWords } from "./rules-words.js";
import { agentWords, honest, type BadgeWords } from "./words.js";
import { Unserved, useServedAgents } from "./workers.js";

const SHOWN_RUNS = 5;

const OUTCOMES: Record<Schedule["last"][number]["status"], BadgeWords> = {
  running: ["Under way", "info"],
  success: ["Done", "good"],
  failure: ["Failed", "bad"],
  maxSteps: ["Out of steps", "bad"],
  skipped: ["Skipped", "plain"],
  missed: ["Missed", "warn"],
};

/** On the schedule's own clock, whatever the reader's is. */
function clock(time: string): string {
  const parts = {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "numeric",
    minute: "2-digit",
  } as const;
  const second = time.slice(17, 19) === "00" ? undefined : "2-digit";
  return new Date(`${time.slice(0, 19)}Z`).toLocaleString(undefined, { ...parts, second, timeZone: "UTC" });
}

function Controls({ schedule: { name, paused }, onChange }: { schedule: Schedule; onChange: () => void }): JSX.Element {
  const { busy, error, run } = useAction();
  const [mayPause, mayStart] = [useMayDecide(), useMayStart()];
  const [asked, setAsked] = useState<"trigger" | "delete">();
  const tell = (verb: "pause" | "resume") => run(() => send(apiPath("schedules", name, verb)).then(onChange));
  const confirm = () =>
    run(async () => {
      if (asked === "delete") return send(apiPath("schedules", name), {}, "DELETE").then(onChange);
      const started = await send<Status | Batch>(apiPath("schedules", name, "trigger"));
      navigate("id" in started ? pathTo("tasks", started.id) : pathTo("batches", name));
    });
  return (
    <>
      {asked ? (
        <div class={`buttons notice ${asked === "delete" ? "bad" : "info"}`}>
          <span>
            {asked === "delete" ? "Delete this schedule? Its tasks stay." : "Run it now, besides its planned times?"}
          </span>
          <button class={asked === "delete" ? "danger" : "primary"} aria-disabled={busy} onClick={confirm}>
            {asked === "delete" ? "Yes, delete it" : "Yes, run it"}
          </button>
          <button onClick={() => setAsked(undefined)}>Back</button>
        </div>
      ) : (
        <div class="buttons">
          {(paused ? mayStart : mayPause) && (
            <button aria-disabled={busy} onClick={() => tell(paused ? "resume" : "pause")}>
              {paused ? "Resume" : "Pause"}
            </button>
          )}
          {mayStart && (
            <Link class="button" to={pathTo("schedules", name)}>
              Edit
            </Link>
          )}
          {mayStart && <button onClick={() => setAsked("trigger")}>Run now…</button>}
          {mayStart && (
            <button class="danger" onClick={() => setAsked("delete")}>
              Delete…
            </button>
          )}
        </div>
      )}
      <Problem error={error} />
    </>
  );
}

type ScheduleCardProps = { schedule: Schedule; served?: string[]; onChange: () => void };

function ScheduleCard({ schedule, served, onChange }: ScheduleCardProps): JSX.Element {
  const { name, instruction, timeZone, agent, paused, note, next, last, startUrl, overlap, catchUpMs, maxFailures } =
    schedule;
  const rules = rulesWords(schedule.policy);
  const { batch } = schedule;
  const values = {
    ...(batch?.find && { Finds: batch.find.instruction }),
    ...(batch?.from && { Reads: batch.from }),
    ...(batch?.then && { Then: batch.then.map((stage) => stage.instruction).join("\n") }),
    ...(batch?.key && { "Key column": batch.key }),
    When: timesWords(schedule) ?? <code>{schedule.cron}</code>,
    "Time zone": timeZone,
    Agent: agentWords(agent),
    ...(startUrl && { "Start page": startUrl }),
    ...(rules.length > 0 && { Rules: rules.join("\n") }),
    "During a run": OVERLAP_WORDS[overlap],
    "May begin late by": lengthWords(catchUpMs),
    "Pauses after": `${count(maxFailures, "failure")} in a row`,
    ...(!paused && { Next: next.map(clock).join("\n") }),
  };
  return (
    <article class="card pad stack" aria-label={name}>
      <div class="row">
        <h2>{name}</h2>
        <Badge of={paused ? ["Paused", "warn"] : ["On", "good"]} />
      </div>
      <p class="text">{honest(instruction.slice(0, 600))}</p>
      {note ? <p class="notice warn">{honest(note)}</p> : <Unserved agent={agent} served={served} />}
      <div class="pair small">
        <Values values={Object.entries(values).map(([name, value]) => ({ name, value }))} />
        <ol class="runs">
          <li class="muted">{last.length === 0 ? "It has not run yet." : "Last runs"}</li>
          {last.slice(0, SHOWN_RUNS).map(({ plannedTime, status, id, batch: ran, result }) => (
            <li class="row">
              {(ran ?? id) ? (
                <Link to={ran ? pathTo("batches", ran) : pathTo("tasks", id ?? "")}>{clock(plannedTime)}</Link>
              ) : (
                clock(plannedTime)
              )}
              <span class="push" />
              <Badge of={OUTCOMES[status]} />
              {ran && result && <span class="muted text run-result">{honest(withLabels(result).slice(0, 300))}</span>}
            </li>
          ))}
        </ol>
      </div>
      <Controls schedule={schedule} onChange={onChange} />
    </article>
  );
}

export function Schedules(): JSX.Element {
  const { data, error, refresh } = usePolled<Schedule[]>("/api/schedules", 3000);
  const served = useServedAgents();
  return (
    <>
      <Heading title="Schedules">
        <NewLink what="schedule" />
      </Heading>
      <Problem error={error} />
      {data?.length === 0 && (
        <Empty title="No schedules yet">
          A schedule runs a task or a batch at planned times, such as every Monday at six.
        </Empty>
      )}
      <div class="stack wide">
        {data?.map((schedule) => (
          <ScheduleCard key={schedule.name} schedule={schedule} served={served} onChange={refresh} />
        ))}
      </div>
    </>
  );
}
