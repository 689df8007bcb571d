// What batches and schedules share: a task's options with the inputs left open, kept until each task is due.
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { describeFiles, readGivenFiles, type GivenFile } from "../config/given-files.js";
import { plainSchemaOf, taskOf, type TaskOptions } from "../config/task-options.js";
import type { BatchLimits } from "../loop/batches.js";
import type { StoredFile, Task } from "../loop/task.js";
import { AuditLog } from "../store/audit-log.js";
import { isDamage } from "../store/backend.js";
import type { Artifacts, Store } from "../store/store.js";
import { SubmissionMemory } from "../store/submissions/submission-memory.js";
import type { Claim, TaskRecords } from "../store/task-records.js";

export const FORMAT = 1;

const LOOK_MS = { least: 100, most: 5000 };

export interface TaskTemplate {
  agent: string;
  /** Whatever `taskOf` takes, as it was given. */
  options: Omit<TaskOptions, "files" | "outputSchema"> & Pick<Task, "outputSchema">;
  files: StoredFile[];
  /** Who is answerable for its tasks, in their audit trails. */
  by?: string;
}

/** `resting`: the task waits for a person, or is paused. `gone`: it has no workflow that could still work on it. */
type WorkflowState = "working" | "resting" | "gone";

/** What the workflow of a batch's run is started with. */
export interface BatchLaunch {
  name: string;
  run: string;
  limits: BatchLimits;
  template: Pick<TaskTemplate, "agent">;
  counts: { turns: number; underWay: number };
  search?: object;
}

/** The workflows of tasks and batches, which this layer cannot reach by itself. */
export interface TaskRunner {
  /** Does nothing if the workflow has been started before. */
  launch(claim: Claim): Promise<void>;
  launchBatch(batch: BatchLaunch): Promise<void>;
  look(id: string): Promise<WorkflowState>;
}

export interface TaskStartContext {
  store: Store;
  records: TaskRecords;
  runner: TaskRunner;
}

/** Reads the files that the options name. They are in the store once `keep` has resolved. */
export async function templateOf(
  { files: given, ...options }: TaskOptions,
  who: Pick<TaskTemplate, "agent" | "by">,
  artifacts: Artifacts,
): Promise<{ template: TaskTemplate; keep: () => Promise<void> }> {
  const files = await readGivenFiles(given);
  const keep = async () => {
    for (const { data } of files) await artifacts.put(data);
  };
  // The template is stored as JSON, which a zod schema is not.
  const outputSchema = options.outputSchema && plainSchemaOf(options.outputSchema);
  const inputs = Object.keys(options.inputs ?? {}).length > 0 ? options.inputs : undefined;
  return {
    template: { ...who, options: { ...options, inputs, outputSchema }, files: describeFiles(files, artifacts) },
    keep,
  };
}

export function filesOf({ files }: Pick<TaskTemplate, "files">, artifacts: Artifacts): Promise<GivenFile[]> {
  return Promise.all(files.map(async ({ name, content }) => ({ name, data: await artifacts.get(content) })));
}

export interface PlacedFile {
  file: StoredFile;
  from: Artifacts;
}

interface TaskOrder {
  id: string;
  template: TaskTemplate;
  /** Besides the template's. It may throw a UsageError. */
  inputs?: () => Record<string, string>;
  /** All that it gets, the template's included. */
  files: PlacedFile[];
  adds?: Pick<Task, "batch" | "holdBrowserMs" | "caution" | "lastRun" | "foregone">;
  resends?: string;
}

/** Claims the id and starts its task, or does whichever of the two is still to be done. */
export async function startTask({ store, records, runner }: TaskStartContext, order: TaskOrder): Promise<void> {
  const { id, template, adds, resends } = order;
  const { agent, by } = template;
  let claim = await records.readClaim(id);
  if (!claim) {
    if (resends) await new SubmissionMemory(store).release(resends, by ?? null);
    const createdAt = new Date().toISOString();
    claim = await records.claim({
      id,
      agent,
      createdAt,
      by,
      task: { ...(await taskFor(order, store.artifacts(id))), ...adds },
    });
    if (by && claim.createdAt === createdAt) await new AuditLog(store, id).add({ type: "started", by, at: createdAt });
  }
  await runner.launch(claim);
}

/** Nobody is there to be refused, so a task that cannot be made is one that has failed. */
async function taskFor({ template: { options }, inputs, files }: TaskOrder, artifacts: Artifacts): Promise<Task> {
  try {
    const task = taskOf({ ...options, inputs: { ...options.inputs, ...inputs?.() } });
    for (const { file, from } of files) await artifacts.put(await from.get(file.content));
    // The exact rows of a copied table stay with the task that copied them.
    return files.length > 0 ? { ...task, files: files.map(({ file }) => ({ ...file, table: undefined })) } : task;
  } catch (error) {
    if (!(error instanceof UsageError || isDamage(error))) throw error;
    const result =
      error instanceof UsageError ? error.message : `One of its files is no longer in the store. ${error.message}`;
    return { instruction: options.instruction, foregone: { status: "failure", reason: "setup_error", result } };
  }
}

/** When the task ended. Undefined while it is under way, and 0 if it was ended outside Perdure, which records no time. */
export async function endOfTask(context: TaskStartContext, id: string): Promise<number | undefined> {
  const ending = async () => {
    const conclusion = await context.records.readConclusion(id);
    return conclusion && Date.parse(conclusion.finishedAt);
  };
  return (await ending()) ?? ((await lookAfter(context, id)) === "gone" ? ((await ending()) ?? 0) : undefined);
}

/** How long to wait before looking again at something that has been under way for so long. */
export const pauseAfter = (quietMs: number): number => Math.min(Math.max(LOOK_MS.least, quietMs / 10), LOOK_MS.most);

/** Where a task stands. A task whose starter died between claiming and launching it is launched now. */
export async function lookAfter({ records, runner }: TaskStartContext, id: string): Promise<WorkflowState> {
  const state = await runner.look(id);
  const claim = state === "gone" ? await records.readClaim(id) : undefined;
  if (!claim) return state;
  await runner.launch(claim);
  return runner.look(id);
}

/** The name begins the id of each task, so Temporal sees it unencrypted. */
export function checkName(name: string, of: "batch" | "schedule"): string {
  if (typeof name === "string" && /^(?!\.\.?$)[^\p{C}\s]([^\p{C}]{0,98}[^\p{C}\s])?$/u.test(name)) return name;
  throw new UsageError(
    `${JSON.stringify(clip(String(name), 50))} is not a ${of}'s name. Give 1 to 100 printable characters, with no space at either end.`,
  );
}

/** @throws UsageError for a record that a newer Perdure wrote */
export function known<Stored extends { format: number } | undefined>(record: Stored): Stored {
  if (!record || record.format === FORMAT) return record;
  throw new UsageError(`A batch or schedule has format ${record.format}, from a newer Perdure. Upgrade this one.`);
}
