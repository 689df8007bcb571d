import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { AuditLine, Details, Status } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide, usePolled } from "./api.js";
import { Heading, localTime, Problem, TextForm } from "./controls.js";
import { OneRequest } from "./inbox.js";
import { Badge, Facts, Result, Trail } from "./parts.js";
import { Link } from "./router.js";
import { Timeline } from "./timeline.js";
import { fileWords, honest, stateOf } from "./words.js";
import { Unserved, useServedAgents } from "./workers.js";

const TRAIL_LINES = 200;

type DirectionsProps = { status: Status; onChange: () => void };

function Directions({ status: { id, state, takenBy }, onChange }: DirectionsProps): JSX.Element {
  const { busy, error, run } = useAction();
  const [open, setOpen] = useState<"steer" | "cancel">();
  const [last, setLast] = useState<"steer" | "pause" | "resume" | "cancel">();
  const direct = (verb: NonNullable<typeof last>, body?: object) =>
    run(async () => {
      await send(apiPath("tasks", id, verb), body);
      setOpen(undefined);
      setLast(verb);
      onChange();
    });
  const paused = last === "pause" || (state === "paused" && !takenBy);
  const said = {
    steer: "The agent reads that before its next action.",
    pause: state === "paused" ? "" : "It pauses before its next action.",
    resume: "",
    cancel: "It ends after the action under way.",
  };
  if (open === "steer")
    return (
      <TextForm
        label="What should the agent know or do differently?"
        submit="Send"
        busy={busy}
        onSubmit={(text) => direct("steer", { text })}
        onCancel={() => setOpen(undefined)}
      />
    );
  return (
    <div class="stack">
      {open === "cancel" ? (
        <div class="buttons notice bad">
          <span>Cancel this task? What it has sent is not undone.</span>
          <button class="danger" aria-disabled={busy} onClick={() => direct("cancel")}>
            Yes, cancel it
          </button>
          <button onClick={() => setOpen(undefined)}>Keep it</button>
        </div>
      ) : (
        <div class="buttons">
          <button onClick={() => setOpen("steer")}>Steer…</button>
          <button aria-disabled={busy} onClick={() => direct(paused ? "resume" : "pause")}>
            {paused ? "Resume" : "Pause"}
          </button>
          {(state === "waiting" || state === "paused") && (
            <Link class="button" to={pathTo("tasks", id, "live")}>
              Take over
            </Link>
          )}
          <button class="danger" onClick={() => setOpen("cancel")}>
            Cancel…
          </button>
        </div>
      )}
      <Problem error={error} />
      <p class="muted" role="status">
        {last && said[last]}
      </p>
    </div>
  );
}

function AuditTrail({ id, finished }: { id: string; finished: boolean }): JSX.Element {
  const { data = [], error } = usePolled<AuditLine[]>(apiPath("tasks", id, "audit"), finished ? Infinity : 3000);
  return (
    <>
      <Problem error={error} />
      {data.length > TRAIL_LINES && <p class="muted">The last {TRAIL_LINES} entries. The API has them all.</p>}
      <Trail lines={data.slice(-TRAIL_LINES)} time={localTime} />
    </>
  );
}

export function Task({ id }: { id: string }): JSX.Element {
  const [finished, setFinished] = useState(false);
  const { data: status, error, refresh } = usePolled<Status>(apiPath("tasks", id), finished ? Infinity : 1000);
  const { data: details } = usePolled<Details>(apiPath("tasks", id, "details"), finished ? Infinity : 2000);
  const [auditing, setAuditing] = useState(false);
  const mayDecide = useMayDecide();
  const served = useServedAgents();
  if (status?.result && !finished) setFinished(true);
  return (
    <>
      <Heading title={id}>{status && <Badge of={stateOf(status)} />}</Heading>
      <Problem error={error} />
      {status && details && (
        <div class="columns">
          <div class="stack top">
            <p class="text lead instruction" tabIndex={details.instruction.length > 500 ? 0 : undefined}>
              {honest(details.instruction)}
            </p>
            {status.problem && <p class="notice warn">It is held up, and trying again: {honest(status.problem)}</p>}
            {!status.result && <Unserved agent={details.agent} served={served} id={id} />}
            {status.result?.notes?.map((note) => (
              <p class="notice info text">{honest(note)}</p>
            ))}
            {status.takenBy && <p class="notice info">{status.takenBy} has taken over its browser.</p>}
            {status.result ? (
              <Result result={status.result} />
            ) : (
              mayDecide && <Directions status={status} onChange={refresh} />
            )}
            {status.pending.map((request) => (
              <OneRequest key={request.id} task={id} request={request.id} within="task" />
            ))}
          </div>
          <aside class="stack" aria-label="About the task">
            <section class="card pad">
              <h2>Facts</h2>
              <Facts status={status} details={details} time={localTime} />
            </section>
            {details.files.length > 0 && (
              <section class="card pad">
                <h2>Files</h2>
                <ul class="stack tight">
                  {details.files.map((file) => (
                    <li>
                      <a href={file.path}>{fileWords(file)}</a>{" "}
                      <span class="small muted">{file.given ? "given" : "downloaded"}</span>
                    </li>
                  ))}
                </ul>
              </section>
            )}
            <details class="card pad" onToggle={(event) => setAuditing(event.currentTarget.open)}>
              <summary>Audit trail</summary>
              {auditing && <AuditTrail id={id} finished={finished} />}
            </details>
          </aside>
          <section class="stack steps">
            <h2>Steps, newest first</h2>
            <Timeline id={id} finished={finished} />
          </section>
        </div>
      )}
    </>
  );
}
