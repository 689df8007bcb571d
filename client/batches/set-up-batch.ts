// Checks a caller's options for a batch, and gives them the form in which they are stored. No row is looked at.
import { resolve } from "node:path";
import { z } from "zod";
import { checkStaffing } from "../../src/approvals/controls/staffing.js";
import { UsageError } from "../../src/base/errors.js";
import { foldName } from "../../src/base/text.js";
import { BatchRecords, type Consent } from "../../src/batches/batch-records.js";
import {
  bindingOf,
  finderTemplateOf,
  templatesOf,
  type BatchSetup,
  type Stage,
} from "../../src/batches/batch-setup.js";
import { checkBraces, checkStartPage, isRowFile } from "../../src/batches/placeholders.js";
import { checkOutputs } from "../../src/batches/stage-outputs.js";
import { checkName, templateOf } from "../../src/batches/task-template.js";
import { checkAllButTexts, plainSchemaOf, policyOf, taskOf, taskShape } from "../../src/config/task-options.js";
import { quoted } from "../../src/sheets/sheet.js";
import { Tokens } from "../../src/store/tokens.js";
import { checked } from "../../src/system/checked.js";
import type { Services } from "../../temporal/services.js";
import { checkAgentName } from "../../worker/agent-config.js";
import { starterOf } from "../people.js";
import { DEFAULTS, ownBatchShape, taskOptionsIn, type BatchOptions, type StageOptions } from "./batch-options.js";

const optionsSchema = z.object({
  ...ownBatchShape,
  instruction: taskShape.instruction,
  startUrl: z.string().optional(),
});

export function batchName(
  { store }: Services,
  options: Pick<BatchOptions, "name" | "instruction" | "startUrl" | "key">,
): string {
  const { name, instruction, startUrl = "", key = "" } = checked(optionsSchema, options, "The batch");
  if (name !== undefined) return checkName(name, "batch");
  return `batch-${store.cipher.digest(JSON.stringify([instruction.trim(), startUrl, foldName(key)])).slice(0, 12)}`;
}

interface Circumstances {
  last?: BatchSetup;
  /** Where paths begin. Absent for a caller who may name no path. */
  folder?: string;
  /** For a schedule: the sheet that is read at each run. */
  from?: string;
}

/** The shared files are in the store once `keep` has resolved. */
export async function setUpBatch(
  services: Services,
  options: BatchOptions & { name: string },
  { last, folder, from }: Circumstances,
): Promise<{ setup: BatchSetup; consent: Consent; keep: () => Promise<void> }> {
  const { store } = services;
  const own = checked(optionsSchema, options, "The batch");
  const { name } = options;
  const { key: keyColumn, agent = "default", retryFailed, resend, runAgain, holdBrowserMs, perMinute } = own;
  const { concurrency = DEFAULTS.concurrency, maxFailures = DEFAULTS.maxFailures, retries = DEFAULTS.retries } = own;
  const approveOnce = own.approveOnce || undefined;
  const stages = own.then?.length ? own.then.map(stageOf) : undefined;
  const firstAlone =
    approveOnce ?? own.firstAlone ?? [options, ...(stages ?? [])].some(({ routine }) => routine !== undefined);
  const isUnnamed = name === batchName(services, { ...options, name: undefined });
  const given = taskOptionsIn(options, ownBatchShape);
  checkAllButTexts(given);
  const rowFiles = rowFilesOf(options, last);
  const { texts, columns } = bindingOf({ given, rowFiles, stages, template: { options: given } });
  if (columns.size === 0)
    throw new UsageError("The instruction names no column, so every row would do the same. Name one as {{Column}}.");
  const files = given.files?.filter((file) => !isRowFile(file));
  const who = { agent: checkAgentName(agent), by: await starterOf(services, own.by) };
  const { template, keep } = await templateOf(
    { ...given, ...texts, files },
    who,
    new BatchRecords(store).artifacts(name),
  );
  const setup: BatchSetup = {
    ...{ name, keyColumn, template, rowFiles, stages, retries, holdBrowserMs, approveOnce },
    given: { instruction: given.instruction, startUrl: given.startUrl },
    source: sourceOf(own, from, folder === undefined ? undefined : resolve(folder)),
    limits: { concurrency, perMinute, maxFailures, firstAlone },
    checksOthers: (own.checkOthers ?? last?.checksOthers ?? isUnnamed) || undefined,
  };
  checkStages(setup);
  await checkApprovers(setup, new Tokens(store));
  return { setup, consent: { retryFailed, resend, runAgain }, keep };
}

function stageOf(given: string | StageOptions): Stage {
  if (typeof given === "string") return { instruction: given };
  const { agent, outputSchema, ...rest } = given;
  const stage = {
    ...rest,
    agent: agent && checkAgentName(agent),
    outputSchema: outputSchema && plainSchemaOf(outputSchema),
  };
  return Object.fromEntries(Object.entries(stage).filter(([, value]) => value !== undefined)) as unknown as Stage;
}

function sourceOf(
  own: z.output<typeof optionsSchema>,
  from: string | undefined,
  folder: string | undefined,
): BatchSetup["source"] {
  const { file, find, findUrl, key, sheet, encoding } = own;
  if ([file, find, from].filter((each) => each !== undefined).length !== 1)
    throw new UsageError("A batch gets its rows in one way: from a file, or from --find.");
  if (findUrl !== undefined && find === undefined)
    throw new UsageError("--find-url is the start page of --find, which is not given.");
  if (from !== undefined) return { folder, from, sheet, encoding };
  if (find === undefined) return undefined;
  if (key === undefined)
    throw new UsageError("--find needs --key, the column by which a row that is found again is known.");
  const finder = { ...stageOf(find), ...(findUrl && { startUrl: findUrl }) };
  if (finder.outputSchema ?? finder.outcomes ?? finder.afterOutcomes ?? finder.summary)
    throw new UsageError(
      "The task that finds the rows has those as its output, so it takes no schema and no outcomes.",
    );
  return { folder, find: finder };
}

export async function checkApprovers(setup: BatchSetup, tokens: Tokens): Promise<void> {
  for (const { options, by } of templatesOf(setup)) await checkStaffing(policyOf(options.policy).controls, tokens, by);
}

function checkStages(setup: BatchSetup): void {
  const { given, stages = [], source } = setup;
  const templates = templatesOf(setup);
  for (const texts of [given, ...stages, ...(source?.find ? [source.find] : [])]) {
    checkBraces(texts);
    checkStartPage(texts.startUrl);
  }
  checkOutputs(templates);
  for (const [at, { options }] of templates.entries()) {
    checkAllButTexts(options);
    const stranger = stages[at]?.afterOutcomes?.find((outcome) => !options.outcomes?.includes(outcome));
    if (stranger !== undefined)
      throw new UsageError(
        `Stage ${at + 2} is to run after ${quoted(stranger)}, which is no outcome of stage ${at + 1}.`,
      );
  }
  if (source?.find) taskOf(finderTemplateOf(setup, source.find).options);
}

/** Paths are read only for the caller who gives them, so that an upload to the console cannot choose among this machine's files. */
function rowFilesOf({ files = [], resetSettings }: BatchOptions, last: BatchSetup | undefined): string[] | undefined {
  const given = files.filter(isRowFile);
  if (given.length > 0) return given;
  if (!last?.rowFiles || resetSettings) return undefined;
  throw new UsageError(
    `Each row of the batch ${last.name} has files of its own, from ${last.rowFiles.map(quoted).join(" and ")}. Give that --file again. If the rows now go without, use --reset-settings.`,
  );
}
