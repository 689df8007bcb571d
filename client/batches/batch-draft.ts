// From a caller's options to a run that is ready to start.
import { randomUUID } from "node:crypto";
import { ConflictError } from "../../src/base/errors.js";
import { dueOf, type RowPlan } from "../../src/batches/batch-plan.js";
import { BatchRecords, type BatchRun, type Consent, type Search } from "../../src/batches/batch-records.js";
import { bindingOf, finderTemplateOf, templatesOf, type BatchSetup } from "../../src/batches/batch-setup.js";
import { checkBraces } from "../../src/batches/placeholders.js";
import type { FileSource } from "../../src/batches/row-files.js";
import { likelyKeyOf, wantedColumns } from "../../src/batches/row-keys.js";
import { nothingFound, type Found } from "../../src/batches/row-search.js";
import { attemptsOf } from "../../src/batches/row-tasks.js";
import { RunDraft } from "../../src/batches/run-draft.js";
import { sampleOutputs } from "../../src/batches/stage-outputs.js";
import type { TaskOptions } from "../../src/config/task-options.js";
import { restrictionsOf } from "../../src/loop/policy/policy-options.js";
import type { Task } from "../../src/loop/task.js";
import { nameOf, readSheet } from "../../src/sheets/read-sheet.js";
import type { Sheet } from "../../src/sheets/sheet.js";
import { isSameJson } from "../../src/system/json-file.js";
import type { Services } from "../../temporal/services.js";
import type { BatchOptions } from "./batch-options.js";
import { keptNotes, outlineOf, type BatchPlan } from "./batch-outline.js";
import { withKeptSettings } from "./kept-settings.js";
import { batchName, setUpBatch } from "./set-up-batch.js";

export interface BatchDraft {
  plan: BatchPlan;
  setup: BatchSetup;
  sheet: Sheet;
  /** What each row of the sheet needs. */
  rows: RowPlan[];
  /** A task for each stage that is to run, which can be checked against its agent. */
  samples: Sample[];
  /** Stores the draft as the batch's latest run. */
  publish(): Promise<BatchRun>;
  /** The refusal for a batch with the same rows that was started since the draft was made. */
  rival(): Promise<Error | undefined>;
}

export interface Sample {
  agent: string;
  task: TaskOptions & Pick<Task, "batch">;
}

/** What a caller inside Perdure may have besides the options. */
export interface AtHand {
  /** The file's content, if it has been read already. */
  sheet?: Sheet;
  /** @default the disk, from the working folder */
  files?: FileSource;
}

export async function draftBatch(services: Services, asked: BatchOptions, atHand: AtHand = {}): Promise<BatchDraft> {
  const batches = new BatchRecords(services.store);
  const name = batchName(services, asked);
  const last = await batches.read(name);
  const { options, kept } = await withKeptSettings(batches, last, asked);
  const { files = { folder: "." } } = atHand;
  const { setup, consent, keep } = await setUpBatch(services, { ...options, name }, { last, folder: files.folder });
  if (!last && asked.name === undefined && !options.resetSettings) checkRulesKept(setup, await batches.list());
  const { file, sheet: sheetName, encoding } = options;
  const read = async (from: NonNullable<typeof file>): Promise<Found> => {
    const sheet = atHand.sheet ?? (await readSheet(from, { wanted: wantedColumns(setup), sheet: sheetName, encoding }));
    for (const texts of [setup.given, ...(setup.stages ?? [])]) checkBraces(texts, sheet.columns);
    return { sheet, files, fileName: nameOf(from) };
  };
  const rows =
    file === undefined
      ? { ...nothingFound(setup), search: await searchFor(services, setup, consent, last) }
      : await read(file);
  return drafted(await RunDraft.of(services, { ...consent, ...rows, setup }), keptNotes(kept), keep);
}

