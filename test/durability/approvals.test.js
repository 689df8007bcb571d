import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { defineTool } from "perdure";
import { z } from "zod";
import { findProgram } from "../../dist/src/system/program-cache.js";
import { temporalProgram } from "../../dist/temporal/embedded/temporal-program.js";
import { startCloud } from "../support/clouds.js";
import { browserGivenBack, makeHome, nextRequest, processesNaming, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { pixelsOf } from "../support/pixels.js";
import { PAY_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, navigate, stubbornPayer } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const BEFORE_PAY = { askBefore: ["pay"] };
const SELF_DISABLING = PAY_FORM.replace("<button>", '<button onclick="setTimeout(() => (this.disabled = true))">');
const bodies = (site) => site.writes.map(({ body }) => body);
const giveUp = (result) => [["finish", { status: "failure", result }]];

/** Enters and pays in one reply, so that no look at the page has the values, and stops when it is refused. */
const hastyPayer = (view) => {
  const refusal = /did not approve it.*/.exec(view.page + view.results.map(({ text }) => text));
  if (refusal) return giveUp(refusal[0]);
  if (view.shows("Paid A-1")) return [finish()];
  const entries = view.shows("]: A-1") ? [] : [view.fill('"Invoice"', "A-1"), view.fill('"Amount"', "100")];
  return [...entries, view.click('button "Pay"')];
};

test("every process dies while two tasks wait: one then pays what was shown, and the one whose amount changed pays nothing", async (t) => {
  let fee = "5.00";
  const steady = await startSite(t, paymentRoutes());
  const shifting = await startSite(t, {
    ...paymentRoutes(),
    "/": () => PAY_FORM.replace("<button>", `Fee ${fee} <button>`),
  });
  const model = await startModel(t, hastyPayer);
  const home = makeHome(t);
  const runs = Object.entries({ steady, shifting }).map(([id, site]) =>
    home.start(["run", "Pay A-1", "--id", id, "--url", site.url, "--ask-before", "pay", ...model.flags]),
  );
  await Promise.all(runs.map((run) => run.says("perdure approve")));
  for (const run of runs) run.kill("SIGKILL");
  for (const { pid, command } of home.processes())
    if (/supervisor\.js|start-dev/.test(command)) process.kill(pid, "SIGKILL");
  await eventually(() => home.processes().length === 0, "every process to end");
  fee = "500.00";

  const client = await home.client();
  const { stdout } = await home.run("status", "steady");
  assert.match(
    stdout,
    /is waiting.*\nTask: Pay A-1\nEntered:\n {2}Invoice: A-1\n {2}Amount: 100\n[^]*\nAction: Press button "Pay"\nPage: http.*\nLeads to: POST .*\/pay\n/,
  );
  assert.ok(pixelsOf(readFileSync(/Screenshot: (.*)/.exec(stdout)[1]), "red").length > 100);
  const [first] = (await client.status("shifting")).pending;
  assert.equal((await home.run("approve", "steady", "--by", "Ann")).code, 0);
  await client.approve("shifting");
  const [paid] = ["steady", "shifting"].map((id) => home.start(["attach", id, "--json"]));

  const { json } = await paid.done;
  assert.deepEqual(
    [json.status, json.writes.map(({ method, outcome }) => `${method} ${outcome}`), bodies(steady)],
    ["success", ["POST answered"], ["invoice=A-1&amount=100"]],
  );
  const [asked, decided, write, ...rest] = (await home.run("show", "steady", "--json")).json.audit;
  assert.deepEqual(
    [asked.proposal.values[1], decided.by, decided.decision, decided.request, write.approval, write.status, rest],
    [{ name: "Amount", value: "100" }, "Ann", "approve", asked.request, asked.request, 303, []],
  );
  assert.match(
    (await nextRequest(client, "shifting", first)).summary,
    /not the same as what was approved before[^]*Fee 500.00/,
  );
  await client.reject("shifting", { reason: "The fee is wrong" });
  assert.deepEqual(
    [(await client.result("shifting")).result, shifting.writes],
    ["did not approve it. The fee is wrong.", []],
  );
  await client.prune({ olderThanMs: 0 });
  assert.deepEqual(
    (await client.audit("steady")).map(({ type }) => type),
    ["asked", "decided", "write"],
  );
});

longTest(
  "a button that disables itself, approved after its browser was given back, sends one POST, and nobody is asked twice",
  async (t) => {
    const model = await startModel(t, hastyPayer);
    const { client, start } = await openOffice(t, { ...model.agent, holdBrowserMs: 1 });
    for (const policy of [{ askBeforeRequest: ["POST /pay"] }, { askBeforeRequest: ["POST /pay"], ...BEFORE_PAY }]) {
      const site = await startSite(t, paymentRoutes(undefined, SELF_DISABLING));
      const id = await start({ startUrl: site.url, policy });
      let request;
      for (const rule of Object.keys(policy).sort()) {
        request = await nextRequest(client, id, request);
        assert.match(request.proposal.action, rule === "askBefore" ? /^Press/ : /^Send POST/);
        await browserGivenBack(client, id);
        assert.deepEqual(site.writes, []);
        await client.approve(id);
      }
      const { result } = await waitForState(client, id, "finished");
      assert.deepEqual(
        [result.status, result.writes.map(({ outcome }) => outcome), bodies(site)],
        ["success", ["answered"], ["invoice=A-1&amount=100"]],
      );
    }
  },
);

test("when the browser dies with an approved payment on its way, the next question is whether it arrived", async (t) => {
  const killFirst = () => {
    if (site.writes.length > 1) return false;
    for (const { pid, command } of processesNaming(worker.temporary))
      if (!command.includes("--type=")) process.kill(pid, "SIGKILL");
    return true;
  };
  const site = await startSite(t, paymentRoutes(killFirst));
  const model = await startModel(t, stubbornPayer(site));
  const home = makeHome(t);
  const [client, worker] = await Promise.all([home.client(), home.worker({ ...model.agent, policy: BEFORE_PAY })]);
  const { id } = await client.start({ instruction: "Pay A-1", startUrl: site.url });
  const first = await nextRequest(client, id);
  await client.approve(id);
  const repeat = await nextRequest(client, id, first);
  assert.deepEqual([repeat.kind, repeat.proposal.earlier.action], ["repeat", `POST ${site.url}/pay`]);
  await client.settle(id, "resend");
  assert.deepEqual([(await nextRequest(client, id, repeat)).kind, site.writes.length], ["approval", 1]);
  await client.approve(id);
  assert.deepEqual([(await client.result(id)).status, site.writes.length], ["success", 2]);
});

longTest(
  "a page that needs two approvals as it loads keeps its browser once one is needed again, and so gets to its end",
  async (t) => {
    const post = (path) => `await fetch("${path}", { method: "POST" });`;
    const site = await startSite(t, {
      "/": `<script type="module">${post("/a")} ${post("/b")} document.write("Loaded")</script>`,
      "POST /a": "",
      "POST /b": "",
    });
    const model = await startModel(t, (view) => [view.shows("Loaded") ? finish() : navigate(site.url)]);
    const { client, start } = await openOffice(t, { ...model.agent, holdBrowserMs: 1, reconcile: () => "resend" });
    const id = await start({ startUrl: site.url, policy: { askBeforeRequest: ["writes"] } });
    let request;
    for (const [path, isKept] of [["/a"], ["/b"], ["/a", true]]) {
      request = await nextRequest(client, id, request);
      assert.equal(request.proposal.request.url, site.url + path);
      if (!isKept) await browserGivenBack(client, id);
      await client.approve(id);
    }
    assert.deepEqual([(await client.result(id)).status, site.writes.at(-1).path], ["success", "/b"]);
  },
);

longTest(
  "a remote browser cannot keep a request waiting, so an approved one is made again, and goes once",
  async (t) => {
    const site = await startSite(t, paymentRoutes());
    const model = await startModel(t, stubbornPayer(site));
    const { browser } = await startCloud(t, "kernel");
    const { client, start } = await openOffice(t, {
      ...model.agent,
      browser,
      policy: { askBeforeRequest: ["POST /pay"], ...BEFORE_PAY },
    });
    const id = await start({ startUrl: site.url });
    const click = await nextRequest(client, id);
    await client.approve(id);
    await nextRequest(client, id, click);
    assert.deepEqual(site.writes, []);
    await client.approve(id);
    assert.deepEqual([(await client.result(id)).status, bodies(site)], ["success", ["invoice=A-1&amount=100"]]);
  },
);

test("of decisions at once one counts, and one for an unknown or settled request is refused with the reason", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, hastyPayer);
  const { client, start } = await openOffice(t, { ...model.agent, policy: BEFORE_PAY });
  // A task cannot take its agent's rule away.
  const id = await start({ startUrl: site.url, policy: { askBefore: [] } });
  const { id: request } = await nextRequest(client, id);
  await assert.rejects(
    client.approve(id, { request: "nope" }),
    /no pending approval "nope". It waits for the approval \w+. It has never made that request/,
  );
  await assert.rejects(client.answer(id, "yes"), /no pending question/);
  await assert.rejects(client.reject(id, { reason: "x".repeat(4001) }), /may have 4000 characters/);
  const tries = [client.approve(id, { by: "A" }), client.reject(id, { by: "B" }), client.approve(id, { by: "C" })];
  const outcomes = await Promise.allSettled(tries);
  const winner = "ABC"[outcomes.findIndex(({ status }) => status === "fulfilled")];
  const refusals = outcomes.flatMap(({ reason }) => reason?.message ?? []);
  assert.equal(refusals.length, 2);
  for (const message of refusals) assert.match(message, new RegExp(`already answered with \\w+ by ${winner}`));
  await client.result(id);
  assert.equal(site.writes.length, winner === "B" ? 0 : 1);
  await assert.rejects(
    client.approve(id, { request }),
    new RegExp(`has finished. Request ${request} was already answered with \\w+ by ${winner}`),
  );
  assert.deepEqual(
    (await client.audit(id)).filter(({ type }) => type === "decided").map(({ by }) => by),
    [winner],
  );
});

