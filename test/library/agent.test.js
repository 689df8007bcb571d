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
  CustomGate,
  launchChrome,
  PerceptionLoop,
  Session,
  TaskClient,
  tools,
} from "perdure";
import { findProgram } from "../../dist/src/system/program-cache.js";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { temporalProgram } from "../../dist/temporal/embedded/temporal-program.js";
import { makeHome, ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { eventsOf, told } from "../support/session.js";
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

test("an Agent keeps its browser and its history from run to run, and is steered, changed and cancelled", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, { "/": ({ query }) => `<input aria-label="Note" value="${query.get("q")}">` });
  const isSteered = async () => (await client.audit("add")).filter(({ type }) => type === "steered").length === 2;
  const model = await startModel(t, async (view) => {
    if (view.tools.length === 0) return `Summed up: ${view.system.includes("Be brief")}`;
    if (view.shows("Task:\nRead")) return [finish(told(view))];
    if (view.shows("Task:\nHang")) return agent.abort() ?? never();
    if (view.shows("then shout")) return [view.click("Note"), press("End"), press("!"), finish("Shouted.")];
    if (view.number > 1) return [finish(view.results[0]?.text.includes("not accepted") ? "Really." : "Done.")];
    agent.steer("Do nothing rash");
    agent.followUp("And then shout");
    await agent.compact("Be brief");
    agent.setTools([...agent.getTools(), tools.browser.act()]);
    await eventually(isSteered, "both messages");
    return [press("x")];
  });
  const verifier = new CustomGate((_, __, { result }) => result !== "Done.");
  const agent = home.closing(new Agent({ ...model.agent, verifier, env: home.env, verbose: 0 }));
  const client = await home.client();
  const [events, second] = await Promise.all([
    eventsOf(
      agent.stream({ id: "add", instruction: "Add", startUrl: `${site.url}/?q={{q}}`, inputs: { q: "a&b=#c" } }),
    ),
    eventually(() => model.requests.length > 0, "the first run").then(() => agent.run({ instruction: "Read" })),
  ]);
  const kinds = events.map(({ type }) => type).filter((type) => !/^(action|screenshot)/.test(type));
  assert.equal(kinds.join(), "step_start,compaction,step_start,termination_rejected,step_start,step_start,done");
  assert.match(model.requests[2].page, /Do nothing rash[^]*Summed up: true/);
  assert.ok(model.requests[2].tools.some(({ name }) => name === "browser_act"));
  assert.match(second.result, /An earlier task, which is over:\nAdd[^]*Shouted[^]*"Note".*: a&b=#c!/);
  assert.equal((await agent.run({ instruction: "Hang" })).reason, "cancelled");
  assert.throws(() => new Agent({ ...model.agent, maxStep: 1 }), /Unrecognized key: "maxStep" \(it takes maxSteps/);
});

const SIGN_IN = {
  "/": ({ headers }) => `<h1>${headers.cookie ?? "Nobody"}</h1><input aria-label="Draft">`,
  "/in": (_, response) =>
    void response.writeHead(303, { "set-cookie": "user=ada77; Max-Age=9999", location: "/" }).end(),
};

longTest(
  "resume, and a conversation's branch, go on with the history, the logins and the fields in a new browser",
  async (t) => {
    const home = makeHome(t);
    const site = await startSite(t, SIGN_IN);
    const model = await startModel(t, (view) => {
      const draft = /Task:\nDraft (\w+)/.exec(view.page)?.[1];
      return draft
        ? [view.fill('textbox "Draft"', draft), ["write_state", { data: { draft } }], finish()]
        : [finish(told(view))];
    });
    const options = { ...model.agent, env: home.env, verbose: 0 };
    const client = await home.client();
    const agent = home.closing(new Agent({ ...options, conversation: "letters" }));
    await agent.run({ instruction: "Draft first", startUrl: `${site.url}/in` });
    await agent.run({ instruction: "Draft second" });
    const saved = JSON.stringify(await agent.serialize());
    await agent.close();
    assert.doesNotMatch(saved, /ada77/);

    const resumed = await home.closing(Agent.resume(JSON.parse(saved), options)).run({ instruction: "Look" });
    assert.match(resumed.result, /Draft first[^]*Draft second[^]*"user=ada77"[^]*"Draft".*: second/);
    assert.deepEqual(resumed.agentState, { draft: "second" });
    assert.throws(
      () => Agent.resume({ ...JSON.parse(saved), format: 2 }, options),
      /format: is not one that this Perdure reads/,
    );

    await client.conversations.branch("letters", "other", { runs: 1 });
    const { result } = await Agent.run({ ...options, conversation: "other", instruction: "Look" });
    assert.match(result, /"user=ada77"[^]*"Draft".*: first/);
    assert.doesNotMatch(result, /second/);
    assert.deepEqual(
      (await client.conversations.list()).map(({ id, runs, lastInstruction }) => `${id} ${runs} ${lastInstruction}`),
      ["other 2 Look", "letters 2 Draft second"],
    );
    await assert.rejects(client.conversations.branch("letters", "other"), /already/);
    await client.conversations.delete("other");
    await assert.rejects(client.conversations.get("other"), /There is no conversation/);
  },
);

longTest("an Agent works in a profile of the user's, behind its policy, and leaves its logins there", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, SIGN_IN);
  const port = await freePort();
  const model = await startModel(t, async (view) => {
    if (view.number === 1) return [navigate(`${site.url.replace("127.0.0.1", "localhost")}/in`)];
    return [finish(`${view.page} ${(await (await fetch(`http://127.0.0.1:${port}/json/version`)).json()).Browser}`)];
  });
  const browser = { type: "local", port, userDataDir: join(home.folder, "profile") };
  const options = {
    ...model.agent,
    browser,
    policy: { allowedDomains: ["127.0.0.1"] },
    instruction: "Look",
    env: home.env,
    verbose: 0,
  };
  await home.client().then(({ services }) => services.temporal());
  await Agent.run({ ...options, startUrl: `${site.url}/in` });
  assert.match((await Agent.run({ ...options, startUrl: site.url })).result, /"user=ada77"[^]*Chrome\/\d+/);
  assert.ok(site.requests.every(({ headers }) => headers.host.startsWith("127.")));
});

test("a named Agent that is killed is taken up by the restarted program, which repeats no run and ends by itself", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => {
    const [, invoice] = /^Task:\nPay (\S+)/m.exec(told(view)) ?? [];
    if (!invoice) return [finish()];
    return view.number === 5 ? never() : stubbornPayer(site, invoice)(view);
  });
  const source = `import { Agent } from "perdure";
    const agent = new Agent(${JSON.stringify({ ...model.agent, name: "payables", verbose: 0 })});
    if (process.argv[1]) await agent.run({ instruction: "Look around" });
    for (const invoice of ["A-1", "B-2"]) {
      const run = agent.run({ instruction: "Pay " + invoice, startUrl: "${site.url}" });
      setImmediate(() => invoice === "B-2" && agent.followUp("Then file it."));
      console.log((await run).result);
    }
    await agent.close();`;
  const program = (...args) => home.node(["--input-type=module", "-e", source, ...args], { cwd: ROOT });
  const first = program();
  await eventually(() => model.requests.length === 5, "the middle of the second run");
  const client = await home.client();
  const [{ id }] = await client.list();
  await eventually(async () => (await client.audit(id)).some(({ type }) => type === "steered"), "the follow-up");
  first.kill("SIGKILL");
  const stranger = Agent.run({ ...model.agent, id, instruction: "Pay B-2", env: home.env, verbose: 0 });
  await assert.rejects(stranger, /belongs to the agent "payables"/);
  const { code, stdout } = await program("with another first run").done;
  assert.deepEqual([code, stdout, (await client.list()).length], [0, "Paid A-1.\nPaid B-2.\n", 3]);
  assert.equal((await client.events(id)).filter(({ type }) => type === "steering").length, 1);
  assert.deepEqual(
    site.writes.map(({ form }) => form.invoice),
    ["A-1", "B-2"],
  );
  assert.deepEqual(await client.services.store.backend.list("agent-runs"), []);
});

longTest("with TEMPORAL_ADDRESS it uses that server, where history shows activities and holds no image", async (t) => {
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
