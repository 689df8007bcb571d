// The part of the upgrade test in which one worker of a release has tasks in every kind of state.
import assert from "node:assert/strict";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger, Worker } from "@temporalio/worker";
import { connectTemporal } from "perdure/worker";
import { Migrator } from "../../dist/temporal/migration/migrator.js";
import { orderIn } from "../office/desk.js";
import { CLI, makeHome, nextRequest, ROOT, waitForState } from "../support/home.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";

const ASKS = { policy: { askBeforeRequest: ["writes"] } };

const configOf = (agent, site) => `import { defineTool, toolsets } from "perdure";
  const wire = defineTool({
    name: "wire",
    description: "Pays an invoice.",
    schema: { type: "object", properties: { invoice: { type: "string" } } },
    execute: async (input) => (await fetch("${site.url}/pay", { method: "POST", body: new URLSearchParams(input) })).text(),
  });
  const agent = { ...${JSON.stringify(agent)}, repeatDetector: false, tools: [...toolsets.browser(), wire] };
  export default { agents: { default: agent }, worker: { slots: 14 } };`;

/** A site, a model that insists on paying, and a worker of the release. The invoice's name says what goes wrong. */
async function openOldOffice(t, released) {
  const home = makeHome(t);
  const stalled = new Set();
  const office = { home, stalled, upgraded: false };
  const onPay = ({ form }, response) => {
    if (form.invoice.startsWith("OUT")) return never();
    if (form.invoice.startsWith("504") && office.timesOf(form.invoice) === 1) return response.writeHead(504).end();
    return form.invoice === "SILENT" && response.writeHead(200).end();
  };
  const site = await startSite(t, paymentRoutes(onPay, FETCH_FORM));
  const model = await startModel(t, (view) => {
    if (view.tools.length === 0) return "A summary.";
    const { invoice } = orderIn(view);
    if (invoice === "LONG") {
      if (office.upgraded) return [finish()];
      return office.isLongEnough ? [["ask_human", { question: "More?" }]] : [["browser_text"]];
    }
    if (invoice === "QUESTION" && view.shows("Step 1 "))
      return [
        ["write_state", { data: { asked: true } }],
        ["ask_human", { question: "Which?" }],
      ];
    if (invoice === "QUESTION") return [finish(JSON.stringify(view.turns.at(-1)))];
    if (invoice.endsWith("TOOL")) {
      const heard = JSON.stringify(view.turns.at(-1));
      const isPaid = heard.includes(`Paid ${invoice}`) || heard.includes("confirmed to have arrived");
      return isPaid
        ? [finish()]
        : [
            ["write_state", { data: { invoice } }],
            ["wire", { invoice }],
          ];
    }
    const waits = invoice === "LATE" || (invoice === "SILENT" && office.timesOf(invoice) === 1 && !office.upgraded);
    if (waits) return (stalled.add(invoice), never());
    if (invoice === "SILENT" && JSON.stringify(view.turns.at(-1)).includes("send_again")) return [finish("Once.")];
    return stubbornPayer(site, invoice)(view);
  });
  const config = home.file("office.mjs", configOf(model.agent, site));
  const startWorker = async (command) => {
    const worker = home.node([command, "worker", "--config", config]);
    await worker.says("Serving");
    return worker;
  };
  const worker = await startWorker(released);
  const client = await home.client();
  const taskOf = (id, more) => ({ id, instruction: `Pay invoice ${id}, for 100.`, startUrl: site.url, ...more });
  return Object.assign(office, {
    ...{ client, worker, model, taskOf },
    temporal: (await client.services.temporal()).client,
    start: (id, more) => client.start(taskOf(id, more)),
    timesOf: (invoice) => site.writes.filter(({ form }) => form.invoice === invoice).length,
    hire: () => startWorker(CLI),
  });
}

/** A worker for a user's own workflows, which have Perdure's workflow code from `folder`. */
async function ownWorker({ workerOptions }, folder) {
  const alias = {
    "perdure/workflows$": join(folder, "dist/workflows/index.js"),
    "@temporalio/workflow": join(ROOT, "node_modules/@temporalio/workflow"),
  };
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: join(ROOT, "test/library/own-workflows.js"),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook: (config) => (Object.assign(config.resolve.alias, alias), config),
  });
  return Worker.create({ ...workerOptions, taskQueue: "own", workflowBundle, maxCachedWorkflows: 0 });
}

