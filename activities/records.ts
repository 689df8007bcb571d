import { ApplicationFailure } from "@temporalio/activity";
import type { Closing } from "../src/loop/state.js";
import type { TaskResult } from "../src/loop/task.js";
import { conclude } from "../src/session/conclusion.js";
import type { Store } from "../src/store/store.js";
import { TaskRecords } from "../src/store/task-records.js";
import { activity } from "./activity.js";

const WRITES_IN_HISTORY = 2000;

/** A result that fits one payload. The stored one, which Perdure's own clients read, lists every write. */
export function forHistory(result: TaskResult): TaskResult {
  return { ...result, writes: result.writes.slice(-WRITES_IN_HISTORY) };
}

export type RecordActivities = ReturnType<typeof recordActivities>;

/** Needs the store and nothing else, so that a task can be ended by a process that has no key for its model. */
export function recordActivities(store: Store) {
  return {
    conclude: activity(
      async (closing: Closing, { id }) => {
        const conclusion = await conclude(id, closing, store.artifacts(id));
        return forHistory((await new TaskRecords(store).conclude(conclusion)).result);
      },
      (error) => ApplicationFailure.fromError(error),
    ),
  };
}
