import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../base/errors.js";
import { KnowledgeFile } from "../knowledge/knowledge-file.js";
import type { Task } from "../loop/task.js";
import { pagePattern } from "./patterns.js";
import { routineSchema, type RoutineStore } from "./routine-format.js";

/** A folder of routines without names. Each is found by its task's instruction and start page. */
export class ActionCache {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = resolve(folder);
    if (statSync(this.folder, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new UsageError(`The cache ${this.folder} is a file. Give a folder.`);
  }

  /** @internal */
  routineStore({
    instruction,
    startUrl = "",
    template,
  }: Pick<Task, "instruction" | "startUrl" | "template">): RoutineStore {
    const key = JSON.stringify([template?.instruction ?? instruction, pagePattern(startUrl, template?.inputs ?? {})]);
    const name = `${createHash("sha256").update(key).digest("hex").slice(0, 24)}.json`;
    const file = new KnowledgeFile(join(this.folder, name), routineSchema, "cached routine");
    return { read: async () => file.read(), write: (routine) => file.update(() => routine) };
  }
}
