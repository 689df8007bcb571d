// Runs tasks on a real application, through a relay at which their worker can be killed.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { browserGivenBack, makeHome } from "../support/home.js";
import { assertReadable, phoneAt } from "../support/inbox.js";
import { startModel } from "../support/model.js";
import { WAIT, withHabits } from "./models.js";

/**
 * Runs one task to success, and returns its `result` and the requests that a person was `asked`, each with its `decision`.
 *
 * `kills` are the moments at which the worker gets SIGKILL, in order and once each:
 * - `{ shown }` matches a page that the model has just been shown, so no request is out;
 * - `{ sent }` matches a POST, which then never reaches the application;
 * - `{ answered }` matches a POST that the application has dealt with, and whose answer is then lost.
 *
 * The person approves everything. Asked about a request that a kill cut off, they look in the database with that kill's
 * `booked()`, and say what they find. Any other request saved nothing, so they have it sent, with `markSafe` if given.
 * With `late`, the first approval comes after the browser has been given back. `readable` are texts that a phone must show above Approve.
 * If the variable `VIEWS` names a file, all that the model is shown and replies is added to it.
 * Tasks that are given the same `home` share a store. `look` is the model that looks for a receipt, and `looks` in the
 * outcome has what it was shown.
 */
export async function runOn(t, relay, options) {
  const { model, kills = [], path = "", instruction = "Keep the books", files, policy, markSafe } = options;
  const { home = makeHome(t), look, late, readable } = options;
  const coming = [...kills];
  const killsByStep = new Map();
  let [worker, step, waits] = [undefined, 0, 0];
  function dies(moment, text) {
    if (!coming[0]?.[moment]?.test(text)) return false;
    const kill = coming.shift();
    if (moment !== "shown") killsByStep.set(step, kill);
    worker.then((running) => running.kill("SIGKILL"));
    worker = startWorker();
    return true;
  }
  relay.intercept = dies;
  const reply = withHabits(model);
  function brain(view) {
    if (dies("shown", view.page)) return [WAIT];
    step = Number(/^Step (\d+) is next/m.exec(view.page)[1]);
    const calls = reply(view);
    if (process.env.VIEWS)
      appendFileSync(
        process.env.VIEWS,
        `${[...view.results.map(({ text }) => text), view.page].join("\n")}\n>>> ${JSON.stringify(calls)}\n\n`,
      );
    if (calls.includes(WAIT)) waits++;
    return calls;
  }
  const provider = await startModel(t, brain, { look });
  const agent = { ...provider.agent, maxSteps: 100, leaseTimeoutMs: 4000, policy, ...(late && { holdBrowserMs: 1 }) };
  const startWorker = () => home.worker(agent);
  await (worker = startWorker());
  const client = await home.client();
  const { id } = await client.start({ instruction, startUrl: relay.url + path, files });

  async function answer(request) {
    if (request.kind === "approval") {
      // A second request keeps its browser.
      if (late && answers.size === 0) await browserGivenBack(client, id);
      if (readable) await assertReadable(await phoneAt(t, home), id, readable);
      await client.approve(id, { request: request.id });
      return { ...request, decision: "approve" };
    }
    const kill = killsByStep.get(request.proposal.earlier.step);
    const decision = (await kill?.booked?.()) ? "arrived" : "resend";
    await client.settle(id, decision, { request: request.id, markSafe: markSafe && decision === "resend" });
    return { ...request, decision };
  }
  const answers = new Map();
  const result = await new Promise((resolve, reject) => {
    function onStatus({ pending }) {
      for (const request of pending)
        if (!answers.has(request.id)) answers.set(request.id, answer(request).catch(reject));
    }
    client.result(id, { onStatus }).then(resolve, reject);
  });
  const last = await worker;
  last.kill();
  await last.done;

  const asked = await Promise.all(answers.values());
  if (process.env.VIEWS) appendFileSync(process.env.VIEWS, `${JSON.stringify({ result, asked })}\n\n`);
  assert.equal(result.status, "success", [result.result, ...provider.refusals].join("\n"));
  // A kill before the first step leaves nothing to recover.
  assert.deepEqual([coming, result.recoveries], [[], kills.length - Number(killsByStep.has(0))]);
  const verified = result.verified ? "verified" : "not verified";
  t.diagnostic(`${result.steps} steps, ${waits} of them waits, ${asked.length} requests to a person, ${verified}`);
  return { result, asked, waits, looks: provider.looks };
}

export const assertNobodyAsked = ({ asked }) =>
  assert.deepEqual(
    asked.map(({ summary, proposal }) => [summary, proposal.looked]),
    [],
  );

/** Perdure has settled each doubt by itself, with receipts that match `records`. */
export function assertSettledByPage({ result, asked, looks }, ...records) {
  assertNobodyAsked({ asked });
  const receipts = result.writes.filter(({ settled }) => settled).map(({ receipt }) => receipt);
  assert.deepEqual([receipts.map((receipt) => receipt?.by), looks.length], [records.map(() => "page"), 0]);
  for (const [index, record] of records.entries()) assert.match(receipts[index].text, record);
}

export const decisionsIn = ({ asked }) => asked.map(({ decision }) => decision);

/** The journal may add a tenth to the steps that a task needs. Waits do not count, since a busy machine causes them. */
export function assertFewSteps({ result, waits }, needed) {
  assert.ok(result.steps - waits <= needed * 1.1, `It took ${result.steps - waits} steps, and needs ${needed}.`);
}
