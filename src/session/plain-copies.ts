import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskResult } from "../loop/task.js";
import { StoreError } from "../store/backend.js";
import { createFile } from "../store/files.js";
import { homeOf } from "../store/open-store.js";
import type { Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";

/** The result, with each download written to the task's folder in the home. A copy that is there is left alone. */
export async function withPlainCopies(
  { result, downloads = [] }: Conclusion,
  artifacts: Artifacts,
  env: NodeJS.ProcessEnv,
): Promise<TaskResult> {
  const folder = join(homeOf(env), "files", folderName(result.id));
  const files: TaskResult["files"] = [];
  for (const { name, bytes, sha256, content } of downloads) {
    let path = join(folder, name);
    try {
      if (!existsSync(path)) await createFile(path, await artifacts.get(content));
    } catch (error) {
      // It has been pruned.
      if (!(error instanceof StoreError) || error.transient) throw error;
      path = "";
    }
    files.push({ name, path, bytes, sha256 });
  }
  return { ...result, files };
}

/** An id is any text. One that would not do as it is gets a digest, so that no two share a folder. */
function folderName(id: string): string {
  if (/^[a-z\d][a-z\d_-]*$/.test(id)) return id;
  const digest = createHash("sha256").update(id).digest("hex").slice(0, 12);
  return `${id
    .replace(/[^\w-]+/g, "_")
    .replace(/^-/, "_")
    .slice(0, 80)}.${digest}`;
}