longTest(
  "with no worker up, a sealed signal from Temporal's own CLI counts, and an approval that comes too late does not",
  async (t) => {
    const [timely, late] = [await startSite(t, paymentRoutes()), await startSite(t, paymentRoutes())];
    const model = await startModel(t, hastyPayer);
    const home = makeHome(t);
    const agent = { ...model.agent, policy: BEFORE_PAY, leaseTimeoutMs: 4000 };
    const config = home.file(
      "two.mjs",
      `export default ${JSON.stringify({ agents: { timely: agent, late: { ...agent, answerTimeoutMs: 4000 } } })}`,
    );
    const [client, worker] = [await home.client(), home.start(["worker", "--config", config])];
    const requests = {};
    for (const [id, site] of Object.entries({ timely, late })) {
      await client.start({ id, agent: id, instruction: "Pay A-1", startUrl: site.url });
      requests[id] = (await nextRequest(client, id)).id;
    }
    worker.kill("SIGKILL");
    const temporal = await findProgram(await temporalProgram(process.env), process.env);
    const signal = async (id) =>
      promisify(execFile)(
        temporal,
        [
          ...[
            "workflow",
            "signal",
            "--address",
            `127.0.0.1:${home.server().port}`,
            "--workflow-id",
            id,
            "--name",
            "decision",
          ],
          ...["--input", await client.seal(id, "approve", { request: requests[id], by: "Ann" })],
        ],
        { env: home.env },
      );
    await signal("timely");
    await assert.rejects(client.reject("timely"), /already answered with approve by Ann/);
    await waitForState(client, "late", "queued");
    await assert.rejects(client.approve("late"), /expired at/);
    await signal("late");
    home.start(["worker", "--config", config]);
    assert.deepEqual([(await client.result("timely")).status, timely.writes.length], ["success", 1]);
    assert.match((await client.result("late")).result, /Nobody answered in time/);
    assert.deepEqual([late.writes, (await client.audit("late")).map(({ type }) => type)], [[], ["asked", "expired"]]);
    await assert.rejects(client.approve("late", { request: requests.late }), /expired at/);
  },
);

