import type { DecisionOptions } from "../../client/requests/decisions.js";
import { replyToRequest } from "../replying.js";

export default function answer(id: string, text: string, flags: DecisionOptions): Promise<number> {
  const question = "Is your answer for this question?";
  return replyToRequest(id, { kind: "question", request: flags.request, question }, async (client, request) => {
    return `Answered request ${(await client.answer(id, text, { ...flags, request })).id}.`;
  });
}
