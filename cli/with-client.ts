import { TaskClient } from "../client/task-client.js";

export async function withClient<T>(work: (client: TaskClient) => Promise<T>): Promise<T> {
  const client = await TaskClient.connect();
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}
