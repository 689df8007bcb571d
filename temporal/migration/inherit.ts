import { Context } from "@temporalio/activity";
import { WorkflowNotFoundError, type Client } from "@temporalio/client";
import { activity } from "../../activities/activity.js";
import { recordActivities } from "../../activities/records.js";
import { interrupted } from "../../src/loop/life-cycle.js";
import { messages } from "../../src/loop/messages.js";
import { initialState } from "../../src/loop/state.js";
import { TaskFailure } from "../../src/loop/task-failure.js";
import type { Store } from "../../src/store/store.js";
import type { Inheritance, MigrationActivities } from "../../workflows/inheritance.js";
import { journalFrom, requestFrom } from "../../workflows/old-writes.js";
import { readLoop1 } from "./loop-1.js";
import { OldRuns } from "./old-runs.js";

const RESET_AGAIN =
  "The task's workflow was reset to a state that is out of date, so it was stopped. The list of writes may lack some.";

/** Needs nothing of the agent, so that a process with no key for its model can cancel an old task. */
export function migrationActivities(client: Client, store: Store): MigrationActivities {
  return {
    inherit: activity(async (source, { id }): Promise<Inheritance> => {
      const heir = Context.current().info.workflowExecution?.runId ?? "";
      const old =
        "run" in source
          ? await new OldRuns(store, id).claim(source.run, heir)
          : readLoop1({ input: source, markers: [], happenings: [], unheard: [] });
      if (!old) {
        const ending = { status: "failure", reason: "in_doubt", result: RESET_AGAIN } as const;
        return {
          state: initialState(),
          epoch: 0,
          isLeased: false,
          calls: [],
          requests: [],
          seals: [],
          heard: 0,
          ending,
        };
      }
      const { terms, state, epoch, isLeased, calls, seals, heard } = old;
      const requests = old.requests.map((each) => ({ ...each, request: requestFrom(old.journal, each.request, id) }));
      for (const entries of old.unlogged) await recordActivities(store).audit(entries);
      const isCancelled = old.isCancelled || ("run" in source && (await wasCancelled(client, id, source.run)));
      const open = requests.map(({ request }) => request);
      const { journal, fits } = journalFrom(old.journal, open);
      const overfull = fits ? undefined : new TaskFailure("in_doubt", messages.tooManyDoubts);
      const ending = old.ending ?? (isCancelled ? interrupted("cancelled") : overfull)?.ending();
      return { terms, state: { ...state, journal }, epoch, isLeased, calls, requests, seals, heard, ending };
    }),
  };
}

/** A reset does not hand a cancellation on, and one may have come after the history was read. */
async function wasCancelled(client: Client, id: string, run: string): Promise<boolean> {
  try {
    return (await client.workflow.getHandle(id, run).describe()).raw.workflowExtendedInfo?.cancelRequested === true;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
