// From a caller's options to a schedule's record. All is checked, and nothing is stored.
import { resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../src/base/errors.js";
import { BatchRecords } from "../../src/batches/batch-records.js";
import { checkBraces, isRowFile } from "../../src/batches/placeholders.js";
import { namesFolder } from "../../src/batches/row-files.js";
import { checkKeying } from "../../src/batches/run-draft.js";
import { checkName, filesOf, FORMAT, templateOf } from "../../src/batches/task-template.js";
import type { GivenFile } from "../../src/config/given-files.js";
import { splitOptions } from "../../src/config/option-shapes.js";
import { taskOf, type TaskOptions } from "../../src/config/task-options.js";
import { changedPolicy } from "../../src/loop/policy/policy-options.js";
import { ScheduleRecords, type ScheduleRecord, type ScheduleSettings } from "../../src/schedules/schedule-records.js";
import { plannedInputs } from "../../src/schedules/timetable.js";
import { checked } from "../../src/system/checked.js";
import { isSameJson } from "../../src/system/json-file.js";
import type { Services } from "../../temporal/services.js";
import { checkAgentName } from "../../worker/agent-config.js";
import { checkRulesKept } from "../batches/batch-draft.js";
import { taskOptionsIn } from "../batches/batch-options.js";
import { givenIn, settingsOf } from "../batches/kept-settings.js";
import { setUpBatch } from "../batches/set-up-batch.js";
import { starterOf } from "../people.js";
import {
  ownScheduleShape,
  scheduledBatchShape,
  termsOf,
  type ScheduleChanges,
  type ScheduleOptions,
} from "./schedule-options.js";

/** They stand in a batch's setup for those of each run, and never change, so that equal options give equal records. */
const SAMPLE_INPUTS = { plannedDate: "2000-01-01", plannedTime: "2000-01-01T00:00:00+00:00" };

export interface ScheduleDraft {
  record: ScheduleRecord;
  /** Stores its files. */
  keep: () => Promise<void>;
}

/** Where the paths of a batch's sheet and files begin. With none, no path is read. */
export interface PathBase {
  folder?: string;
}

export async function draftSchedule(
  services: Services,
  options: ScheduleOptions,
  { folder }: PathBase,
  isChange = false,
): Promise<ScheduleDraft> {
  const own = checked(z.object(ownScheduleShape), options, "The schedule");
  const name = checkName(own.name, "schedule");
  const terms = await termsOf(own);
  const given = taskOptionsIn(options, ownScheduleShape);
  const who = { agent: checkAgentName(own.agent ?? "default"), by: await starterOf(services, own.by) };
  const base = { format: FORMAT, name, createdAt: new Date().toISOString(), terms } as const;
  const { from, ...rows } = givenIn(splitOptions(own, scheduledBatchShape)[0]);
  if (from === undefined && rows.find === undefined) {
    checkIsTask(given, rows);
    const inputs = { ...given.inputs, ...(await plannedInputs(Date.now(), terms)) };
    taskOf({ ...given, inputs });
    checkBraces(given, Object.keys(inputs));
    const { template, keep } = await templateOf(given, who, new ScheduleRecords(services.store).artifacts(name));
    return { record: { ...base, template }, keep };
  }
  if (terms.overlap === "allow")
    throw new UsageError("A batch has one run at a time, so its schedule cannot have --overlap allow.");
  const inputs = { ...given.inputs, ...SAMPLE_INPUTS };
  if (from !== undefined) taskOf({ instruction: from, inputs });
  const { setup, consent, keep } = await setUpBatch(
    services,
    { ...given, ...rows, ...who, inputs, name },
    { folder, from },
  );
  const last = await new BatchRecords(services.store).read(name);
  if (last) checkKeying(last, setup);
  if (last && !isChange && !(await new ScheduleRecords(services.store).read(name)))
    checkRulesKept(setup, [last], () => true);
  return { record: { ...base, template: setup.template, batch: { setup, consent } }, keep };
}

function checkIsTask({ files }: TaskOptions, rows: object): void {
  const isSet = (value: unknown) => value !== false && !(Array.isArray(value) && value.length === 0);
  const [stray] = [
    ...Object.entries(rows).flatMap(([name, value]) => (isSet(value) ? name : [])),
    ...(files?.filter(isRowFile) ?? []),
  ];
  if (stray !== undefined)
    throw new UsageError(`"${stray}" is for a schedule that runs a batch. Give --find or --from.`);
}

/** The options that would make the schedule as it is, but for its times and its files. */
export function optionsOf({ template, batch }: ScheduleRecord): Omit<ScheduleOptions, "name"> {
  if (!batch) return template.options;
  const { source } = batch.setup;
  const { retryFailed, runAgain } = batch.consent;
  const { find, from, sheet, encoding } = source ?? {};
  return givenIn({ ...settingsOf(batch.setup), find, from, sheet, encoding, retryFailed, runAgain });
}

export function sharedFilesOf({ store }: Services, { name, template, batch }: ScheduleRecord): Promise<GivenFile[]> {
  return filesOf(template, (batch ? new BatchRecords(store) : new ScheduleRecords(store)).artifacts(name));
}

export async function draftChange(
  services: Services,
  old: ScheduleRecord,
  { resetSettings, ...changes }: ScheduleChanges,
  base: PathBase,
): Promise<ScheduleDraft> {
  const [{ name, template, terms, createdAt, batch }, given] = [old, givenIn(changes)];
  const all = optionsOf(old);
  const kept = resetSettings ? { instruction: all.instruction, key: all.key, find: all.find, from: all.from } : all;
  const keptFiles = resetSettings ? [] : [...(await sharedFilesOf(services, old)), ...(batch?.setup.rowFiles ?? [])];
  const hasTimes = (given.cron ?? given.everyMs) !== undefined;
  const merged = {
    ...{ ...terms, ...(hasTimes && { cron: undefined, everyMs: undefined }), agent: template.agent, by: template.by },
    ...{ ...kept, ...((given.find || given.from) && { find: undefined, from: undefined }), ...given, name },
    ...{
      files: given.files ?? keptFiles,
      policy: changedPolicy("policy" in kept ? kept.policy : undefined, given.policy),
    },
  };
  // A new wording of the search keeps its start page and its agent.
  const oldFind = typeof kept.find === "object" ? kept.find : undefined;
  const finder =
    typeof merged.find === "string" ? merged.find && { ...oldFind, instruction: merged.find } : merged.find;
  const find = finder && given.findUrl === "" ? { ...finder, startUrl: undefined } : finder;
  const emptied = {
    startUrl: merged.startUrl || undefined,
    findUrl: merged.findUrl || undefined,
    find: find || undefined,
    from: merged.from || undefined,
  };
  // Paths that are kept stay where they were given.
  const keepsPaths =
    (given.from ?? all.from) === all.from && isSameJson(merged.files.filter(isRowFile), batch?.setup.rowFiles ?? []);
  const hasPaths = all.from !== undefined || batch?.setup.rowFiles !== undefined;
  const folder = hasPaths && keepsPaths ? batch?.setup.source?.folder : base.folder;
  const moved = batch?.setup.source?.folder !== undefined && folder !== batch.setup.source.folder;
  const anchored = moved
    ? withWholePaths({ ...merged, ...emptied }, given, batch.setup.source?.folder ?? "")
    : { ...merged, ...emptied };
  const { record, keep } = await draftSchedule(services, anchored, { folder }, true);
  const timesOf = ({ cron, everyMs, timeZone }: ScheduleSettings) => [cron, everyMs, cron && timeZone];
  const timesSetAt = isSameJson(timesOf(terms), timesOf(record.terms)) ? old.timesSetAt : record.createdAt;
  return { record: { ...record, createdAt, updatedAt: record.createdAt, timesSetAt }, keep };
}

/** For a change that gives one path from another folder, and keeps the other. */
function withWholePaths(options: ScheduleOptions, given: ScheduleChanges, folder: string): ScheduleOptions {
  const { from, files, find } = options;
  const whole = (path: string) => (find === undefined || namesFolder(path) ? resolve(folder, path) : path);
  return {
    ...options,
    from: given.from ?? (from && whole(from)),
    files: given.files ?? files?.map((file) => (isRowFile(file) ? whole(file) : file)),
  };
}
