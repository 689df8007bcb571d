import type { SettleOptions } from "../../client/decisions.js";
import type { Settlement } from "../../src/loop/journal/writes.js";
import { commandFor, shellWord } from "../output.js";
import { replyToRequest } from "../replying.js";

export default function settle(id: string, answer: Settlement, flags: SettleOptions): Promise<number> {
  const answering = { kind: "repeat", request: flags.request, question: `Answer this with "${answer}"?` } as const;
  return replyToRequest(id, answering, async (client, request) => {
    const { rule } = await client.settle(id, answer, { ...flags, request });
    if (!rule) return `Settled: ${answer}.`;
    return [
      `Settled: ${answer}. A site rule now tells every task of this store that these requests save nothing:`,
      `  ${shellWord(rule.pattern ?? "")}`,
      `  ${rule.covers}`,
      `To undo it: ${commandFor("site forget", rule.origin ?? "", rule.id)}`,
    ].join("\n");
  });
}
