import type { TaskClient } from "../client/task-client.js";
import { EXIT } from "./exit.js";
import { say } from "./output.js";
import { sayIfUnserved } from "./serving.js";
import { withClient } from "./with-client.js";

/** For a command that tells a task something. `tell` returns what to print. */
export function reply(id: string, tell: (client: TaskClient) => Promise<string>): Promise<number> {
  return withClient(async (client) => {
    say(await tell(client));
    await sayIfUnserved(client, id);
    return EXIT.success;
  });
}
