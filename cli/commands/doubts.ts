import { clip, count, oneLine, printable } from "../../src/base/text.js";
import { labelOf } from "../../src/loop/journal/writes.js";
import type { Doubt } from "../../src/store/submissions/doubts.js";
import { commandFor, printJson, say, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

export default function doubts({ json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const all = await client.doubts();
    if (json) return printJson(all);
    for (const doubt of all) console.log(printable(linesOf(doubt).join("\n  ")));
    say(
      all.length > 0 ? `${count(all.length, "doubt")}. Check the site before you settle one.` : "Nothing is in doubt.",
    );
  });
}

function linesOf(doubt: Doubt): string[] {
  const { task, id, at, why, control, values, text, others, ended } = doubt;
  const entered = values.map(({ name, value }) => `${name}: ${value}`).join("; ") || text;
  return [
    `${task}  ${at.slice(0, 19).replace("T", " ")} UTC  ${labelOf(doubt)}`,
    ...(control ? [`After ${control}${entered ? `, with ${clip(oneLine(entered), 400)}` : ""}`] : []),
    ...(why ? [`In doubt because ${why}.`] : []),
    ...(others > 0 ? [`The answer also counts for ${count(others, "other write")} of the same action.`] : []),
    ...(ended
      ? (["arrived", "absent"] as const).map((answer) => commandFor("settle", task, `${answer} --request ${id}`))
      : [`Its task has not ended: ${commandFor("status", task)}`]),
  ];
}
