import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TestWorkflowEnvironment } from "@temporalio/testing";
import {
  Agent,
  CdpConnection,
  CDPTab,
  CustomAdapter,
  launchChrome,
  PerceptionLoop,
  Session,
  TaskClient,
} from "perdure";
import { findProgram } from "../../dist/src/store/program-cache.js";
import { temporalProgram } from "../../dist/worker/embedded/temporal-program.js";
import { makeHome, ROOT } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, navigate, press, stubbornPayer } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";

async function openSession(t, model, options) {
  const { wsUrl, kill } = await launchChrome();
  t.after(kill);
  const connection = await CdpConnection.connect(wsUrl);
  t.after(() => connection.close());
  return new Session({
    tab: new CDPTab(connection.mainSession()),
    adapter: new CustomAdapter("scripted", model.baseURL),
    ...options,
  });
}

test("the same task goes the same way through Agent.run and through Session", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const task = { instruction: "Pay A-1", startUrl: site.url };
  const durable = await Agent.run({ ...task, ...model.agent, env: home.env, verbose: 0, browser: { type: "local" } });
  const step = t.mock.method(PerceptionLoop.prototype, "step");
  const direct = await (await openSession(t, model)).run(task);

  const essence = ({ history, ...result }) => ({
    ...result,
    id: 0,
    history: history.map(({ url, actions }) => ({ url, actions })),
  });
  assert.deepEqual(essence(direct), essence(durable));
  assert.deepEqual([durable.status, site.writes.length, step.mock.callCount()], ["success", 2, 3]);
  assert.deepEqual(durable.history[1].actions, [
    {
      tool: "browser_click",
      action: { type: "click", ref: "e3" },
      outcome: { ok: true, text: 'Clicked button "Pay".' },
    },
  ]);
  assert.ok(durable.history.every(({ screenshotBase64 }) => screenshotBase64.startsWith("/9j/")));
  assert.deepEqual(
    model.requests.slice(3).map(({ page }) => page),
    model.requests.slice(0, 3).map(({ page }) => page),
  );
});

test("a Session has nobody to ask, so a repeat stops it; and it leaves the tab usable", async (t) => {
  const site = await startSite(
    t,
    paymentRoutes((_, response) => site.writes.length === 1 && Boolean(response.writeHead(504).end()), FETCH_FORM),
  );
  const model = await startModel(t, stubbornPayer(site));
  const session = await openSession(t, model);
  const { reason, writes } = await session.run({ instruction: "Pay A-1", startUrl: site.url });
  assert.deepEqual(
    [reason, writes.map(({ outcome }) => outcome), site.writes.length],
    ["in_doubt", ["in_doubt", "blocked"], 1],
  );
  assert.equal((await session.run({ instruction: "Pay A-1 after all" })).status, "success");
});

test("a verifier's refusal goes to the model, and one that throws never passes", async (t) => {
  const site = await startSite(t, { "/": "Start", "/odd": "Odd", "/done": "Done" });
  const model = await startModel(t, inTurn([finish()], [navigate("/odd"), finish()], [navigate("/done"), finish()]));
  const verify = ({ data }, url) => {
    if (url.endsWith("/odd")) throw new Error("broken check");
    return url.endsWith("/done") && data.length > 0 ? { pass: true } : { pass: false, reason: "not on the last page" };
  };
  const result = await Agent.run({
    instruction: "Go",
    startUrl: site.url,
    ...model.agent,
    verifier: { verify },
    env: makeHome(t).env,
    verbose: 0,
  });
  assert.deepEqual([result.status, result.steps], ["success", 3]);
  assert.match(model.requests[1].results[0].text, /not accepted as done: not on the last page/);
  assert.match(model.requests[2].results[1].text, /broken check/);
});

