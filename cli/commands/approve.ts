import type { ApproveOptions } from "../../client/requests/decisions.js";
import { hasTerminal } from "../prompt.js";
import { replyToRequest } from "../replying.js";

export default function approve(id: string, flags: ApproveOptions): Promise<number> {
  const answering = { kind: "approval", request: flags.request, question: "Approve?", alwaysAsk: true } as const;
  return replyToRequest(id, answering, async (client, request) => {
    const approved = await client.approve(id, { ...flags, request });
    const more = approved.stillNeeds ? ` It still needs ${approved.stillNeeds}.` : "";
    const wasJustShown = flags.request === undefined && hasTerminal();
    return `${wasJustShown ? "" : `${approved.summary}\n`}Approved request ${approved.id}.${more}`;
  });
}
