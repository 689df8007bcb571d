import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { hasCode, messageOf, UsageError } from "../base/errors.js";
import { sizeOf } from "../base/text.js";
import type { StoredFile, Task } from "../loop/task.js";
import type { Artifacts } from "../store/store.js";
import { describeFile, folded } from "../store/task-files.js";
import type { FileInput } from "../system/files.js";

export const MAX_FILES = 100;
const MAX_FILE_BYTES = 100 * 2 ** 20;
const MAX_TOTAL_BYTES = 500 * 2 ** 20;

export type { FileInput };

export interface GivenFile {
  name: string;
  data: Buffer;
}

/** @throws UsageError for a file that is missing, too large, or named like another */
export async function readGivenFiles(inputs: readonly FileInput[] = []): Promise<GivenFile[]> {
  const files: GivenFile[] = [];
  let total = 0;
  for (const input of inputs) {
    const file =
      typeof input === "string" ? await fromDisk(input) : { name: input.name, data: Buffer.from(input.data) };
    refuseIfLarge(file.name, file.data.length);
    if ((total += file.data.length) > MAX_TOTAL_BYTES) {
      throw new UsageError(`A task's files may have ${sizeOf(MAX_TOTAL_BYTES)} in all.`);
    }
    if (files.some(({ name }) => folded(name) === folded(file.name))) {
      throw new UsageError(
        `Two files are named ${file.name}, and the model knows a file only by its name. Rename one.`,
      );
    }
    files.push(file);
  }
  return files;
}

/** The task with its files, which are in the store when this resolves. */
export async function withFiles(task: Task, files: GivenFile[], artifacts: Artifacts): Promise<Task> {
  for (const { data } of files) await artifacts.put(data);
  return files.length > 0 ? { ...task, files: describeFiles(files, artifacts) } : task;
}

export function describeFiles(files: GivenFile[], artifacts: Artifacts): StoredFile[] {
  return files.map(({ name, data }) => describeFile(name, data, artifacts));
}

async function fromDisk(path: string): Promise<GivenFile> {
  try {
    const found = await stat(path);
    if (!found.isFile())
      throw new UsageError(`${path} is ${found.isDirectory() ? "a folder" : "not an ordinary file"}. Name each file.`);
    refuseIfLarge(path, found.size);
    return { name: basename(path), data: await readFile(path) };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      hasCode(error, "ENOENT") ? `There is no file ${path}.` : `${path} cannot be read: ${messageOf(error)}`,
    );
  }
}

function refuseIfLarge(name: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES)
    throw new UsageError(`${name} has ${sizeOf(bytes)}. The limit is ${sizeOf(MAX_FILE_BYTES)}.`);
}
