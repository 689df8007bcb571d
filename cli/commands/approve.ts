import type { DecisionOptions } from "../../client/decisions.js";
import { hasTerminal } from "../prompt.js";
import { replyToRequest } from "../replying.js";

export default function approve(id: string, flags: DecisionOptions): Promise<number> {
  const answering = { kind: "approval", request: flags.request, question: "Approve?", alwaysAsk: true } as const;
  return replyToRequest(id, answering, async (client, request) => {
    const approved = await client.approve(id, { ...flags, request });
    const wasJustShown = flags.request === undefined && hasTerminal();
    return `${wasJustShown ? "" : `${approved.summary}\n`}Approved request ${approved.id}.`;
  });
}
