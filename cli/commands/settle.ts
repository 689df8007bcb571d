import type { SettledRequest, SettleOptions } from "../../client/requests/decisions.js";
import type { Settlement } from "../../src/loop/journal/writes.js";
import { commandFor, say, shellWord } from "../output.js";
import { replyToRequest } from "../replying.js";
import { withClient } from "../with-client.js";

export default async function settle(id: string, answer: Settlement | "absent", flags: SettleOptions): Promise<number> {
  let hasEnded = false;
  const code = await withClient(async (client) => {
    await client.claimOf(id);
    hasEnded = (await client.reader.status(id)).state === "finished";
    if (!hasEnded) return;
    const settled = await client.settle(id, answer, flags);
    say(
      [
        `Settled: ${settled.summary} is ${answer === "arrived" ? "known to have arrived" : "absent"}.`,
        ...othersIn(settled),
      ].join("\n"),
    );
  });
  if (hasEnded) return code;
  const answering = { kind: "repeat", request: flags.request, question: `Answer this with "${answer}"?` } as const;
  return replyToRequest(id, answering, async (client, request) => {
    const settled = await client.settle(id, answer, { ...flags, request });
    const { rule } = settled;
    if (!rule) return [`Settled: ${answer}.`, ...othersIn(settled)].join("\n");
    return [
      `Settled: ${answer}. A site rule now tells every task of this store that these requests save nothing:`,
      `  ${shellWord(rule.pattern ?? "")}`,
      `  ${rule.covers}`,
      `To undo it: ${commandFor("site forget", rule.origin ?? "", rule.id)}`,
    ].join("\n");
  });
}

function othersIn({ released = [], stillWaiting = [] }: SettledRequest): string[] {
  return [
    ...released.map((task) => `The task ${task} was waiting for this answer, and goes on.`),
    ...stillWaiting.map(
      (task) => `The task ${task} would send the same again, so it still waits: ${commandFor("status", task)}`,
    ),
  ];
}
