// A batch keeps each setting and rule until it is given another.
import type { BatchRecords, BatchRun } from "../../src/batches/batch-records.js";
import { filesOf } from "../../src/batches/task-template.js";
import { changedPolicy } from "../../src/loop/policy/policy-options.js";
import { DEFAULT_LIMITS, type BatchOptions } from "./batch-options.js";

export const givenIn = <Options extends object>(options: Options = {} as Options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;

/** The options that would start the batch as it is, but for its file, and for those that it has by default. */
export function settingsOf(batch: BatchRun): Omit<BatchOptions, "file" | "files"> {
  const { template, given, limits, keyColumn: key, holdBrowserMs, approveOnce } = batch;
  const unusual = (name: keyof typeof DEFAULT_LIMITS) =>
    limits[name] === DEFAULT_LIMITS[name] ? undefined : limits[name];
  const isImplied = approveOnce ?? template.options.routine !== undefined;
  return givenIn({
    ...{ ...template.options, ...given, key, holdBrowserMs, approveOnce, perMinute: limits.perMinute },
    ...{ concurrency: unusual("concurrency"), maxFailures: unusual("maxFailures") },
    firstAlone: limits.firstAlone === isImplied ? undefined : limits.firstAlone,
  });
}

/** `kept` names the settings that `options` lacked. */
export async function withKeptSettings(
  batches: BatchRecords,
  last: BatchRun | undefined,
  options: BatchOptions,
): Promise<{ options: BatchOptions; kept: string[] }> {
  if (!last || options.resetSettings) return { options, kept: [] };
  const [{ policy: oldPolicy, ...old }, { policy: newPolicy, ...given }] = [settingsOf(last), givenIn(options)];
  const files = given.files ?? (await filesOf(last.template, batches.artifacts(last.name)));
  const lacking = (before: object, now: object) => Object.keys(before).filter((name) => !Object.hasOwn(now, name));
  return {
    options: { agent: last.template.agent, ...old, ...given, files, policy: changedPolicy(oldPolicy, newPolicy) },
    kept: [...lacking(givenIn(oldPolicy), givenIn(newPolicy)), ...lacking(old, given)],
  };
}
