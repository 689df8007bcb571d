import { coloursFor, Narrator, printable } from "../../client/narration.js";
import { EXIT } from "../exit.js";
import { obstacles, printJson, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

export default async function status(id: string, { json }: JsonFlag): Promise<number> {
  const found = await withClient((client) => client.status(id));
  const { state, step, url, result } = found;
  if (json) {
    printJson(found);
  } else {
    console.log(
      printable([`${id} is ${state}, at step ${step}${url ? `, on ${url}` : ""}`, ...obstacles(found)].join("\n")),
    );
    if (result) console.log(`${new Narrator(coloursFor(process.stdout)).verdict(result)}\n${printable(result.result)}`);
  }
  return EXIT.success;
}
