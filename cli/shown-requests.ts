// Which of a task's requests this home has last printed. An answer that names no request is meant for these.
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { TaskStatus } from "../client/status.js";
import { messageOf } from "../src/base/errors.js";
import { homeOf } from "../src/store/open-store.js";
import { readIfPresent, replaceFile } from "../src/system/files.js";
import { commandFor, say } from "./output.js";

const FORMAT = 1;

export const shownFile = (id: string): string =>
  join(homeOf(process.env), "shown", `${createHash("sha256").update(id).digest("hex").slice(0, 32)}.json`);

/** To be awaited just before a status is printed with its requests. */
export async function noteShown({ id, pending }: Pick<TaskStatus, "id" | "pending">): Promise<void> {
  const requests = pending.map((request) => request.id);
  try {
    if (requests.length > 0 && (await lastShown(id)).join() !== requests.join())
      await replaceFile(shownFile(id), JSON.stringify({ format: FORMAT, requests }));
  } catch (error) {
    say(
      `This home cannot be written, so answer with --request, as ${commandFor("status", id)} shows: ${messageOf(error)}`,
    );
  }
}

/** A file that a crash has left empty counts as nothing shown. */
export async function lastShown(id: string): Promise<string[]> {
  const text = await readIfPresent(shownFile(id));
  return text?.length ? (JSON.parse(text.toString()) as { requests: string[] }).requests : [];
}