test("a call of one's own tool waits for approval by its name, and a hook can deny one", async (t) => {
  const paid = [];
  const tool = (name) =>
    defineTool({
      name,
      description: name,
      schema: z.object({ sum: z.number() }),
      execute({ sum }) {
        paid.push(sum);
        throw new Error("The bank hung up.");
      },
    });
  const model = await startModel(
    t,
    inTurn([["wipe", { sum: 0 }]], ...[900, 9, 9].map((sum) => [["pay_out", { sum }]]), [
      finish("No answer.", { status: "failure" }),
    ]),
  );
  const preActionHook = ({ name }) => (name === "wipe" ? { decision: "deny", reason: "Never." } : undefined);
  const { client, start } = await openOffice(t, {
    ...model.agent,
    tools: [tool("pay_out"), tool("wipe")],
    policy: BEFORE_PAY,
    preActionHook,
  });
  const id = await start();
  const first = await nextRequest(client, id);
  assert.match(first.summary, /Action: Call pay_out \{"sum":900\}/);
  await client.reject(id);
  const second = await nextRequest(client, id, first);
  await client.approve(id);
  const third = await nextRequest(client, id, second);
  assert.deepEqual(
    [second, third].map(({ summary }) => summary.includes("may have gone through")),
    [false, true],
  );
  await client.reject(id);
  await client.result(id);
  const write = (await client.audit(id)).find(({ type }) => type === "write");
  assert.deepEqual(
    [paid, model.requests[1].results[0].text.includes("denied. Never."), write.approval],
    [[9], true, second.id],
  );
});

