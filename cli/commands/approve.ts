import type { DecisionOptions } from "../../client/decisions.js";
import { reply } from "../replying.js";

export default function approve(id: string, flags: DecisionOptions): Promise<number> {
  return reply(id, async (client) => {
    const { id: request, summary } = await client.approve(id, flags);
    return `${summary}\nApproved request ${request}.`;
  });
}
