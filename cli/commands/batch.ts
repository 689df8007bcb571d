import type { BatchDraft } from "../../client/batches/batch-draft.js";
import type { BatchOptions } from "../../client/batches/batch-options.js";
import type { BatchPlan } from "../../client/batches/batch-outline.js";
import { printable } from "../../client/narration.js";
import type { TaskClient } from "../../client/task-client.js";
import { ConflictError, UsageError } from "../../src/base/errors.js";
import { clip, count, oneLine } from "../../src/base/text.js";
import { agentsOf } from "../../src/batches/batch-setup.js";
import { labelOf } from "../../src/loop/journal/writes.js";
import { changesIn } from "../../src/loop/task.js";
import { quoted } from "../../src/sheets/sheet.js";
import { serveInBackground } from "../background.js";
import type { BatchFlags } from "../batch-flags.js";
import { batchOptionsFrom, takeAgents } from "../batch-options.js";
import { keepOrChooseAgent } from "../choose-agent.js";
import { batchNeedsWorker, followBatch } from "../follow-batch.js";
import { checkOutFile } from "../out-file.js";
import { commandFor, printJson, say, shellWord, type JsonFlag } from "../output.js";
import { askInTerminal, hasTerminal, yesOrNo } from "../prompt.js";
import type { RunFlags } from "../run-flags.js";
import { withClient } from "../with-client.js";

interface Flags extends RunFlags, BatchFlags, JsonFlag, Pick<BatchOptions, "maxFailures" | "resend" | "resetSettings"> {
  id?: string;
  out?: string;
  dryRun?: boolean;
  detach?: boolean;
}

export default async function batch(
  first: string | undefined,
  second: string | undefined,
  flags: Flags,
): Promise<number> {
  const [file, instruction] = flags.find === undefined || second !== undefined ? [first, second] : [undefined, first];
  if (instruction === undefined)
    throw new UsageError(
      'Give a file and an instruction, as: batch bills.csv "Pay {{Invoice}}". With --find, give only the instruction.',
    );
  const { maxFailures, retryFailed, resend, resetSettings } = flags;
  const out = flags.out === undefined ? undefined : await checkOutFile(flags.out, file);
  const shared = await batchOptionsFrom(instruction, flags);
  const given: BatchOptions = {
    ...{ ...shared, file, maxFailures, resend, resetSettings, name: flags.id, holdBrowserMs: flags.holdBrowser },
    // Like the files, the inputs belong to one command: last month's must not be filled in unasked.
    inputs: shared.inputs ?? {},
  };
  return withClient(async (client) => {
    const name = client.batches.nameOf(given);
    if (await client.reader.exists(name))
      throw new ConflictError(`The id "${name}" belongs to a task. Give the batch another.`);
    const last = flags.resetSettings ? undefined : (await client.batches.records.read(name))?.template.agent;
    if (flags.dryRun) return dryRun(client, { ...given, agent: flags.agent ?? last }, flags);

    const chosen = await keepOrChooseAgent(flags, client.workers.privateAgentName("batch", name), last);
    const options = { ...given, agent: chosen.name };
    const first = await client.batches.draft(options);
    first.plan.notes.forEach(say);
    const draft = await withConsent(client, first, options);
    await takeAgents(client, chosen, draft.samples, flags.config);
    say(outline(await client.batches.begin(draft)));
    if (!flags.detach) return followBatch(client, name, { json: flags.json, out: out?.path, retryFailed });
    if (out || agentsOf(draft.setup).length > 1 || (await batchNeedsWorker(client, name)))
      serveInBackground(name, chosen.name, out ? ["--out", out.path] : []);
    if (flags.json) printJson(await client.batches.status(name));
    else console.log(name);
    say(`Follow it with: ${commandFor("attach", name)}`);
  });
}

function outline({ name, rows, toRun, succeeded, failed, finding }: BatchPlan): string {
  if (finding)
    return `Batch ${name}: its rows are yet to be found${toRun > 0 ? `, and it has ${count(toRun, "row")} to finish` : ""}.`;
  const before = [succeeded > 0 && `${succeeded} succeeded before`, failed > 0 && `${failed} failed before`];
  return `Batch ${name}: ${[count(rows, "row"), `${toRun} to run`, ...before].filter(Boolean).join(", ")}.`;
}

async function dryRun(client: TaskClient, options: BatchOptions, { json }: JsonFlag): Promise<void> {
  const plan = await client.batches.preview(options);
  [...plan.notes, ...plan.held.map(heldWords), `${outline(plan)} Nothing was started.`].forEach(say);
  if (json) return printJson(plan);
  for (const { row, instruction, startUrl, then = [] } of plan.first) {
    const more = [...(startUrl ? [`at ${startUrl}`] : []), ...then.map((stage) => `then: ${stage}`)];
    console.log(printable([`Row ${row}: ${instruction}`, ...more].join("\n  ")));
  }
}

function heldWords({ row, key, instruction, result, writes }: BatchPlan["held"][number]): string {
  const sent = changesIn(writes);
  return [
    `Row ${row} (${quoted(key)}) failed, but may have taken effect: ${clip(oneLine(result), 200)}`,
    ...sent
      .slice(-5)
      .map((write) => `  It had sent ${labelOf(write)} (${write.status ?? write.outcome.replace("_", " ")})`),
    `  If it runs again, it is told: ${clip(oneLine(instruction), 300)}`,
  ].join("\n");
}

/** A failed row that sent a write runs again only if a person says so: here, or with `--resend`. */
async function withConsent(client: TaskClient, draft: BatchDraft, options: BatchOptions): Promise<BatchDraft> {
  const granted: string[] = [];
  let asking = hasTerminal();
  for (const row of draft.plan.held) {
    say(heldWords(row));
    const question = 'Check the site. Run it again? Type "yes" or "no": ';
    const answer: boolean | undefined = asking
      ? await askInTerminal(question, yesOrNo, new AbortController().signal)
      : undefined;
    asking = answer !== undefined;
    if (answer) granted.push(row.id);
    if (!asking) say(`  It is not run again. Check the site, and if it should be, add: --resend=${shellWord(row.id)}`);
  }
  if (granted.length === 0) return draft;
  return client.batches.draft({ ...options, resend: [...(options.resend ?? []), ...granted] }, { sheet: draft.sheet });
}
