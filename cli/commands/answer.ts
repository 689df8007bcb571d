import type { DecisionOptions } from "../../client/decisions.js";
import { replyToRequest } from "../replying.js";

export default function answer(id: string, text: string, flags: DecisionOptions): Promise<number> {
  const answering = {
    kind: "question",
    request: flags.request,
    question: "Is your answer for this question?",
  } as const;
  return replyToRequest(id, answering, async (client, request) => {
    return `Answered request ${(await client.answer(id, text, { ...flags, request })).id}.`;
  });
}
