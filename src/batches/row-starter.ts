// Makes and starts one task of a row: its first, a later stage's, or another try at either.
import { UsageError } from "../base/errors.js";
import type { Ending, RowPlace } from "../loop/task.js";
import { folded } from "../store/task-files.js";
import type { BatchRecords, BatchRun, RowTurn } from "./batch-records.js";
import { templatesOf } from "./batch-setup.js";
import { courseOf, placeOf, type Attempt } from "./row-tasks.js";
import { rowDigestOf } from "./sheet-approvals.js";
import { outputInputs, schemaFor } from "./stage-outputs.js";
import { startTask, type PlacedFile, type TaskStartContext, type TaskTemplate } from "./task-template.js";

export interface RowStart extends Pick<RowTurn, "id" | "caution" | "resends" | "retries"> {
  /** The batch has been cancelled, so the task ends before it begins. */
  isCancelled?: boolean;
}

const CANCELLED: Ending = {
  status: "failure",
  reason: "cancelled",
  result: "The batch was cancelled before this task began.",
};

export async function startRowTask(
  context: TaskStartContext,
  batches: BatchRecords,
  batch: BatchRun,
  turn: RowTurn,
  { id, caution, resends, retries = batch.retries, isCancelled }: RowStart,
): Promise<void> {
  const { name, approveOnce, holdBrowserMs } = batch;
  const { first, stage } = placeOf(name, id);
  const templates = templatesOf(batch);
  const own = templates[stage] ?? templates[0];
  const { done } = stage > 0 ? await courseOf(context.records, first, stage + 1) : { done: [] };
  const place: RowPlace = {
    ...{ name, approveOnce, retries },
    ...(approveOnce && { listedAs: rowDigestOf(context.store, batch, turn) }),
    ...(templates.length > 1 && { stages: templates.length }),
    ...(stage + 1 < templates.length && { goesOnAfter: batch.stages?.[stage]?.afterOutcomes ?? [] }),
  };
  const outputSchema = own.options.outputSchema ?? schemaFor(templates.slice(stage + 1), done);
  const from = batches.artifacts(name);
  const given = [...own.files, ...(turn.files ?? [])].map((file): PlacedFile => ({ file, from }));
  const made = done.flatMap(({ claim, conclusion }) =>
    (conclusion?.downloads ?? []).map((file): PlacedFile => ({ file, from: context.store.artifacts(claim.id) })),
  );
  await startTask(context, {
    id,
    resends,
    template: { ...own, options: { ...own.options, outputSchema } },
    inputs: () => (checkSameStages(done, templates), { ...turn.inputs, ...outputInputs(own, done) }),
    files: [...new Map([...given, ...made].map((each) => [folded(each.file.name), each])).values()],
    adds: { batch: place, holdBrowserMs, caution, ...(isCancelled && { foregone: CANCELLED }) },
  });
}

/** If a stage is put in before one that a row has done, the row's next stage would be that one again. */
function checkSameStages(done: readonly Attempt[], templates: readonly TaskTemplate[]): void {
  const plain = (text: string) => text.replace(/\s/g, "");
  const texts = templates.map(({ options }) => plain(options.instruction));
  for (const [at, { claim }] of done.entries()) {
    const { template, instruction, batch } = claim.task;
    const text = plain(template?.instruction ?? instruction);
    if (text !== texts[at] && (texts.includes(text) || batch?.stages !== templates.length))
      throw new UsageError("The batch's stages have changed since this row began. Finish the row on the site.");
  }
}
