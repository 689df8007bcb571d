import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Ref } from "../loop/journal/identity.js";
import type { TaskResult } from "../loop/task.js";
import { isDamage } from "../store/backend.js";
import { homeOf } from "../store/open-store.js";
import type { Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import { createFile } from "../system/files.js";

/** The result, with each download written to the task's folder in the home. A copy that is there is left alone. */
export async function withPlainCopies(
  { result, downloads = [] }: Conclusion,
  artifacts: Artifacts,
  env: NodeJS.ProcessEnv,
): Promise<TaskResult> {
  const files: TaskResult["files"] = [];
  for (const { name, bytes, sha256, content } of downloads) {
    const path = await plainCopy(join(homeOf(env), "files", folderName(result.id), name), content, artifacts);
    files.push({ name, path, bytes, sha256 });
  }
  return { ...result, files };
}

/** Where the plain copies of a task's marked screenshots go. */
export function screenshotFolder(env: NodeJS.ProcessEnv, id: string): string {
  return join(homeOf(env), "proposals", folderName(id));
}

/** Returns the path, or "" if the content has been pruned. */
export async function plainCopy(path: string, content: Ref, artifacts: Artifacts): Promise<string> {
  try {
    if (!existsSync(path)) await createFile(path, await artifacts.get(content));
    return path;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return "";
  }
}

/** An id is any text. One that is not a safe folder name gets a digest, so that no two ids share a folder. */
function folderName(id: string): string {
  if (/^[a-z\d][a-z\d_-]*$/.test(id)) return id;
  const digest = createHash("sha256").update(id).digest("hex").slice(0, 12);
  return `${id
    .replace(/[^\w-]+/g, "_")
    .replace(/^-/, "_")
    .slice(0, 80)}.${digest}`;
}
