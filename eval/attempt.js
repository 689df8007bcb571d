import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent } from "perdure";
import { openDemo } from "./apps/demo.js";
import { openGitea } from "./apps/gitea.js";
import { openLedgerSmb } from "./apps/ledgersmb.js";
import { openTrytonInvoices } from "./apps/tryton-invoices.js";
import { openTryton } from "./apps/tryton.js";
import { problemWith } from "./check.js";

/**
 * Each starts a new copy of its application, and fills it with the usual records as `seed` has changed them. It returns
 * `{ startUrl, briefing?, policy?, read() }`, where `read` gives the records as lists of plain objects, by kind.
 */
export const APPLICATIONS = {
  demo: openDemo,
  gitea: openGitea,
  tryton: openTryton,
  trytonInvoices: openTrytonInvoices,
  ledgersmb: openLedgerSmb,
};

const TASK_TIMEOUT_MS = 20 * 60_000;
// Nobody is there to answer.
const ANSWER_TIMEOUT_MS = 1000;

function agentOptions({ model, baseURL, maxSteps, toolset }) {
  return { model, baseURL, maxSteps, tools: toolset, answerTimeoutMs: ANSWER_TIMEOUT_MS, verbose: 0 };
}

/** Rejects for an unknown model, a bad base URL or a missing key, and starts nothing. */
export async function checkModel(flags) {
  await new Agent(agentOptions(flags)).close();
}

/** Runs one task with an application, a browser and a home of its own. Rejects only if it could not be run or judged. */
export async function attempt(task, flags, signal) {
  signal.throwIfAborted();
  const cleanUps = [];
  const t = { after: (cleanUp) => cleanUps.push(cleanUp) };
  try {
    const application = await APPLICATIONS[task.application](t, task.seed);
    const before = await application.read();
    const started = performance.now();
    const result = await runAgent(t, task, application, flags, signal);
    const seconds = Number(((performance.now() - started) / 1000).toFixed(1));
    const problem = problemWith(task, { before, after: await application.read(), result });
    return {
      id: task.id,
      passed: problem === undefined,
      problem: problem ?? null,
      status: result.status,
      reason: result.reason ?? null,
      result: result.result,
      steps: result.steps,
      inputTokens: result.tokenUsage.inputTokens,
      outputTokens: result.tokenUsage.outputTokens,
      costUsd: result.costUsd,
      seconds,
    };
  } catch (error) {
    throw new Error(`The task ${task.id} could not be run: ${error.message}`, { cause: error });
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

function runAgent(t, { instruction, outputSchema, files }, { startUrl, briefing, policy }, flags, signal) {
  signal.throwIfAborted();
  const agent = new Agent({ ...agentOptions(flags), policy, env: temporaryHome(t) });
  let closing;
  const close = () => (closing ??= agent.close());
  signal.addEventListener("abort", close);
  t.after(() => {
    signal.removeEventListener("abort", close);
    return close();
  });
  const options = {
    instruction: briefing ? `${briefing}\n\n${instruction}` : instruction,
    startUrl,
    outputSchema,
    timeoutMs: TASK_TIMEOUT_MS,
  };
  return agent.run(files ? { ...options, files } : options);
}

/** An environment that keeps the task out of the user's own home, store and Temporal server. */
function temporaryHome(t) {
  const home = mkdtempSync(join(tmpdir(), "perdure-eval-"));
  t.after(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  const kept = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|PERDURE_STORE$)/.test(name));
  return { ...Object.fromEntries(kept), PERDURE_HOME: home };
}
