// The API never gives a path of this machine: a screenshot or a file is an address of its own.
import disposition from "content-disposition";
import type { Context } from "hono";
import type { TaskStatus } from "../../client/status.js";
import type { TaskClient } from "../../client/task-client.js";
import type { TaskResult } from "../../src/loop/task.js";
import type { Caller } from "../authenticator.js";
import { apiPath } from "../paths.js";

export const screenshotPath = (id: string, ref: string): string => apiPath("tasks", id, "screenshots", ref);
export const filePath = (id: string, name: string): string => apiPath("tasks", id, "files", name);

/** Gives each download in the result of a task or a row its address. */
export function withAddresses<Owner extends { result?: TaskResult }>(owner: Owner): Owner {
  const { result } = owner;
  const files = result?.files.map((file) => ({ ...file, path: filePath(result.id, file.name) }));
  return { ...owner, result: result && { ...result, files } };
}

export function forCaller<Status extends TaskStatus>(status: Status, { role }: Caller): Status {
  return { ...withAddresses(status), liveViewUrl: role === "viewer" ? undefined : status.liveViewUrl };
}

export async function statusFor(client: TaskClient, id: string, caller: Caller): Promise<TaskStatus> {
  return forCaller(await client.reader.status(id, async (ref) => screenshotPath(id, ref)), caller);
}

export function attachment(http: Context, name: string, content: Uint8Array, type?: string | null): Response {
  return http.body(new Uint8Array(content), 200, {
    "content-type": type ?? "application/octet-stream",
    "content-disposition": disposition(name, { fallback: name.replace(/[^ -~]/g, "_") }),
  });
}
