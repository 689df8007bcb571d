import { TaskClient } from "../client/task-client.js";
import { EXIT } from "./exit.js";

/** Runs a command with a client, and returns its exit status. A command that returns no status has succeeded. */
export async function withClient(work: (client: TaskClient) => Promise<number | void>): Promise<number> {
  const client = await TaskClient.connect();
  try {
    return (await work(client)) ?? EXIT.success;
  } finally {
    await client.close();
  }
}
