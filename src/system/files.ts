import { randomUUID } from "node:crypto";
import { link, mkdir, open, readFile, rename, unlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasCode } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";

export async function readIfPresent(file: string): Promise<Buffer | undefined> {
  try {
    return await readFile(file);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Replaces `file` atomically and durably. Only its owner can read it. */
export async function replaceFile(file: string, content: Buffer | string): Promise<void> {
  await publish(file, content, rename);
}

/** As `replaceFile`, but returns false and changes nothing if the file exists. */
export async function createFile(file: string, content: Buffer | string): Promise<boolean> {
  try {
    await publish(file, content, link);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST") && (await readIfPresent(file))) return false;
    throw error;
  }
}

async function publish(file: string, content: Buffer | string, place: typeof rename): Promise<void> {
  const folder = dirname(file);
  const draft = join(folder, `.${randomUUID()}`);
  let firstMade: string | undefined;
  try {
    await syncAfter(draft, "wx", content).catch(async (error: unknown) => {
      if (!hasCode(error, "ENOENT")) throw error;
      firstMade = await mkdir(folder, { recursive: true, mode: 0o700 });
      await syncAfter(draft, "wx", content);
    });
    await place(draft, file);
  } catch (error) {
    await ignoreErrors(unlink(draft));
    // The error would otherwise name no file, or only the draft.
    throw Object.assign(error as Error, { path: file });
  }
  if (place === link) await unlink(draft);
  // A new name is durable only once its folder is synced.
  const top = firstMade ? dirname(firstMade) : folder;
  for (let each = folder; ; each = dirname(each)) {
    await syncAfter(each, "r");
    if (each.length <= top.length) break;
  }
}

async function syncAfter(path: string, flags: string, content?: Buffer | string): Promise<void> {
  const handle = await open(path, flags, 0o600);
  try {
    if (content !== undefined) await handle.writeFile(content);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** A path, or a name with its content. */
export type FileInput = string | { name: string; data: Uint8Array | string };
