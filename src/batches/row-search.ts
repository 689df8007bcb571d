// Gets the rows of a batch that nobody hands a file: from the task that finds them, or from a sheet on the worker's machine.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { fillIn } from "../config/task-options.js";
import { nameOf, readSheet } from "../sheets/read-sheet.js";
import { quoted, type Sheet } from "../sheets/sheet.js";
import { folded } from "../store/task-files.js";
import type { Conclusion } from "../store/task-records.js";
import { sheetOfFile } from "../tools/tables/table-files.js";
import { BatchRecords, type BatchRun, type Search } from "./batch-records.js";
import { finderTemplateOf, setupOf, type BatchSetup, type Stage } from "./batch-setup.js";
import { wantedColumns } from "./row-keys.js";
import { attemptsOf, isRetried } from "./row-tasks.js";
import { RunDraft, type RunOrder } from "./run-draft.js";
import { isRecord } from "./stage-outputs.js";
import { endOfTask, pauseAfter, startTask, type TaskStartContext } from "./task-template.js";

export type Found = Pick<RunOrder, "sheet" | "files" | "fileName" | "mayLackRows">;

/** A run's rows before its search has found any. */
export const nothingFound = (setup: BatchSetup): Found => ({
  sheet: { columns: wantedColumns(setup), rows: [], notes: [] },
  fileName:
    setup.source?.from === undefined
      ? `the search of ${new Date().toISOString().slice(0, 10)}`
      : nameOf(setup.source.from),
});

/** It tells the model which columns are needed, so that it can mend an answer that lacks one. */
function schemaOf(setup: BatchSetup): Record<string, unknown> {
  const columns = wantedColumns(setup);
  const cell = (name: string) => ({
    type: ["string", "number"],
    ...(name === setup.keyColumn && { description: "Tells the row from all others, today and on other days." }),
  });
  const row = {
    type: "object",
    properties: Object.fromEntries(columns.map((name) => [name, cell(name)])),
    required: columns,
  };
  return {
    type: "object",
    description: "Give either rows or file.",
    properties: {
      rows: {
        type: "array",
        items: row,
        description: "Each value as text, exactly as the site shows it. Empty if there are none.",
      },
      file: {
        type: "string",
        description: "A table that you have extracted or downloaded, with those columns and only the wanted rows.",
      },
    },
    additionalProperties: false,
    minProperties: 1,
    maxProperties: 1,
  };
}

export class RowSearch {
  private readonly batches: BatchRecords;

  constructor(private readonly context: TaskStartContext) {
    this.batches = new BatchRecords(context.store);
  }

  /** The run's counts once it has its rows, or undefined after `waitMs`. The call can be repeated from any point. */
  async tend({ name, run, waitMs }: { name: string; run: string; waitMs: number }, signal: AbortSignal) {
    for (const began = performance.now(); performance.now() - began < waitMs;) {
      const batch = await this.batches.read(name);
      if (batch?.run !== run) return { turns: 0, underWay: 0 };
      const { search, source, counts } = batch;
      if (!search) return { turns: counts.turns, underWay: counts.underWay };
      const finder = source?.find && (await this.finder(batch, search, source.find));
      if (finder === "busy") await sleep(pauseAfter(performance.now() - began), undefined, { signal });
      else await this.publish(batch, search, finder);
    }
    return undefined;
  }

  /** Starts the task that finds the rows, and again after a fault. Gives its last try once that has ended. */
  private async finder(
    batch: BatchRun,
    search: Search,
    find: Stage,
  ): Promise<"busy" | { id: string; conclusion?: Conclusion }> {
    const { context, batches } = this;
    const { all, nextId } = await attemptsOf(context.records, search.id);
    const last = all.at(-1);
    if (last && !last.conclusion) {
      const { id } = last.claim;
      const isLost = (await endOfTask(context, id)) === 0;
      return isLost ? { id } : "busy";
    }
    if ((last && !isRetried(last)) || (await batches.isCancelled(batch.run)))
      return { id: last?.claim.id ?? nextId, ...last };
    const template = finderTemplateOf(batch, find);
    const from = batches.artifacts(batch.name);
    await startTask(context, {
      id: nextId,
      template: { ...template, options: { ...template.options, outputSchema: schemaOf(batch) } },
      files: template.files.map((file) => ({ file, from })),
      adds: { lastRun: search.lastRun, batch: { name: batch.name, retries: (batch.retries ?? 0) - all.length } },
    });
    return "busy";
  }

