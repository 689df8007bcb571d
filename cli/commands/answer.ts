import type { DecisionOptions } from "../../client/decisions.js";
import { reply } from "../replying.js";

export default function answer(id: string, text: string, flags: DecisionOptions): Promise<number> {
  return reply(id, async (client) => `Answered request ${(await client.answer(id, text, flags)).id}.`);
}
