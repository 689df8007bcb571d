import { setTimeout as sleep } from "node:timers/promises";
import ms from "ms";
import { samplesOf, type Sample } from "../../client/batches/batch-draft.js";
import type { StageOptions } from "../../client/batches/batch-options.js";
import { printable } from "../../client/narration.js";
import type { ScheduleStatus } from "../../client/schedules/schedules.js";
import type { TaskClient } from "../../client/task-client.js";
import { UsageError } from "../../src/base/errors.js";
import { clip, oneLine } from "../../src/base/text.js";
import type { Overlap, ScheduleRecord } from "../../src/schedules/schedule-records.js";
import { plannedInputs } from "../../src/schedules/timetable.js";
import type { BatchFlags } from "../batch-flags.js";
import { batchOptionsFrom, takeAgents } from "../batch-options.js";
import { chooseAgent, keepOrChooseAgent, type ChosenAgent } from "../choose-agent.js";
import { commandFor, printJson, say, type JsonFlag } from "../output.js";
import { agentOptionsFrom, type RunFlags } from "../run-flags.js";
import { forgetAgent, savedAgent } from "../saved-agents.js";
import { withClient } from "../with-client.js";

const SHOWN_RUNS = 5;
/** A worker finds a new schedule within a second, and says what it serves every five. */
const TAKE_UP_MS = 8000;

interface CreateFlags extends RunFlags, BatchFlags, JsonFlag {
  from?: string;
  cron?: string;
  every?: number;
  timezone?: string;
  overlap?: Overlap;
  catchUp?: number;
  maxFailures?: number;
  resetSettings?: boolean;
}

function termsIn({ cron, every, timezone, overlap, catchUp, maxFailures }: CreateFlags) {
  return { cron, everyMs: every, timeZone: timezone, overlap, catchUpMs: catchUp, maxFailures };
}

export async function create(name: string, instruction: string, flags: CreateFlags): Promise<number> {
  if (flags.cron === undefined && flags.every === undefined)
    throw new UsageError('Say when it runs, with --cron "0 6 * * MON" or --every 15m.');
  const task = { ...(await batchOptionsFrom(instruction, flags)), from: flags.from };
  return withClient(async (client) => {
    const chosen = await chooseAgent(flags, client.workers.privateAgentName("schedule", name));
    const options = { ...task, ...termsIn(flags), name, agent: chosen.name };
    await takeAgents(client, chosen, await samplesIn((await client.schedules.draft(options)).record), flags.config);
    await report(client, await client.schedules.create(options), flags, chosen);
  });
}

export async function update(name: string, instruction: string | undefined, flags: CreateFlags): Promise<number> {
  const { files, ...task } = await batchOptionsFrom(instruction ?? "", flags);
  return withClient(async (client) => {
    const ownName = client.workers.privateAgentName("schedule", name);
    const namesAgent = flags.describesAgent || (flags.agent ?? flags.config) !== undefined;
    const chosen = namesAgent
      ? await changedAgent(flags, ownName, (await client.schedules.status(name)).agent)
      : undefined;
    const { resetSettings } = flags;
    const changes = {
      ...task,
      ...termsIn(flags),
      instruction,
      from: flags.from,
      resetSettings,
      ...(flags.file && { files }),
    };
    const { record } = await client.schedules.draftChange(name, { ...changes, agent: chosen?.name });
    await takeAgents(client, chosen ?? record.template.agent, await samplesIn(record), flags.config);
    await report(client, await client.schedules.update(name, { ...changes, agent: chosen?.name }), flags, chosen);
  });
}

/** An agent that was made from flags keeps those that are not given again, such as its secrets. */
async function changedAgent(flags: CreateFlags, name: string, last: string): Promise<ChosenAgent> {
  const saved = last === name && flags.describesAgent && !flags.resetSettings ? await savedAgent(name) : undefined;
  if (!saved || !("flags" in saved)) return keepOrChooseAgent(flags, name, last);
  // Another model's key must not be sent to the old one's address.
  const kept = flags.model === undefined ? saved.flags : { ...saved.flags, baseURL: undefined };
  return { name, source: { flags: { ...kept, ...agentOptionsFrom(flags) } } };
}

async function samplesIn({ terms, template: { agent, options }, batch }: ScheduleRecord): Promise<Sample[]> {
  if (batch) return samplesOf(batch.setup);
  return [{ agent, task: { ...options, inputs: { ...options.inputs, ...(await plannedInputs(Date.now(), terms)) } } }];
}

