import { ApplicationFailure } from "@temporalio/activity";
import type { Closing } from "../src/loop/state.js";
import { conclude } from "../src/session/conclusion.js";
import type { Store } from "../src/store/store.js";
import { TaskRecords } from "../src/store/task-records.js";
import { activity } from "./activity.js";

export type RecordActivities = ReturnType<typeof recordActivities>;

/** Needs the store and nothing else, so that a task can be ended by a process that has no key for its model. */
export function recordActivities(store: Store) {
  return {
    conclude: activity(
      async (closing: Closing, { id }) => {
        const conclusion = await conclude(id, closing, store.artifacts(id));
        return (await new TaskRecords(store).conclude(conclusion)).result;
      },
      (error) => ApplicationFailure.fromError(error),
    ),
  };
}
