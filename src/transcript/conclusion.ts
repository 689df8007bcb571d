import { clip } from "../base/text.js";
import type { Checkpoint } from "../browser/context/checkpoint.js";
import type { Ref } from "../loop/journal/identity.js";
import type { AuditEntry } from "../loop/audit.js";
import { labelOf, type WriteReport } from "../loop/journal/writes.js";
import { finishedLoopOf, initialState, type FinishedLoop } from "../loop/state.js";
import {
  changesIn,
  type ApprovalGiven,
  type Ending,
  type SentWrite,
  type StoredFile,
  type TaskResult,
} from "../loop/task.js";
import { isDamage } from "../store/backend.js";
import type { Profiles } from "../store/profiles.js";
import type { Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import { HistoryManager } from "./history-manager.js";
import type { Observation } from "./observation.js";

const LISTED_APPROVALS = 20;

/** Closes the transcript, and puts the result together. A task whose record is damaged gets a result all the same. */
export async function conclude(id: string, closing: FinishedLoop, artifacts: Artifacts): Promise<Conclusion> {
  const { ending, briefing } = closing;
  const history = new HistoryManager(artifacts);
  const base = { step: briefing.step, finishedAt: new Date().toISOString() };
  try {
    const transcript = await history.appendBriefing({ ...briefing, closing: true });
    const writes = await history.writes(await history.context(transcript));
    const url = briefing.observation && (await artifacts.getJson<Observation>(briefing.observation)).url;
    const downloads = briefing.tally.downloads ? await artifacts.getJson<StoredFile[]>(briefing.tally.downloads) : [];
    const files = downloads.map(({ name, bytes, sha256 }) => ({ name, path: "", bytes, sha256 }));
    const notes = downloads.flatMap(({ name, table }) =>
      table?.shortfall ? `The table ${JSON.stringify(name)} is incomplete. ${table.shortfall}` : [],
    );
    const lastSeen = ending.status === "failure" && closing.checkpoint;
    return {
      ...base,
      ...(lastSeen && (await hasFollowedLink(lastSeen, artifacts)) && { followedLink: true }),
      url,
      transcript,
      checkpoint: closing.checkpoint,
      downloads,
      writes,
      mayLackWrites: false,
      result: { ...resultOf(id, closing, writes), files, ...(notes.length > 0 && { notes }) },
    };
  } catch (error) {
    if (!isDamage(error)) throw error;
    const before = ending.reason === "store_error" ? "" : ` The task had ended with ${ending.status}: ${ending.result}`;
    const result = `${error.message} The list of writes may lack earlier ones.${before}`;
    const damaged: FinishedLoop = { ...closing, ending: { status: "failure", reason: "store_error", result } };
    return {
      ...base,
      url: null,
      transcript: null,
      writes: briefing.writes,
      mayLackWrites: true,
      result: resultOf(id, damaged, briefing.writes),
    };
  }
}

/** A damaged checkpoint cannot rule that out. */
async function hasFollowedLink(checkpoint: Ref, artifacts: Artifacts): Promise<boolean> {
  try {
    return (await artifacts.getJson<Checkpoint>(checkpoint)).followedLink === true;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return true;
  }
}

/** For a task that ends before it begins. */
export function foregoneConclusion(id: string, ending: Ending): Conclusion {
  const result = resultOf(id, finishedLoopOf(initialState(), ending), []);
  return {
    step: 0,
    url: null,
    transcript: null,
    writes: [],
    mayLackWrites: false,
    finishedAt: new Date().toISOString(),
    result,
  };
}

/** Adds who approved or rejected, and what else a person should know. */
export function withRemarks(result: TaskResult, { learnt = [], asks }: FinishedLoop, audit: AuditEntry[]): TaskResult {
  const approvals = audit
    .filter((entry) => entry.type === "decided")
    .sort((a, b) => a.at.localeCompare(b.at))
    .flatMap(({ decision, by, text }): ApprovalGiven | [] =>
      decision === "approve" || decision === "reject" ? { decision, by, ...(text && { text: clip(text, 300) }) } : [],
    )
    .slice(-LISTED_APPROVALS);
  // A mistyped approval rule matches nothing, and so looks fine until something is paid without approval.
  const isUnasked = asks && !audit.some((entry) => entry.type === "asked" && entry.kind === "approval");
  const unasked = isUnasked ? changesIn(result.writes).at(-1) : undefined;
  const notes = [
    ...(result.notes ?? []),
    ...(unasked ? [`No approval rule matched, and ${labelOf(unasked)} was sent unasked.`] : []),
    ...learnt,
  ];
  return { ...result, ...(approvals.length > 0 && { approvals }), ...(notes.length > 0 && { notes }) };
}

/** Updates the task's saved login with the cookies and storage that its sites changed during the task. */
export async function refreshProfile(
  { checkpoint: ref }: FinishedLoop,
  artifacts: Artifacts,
  profiles: Profiles,
): Promise<void> {
  try {
    const checkpoint = ref ? await artifacts.getJson<Checkpoint>(ref) : undefined;
    if (checkpoint?.profile) await profiles.refresh(await artifacts.getJson(checkpoint.profile), checkpoint);
  } catch (error) {
    // A damaged checkpoint leaves the login as it was, which is no reason to withhold the result.
    if (!isDamage(error)) throw error;
  }
}

export function resultOf(id: string, closing: FinishedLoop, reports: readonly WriteReport[]): TaskResult {
  const { ending, briefing, agentState } = closing;
  const { usage: tokenUsage, costUsd: cost, recoveries } = briefing.tally;
  const costUsd = typeof cost === "number" ? Number(cost.toFixed(8)) : null;
  const writes = reports.map(sentWriteOf);
  const verified = closing.verified === true;
  return {
    id,
    ...ending,
    steps: briefing.step,
    agentState,
    tokenUsage,
    costUsd,
    recoveries,
    files: [],
    writes,
    verified,
  };
}

function sentWriteOf(report: WriteReport): SentWrite {
  const { step, method, url, operation, status, outcome, signIn, background, settled, refused, error, receipt } =
    report;
  return {
    step,
    method,
    url,
    ...(operation && { operation }),
    status,
    outcome: settled === "arrived" ? "answered" : outcome === "pending" ? "in_doubt" : outcome,
    ...(signIn && { signIn }),
    ...(background && { background }),
    ...(settled && { settled }),
    ...(refused && { refused }),
    ...(error && { error }),
    ...(receipt && { receipt }),
  };
}
