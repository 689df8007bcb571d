// The API never gives a path of this machine: a screenshot or a file is an address of its own.
import { readStatus, type TaskStatus } from "../../client/status.js";
import type { TaskClient } from "../../client/task-client.js";
import type { Caller } from "../authenticator.js";
import { apiPath } from "../paths.js";

export const screenshotPath = (id: string, ref: string): string => apiPath("tasks", id, "screenshots", ref);
export const filePath = (id: string, name: string): string => apiPath("tasks", id, "files", name);

export function forCaller<Status extends TaskStatus>(status: Status, { role }: Caller): Status {
  const { id, result, liveViewUrl } = status;
  const files = result?.files.map((file) => ({ ...file, path: filePath(id, file.name) })) ?? [];
  return {
    ...status,
    liveViewUrl: role === "viewer" ? undefined : liveViewUrl,
    result: result && { ...result, files },
  };
}

export async function statusFor({ services }: TaskClient, id: string, caller: Caller): Promise<TaskStatus> {
  return forCaller(await readStatus(services, id, { screenshots: async (ref) => screenshotPath(id, ref) }), caller);
}
