import { coloursFor, Narrator, printable } from "../../client/narration.js";
import { EXIT } from "../exit.js";
import { obstacles, printJson, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

export default function show(id: string, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const [{ task }, status, events] = await Promise.all([client.claimOf(id), client.status(id), client.events(id)]);
    if (json) {
      printJson({ ...status, instruction: task.instruction, events });
      return EXIT.success;
    }
    const narrator = new Narrator(coloursFor(process.stdout));
    const { result, state } = status;
    console.log(printable(`Task ${id}: ${task.instruction}\n`));
    for (const event of events) console.log(narrator.line(event));
    if (result && events.length === 0) console.log("Its steps are no longer in the store.");
    if (result) console.log(`\n${narrator.verdict(result)}\n${printable(result.result)}`);
    else console.log(printable([`\nIt is ${state}.`, ...obstacles(status)].join("\n")));
    return EXIT.success;
  });
}
