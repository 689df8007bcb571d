import type { SettleOptions } from "../../client/task-client.js";
import type { Settlement } from "../../src/loop/writes.js";
import { EXIT } from "../exit.js";
import { commandFor, say } from "../output.js";
import { isServed } from "../serving.js";
import { withClient } from "../with-client.js";

export default function settle(id: string, answer: Settlement, flags: SettleOptions): Promise<number> {
  return withClient(async (client) => {
    await client.settle(id, answer, flags);
    say(`Settled: ${answer}.`);
    if (!(await isServed(client, id)) && (await client.status(id)).state !== "finished") {
      say(`No worker is serving the task. It goes on with: ${commandFor("attach", id)}`);
    }
    return EXIT.success;
  });
}
