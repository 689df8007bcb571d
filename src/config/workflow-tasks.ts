// Makes the task that another workflow asks for. A workflow can neither read a file nor reach the store.
import { UsageError } from "../base/errors.js";
import type { Task, WorkflowFile } from "../loop/task.js";
import type { Store } from "../store/store.js";
import { folded } from "../store/task-files.js";
import { TaskRecords } from "../store/task-records.js";
import { readGivenFiles, withFiles, type FileInput } from "./given-files.js";
import { taskOf, type TaskOptions } from "./task-options.js";

export type WorkflowOptions = Omit<TaskOptions, "files"> & { files?: WorkflowFile[] };

/** Its files are in the store when this resolves. Those of an id that is taken are not read again. @throws UsageError */
export async function taskOfWorkflow(
  store: Store,
  id: string,
  { files = [], ...options }: WorkflowOptions,
): Promise<Task> {
  const records = new TaskRecords(store);
  if (await records.readClaim(id)) return taskOf(options);
  const inputs: FileInput[] = [];
  for (const file of files) inputs.push(await inputOf(file, store, records));
  return withFiles(taskOf({ ...options, files: inputs }), await readGivenFiles(inputs), store.artifacts(id));
}

async function inputOf(file: WorkflowFile, store: Store, records: TaskRecords): Promise<FileInput> {
  if (typeof file !== "object" || file === null || "data" in file) return file;
  if ("hex" in file) return { name: file.name, data: Buffer.from(file.hex, "hex") };
  const [claim, conclusion] = await Promise.all([
    records.readClaim(`${file.task}`),
    records.readConclusion(`${file.task}`),
  ]);
  const all = [...(claim?.task.files ?? []), ...(conclusion?.downloads ?? [])];
  const found = all.find(({ name }) => folded(name) === folded(`${file.name}`));
  if (!found || (conclusion && !conclusion.transcript))
    throw new UsageError(`The task "${file.task}" has no file "${file.name}", or has not ended, or has been pruned.`);
  return { name: found.name, data: await store.artifacts(file.task).get(found.content) };
}
