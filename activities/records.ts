import { compareProposals } from "../src/approvals/binding.js";
import { describeDoubt } from "../src/approvals/reconcile.js";
import type { AuditEntry } from "../src/loop/audit.js";
import type { Ref } from "../src/loop/journal/identity.js";
import type { PastWrite, Remembered, Repeat, Write } from "../src/loop/journal/writes.js";
import type { Looked, Proposal } from "../src/loop/requests.js";
import type { FinishedLoop } from "../src/loop/state.js";
import type { CompareInput } from "../src/loop/steps.js";
import type { TaskResult } from "../src/loop/task.js";
import { AuditLog } from "../src/store/audit-log.js";
import { isDamage } from "../src/store/backend.js";
import { Profiles } from "../src/store/profiles.js";
import { SiteRules } from "../src/store/site-rules.js";
import { inBatches, type Store } from "../src/store/store.js";
import { Claims } from "../src/store/submissions/claims.js";
import { neverLeft } from "../src/store/submissions/never-left.js";
import { SubmissionMemory, type Answered } from "../src/store/submissions/submission-memory.js";
import { TaskRecords } from "../src/store/task-records.js";
import { conclude, refreshProfile, withRemarks } from "../src/transcript/conclusion.js";
import { activity } from "./activity.js";

const WRITES_IN_HISTORY = 2000;

/** A result that fits one payload. The stored one, which Perdure's own clients read, lists every write. */
export function forHistory(result: TaskResult): TaskResult {
  return { ...result, writes: result.writes.slice(-WRITES_IN_HISTORY) };
}

export type RecordActivities = ReturnType<typeof recordActivities>;

/** Needs the store and nothing else, so that a task can be ended by a process that has no key for its model. */
export function recordActivities(store: Store) {
  const memory = new SubmissionMemory(store);
  return {
    claimCall: activity((write: Write, { id }) => new Claims(memory, id).claim(write)),
    alignMemory: activity((remembered: Remembered, { id }) => memory.align(id, remembered)),
    hasOutcome: activity((write: PastWrite, { id }) => memory.hasOutcome(id, write)),
    neverLeft: activity((repeat: Repeat, { id }) => neverLeft(memory, id, repeat)),
    describeDoubt: activity(({ repeat, looked }: { repeat: Repeat; looked: Looked[] }, { id }) =>
      describeDoubt(repeat, looked, store.artifacts(id)),
    ),
    compareProposals: activity((input: CompareInput, { id }) =>
      compareProposals(input, store.artifacts(id), new SiteRules(store)),
    ),
    settleDoubt: activity((answered: Answered, { id }) => memory.answer(id, answered)),

    /** `proposal` is put in whole, so that the trail has it when the task's artifacts have been pruned. */
    audit: activity(async ({ entries, proposal: ref }: { entries: AuditEntry[]; proposal?: Ref }, { id }) => {
      const log = new AuditLog(store, id);
      const proposal = ref ? await store.artifacts(id).getJson<Proposal>(ref) : undefined;
      await inBatches(entries, (entry) => log.add(entry.type === "asked" && proposal ? { ...entry, proposal } : entry));
    }),

    conclude: activity(async (finished: FinishedLoop, { id }) => {
      const conclusion = await conclude(id, finished, store.artifacts(id));
      const audit = await new AuditLog(store, id).read().catch((error: unknown) => {
        // A damaged trail is no reason to withhold the result.
        if (!isDamage(error)) throw error;
      });
      if (audit) conclusion.result = withRemarks(conclusion.result, finished, audit);
      // Before the result, so that a task started on seeing the result has the fresh login.
      await refreshProfile(finished, store.artifacts(id), new Profiles(store));
      const records = new TaskRecords(store);
      // Also before the result. An id that is started again and cancelled at once knows nothing of its first run.
      const { carrying = [], briefing } = finished;
      if (briefing.step + carrying.length > 0 && !(await records.readConclusion(id)))
        await memory.conclude(id, carrying, conclusion.result.status === "success");
      return forHistory((await records.conclude(conclusion)).result);
    }),
  };
}
