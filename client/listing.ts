import { briefly } from "../src/session/pending.js";
import { inBatches } from "../src/store/store.js";
import type { Claim } from "../src/store/task-records.js";
import type { Services } from "../worker/services.js";
import type { Standing } from "../workflows/definitions.js";
import { readStatus, stillOpen, type TaskStatus } from "./status.js";

/** Up to here each task is asked about by itself. Temporal's list is quicker for more, but may be a moment behind. */
const FEW = 32;

export interface TaskSummary extends TaskStatus {
  instruction: string;
  agent: string;
  createdAt: string;
}

export async function listTasks(services: Services): Promise<TaskSummary[]> {
  const { records } = services;
  const [claims, index] = await Promise.all([records.listClaims(), records.index()]);
  const unfinished = claims.filter(({ id }) => !index.isFinished(id));
  const [standings, progress] = await Promise.all([
    unfinished.length > FEW ? standingsOf(services) : new Map<string, Standing>(),
    inBatches(unfinished, async ({ id }) => [id, await records.readProgress(id)] as const).then((all) => new Map(all)),
  ]);
  const statusOf = async ({ id }: Claim): Promise<TaskStatus> => {
    const standing = index.isFinished(id) ? undefined : standings.get(id);
    if (!standing) return readStatus(services, id);
    const { step = 0, url = null } = progress.get(id) ?? {};
    const { state, pending } = stillOpen(standing, (request) => index.isDelivered(id, request));
    return {
      id,
      state,
      step,
      url,
      pending: pending.map(briefly),
      ...(standing.problem && { problem: standing.problem }),
    };
  };
  return inBatches(claims, async (claim) => {
    return {
      ...(await statusOf(claim)),
      instruction: claim.task.instruction,
      agent: claim.agent,
      createdAt: claim.createdAt,
    };
  });
}

async function standingsOf(services: Services): Promise<Map<string, Standing>> {
  const { client } = await services.temporal();
  const standings = new Map<string, Standing>();
  const query = "WorkflowType = 'perdureTask' AND ExecutionStatus = 'Running'";
  for await (const { workflowId, memo } of client.workflow.list({ query, pageSize: 1000 })) {
    standings.set(workflowId, (memo?.perdure as Standing | undefined) ?? { state: "queued", pending: [] });
  }
  return standings;
}
