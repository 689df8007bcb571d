import type { DecisionOptions } from "../../client/requests/decisions.js";
import { replyToRequest } from "../replying.js";

export default function reject(id: string, flags: DecisionOptions & { reason?: string }): Promise<number> {
  const answering = { kind: "approval", request: flags.request, question: "Reject?" } as const;
  return replyToRequest(id, answering, async (client, request) => {
    return `Rejected request ${(await client.reject(id, { ...flags, request })).id}.`;
  });
}
