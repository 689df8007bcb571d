import type { DecisionOptions } from "../../client/decisions.js";
import { reply } from "../replying.js";

export default function reject(id: string, flags: DecisionOptions & { reason?: string }): Promise<number> {
  return reply(id, async (client) => `Rejected request ${(await client.reject(id, flags)).id}.`);
}