export async function afterKill(t, released) {
  const office = await openOldOffice(t, released);
  const { home, client, temporal, start, taskOf, timesOf } = office;
  const own = home.closing(await connectTemporal({ env: home.env }));
  const parentOf = (id) => temporal.workflow.getHandle(`parent of ${id}`);
  const asked = {};
  await start("LONG", { maxSteps: 1000 });
  await (
    await ownWorker(own, join(released, "../../.."))
  ).runUntil(async () => {
    for (const id of ["CHILD", "ORPHAN"]) {
      const options = { workflowId: parentOf(id).workflowId, taskQueue: "own", args: [[taskOf(id, ASKS)]] };
      await temporal.workflow.start("inTurn", options);
    }
    for (const id of ["QUESTION", "504-ARRIVED", "504-ABSENT", "SILENT", "DONE"]) await start(id);
    await start("CONTROL", { policy: { askBefore: ["Pay"] } });
    await start("CANCELLED", ASKS);
    await start("TOOL", { policy: { askBefore: ["wire"] } });
    for (const id of ["CHILD", "ORPHAN", "QUESTION", "504-ARRIVED", "504-ABSENT", "CONTROL", "CANCELLED", "TOOL"])
      asked[id] = await nextRequest(client, id);
  });
  const hasContinued = async () => {
    const { runId, raw } = await temporal.workflow.getHandle("LONG").describe();
    return runId !== raw.workflowExecutionInfo.firstRunId;
  };
  office.isLongEnough = await eventually(hasContinued, "the long task's second run", 300_000);
  asked.LONG = await nextRequest(client, "LONG");
  const done = await client.result("DONE");
  await temporal.workflow.getHandle("DONE").result();
  await client.steer("QUESTION", "Be brief.");
  await client.pause("CONTROL");
  await client.approve("CONTROL", { by: "Ann" });
  await waitForState(client, "CONTROL", "paused");
  for (const id of ["OUT", "OUT-TOOL"]) await start(id);
  const isReady = () => timesOf("OUT") + timesOf("OUT-TOOL") === 2 && office.stalled.size === 1;
  await eventually(isReady, "every task to be where it is wanted");
  await start("LATE", { timeoutMs: 15_000 });
  await eventually(() => client.services.records.hasBegun("LATE"), "the last task to begin");
  office.worker.kill("SIGKILL");
  await office.worker.done;
  await client.settle("504-ARRIVED", "arrived", { by: "Bob" });
  office.upgraded = true;

  await t.test("a task is cancelled with no worker up, and sends nothing", async () => {
    const { json, stderr } = await home.run("cancel", "CANCELLED", "--json");
    assert.deepEqual([json.reason, json.steps, timesOf("CANCELLED")], ["cancelled", 2, 0], stderr);
  });

  const workers = await Promise.all([office.hire(), office.hire()]);
  /** Only a run of today's loop answers the query, and asking makes a worker find an old one. */
  const isMigrated = (id) => eventually(() => client.workers.isServed("default", id), `the new run of ${id}`);

  await t.test("a payment that was out is in doubt, and the model that insists pays no second time", async () => {
    assert.equal((await nextRequest(client, "OUT")).kind, "repeat");
    await client.settle("OUT", "arrived");
    const { status, writes, recoveries, steps, tokenUsage } = await client.result("OUT");
    assert.deepEqual([status, timesOf("OUT"), writes[0].outcome, recoveries], ["success", 1, "answered", 1]);
    assert.equal(tokenUsage.inputTokens, steps * 100);
  });

  await t.test("a tool's call that was out is in doubt, and one that waited for approval runs once", async () => {
    assert.equal((await nextRequest(client, "OUT-TOOL")).kind, "repeat");
    await client.settle("OUT-TOOL", "arrived");
    await client.approve("TOOL", { request: asked.TOOL.id });
    for (const id of ["OUT-TOOL", "TOOL"])
      assert.deepEqual([(await client.result(id)).status, timesOf(id)], ["success", 1], id);
    const { steps, agentState } = await client.result("TOOL");
    assert.deepEqual([steps, agentState], [2, { invoice: "TOOL" }]);
  });

  await t.test("a payment that was answered, on a page that shows nothing of it, is not sent again", async () => {
    const { result } = await client.result("SILENT");
    assert.deepEqual([result, timesOf("SILENT")], ["Once.", 1]);
  });

  await t.test("a question about a repeat is answered under its old id, before the upgrade or after", async () => {
    await client.settle("504-ABSENT", "resend", { request: asked["504-ABSENT"].id });
    for (const [id, times] of [
      ["504-ARRIVED", 1],
      ["504-ABSENT", 2],
    ]) {
      assert.deepEqual([(await client.result(id)).status, timesOf(id)], ["success", times], id);
      assert.equal((await client.audit(id)).filter(({ type }) => type === "asked").length, 1, id);
    }
  });

  await t.test("the model's question keeps its id and its expiry, and the model gets all that was said", async () => {
    await client.steer("QUESTION", "And polite.");
    await isMigrated("QUESTION");
    assert.deepEqual(await nextRequest(client, "QUESTION"), asked.QUESTION);
    await client.answer("QUESTION", "The blue one.");
    const { result, agentState, steps } = await client.result("QUESTION");
    assert.deepEqual([agentState, steps], [{ asked: true }, 2]);
    for (const said of ["The blue one.", "Be brief.", "And polite."]) assert.equal(result.split(said).length, 2, said);
  });

  await t.test("a paused task stays paused, and then uses the approval that it was given", async () => {
    await isMigrated("CONTROL");
    await waitForState(client, "CONTROL", "paused");
    assert.equal(timesOf("CONTROL"), 0);
    await client.resume("CONTROL");
    const { status, approvals } = await client.result("CONTROL");
    assert.deepEqual([status, approvals, timesOf("CONTROL")], ["success", [{ decision: "approve", by: "Ann" }], 1]);
  });

  await t.test("a task that had continued as new keeps its steps and its spend", async () => {
    await client.answer("LONG", "No.");
    const { status, steps, tokenUsage } = await client.result("LONG");
    assert.deepEqual([status, `q${steps - 1}`], ["success", asked.LONG.id]);
    assert.ok(steps > 100 && tokenUsage.inputTokens >= steps * 100, `${steps} steps`);
  });

  await t.test("a task keeps its deadline", async () => {
    assert.equal((await client.result("LATE")).reason, "timeout");
    const { events } = await temporal.workflow.getHandle("LATE").fetchHistory();
    const timer = events.find((event) => event.timerStartedEventAttributes).timerStartedEventAttributes;
    assert.ok(timer.startToFireTimeout.seconds < 15, "It was given its whole time again.");
  });

  await t.test("a child gives its result to its parent, and is cancelled with its parent", async () => {
    await client.approve("CHILD");
    await isMigrated("ORPHAN");
    await (
      await ownWorker(own, ROOT)
    ).runUntil(async () => {
      assert.deepEqual([await parentOf("CHILD").result(), timesOf("CHILD")], [["Paid CHILD."], 1]);
      await parentOf("ORPHAN").cancel();
      const { reason } = await eventually(() => client.reader.result("ORPHAN"), "the child to be cancelled");
      assert.deepEqual([reason, timesOf("ORPHAN")], ["cancelled", 0]);
    });
  });

  await t.test("a finished task is left as it is, also when a query makes a worker replay it", async () => {
    const handle = temporal.workflow.getHandle("DONE");
    const { runId } = await handle.describe();
    await assert.rejects(handle.query("step"), { name: "QueryNotRegisteredError" });
    const result = { ...(await handle.result()), verified: false };
    assert.deepEqual([(await handle.describe()).runId, result], [runId, done]);
    assert.equal((await client.show("DONE")).result.status, "success");
  });

  for (const { output } of workers) assert.doesNotMatch(output.stderr, /could not be taken up/);
}

