import { commandFor } from "../output.js";
import { reply } from "../replying.js";

export default function pause(id: string, flags: { by?: string }): Promise<number> {
  return reply(id, async (client) => {
    await client.pause(id, flags);
    return `The task pauses before its next action. Let it go on with: ${commandFor("resume", id)}`;
  });
}
