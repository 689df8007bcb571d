import { reply } from "../replying.js";

export default function steer(id: string, text: string, flags: { by?: string; followUp?: boolean }): Promise<number> {
  return reply(id, async (client) => {
    const { state, pending } = await client.status(id);
    await client.steer(id, text, flags);
    const when = flags.followUp ? "when it would otherwise finish" : "before its next action";
    if (pending[0]) return `The model reads that ${when}, once its ${pending[0].kind} has been answered.`;
    return `The model reads that ${when}${state === "paused" ? ", once it is resumed" : ""}.`;
  });
}
