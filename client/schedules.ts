import type { TaskClient } from "./task-client.js";

export class Schedules {
  /** @internal */
  constructor(private readonly client: TaskClient) {}
}
