import { reply } from "../replying.js";

export default function resume(id: string, flags: { by?: string }): Promise<number> {
  return reply(id, (client) => client.resume(id, flags).then(() => "The task is not paused any more."));
}
