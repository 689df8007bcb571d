import type { TaskClient } from "./task-client.js";

export class Batches {
  /** @internal */
  constructor(private readonly client: TaskClient) {}
}
