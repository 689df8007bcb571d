import type { SettleOptions } from "../../client/decisions.js";
import type { Settlement } from "../../src/loop/writes.js";
import { reply } from "../replying.js";

export default function settle(id: string, answer: Settlement, flags: SettleOptions): Promise<number> {
  return reply(id, (client) => client.settle(id, answer, flags).then(() => `Settled: ${answer}.`));
}
