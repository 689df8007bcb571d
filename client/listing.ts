import { briefly } from "../src/approvals/pending.js";
import { foldName } from "../src/base/text.js";
import type { OpenRequest } from "../src/loop/requests.js";
import { isOpenDoubt } from "../src/loop/task.js";
import { inBatches } from "../src/store/store.js";
import type { Services } from "../temporal/services.js";
import { statusMemosOf } from "../temporal/status-memos.js";
import { directedBy } from "./recent-signals.js";
import { readStatus, stillOpen, type TaskStatus } from "./status.js";

/** Up to this many open tasks are asked about one by one. Temporal's list is quicker for more, but may lag. */
const FEW = 32;

/** One task in the list that `TaskClient.list` returns. */
export interface TaskSummary extends TaskStatus {
  instruction: string;
  agent: string;
  createdAt: string;
}

export const RESULT_FILTERS = ["success", "failure", "in_doubt"] as const;

export interface TaskQuery {
  /** Words that the id, the agent or the instruction must all have. */
  search?: string;
  state?: TaskStatus["state"];
  /** How a task has ended. `failure` includes `maxSteps`, and `in_doubt` is any result with a doubt that is still open. */
  result?: (typeof RESULT_FILTERS)[number];
  /** ISO times. A task counts if it was started at `since` or later, and before `until`. */
  since?: string;
  until?: string;
  offset?: number;
  limit?: number;
}

/** Newest first. `total` counts all that match. */
export async function listTasks(
  services: Services,
  query: TaskQuery = {},
): Promise<{ tasks: TaskSummary[]; total: number }> {
  const { records } = services;
  const { search = "", state, result, since, until, offset = 0, limit = Infinity } = query;
  const index = await records.index();
  const crowded = index.unfinished > FEW;
  const [claims, memos] = await Promise.all([
    records.listClaims(),
    crowded && state !== "finished" ? statusMemosOf(services) : undefined,
  ]);
  const quickly = (id: string) => {
    const statusMemo = index.isFinished(id) ? undefined : memos?.get(id);
    return statusMemo && stillOpen(statusMemo, (request) => index.isDelivered(id, request));
  };
  const words = foldName(search).split(" ").filter(Boolean);
  let matching = claims.filter(({ id, agent, task }) =>
    words.every((word) => foldName(`${id} ${agent} ${task.instruction}`).includes(word)),
  );
  const [from, to] = [since ? Date.parse(since) : -Infinity, until ? Date.parse(until) : Infinity];
  matching = matching.filter(({ createdAt }) => Date.parse(createdAt) >= from && Date.parse(createdAt) < to);
  if (result) {
    const fits = await inBatches(matching, async ({ id }) => {
      const ended = index.isFinished(id) ? (await records.readConclusion(id))?.result : undefined;
      if (result === "in_doubt") return ended?.writes.some(isOpenDoubt);
      return ended && (ended.status === "success") === (result === "success");
    });
    matching = matching.filter((_, place) => fits[place]);
  }
  if (state) {
    const states = await inBatches(matching, async ({ id }) => {
      if (index.isFinished(id)) return "finished";
      return state === "finished" ? undefined : (quickly(id) ?? (await readStatus(services, id))).state;
    });
    matching = matching.filter((_, place) => states[place] === state);
  }
  const statusOf = async (id: string): Promise<TaskStatus> => {
    const statusMemo = quickly(id);
    if (!statusMemo) return readStatus(services, id);
    const { step = 0, url = null } = (await records.readProgress(id)) ?? {};
    const { problem, takenBy } = statusMemo;
    const pending = statusMemo.pending.map(briefly);
    return { id, state: statusMemo.state, step, url, pending, problem, takenBy, ...directedBy(statusMemo) };
  };
  const tasks = await inBatches(matching.slice(offset, offset + limit), async ({ id, task, agent, createdAt }) => {
    return { ...(await statusOf(id)), instruction: task.instruction, agent, createdAt };
  });
  return { tasks, total: matching.length };
}

/** Every request that waits for a person, oldest first. */
export async function listRequests(services: Services): Promise<{ task: string; request: OpenRequest }[]> {
  const [memos, index] = await Promise.all([statusMemosOf(services), services.records.index()]);
  return [...memos]
    .filter(([task]) => index.isClaimed(task) && !index.isFinished(task))
    .flatMap(([task, statusMemo]) =>
      stillOpen(statusMemo, (id) => index.isDelivered(task, id)).pending.map((request) => ({ task, request })),
    )
    .sort((a, b) => a.request.askedAt.localeCompare(b.request.askedAt));
}
