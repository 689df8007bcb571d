import type { SettleOptions } from "../../client/decisions.js";
import type { Settlement } from "../../src/loop/writes.js";
import { EXIT } from "../exit.js";
import { say } from "../output.js";
import { sayIfUnserved } from "../serving.js";
import { withClient } from "../with-client.js";

export default function settle(id: string, answer: Settlement, flags: SettleOptions): Promise<number> {
  return withClient(async (client) => {
    await client.settle(id, answer, flags);
    say(`Settled: ${answer}.`);
    await sayIfUnserved(client, id);
    return EXIT.success;
  });
}