/** The same for the rows and the settings that a batch has. @param searches its rows are to be found anew */
export async function redraftBatch(
  services: Services,
  last: BatchRun,
  setup: BatchSetup,
  consent: Consent,
  searches: boolean,
) {
  const { columns, separator, fileName, foundBy } = last;
  const rows = searches
    ? { ...nothingFound(setup), search: await searchFor(services, setup, consent, last) }
    : {
        sheet: { columns, separator, rows: await new BatchRecords(services.store).rows(last), notes: [] },
        fileName,
        foundBy,
      };
  return drafted(await RunDraft.of(services, { ...consent, ...rows, setup }));
}

/** The same command again goes on with a search that was cut short. */
async function searchFor(
  { records }: Services,
  setup: BatchSetup,
  consent: Consent,
  last: BatchRun | undefined,
): Promise<Search> {
  const essenceOf = (each: BatchSetup) => [
    each.source?.find && finderTemplateOf(each, each.source.find),
    wantedColumns(each),
  ];
  const earlier = last?.search && isSameJson(essenceOf(last), essenceOf(setup)) ? last.search : undefined;
  const { result } = (earlier && (await attemptsOf(records, earlier.id)).all.at(-1)?.conclusion) ?? {};
  const goesOn = earlier && (result?.status ?? "success") === "success";
  return { ...(goesOn ? earlier : { id: `${setup.name}-find-${randomUUID().slice(0, 8)}` }), consent };
}

/** A command that leaves out `--key` or `--url` makes another batch, and would lose the rules that it thinks it keeps. */
export function checkRulesKept(
  { given, template }: BatchSetup,
  others: BatchSetup[],
  isAlike = (other: BatchSetup) => other.given.instruction.trim() === given.instruction.trim(),
): void {
  const ruled = others.find((other) => isAlike(other) && restrictionsOf(other.template.options.policy));
  if (!ruled || restrictionsOf(template.options.policy)) return;
  throw new ConflictError(
    `The batch ${ruled.name} does this work under rules, and this would have none. Give its rules again, or go on with it under its name (--id). To go without them, use --reset-settings.`,
  );
}

function drafted(draft: RunDraft, notes: string[] = [], keep?: () => Promise<void>): BatchDraft {
  const { setup, sheet, search } = draft.order;
  const { rows, last } = draft;
  const used = [...bindingOf(setup).columns.values()];
  const likelyKey = last || setup.keyColumn !== undefined ? undefined : likelyKeyOf(sheet, used);
  const [first] = dueOf(rows);
  return {
    plan: {
      ...outlineOf(setup, rows),
      notes: [...draft.notes, ...notes],
      ...(likelyKey && { likelyKey }),
      ...(search && { finding: true }),
    },
    ...{ setup, sheet, rows },
    samples: first || search ? samplesOf(setup, first?.inputs) : [],
    async publish() {
      await keep?.();
      return draft.publish();
    },
    rival: () => draft.rival(),
  };
}

/** @param inputs of a row. Without one, a start page that depends on the row is left out. */
export function samplesOf(setup: BatchSetup, inputs?: Record<string, string>): Sample[] {
  const { name, approveOnce, source } = setup;
  const blanks = Object.fromEntries(
    [...bindingOf(setup).columns.keys(), ...wantedColumns(setup)].map((input) => [input, "1"]),
  );
  const stages = templatesOf(setup).map((template, stage): Sample => {
    const { agent, options } = template;
    const outputs = stage > 0 ? sampleOutputs(template) : {};
    const isKnown =
      (inputs !== undefined && Object.keys(outputs).length === 0) ||
      !/^[^/]*(\/\/)?[^/]*\{\{/.test(options.startUrl ?? "");
    const place = isKnown ? {} : { startUrl: undefined, policy: restrictionsOf(options.policy) };
    return {
      agent,
      task: {
        ...options,
        ...place,
        inputs: { ...blanks, ...options.inputs, ...inputs, ...outputs },
        batch: { name, ...(stage === 0 && !setup.stages && { approveOnce }) },
      },
    };
  });
  const finder = source?.find && finderTemplateOf(setup, source.find);
  return [...stages, ...(finder ? [{ agent: finder.agent, task: finder.options }] : [])];
}
