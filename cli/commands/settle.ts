import type { SettleOptions } from "../../client/decisions.js";
import type { Settlement } from "../../src/loop/journal/writes.js";
import { replyToRequest } from "../replying.js";

export default function settle(id: string, answer: Settlement, flags: SettleOptions): Promise<number> {
  const answering = { kind: "repeat", request: flags.request, question: `Answer this with "${answer}"?` } as const;
  return replyToRequest(id, answering, async (client, request) => {
    await client.settle(id, answer, { ...flags, request });
    return `Settled: ${answer}.`;
  });
}