export async function besideOldWorker(t, released) {
  const office = await openOldOffice(t, released);
  const { client, temporal, timesOf, model } = office;
  const ids = ["OUT-STOPPED", "OUT-RESET"];
  for (const id of ids) await office.start(id);
  await eventually(() => ids.every((id) => timesOf(id) === 1), "both payments");
  const calls = model.requests.length;
  const runOf = async (id) => (await temporal.workflow.getHandle(id).describe()).runId;
  const [stopped, reset] = await Promise.all(ids.map(runOf));

  // These stand for workers that die after the first step of a migration, and after the last but one.
  const dying = new Migrator(temporal, { cipher: client.services.store.cipher, artifacts: () => ({ putJson: never }) });
  await dying.meet("OUT-STOPPED", stopped);
  const rivals = [1, 2, 3].map(() => new Migrator(temporal, client.services.store));
  await Promise.all(rivals.map((migrator) => migrator.meet("OUT-RESET", reset)));
  await eventually(async () => (await runOf("OUT-RESET")) !== reset, "the new run");
  await Promise.all(rivals.map((migrator) => migrator.close()));
  const heir = await runOf("OUT-RESET");

  await t.test("the old worker cannot go on with a run that is being migrated, nor begin the new one", async () => {
    for (const id of ids) {
      const hasFailed = async () => {
        const { events } = await temporal.workflow.getHandle(id).fetchHistory();
        const since = events.slice(events.findLastIndex((event) => event.workflowExecutionSignaledEventAttributes));
        assert.ok(since.every((event) => !event.workflowTaskCompletedEventAttributes));
        return since.some((event) => event.workflowTaskFailedEventAttributes);
      };
      await eventually(hasFailed, `the old worker to fail at ${id}`);
    }
    assert.equal(model.requests.length, calls);
  });

  await t.test("a new worker finishes both migrations, and neither payment is sent again", async () => {
    office.worker.kill("SIGKILL");
    await office.hire();
    for (const id of ids) {
      assert.equal((await nextRequest(client, id)).kind, "repeat");
      await client.settle(id, "arrived");
      assert.deepEqual([(await client.result(id)).status, timesOf(id)], ["success", 1]);
    }
    assert.equal(await runOf("OUT-RESET"), heir);
  });
}