longTest("a late approval holds for a form with a new token, and a second request keeps its browser", async (t) => {
  let [loads, payee] = [0, "Acme"];
  const page = () =>
    `<p>To ${payee}</p>${PAY_FORM.replace("<button>", `<input type="hidden" name="form_id" value="${++loads}"><button>`)}`;
  const site = await startSite(t, { ...paymentRoutes(), "/": page });
  const { agent } = await startModel(t, hastyPayer);
  const { client, start } = await openOffice(t, {
    ...agent,
    holdBrowserMs: 1,
    policy: { askBeforeRequest: ["writes"] },
  });
  async function approveLate(id, change) {
    const request = await nextRequest(client, await start({ id, startUrl: site.url }));
    await browserGivenBack(client, id);
    change?.();
    await client.approve(id);
    return request;
  }

  const { id } = await approveLate("steady");
  assert.equal((await client.result("steady")).status, "success");
  const trail = await client.audit("steady");
  assert.deepEqual([trail.map(({ type }) => type), trail[2].approval], [["asked", "decided", "write"], id]);

  const second = await nextRequest(client, "moved", await approveLate("moved", () => (payee = "Mallory")));
  assert.match(second.summary, /What has changed:\n {2}To Acme → To Mallory\n(?![^]*Amount)/);
  const loadsAtRequest = loads;
  await client.approve("moved", { request: second.id });
  assert.deepEqual([(await client.result("moved")).status, site.writes.length], ["success", 2]);
  assert.equal(site.writes[1].form.form_id, String(loadsAtRequest));
});
