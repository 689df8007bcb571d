import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { coloursFor, Narrator } from "../../client/narration.js";
import { newId, type TaskClient } from "../../client/task-client.js";
import { UsageError } from "../../src/base/errors.js";
import { count } from "../../src/base/text.js";
import { chromiumProgram } from "../../src/browser/launch/chromium-program.js";
import type { TaskResult } from "../../src/loop/task.js";
import { ensureProgram } from "../../src/system/program-cache.js";
import { serveAgent } from "../../worker/agent-config.js";
import { INSTRUCTION, Ledger, money } from "../demo/ledger.js";
import { offerConsole } from "../demo/offer.js";
import { serveDemo } from "../demo/serve.js";
import { startSite } from "../demo/site.js";
import type { DemoSettings } from "../demo/worker.js";
import { EXIT } from "../exit.js";
import { interruption } from "../interruption.js";
import { obstacles, printResult, say, type JsonFlag } from "../output.js";
import { hasTerminal } from "../prompt.js";
import { withClient } from "../with-client.js";

/** The worker is killed while the site is taking this payment. */
const FATAL_PAYMENT = 2;

const colours = coloursFor(process.stderr);
const announce = (text: string) => console.error(`\n${colours.bold(colours.magenta(text))}\n`);

export default async function demo(
  flags: JsonFlag & { model?: string; baseUrl?: string; serve?: number },
): Promise<number | void> {
  if (flags.serve !== undefined) return serveDemo(flags.serve);
  const { model, baseUrl: baseURL } = flags;
  if (model !== undefined) serveAgent("demo", { model, baseURL }, process.env);
  else if (baseURL !== undefined) throw new UsageError("--base-url needs --model.");
  await ensureProgram(chromiumProgram(process.env), process.env);

  const ledger = new Ledger();
  const id = newId().replace("task", "demo");
  const over = new AbortController();
  let worker: ChildProcess | undefined;
  const startWorker = () => {
    const chosen = model ? { model, baseURL } : { model: "scripted", baseURL: `${site.url}v1` };
    const settings: DemoSettings = { agent: id, site: site.url, ...chosen };
    worker = fork(new URL("../demo/worker.js", import.meta.url), [JSON.stringify(settings)], { detached: true });
    worker.once("exit", (code) => code && over.abort(new UsageError("The demo's worker could not run.")));
  };
  const site = await startSite(ledger, async () => {
    if (ledger.payments.length !== FATAL_PAYMENT || !worker) return;
    worker.kill("SIGKILL");
    await once(worker, "exit");
    announce(
      "The site has taken that payment and not yet answered. Killing the worker with kill -9, and starting another.",
    );
    startWorker();
  });

  say(`A sample accounts-payable site is running at ${site.url}.`);
  say(
    model
      ? `The model is ${model}.`
      : "The model is scripted: it is a fixed rule, not an AI, and it is careless on purpose.",
  );
  say(`The browser and the Temporal server are real.\n\nTask ${id}: ${INSTRUCTION}\n`);
  interruption().addEventListener("abort", () => over.abort());
  try {
    return await withClient(async (client) => {
      startWorker();
      const status = printResult(await runTask(client, id, site.url, over.signal), flags);
      if (!printLedger(ledger)) return EXIT.failure;
      if (hasTerminal() && !flags.json && !over.signal.aborted)
        await offerConsole(client, { ledger, id, startUrl: site.url, signal: over.signal });
      return status;
    });
  } finally {
    if (worker?.exitCode === null && worker.kill("SIGTERM")) await once(worker, "exit");
    site.close();
  }
}

async function runTask(client: TaskClient, id: string, startUrl: string, signal: AbortSignal): Promise<TaskResult> {
  const narrator = new Narrator(colours);
  await client.start({ id, agent: id, instruction: INSTRUCTION, startUrl });
  try {
    return await client.result(id, {
      signal,
      onEvent: (event) => console.error(narrator.line(event)),
      onStatus: (status) => obstacles(status).forEach(say),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    // The site ends with this process, so there would be nothing to attach to.
    await client.cancel(id);
    if (signal.reason instanceof UsageError) throw signal.reason;
    return client.result(id);
  }
}

/** Returns whether the site got just what it should have. */
function printLedger(ledger: Ledger): boolean {
  announce("What the site received:");
  let right = true;
  for (const { number, supplier, cents, approved } of ledger.invoices) {
    const payments = ledger.paymentsOf(number);
    const fine = payments.length === (approved ? 1 : 0) && payments.every((payment) => payment.cents === cents);
    const received = count(payments.length, "payment") + (approved ? "" : " (not approved)");
    console.error(
      `  ${fine ? colours.green("✓") : colours.red("✗")} ${number}  ${supplier.padEnd(28)}${money(cents).padStart(10)}  ${received}`,
    );
    right &&= fine;
  }
  return right;
}
