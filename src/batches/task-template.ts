// What batches and schedules share: a task's options with the inputs left open, kept until each task is due.
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { describeFiles, readGivenFiles, withFiles, type GivenFile } from "../config/given-files.js";
import { plainSchemaOf, taskOf, type TaskOptions } from "../config/task-options.js";
import type { StoredFile, Task } from "../loop/task.js";
import { AuditLog } from "../store/audit-log.js";
import type { Artifacts, Store } from "../store/store.js";
import { SubmissionMemory } from "../store/submissions/submission-memory.js";
import type { Claim, TaskRecords } from "../store/task-records.js";

export const FORMAT = 1;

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

/** The workflows of tasks, which this layer cannot reach by itself. */
export interface TaskRunner {
  /** Does nothing if the workflow has been started before. */
  launch(claim: Claim): Promise<void>;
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

interface TaskOrder {
  id: string;
  template: TaskTemplate;
  inputs: Record<string, string>;
  /** Those that it gets besides the template's. */
  files?: StoredFile[];
  /** Where all its files are. */
  artifacts: Artifacts;
  batch?: Task["batch"];
  holdBrowserMs?: number;
  caution?: string;
  resends?: string;
}

/** Claims the id and starts its task, or does whichever of the two is still to be done. */
export async function startTask({ store, records, runner }: TaskStartContext, order: TaskOrder): Promise<void> {
  const { id, template, inputs, artifacts, batch, holdBrowserMs, caution, resends } = order;
  const { agent, options, by } = template;
  let claim = await records.readClaim(id);
  if (!claim) {
    if (resends) await new SubmissionMemory(store).release(resends, by ?? null);
    const files = await filesOf({ files: [...template.files, ...(order.files ?? [])] }, artifacts);
    const made = { ...taskOf({ ...options, inputs: { ...options.inputs, ...inputs } }), batch, holdBrowserMs, caution };
    const createdAt = new Date().toISOString();
    claim = await records.claim({ id, agent, createdAt, by, task: await withFiles(made, files, store.artifacts(id)) });
    if (by && claim.createdAt === createdAt) await new AuditLog(store, id).add({ type: "started", by, at: createdAt });
  }
  await runner.launch(claim);
}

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
