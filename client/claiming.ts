import { randomBytes } from "node:crypto";
import { checkStaffing } from "../src/approvals/controls/staffing.js";
import { ConflictError, UsageError } from "../src/base/errors.js";
import { clip } from "../src/base/text.js";
import { describeFiles, readGivenFiles, withFiles } from "../src/config/given-files.js";
import { policyOf, taskOf, type TaskOptions } from "../src/config/task-options.js";
import { AuditLog } from "../src/store/audit-log.js";
import { StartNotes, type StartNote } from "../src/store/start-notes.js";
import type { Claim } from "../src/store/task-records.js";
import { Tokens } from "../src/store/tokens.js";
import { withEarlier, type EarlierRuns } from "../src/transcript/past-runs.js";
import type { Services } from "../temporal/services.js";
import { checkAgentName } from "../worker/agent-config.js";
import { starterOf } from "./people.js";

/** The options of `TaskClient.start`. */
export interface StartOptions extends TaskOptions {
  /** An id never runs twice: starting it again joins the task that has it. @default a random one */
  id?: string;
  /** The name of the agent that does the task. @default "default" */
  agent?: string;
  /** Who starts it, for the audit trail and for `policy.approvers`. @default the holder of PERDURE_USER_TOKEN, if that is set */
  by?: string;
}

/** What an `Agent` adds to the start of a task. */
export interface AgentRun extends Pick<StartNote, "maker"> {
  /** The runs that the task continues. */
  earlier?: EarlierRuns;
}

/**
 * Stores a task under its id, or returns the claim of the task that has the id already.
 * @throws ConflictError if that task is not the same task
 */
export async function claimTask(services: Services, given: StartOptions, { earlier, maker }: AgentRun): Promise<Claim> {
  const { id = newId(), agent = "default", by, ...options } = given;
  const { records, store } = services;
  const task = taskOf(options);
  const claim = { id: checkId(id), agent: checkAgentName(agent), createdAt: new Date().toISOString() };
  const starter = await starterOf(services, by);
  const files = await readGivenFiles(options.files);
  let owner = await records.readClaim(id);
  if (!owner) {
    await checkStaffing(policyOf(task.policy).controls, new Tokens(store), starter);
    // An id must not be used up by a start that the server never heard of.
    await services.temporal();
    const artifacts = store.artifacts(id);
    const stored = await withEarlier(await withFiles(task, files, artifacts), earlier, artifacts);
    // Before the claim, so that no crash leaves a task that an equal start cannot find.
    await new StartNotes(store).add(id, stored, { maker });
    owner = await records.claim({ ...claim, by: starter, task: stored });
    const isOurs = owner.createdAt === claim.createdAt;
    if (isOurs && starter) await new AuditLog(store, id).add({ type: "started", by: starter, at: claim.createdAt });
  }
  const { instruction, startUrl } = owner.task;
  if (instruction !== task.instruction || (task.startUrl && startUrl !== task.startUrl)) {
    const other =
      instruction === task.instruction ? `start page, ${startUrl}` : `instruction, "${clip(instruction, 200)}"`;
    throw new ConflictError(`The id "${id}" belongs to a task with another ${other}. Use a new id.`);
  }
  await records.checkSameRules(owner, task);
  const had = owner.task.files ?? [];
  const strange = describeFiles(files, store.artifacts(id)).find(({ name, sha256 }) => {
    return !had.some((file) => file.name === name && file.sha256 === sha256);
  });
  if (strange)
    throw new ConflictError(`The id "${id}" belongs to a task that was not given this ${strange.name}. Use a new id.`);
  return owner;
}

export function newId(): string {
  return `task-${randomBytes(6).toString("hex")}`;
}

export function checkId(id: string): string {
  if (typeof id === "string" && /^(?!\.\.?$)[^\p{C}\s]([^\p{C}]{0,198}[^\p{C}\s])?$/u.test(id)) return id;
  throw new UsageError(
    `${JSON.stringify(clip(String(id), 50))} is not an id. Give 1 to 200 printable characters, with no space at either end.`,
  );
}
