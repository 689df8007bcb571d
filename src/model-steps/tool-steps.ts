import { randomUUID } from "node:crypto";
import { messageOf } from "../base/errors.js";
import { clip } from "../base/text.js";
import { Keyring } from "../browser/secrets/keyring.js";
import type { ToolAction } from "../loop/actions.js";
import { TOOL_CALL } from "../loop/journal/writes.js";
import type { ToolInput, ToolOutcome, ToolTicket } from "../loop/steps.js";
import type { SecretSources } from "../rules/secret-sources.js";
import type { Artifacts } from "../store/store.js";
import { ToolError, type CallerTool, type ToolRun } from "../tools/caller-tools.js";
import type { Catalog } from "../tools/catalog.js";
import { offloadResult } from "../transcript/offload-result.js";

const MAX_REFERENCES = 50;

const MAX_RESULT = 50_000;

export interface ToolSettings {
  catalog: Catalog;
  secretSources: SecretSources;
  toolContext?: unknown;
}

export async function ticketFor(
  { name, input }: ToolAction,
  catalog: Catalog,
  artifacts: Artifacts,
): Promise<ToolTicket> {
  const id = randomUUID();
  if (catalog.callerTool(name)?.safeToRepeat) return { id };
  // The keys are sorted, so that the same arguments in another order still count as the same call.
  const subject = await artifacts.put(Buffer.from(JSON.stringify(input, sortKeys)));
  const names = referencesIn(input)
    .slice(0, MAX_REFERENCES)
    .map((each) => artifacts.digest(each).slice(0, 8));
  return {
    id,
    write: { endpoint: artifacts.digest(`${TOOL_CALL} ${name}`), subject, at: new Date().toISOString(), names },
  };
}

/** The arguments that say which record a call is for: single words with a letter and a digit, such as INV-7. */
function referencesIn(input: unknown): string[] {
  if (typeof input === "string") return /^(?=.*\p{L})(?=.*\p{N})\S{1,80}$/u.test(input) ? [input.toLowerCase()] : [];
  return typeof input === "object" && input !== null ? Object.values(input).flatMap(referencesIn) : [];
}

/** Runs one of the user's tools. Whatever that does or throws comes back as an outcome. */
export async function runTool(
  { name, input, key, safeToRepeat }: ToolInput,
  { catalog, secretSources, toolContext: given }: ToolSettings,
  task: { id: string; artifacts: Artifacts; signal: AbortSignal },
): Promise<ToolOutcome> {
  const keyring = new Keyring();
  const say = (ok: boolean, text: string) =>
    offloadResult({ ok, text: keyring.redact(clip(text, MAX_RESULT)) }, task.artifacts);
  let value: unknown;
  try {
    const secrets = await secretSources
      .read()
      .catch((error: unknown) => Promise.reject(new ToolError(messageOf(error))));
    keyring.open(secrets, async () => undefined);
    const tool = catalog.callerTool(name);
    if (!tool) throw new ToolError("This worker does not have that tool.");
    value = await inTime(tool, input, {
      idempotencyKey: key,
      taskId: task.id,
      toolContext: await contextOf(given),
      signal: task.signal,
    });
  } catch (error) {
    if (safeToRepeat) task.signal.throwIfAborted();
    const result = await say(false, `${name} failed: ${messageOf(error)}`);
    return error instanceof ToolError
      ? { result, idle: true }
      : { result, doubt: `it failed: ${clip(keyring.redact(messageOf(error)), 200)}` };
  }
  return { result: await say(true, textOf(value)) };
}

async function contextOf(given: unknown): Promise<unknown> {
  try {
    return typeof given === "function" ? await (given as () => unknown)() : given;
  } catch (error) {
    throw new ToolError(`Its context could not be made: ${messageOf(error)}`);
  }
}

async function inTime(tool: CallerTool, input: unknown, run: ToolRun): Promise<unknown> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => {
      reject(new Error(`It was not done after ${tool.timeoutMs} ms.`));
      controller.abort();
    }, tool.timeoutMs);
  });
  // Only a call that can be made again is cut short by the end of its task or of its worker.
  const signal = tool.safeToRepeat ? AbortSignal.any([controller.signal, run.signal]) : controller.signal;
  try {
    return await Promise.race([tool.run(input, { ...run, signal }), late]);
  } finally {
    clearTimeout(timer);
  }
}

function textOf(value: unknown): string {
  if (value === undefined || typeof value === "string") return value || "Done.";
  try {
    return JSON.stringify(value, (_, each: unknown) => (typeof each === "bigint" ? String(each) : each)) ?? "Done.";
  } catch (error) {
    return `Done. Its result is not JSON: ${messageOf(error)}`;
  }
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
