// A batch keeps each setting and rule until it is given another.
import type { BatchRecords } from "../../src/batches/batch-records.js";
import type { BatchSetup } from "../../src/batches/batch-setup.js";
import { filesOf } from "../../src/batches/task-template.js";
import { changedPolicy } from "../../src/loop/policy/policy-options.js";
import { DEFAULTS, type BatchOptions } from "./batch-options.js";

export const givenIn = <Options extends object>(options: Options = {} as Options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;

/** The options that would start the batch as it is, but for its rows and files, and for those that it has by default. */
export function settingsOf(batch: BatchSetup): Omit<BatchOptions, "file" | "files" | "find"> {
  const { template, given, limits, keyColumn: key, holdBrowserMs, approveOnce, stages, retries } = batch;
  const unusual = (name: keyof typeof DEFAULTS, value: number | undefined) =>
    value === DEFAULTS[name] ? undefined : value;
  const isImplied = approveOnce ?? [template.options, ...(stages ?? [])].some(({ routine }) => routine !== undefined);
  return givenIn({
    ...{ ...template.options, ...given, key, holdBrowserMs, approveOnce, perMinute: limits.perMinute, then: stages },
    ...{
      concurrency: unusual("concurrency", limits.concurrency),
      maxFailures: unusual("maxFailures", limits.maxFailures),
    },
    retries: unusual("retries", retries),
    firstAlone: limits.firstAlone === isImplied ? undefined : limits.firstAlone,
  });
}

/** `kept` names the settings that `options` lacked. */
export async function withKeptSettings(
  batches: BatchRecords,
  last: BatchSetup | undefined,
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
