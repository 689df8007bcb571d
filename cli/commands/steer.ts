import { reply } from "../replying.js";

export default function steer(id: string, text: string, flags: { by?: string; followUp?: boolean }): Promise<number> {
  return reply(id, async (client) => {
    const { state, pending } = await client.status(id);
    await client.steer(id, text, flags);
    const obstacle = pending[0]
      ? `its ${pending[0].kind} has been answered`
      : state === "paused"
        ? "it is resumed"
        : "";
    return `The model reads that ${flags.followUp ? "when it would otherwise finish" : "before its next action"}${obstacle && `, once ${obstacle}`}.`;
  });
}
