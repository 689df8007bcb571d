import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { nextRequest, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";

const outcomes = ({ writes }) => writes.map(({ outcome }) => outcome);

/** A site that answers 504 to every other payment, starting with the first, and a model that will not take that. */
async function flaky(t, agent = {}, form = FETCH_FORM) {
  const site = await startSite(
    t,
    paymentRoutes((_, response) => site.writes.length % 2 === 1 && Boolean(response.writeHead(504).end()), form),
  );
  const model = await startModel(t, stubbornPayer(site));
  return { site, model, task: { startUrl: site.url }, ...(await openOffice(t, { ...model.agent, ...agent })) };
}

test("resend lets the paused write go, and an endpoint marked safe is not asked about again", async (t) => {
  const { site, client, task, start, run } = await flaky(t);
  const id = await start(task);
  await waitForState(client, id, "waiting");
  assert.equal(site.writes.length, 1);
  await client.settle(id, "resend", { markSafe: true });
  const result = await client.result(id);
  assert.deepEqual(
    [result.status, result.recoveries, outcomes(result), site.writes.length],
    ["success", 0, ["in_doubt", "answered"], 2],
  );
  assert.deepEqual([(await run(task)).status, site.writes.length], ["success", 4]);
});

test("what needs an approval and may be a repeat is asked about as a repeat first, and only once", async (t) => {
  const { site, client, task, start } = await flaky(t);
  const id = await start({ ...task, policy: { askBefore: ["pay"], askBeforeRequest: ["POST /pay"] } });
  let asked;
  for (const answer of ["approve", "approve", "arrived"]) {
    asked = await nextRequest(client, id, asked);
    assert.equal(asked.kind, answer === "approve" ? "approval" : "repeat");
    assert.doesNotMatch(asked.note ?? "", /a second time/);
    await (answer === "approve" ? client.approve(id) : client.settle(id, answer));
  }
  assert.match(asked.summary, /Earlier: POST \S+\/pay[^]*approval is asked for next/);
  assert.deepEqual([(await client.result(id)).status, site.writes.length], ["success", 1]);
});

test("a waiting task gives its browser back, and a resend then lets just that write through", async (t) => {
  const disabling = FETCH_FORM.replace(
    "event.preventDefault();",
    "$& event.submitter.disabled = window.tried; window.tried = true;",
  );
  const { site, client, task, start, model } = await flaky(t, { holdBrowserMs: 1 }, disabling);
  const id = await start(task);
  await waitForState(client, id, "waiting");
  const { client: temporal } = await client.services.temporal();
  await eventually(
    async () => (await temporal.workflow.getHandle(id).describe()).raw.pendingActivities.length === 0,
    "the lease to end",
  );
  await client.settle(id, "resend");
  const result = await client.result(id);
  assert.deepEqual(
    [result.status, outcomes(result), site.writes.length],
    ["success", ["in_doubt", "blocked", "answered"], 2],
  );
  assert.ok(model.requests.some(({ page }) => page.includes("Do that action again now")));
});

longTest("with no answer in time the task fails as in_doubt, and stray signals change nothing", async (t) => {
  const { site, client, task, start } = await flaky(t, { answerTimeoutMs: 4000 });
  const id = await start(task);
  const workflow = (await client.services.temporal()).client.workflow.getHandle(id);
  const { pending } = await waitForState(client, id, "waiting");
  for (const args of [
    [],
    [null],
    ["resend"],
    [{ request: "other", decision: "resend" }],
    [{ request: pending[0].id, decision: "approve" }],
  ]) {
    await workflow.signal("decision", ...args);
  }
  assert.deepEqual([(await client.result(id)).reason, site.writes.length], ["in_doubt", 1]);
});

test("reconcile answers in a person's place, and if it throws a person is asked", async (t) => {
  const shown = [];
  const reconcile = (write) => {
    if (shown.push(write) === 1) return "arrived";
    throw new Error("the API is down");
  };
  const { site, client, task, start, run } = await flaky(t, { reconcile });
  assert.deepEqual([outcomes(await run(task)), site.writes.length], [["answered", "blocked"], 1]);
  assert.deepEqual(
    { ...shown[0], subject: shown[0].subject.split("\n", 2) },
    {
      step: 2,
      method: "POST",
      url: `${site.url}/pay`,
      status: 504,
      control: 'button "Pay"',
      subject: ["Invoice: A-1", "Amount: 100"],
    },
  );
  await run(task);
  const { pending } = await waitForState(client, await start(task), "waiting");
  assert.match(pending[0].summary, /reconcile hook failed: the API is down/);
});

longTest("safeToRepeat keeps a request out of the journal", async (t) => {
  const { site, task, run } = await flaky(t, { policy: { safeToRepeat: ["POST /pay"] } });
  assert.deepEqual([(await run(task)).writes, site.writes.length], [[], 2]);
});

longTest("a slow, healthy write is never put in doubt, however many deadlines it outlasts", async (t) => {
  const site = await startSite(
    t,
    paymentRoutes(({ form }) => sleep(Number(form.amount), false)),
  );
  const outlasted = latch();
  const scripted = await startSite(
    t,
    paymentRoutes(() => outlasted.opened, FETCH_FORM),
  );
  const model = await startModel(t, (view) =>
    view.shows("not answered yet") ? (outlasted.open(false), [finish()]) : stubbornPayer(site, "A-1", "33000")(view),
  );
  const { run } = await openOffice(t, model.agent);
  const results = await Promise.all([run({ startUrl: site.url }), run({ startUrl: scripted.url })]);
  assert.deepEqual(results.map(outcomes), [["answered"], ["answered"]]);
});