async function report(client: TaskClient, status: ScheduleStatus, { json }: JsonFlag, chosen?: ChosenAgent) {
  if (json) printJson(status);
  else console.log(describe(status));
  await sayIfUnserved(client, status, chosen && "flags" in chosen.source ? TAKE_UP_MS : 0);
}

export function list({ json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const schedules = await client.schedules.list();
    if (json) printJson(schedules);
    else if (schedules.length > 0) console.log(schedules.map(describe).join("\n\n"));
    else say("There are no schedules yet.");
    for (const each of schedules) if (!each.paused) await sayIfUnserved(client, each);
  });
}

export function pause(name: string, { by }: { by?: string }): Promise<number> {
  return withClient(async (client) => {
    await client.schedules.pause(name, { by });
    say(`Paused. Let it go on with: ${commandFor("schedule resume", name)}`);
  });
}

export function resume(name: string): Promise<number> {
  return withClient(async (client) => {
    await client.schedules.resume(name);
    const status = await client.schedules.status(name);
    console.log(describe(status));
    await sayIfUnserved(client, status);
  });
}

export function trigger(name: string, { by, json }: JsonFlag & { by?: string }): Promise<number> {
  return withClient(async (client) => {
    const { id, batch } = await client.schedules.trigger(name, { by });
    if (json) printJson(await (batch === undefined ? client.status(id) : client.batches.status(batch)));
    else console.log(batch ?? id);
    say(`Follow it with: ${commandFor("attach", batch ?? id)}`);
    await sayIfUnserved(client, await client.schedules.status(name));
  });
}

export function remove(name: string): Promise<number> {
  return withClient(async (client) => {
    const { agent } = await client.schedules.status(name);
    await client.schedules.delete(name);
    const batch = await client.batches.records.read(name);
    const open = batch?.source && (await client.batches.isOpen(batch)) ? [name] : [];
    for (const { id } of await client.schedules.records.runs(name))
      if ((await client.reader.exists(id)) && !(await client.reader.result(id))) open.push(id);
    if (open.length === 0 && agent === client.workers.privateAgentName("schedule", name)) await forgetAgent(agent);
    say(`The schedule ${name} is deleted.`);
    for (const id of open) say(`A run is still under way. End it with: ${commandFor("cancel", id)}`);
  });
}

function describe({ name, cron, everyMs = 0, timeZone, instruction, batch, note, next, last }: ScheduleStatus): string {
  const clock = (time: string) => time.slice(0, 19).replace("T", " ").replace(/:00$/, "");
  const brief = (stage: string | StageOptions) =>
    clip(oneLine(typeof stage === "string" ? stage : stage.instruction), 100);
  const section = (title: string, lines: string[]) =>
    lines.map((line, index) => `  ${(index === 0 ? title : "").padEnd(6)}${line}`);
  const runs = last.slice(0, SHOWN_RUNS).map(({ plannedTime, status, id = "", batch, result = "" }) => {
    return `${clock(plannedTime)}  ${status.padEnd(8)} ${batch ? clip(oneLine(result), 200) : `${id}  ${clip(oneLine(result), 60)}`}`.trimEnd();
  });
  const interval = ms(ms(everyMs) as ms.StringValue) === everyMs ? ms(everyMs) : `${everyMs / 1000}s`;
  return printable(
    [
      `${name}: ${cron ?? `every ${interval}`}, ${timeZone}`,
      ...section(batch?.from ? "From" : "Finds", [batch?.from ?? batch?.find ?? []].flat().map(brief)),
      ...section("Does", [brief(instruction)]),
      ...section("Then", batch?.then?.map(brief) ?? []),
      ...section("Next", [note ?? next.map(clock).join(", ")]),
      ...section("Last", runs),
    ].join("\n"),
  );
}

/** @param patienceMs how long a worker that is up may take to begin serving the schedule */
async function sayIfUnserved(
  client: TaskClient,
  { name, agent, batch }: ScheduleStatus,
  patienceMs = 0,
): Promise<void> {
  const stages = [batch?.find ?? [], batch?.then ?? []].flat();
  const needed = [agent, ...stages.flatMap((stage) => stage.agent ?? [])];
  for (const deadline = Date.now() + patienceMs; ; await sleep(250)) {
    const workers = await client.workers.list();
    if (needed.every((each) => workers.some(({ agents }) => agents.includes(each)))) return;
    if (workers.length === 0 || Date.now() >= deadline) break;
  }
  say(
    `No worker is running for the schedule ${name}, and nothing runs until one is. Keep this up: ${commandFor("worker")}`,
  );
}