test("an Agent keeps its browser from run to run, and an input stays text in the URL", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, { "/": ({ query }) => `<input aria-label="Note" value="${query.get("q")}">` });
  const model = await startModel(t, (view) =>
    view.number === 1 ? [view.click("Note"), press("End"), press("!"), finish()] : [finish(view.page)],
  );
  const agent = home.closing(new Agent({ ...model.agent, env: home.env, verbose: 0 }));
  const runs = [
    { instruction: "Add", startUrl: `${site.url}/?q={{q}}`, inputs: { q: "a&b=#c" } },
    { instruction: "Read" },
  ];
  const [, second] = await Promise.all(runs.map((run) => agent.run(run)));
  assert.match(second.result, /"Note".*: a&b=#c!/);
  assert.throws(() => new Agent({ ...model.agent, maxStep: 1 }), /Unrecognized key: "maxStep" \(it takes maxSteps/);
});

test("a named Agent that is killed is taken up by the restarted program, which then ends by itself", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => (view.number === 2 ? never() : stubbornPayer(site)(view)));
  const options = JSON.stringify({
    ...model.agent,
    name: "payables",
    id: "bill",
    instruction: "Pay A-1",
    startUrl: site.url,
  });
  const program = [
    "--input-type=module",
    "-e",
    `import { Agent } from "perdure"; console.log((await Agent.run(${options})).status)`,
  ];
  const first = home.node(program, { cwd: ROOT });
  await eventually(() => model.requests.length === 2, "the second request");
  first.kill("SIGKILL");
  const stranger = Agent.run({ ...model.agent, id: "bill", instruction: "Pay A-1", env: home.env });
  await assert.rejects(stranger, /belongs to the agent "payables"/);
  const { code, stdout } = await home.node(program, { cwd: ROOT }).done;
  assert.deepEqual([code, stdout, site.writes.length], [0, "success\n", 1]);
});

test("with TEMPORAL_ADDRESS it uses that server, where history shows activities and holds no image", async (t) => {
  const path = await findProgram(await temporalProgram(process.env), process.env);
  const temporal = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: "existing-path", path },
      namespace: "office",
      log: { format: "pretty", level: "never" },
    },
  });
  const home = makeHome(t, { TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: "office" });
  t.after(() => temporal.teardown());
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const { history: steps } = await Agent.run({
    id: "bill",
    instruction: "Pay A-1",
    startUrl: site.url,
    ...model.agent,
    env: home.env,
    verbose: 0,
  });
  await eventually(() => home.processes().length === 0, "the end of its browser", 10_000);

  const lost = { instruction: "Pay", ...model.agent, env: { ...home.env, TEMPORAL_NAMESPACE: "ofice" } };
  await assert.rejects(Agent.run(lost), /has no namespace "ofice"/);

  const client = await home.client();
  const { client: own, dataConverter } = await client.services.temporal();
  const { events } = await own.workflow.getHandle("bill").fetchHistory();
  const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  assert.deepEqual(activities, [
    "begin",
    "lease",
    "observe",
    "decide",
    "act",
    "decide",
    "act",
    "decide",
    "verify",
    "release",
    "conclude",
  ]);
  const acts = events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .filter((each) => each?.activityType.name === "act");
  assert.ok(acts.every(({ retryPolicy }) => retryPolicy.maximumAttempts === 1));
  const payloadsIn = (value) =>
    value?.metadata && value.data
      ? [value]
      : value instanceof Uint8Array || typeof value !== "object"
        ? []
        : Object.values(value ?? {}).flatMap(payloadsIn);
  const payloads = await dataConverter.payloadCodecs[0].decode(payloadsIn(events));
  const everything = Buffer.concat(payloads.map(({ data }) => data)).toString("latin1");
  assert.match(everything, /Pay A-1/);
  assert.doesNotMatch(everything, /JFIF|\/9j\/|page_content/);
  assert.ok(payloads.every(({ data }) => data.length < steps[0].screenshotBase64.length / 4));

  await t.test("an id that another server has forgotten, and that left no result, is not run again", async () => {
    rmSync(join(home.env.PERDURE_HOME, "store/results"), { recursive: true });
    const elsewhere = { ...home.env, TEMPORAL_ADDRESS: "", TEMPORAL_NAMESPACE: "" };
    const other = home.closing(await TaskClient.connect({ env: elsewhere }));
    await other.start({ id: "bill", instruction: "Pay A-1" });
    assert.match((await other.status("bill")).problem, /does not know this task/);
    assert.equal(site.writes.length, 1);
  });
});
