import { coloursFor, Narrator, printable } from "../../client/narration.js";
import { withWords } from "../../client/trail-words.js";
import { evidenceLines } from "../../src/approvals/receipt-words.js";
import { evidenceIn } from "../../src/loop/task.js";
import { obstacles, printJson, say, shellWord, type JsonFlag } from "../output.js";
import { noteShown } from "../shown-requests.js";
import { withClient } from "../with-client.js";

export default function show(id: string, { json, html }: JsonFlag & { html?: string }): Promise<number> {
  return withClient(async (client) => {
    if (html !== undefined) {
      await (await import("../../console/report.js")).writeReport(client, id, html);
      return say(`Wrote ${html}`);
    }
    const shown = await client.show(id);
    const { instruction, events, endpoints, audit, ...status } = shown;
    await noteShown(status);
    if (json) return printJson(shown);
    const narrator = new Narrator(coloursFor(process.stdout));
    const { result, state } = status;
    console.log(printable(`Task ${id}: ${instruction}\n`));
    for (const event of events) console.log(narrator.line(event));
    if (result && events.length === 0) console.log("Its steps are no longer in the store.");
    // Where nobody was asked and no secret used, it would only list the writes again.
    if (audit.some(({ type }) => type !== "write"))
      console.log(
        [
          "\nAudit trail (UTC):",
          ...withWords(audit, result !== undefined).map((entry) => narrator.auditLine(entry)),
        ].join("\n"),
      );
    if (endpoints.length > 0)
      console.log("\nRequests sent. If one saves nothing, you can copy it after --safe-to-repeat:");
    for (const { pattern, writes, unusable } of endpoints) {
      const warning = unusable ? `  (This will not match, because ${unusable}.)` : "";
      console.log(printable(`${String(writes).padStart(5)}  ${shellWord(pattern)}${warning}`));
    }
    for (const { name, path } of result?.files ?? []) console.log(printable(`Downloaded: ${path || name}`));
    const told = events.flatMap((event) => (event.type === "note" ? event.text : []));
    for (const note of result?.notes ?? []) if (!told.includes(note)) console.log(printable(`\n${note}`));
    if (result)
      console.log(
        `\n${narrator.verdict(result)}\n${printable([...evidenceLines(evidenceIn(result.writes)), result.result].join("\n"))}`,
      );
    else console.log(printable([`\nIt is ${state}.`, ...obstacles(status, { whole: true })].join("\n")));
  });
}