  /** Rows that cannot be had, or cannot be used, leave a run with only the rows that were under way. */
  private async publish(
    batch: BatchRun,
    search: Search,
    finder?: { id: string; conclusion?: Conclusion },
  ): Promise<void> {
    const order = {
      ...search.consent,
      setup: setupOf(batch),
      run: batch.run,
      foundBy: finder?.conclusion && finder.id,
    };
    try {
      const found = await (finder ? this.foundBy(batch, finder.conclusion) : readFrom(batch));
      const draft = await RunDraft.of(this.context, { ...order, ...found });
      await draft.publish();
      if (await draft.rival()) await this.batches.stop(batch.run, "another batch with the same rows");
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      const { setup, run, foundBy } = order;
      await (
        await RunDraft.of(this.context, {
          setup,
          run,
          foundBy,
          ...nothingFound(batch),
          refusal: clip(error.message, 2000),
        })
      ).publish();
    }
  }

  private async foundBy(batch: BatchRun, conclusion: Conclusion | undefined): Promise<Found> {
    if (!conclusion) throw new UsageError("The search was ended before it had found the rows.");
    const { result, downloads = [] } = conclusion;
    if (result.status !== "success")
      throw new UsageError(`The search failed, as the task ${result.id}: ${result.result}`);
    const { rows = [], file: name } = isRecord(result.output) ? result.output : {};
    const from = this.context.store.artifacts(result.id);
    const request = { wanted: wantedColumns(batch), mayBeEmpty: true };
    const file =
      typeof name === "string"
        ? downloads.find((each) => [name, `${name}.csv`].map(folded).includes(folded(each.name)))
        : undefined;
    if (typeof name === "string" && !file)
      throw new UsageError(`The search names the file ${quoted(name)}, which it has neither extracted nor downloaded.`);
    const sheet = await (file
      ? sheetOfFile(file, from, request)
      : readSheet({ name: "The list that was found", data: JSON.stringify(rows) }, request));
    const pool = downloads.map(({ name, content }) => ({ name, read: () => from.get(content, { cached: false }) }));
    return {
      ...nothingFound(batch),
      ...(file?.table?.shortfall && { mayLackRows: true }),
      sheet: {
        ...withoutCopies(sheet),
        notes: [
          ...sheet.notes,
          ...(file?.table?.shortfall ? [`The search may have missed rows. ${file.table.shortfall}`] : []),
        ],
      },
      files: { folder: batch.source?.folder, pool: { files: pool, what: "that the search downloaded" } },
    };
  }
}

async function readFrom(batch: BatchRun): Promise<Found> {
  const { source, template } = batch;
  if (source?.from === undefined) return nothingFound(batch);
  const { folder, sheet, encoding } = source;
  const path = resolve(
    folder ?? "",
    fillIn(source.from, (name) => template.options.inputs?.[name] ?? ""),
  );
  const read = await readSheet(path, { wanted: wantedColumns(batch), sheet, encoding, mayBeEmpty: true });
  return { sheet: read, fileName: nameOf(path), files: { folder } };
}

/** A list that moves while it is read may show one row on two pages. */
function withoutCopies(sheet: Sheet): Sheet {
  const seen = new Set<string>();
  return { ...sheet, rows: sheet.rows.filter(({ cells }) => seen.size < seen.add(JSON.stringify(cells)).size) };
}
