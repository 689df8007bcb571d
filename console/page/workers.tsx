import type { JSX } from "preact";
import type { Worker } from "../api/schemas.js";
import { pathTo } from "../paths.js";
import { usePolled } from "./api.js";
import { Empty, Heading, Problem, When } from "./controls.js";
import { Limits } from "./limits.js";
import { Values } from "./parts.js";
import { Link } from "./router.js";
import { agentWords, honest } from "./words.js";

const ROLES: Record<string, string> = { all: "Workflows and browsers", workflows: "Workflows", browsers: "Browsers" };

function WorkerCard({ host, pid, role, agents, slots, tasks, startedAt }: Worker): JSX.Element {
  const busy = (
    <span class="stack tight">
      {tasks.map((id) => (
        <Link to={pathTo("tasks", id)}>{id}</Link>
      ))}
    </span>
  );
  const values = {
    Runs: ROLES[role] ?? role,
    Agents: agents.map(agentWords).join(", "),
    Started: <When time={startedAt} />,
    ...(tasks.length > 0 && { Tasks: busy }),
  };
  return (
    <li class="card pad">
      <h2>
        {host} <span class="small muted">process {pid}</span>
      </h2>
      {slots > 0 && (
        <label class="stack tight">
          {tasks.length} of {slots} slots in use
          <progress value={tasks.length} max={slots} />
        </label>
      )}
      <Values values={Object.entries(values).map(([name, value]) => ({ name, value }))} />
    </li>
  );
}

export function Workers(): JSX.Element {
  const { data, error } = usePolled<Worker[]>("/api/workers", 2000);
  return (
    <>
      <Heading title="Workers" />
      <Problem error={error} />
      {data?.length === 0 && (
        <Empty title="No worker is running">
          No task is lost, but none moves until you start one with <code>perdure worker</code>.
        </Empty>
      )}
      <ul class="grid">
        {data?.map((worker) => (
          <WorkerCard key={`${worker.host} ${worker.pid} ${worker.startedAt}`} {...worker} />
        ))}
      </ul>
      <Limits />
    </>
  );
}

/** The agents that some worker serves. Undefined until the API has answered. */
export function useServedAgents(everyMs = 5000): string[] | undefined {
  return usePolled<Worker[]>("/api/workers", everyMs).data?.flatMap(({ agents }) => agents);
}

/** It stands below the page, so that nothing moves when it comes or goes. */
export function NoWorker(): JSX.Element | null {
  if (usePolled<Worker[]>("/api/workers", 5000).data?.length !== 0) return null;
  return (
    <p class="notice warn no-worker" role="note">
      Nothing moves while no worker is up. Start one with <code>perdure worker</code>.
    </p>
  );
}

type UnservedProps = { agent: string; served: string[] | undefined; id?: string };

/** @param id of the task or batch, which `perdure attach` can serve if a command started it */
export function Unserved({ agent, served, id }: UnservedProps): JSX.Element | null {
  if (!served || served.includes(agent)) return null;
  const isCommands = id !== undefined && /^(run-[\da-f]{8}-|batch-[\da-f]{32}$)/.test(agent);
  return (
    <p class="notice warn">
      No worker is serving its agent, and nothing runs until one does.
      {isCommands ? (
        <>
          {" "}
          Where it was started, run <code>perdure attach</code> with its name, <code>{honest(id)}</code>.
        </>
      ) : (
        <>
          {" "}
          Start one with <code>perdure worker</code>.
        </>
      )}
    </p>
  );
}
