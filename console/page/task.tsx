import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isOpenDoubt } from "../../src/loop/task.js";
import type { AuditLine, Details, Status } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { usePolled } from "./api.js";
import { Heading, localTime, Problem } from "./controls.js";
import { Directions } from "./directions.js";
import { TaskDoubts } from "./doubts.js";
import { TaskRequests } from "./inbox/task-requests.js";
import { Badge, Facts, Result, Trail } from "./parts.js";
import { Link } from "./router.js";
import { Timeline } from "./timeline.js";
import { fileWords, honest, stateOf } from "./words.js";
import { Unserved, useServedAgents } from "./workers.js";

const TRAIL_LINES = 200;

function AuditTrail({ id, finished }: { id: string; finished: boolean }): JSX.Element {
  const { data = [], error } = usePolled<AuditLine[]>(apiPath("tasks", id, "audit"), finished ? Infinity : 3000);
  const linkOf = ({ request, approval }: AuditLine) => {
    const to = request ?? approval;
    return to && <Link to={pathTo("tasks", id, "requests", to)}>See the {request ? "request" : "approval"}</Link>;
  };
  return (
    <>
      <Problem error={error} />
      {data.length > TRAIL_LINES && <p class="muted">The last {TRAIL_LINES} entries. The API has them all.</p>}
      <Trail lines={data.slice(-TRAIL_LINES)} time={localTime} more={linkOf} />
    </>
  );
}

export function Task({ id }: { id: string }): JSX.Element {
  const [finished, setFinished] = useState(false);
  const { data: status, error, refresh } = usePolled<Status>(apiPath("tasks", id), finished ? Infinity : 1000);
  const { data: details } = usePolled<Details>(apiPath("tasks", id, "details"), finished ? Infinity : 2000);
  const [auditing, setAuditing] = useState(false);
  const served = useServedAgents();
  if (status?.result && !finished) setFinished(true);
  return (
    <>
      <Heading title={id}>
        {status && (
          <span class="state">
            <Badge of={stateOf(status)} />
          </span>
        )}
      </Heading>
      <div class={status && "floating"}>
        <Problem error={error} />
      </div>
      {status && details && (
        <div class="columns">
          <div class="stack top">
            <p class="text lead instruction" tabIndex={details.instruction.length > 500 ? 0 : undefined}>
              {honest(details.instruction)}
            </p>
            {status.result?.notes?.map((note) => (
              <p class="notice info text">{honest(note)}</p>
            ))}
            {status.result && <Result result={status.result} />}
            {status.result?.writes.some(isOpenDoubt) && <TaskDoubts id={id} />}
            <Directions key="directions" status={status} onChange={refresh} />
            <TaskRequests
              key="requests"
              task={id}
              requests={status.pending.map((request) => request.id)}
              within="task"
              version={`${status.paused} ${status.steering}`}
            />
            {/* These come and go, so they are below the cards. */}
            {status.problem && <p class="notice warn">It is held up, and trying again: {honest(status.problem)}</p>}
            {!status.result && <Unserved agent={details.agent} served={served} id={id} />}
            {status.takenBy && <p class="notice info">{status.takenBy} has taken over its browser.</p>}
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
