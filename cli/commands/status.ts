import { coloursFor, Narrator, printable } from "../../client/narration.js";
import { clip, oneLine } from "../../src/base/text.js";
import { namesBatch } from "../batch-words.js";
import { obstacles, printJson, type JsonFlag } from "../output.js";
import { sayIfUnserved } from "../serving.js";
import { noteShown } from "../shown-requests.js";
import { withClient } from "../with-client.js";

export default function status(id: string, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    if (await namesBatch(client, id))
      return (await import("../follow-batch.js")).printBatchStatus(client, id, { json });
    const found = await client.status(id);
    const { state, step, url, result } = found;
    await noteShown(found);
    if (json) return printJson(found);
    const head = `${id} is ${state}, at step ${step}${url ? `, on ${url}` : ""}`;
    const task =
      found.pending.length > 0 ? [`Task: ${clip(oneLine((await client.claimOf(id)).task.instruction), 500)}`] : [];
    console.log(printable([head, ...task, ...obstacles(found)].join("\n")));
    if (result)
      console.log(
        `${new Narrator(coloursFor(process.stdout)).verdict(result)}\n${printable([...(result.notes ?? []), result.result].join("\n"))}`,
      );
    await sayIfUnserved(client, id);
  });
}
