import { printable } from "../../client/narration.js";
import { clip, oneLine } from "../../src/loop/text.js";
import { EXIT } from "../exit.js";
import { printJson, say, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

export default async function list({ json }: JsonFlag): Promise<number> {
  const tasks = await withClient((client) => client.list());
  if (json) {
    printJson(tasks);
  } else if (tasks.length === 0) {
    say("There are no tasks yet.");
  } else {
    const header = ["ID", "STATE", "STEP", "STARTED (UTC)", "INSTRUCTION"];
    const rows = tasks.map(({ id, state, step, result, createdAt, instruction }) => {
      const started = createdAt.slice(0, 16).replace("T", " ");
      return [id, result?.status ?? state, String(step), started, clip(oneLine(instruction), 60)];
    });
    const widths = header.map((title, column) =>
      rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), title.length),
    );
    for (const row of [header, ...rows]) {
      console.log(
        printable(
          row
            .map((cell, column) => cell.padEnd(widths[column] ?? 0))
            .join("  ")
            .trimEnd(),
        ),
      );
    }
  }
  return EXIT.success;
}
