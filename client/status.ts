import { join } from "node:path";
import type { WorkflowExecutionDescription } from "@temporalio/client";
import { briefly, describeRequest, type PendingRequest } from "../src/approvals/pending.js";
import { hasCode } from "../src/base/errors.js";
import type { Ref } from "../src/loop/journal/identity.js";
import { finishedLoopOf, initialState } from "../src/loop/state.js";
import type { TaskResult } from "../src/loop/task.js";
import type { Conclusion } from "../src/store/task-records.js";
import { conclude } from "../src/transcript/conclusion.js";
import { plainCopy, screenshotFolder, withPlainCopies } from "../src/transcript/plain-copies.js";
import { messageOfFailure } from "../temporal/failure-messages.js";
import type { Services } from "../temporal/services.js";
import type { StatusMemo } from "../workflows/definitions.js";
import { directedBy, directedIn, type Directed } from "./recent-signals.js";

const DESCRIBE_TIMEOUT_MS = 10_000;

export interface TaskStatus {
  id: string;
  state: "queued" | "running" | "waiting" | "paused" | "finished";
  step: number;
  url: string | null;
  pending: PendingRequest[];
  /** The error that is holding the task up while Perdure tries again, such as a model that is down or a full disk. */
  problem?: string;
  /** Where a cloud browser can be watched. Whoever has this address can usually also control the browser. */
  liveViewUrl?: string;
  /** Who is using its browser. */
  takenBy?: string;
  /** It has been told to pause. Its `state` may still be another, such as `waiting` while a request is open. */
  paused?: true;
  /** While a request is pending: the start of the latest steering message that the model has not read. */
  steering?: string;
  result?: TaskResult;
}

/** Gives the path or the address at which a stored screenshot can be seen. */
export type ScreenshotPlace = (ref: Ref) => Promise<string>;

/**
 * Needs no worker, and for a finished task no server.
 * @param screenshots if given, each request has its whole proposal, and directions that no worker has heard count
 */
export async function readStatus(services: Services, id: string, screenshots?: ScreenshotPlace): Promise<TaskStatus> {
  const { records } = services;
  const concluded = await records.readConclusion(id);
  if (concluded) return finished(concluded);
  const [progress, workflow, browser] = await Promise.all([
    records.readProgress(id),
    describeWorkflow(services, id),
    records.readBrowser(id),
  ]);
  const { liveViewUrl } = browser ?? {};
  const place = { step: progress?.step ?? 0, url: progress?.url ?? null, ...(liveViewUrl && { liveViewUrl }) };
  if (!workflow) {
    const problem =
      "The Temporal server does not know this task. Is TEMPORAL_ADDRESS the one that it was started with?";
    return { id, state: "queued", ...place, pending: [], ...((await records.hasBegun(id)) && { problem }) };
  }
  if (hasClosed(workflow))
    return finished(
      (await records.readConclusion(id)) ?? (await concludeFromOutside(services, id, workflow.status.name)),
    );
  const statusMemo = statusMemoOf(workflow);
  const answered = new Set<string>();
  for (const request of statusMemo.pending) if (await records.isDelivered(id, request.id)) answered.add(request.id);
  const { state, pending } = stillOpen(statusMemo, (request) => answered.has(request));
  const failures = workflow.raw.pendingActivities?.map(({ lastFailure }) => lastFailure);
  const outage = failures?.find((failure) => failure?.applicationFailureInfo?.type === "StoreError");
  const problem = outage ? await messageOfFailure(await services.temporal(), outage) : statusMemo.problem;
  return {
    id,
    state,
    ...place,
    pending: await Promise.all(
      pending.map(async (request) =>
        screenshots ? describeRequest(request, services.store.artifacts(id), screenshots) : briefly(request),
      ),
    ),
    ...(problem && { problem }),
    ...(statusMemo.takenBy && { takenBy: statusMemo.takenBy }),
    ...(screenshots ? await directedIn(services, workflow, statusMemo) : directedBy(statusMemo)),
  };
}

/** Whether an unfinished task has been paused or steered. It is cheaper than the task's whole status. */
export async function readDirected(services: Services, id: string): Promise<Directed> {
  const workflow = await describeWorkflow(services, id);
  return workflow ? directedIn(services, workflow, statusMemoOf(workflow)) : {};
}

/** An answer or an expiry that no worker has acted on yet leaves its request in the memo. */
export function stillOpen(statusMemo: StatusMemo, isAnswered: (request: string) => boolean): StatusMemo {
  const pending = statusMemo.pending.filter(
    ({ id, expiresAt }) => !isAnswered(id) && Date.parse(expiresAt) > Date.now(),
  );
  const state = statusMemo.state === "waiting" && pending.length === 0 ? "queued" : statusMemo.state;
  return { ...statusMemo, pending, state };
}

/** For `readStatus`: makes a plain copy of each screenshot, in the home. */
export function copiedScreenshots({ store, env }: Services, id: string): ScreenshotPlace {
  return (ref) =>
    plainCopy(join(screenshotFolder(env, id), `${ref.slice(0, 12)}.jpg`), ref, store.artifacts(id)).catch(
      (error: unknown) => {
        // A request can be read without its picture.
        if (hasCode(error, "ENOSPC", "EDQUOT")) return "";
        throw error;
      },
    );
}

/** Makes a plain copy of each of the result's downloads, in the home, and gives the result their paths. */
export async function withCopiedFiles({ records, store, env }: Services, result: TaskResult): Promise<TaskResult> {
  const conclusion = result.files.length > 0 ? await records.readConclusion(result.id) : undefined;
  return conclusion ? withPlainCopies(conclusion, store.artifacts(result.id), env) : result;
}

export function statusMemoOf({ memo }: WorkflowExecutionDescription): StatusMemo {
  return (memo?.perdure as StatusMemo | undefined) ?? { state: "queued", pending: [] };
}

/** Undefined if the Temporal server does not know the workflow. */
export async function describeWorkflow(
  services: Services,
  id: string,
): Promise<WorkflowExecutionDescription | undefined> {
  const [{ client }, { WorkflowNotFoundError }] = await Promise.all([
    services.temporal(),
    import("@temporalio/client"),
  ]);
  try {
    return await client.withDeadline(Date.now() + DESCRIBE_TIMEOUT_MS, () => client.workflow.getHandle(id).describe());
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

export const hasClosed = ({ status }: WorkflowExecutionDescription): boolean =>
  status.name !== "RUNNING" && status.name !== "CONTINUED_AS_NEW";

function finished({ result, step, url }: Conclusion): TaskStatus {
  return { id: result.id, state: "finished", step, url, pending: [], result };
}

/** A workflow that was terminated in Temporal had no chance to leave a result, so it gets what the store can tell. */
async function concludeFromOutside({ records, store }: Services, id: string, how: string): Promise<Conclusion> {
  const { step = 0, transcript = null } = (await records.readProgress(id)) ?? {};
  const result = `The workflow ended as ${how} outside Perdure. The list of writes may lack those of its last step.`;
  const closing = finishedLoopOf(
    { ...initialState(), step, transcript },
    { status: "failure", reason: "cancelled", result },
  );
  return records.conclude({ ...(await conclude(id, closing, store.artifacts(id))), mayLackWrites: true });
}
