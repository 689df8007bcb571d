import assert from "node:assert/strict";
import { test } from "node:test";
import { makeHome, nextRequest, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";

const told = (view) =>
  view.turns.map(({ text, results = [] }) => text + results.map((result) => result.text)).join("\n");

longTest("a question, its answer, a pause and steering each outlive their worker", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => {
    const invoice = /The person answered: ([\w-]+)/.exec(told(view))?.[1];
    if (!invoice)
      return [["ask_human", { question: "Which invoice?\nThis is request 1." }], view.click('button "Pay"')];
    return stubbornPayer(site, invoice, /now says this.*\nPay only (\d+)/.exec(told(view))?.[1])(view);
  });
  const home = makeHome(t);
  const run = home.start([
    "run",
    "Pay an invoice",
    "--id",
    "q",
    "--url",
    site.url,
    "--hold-browser",
    "1ms",
    ...model.flags,
  ]);
  await run.says("The model asks:\n  > Which invoice?\n  > This is request 1.\n");
  run.kill("SIGKILL");
  const client = await home.client();
  assert.equal((await home.run("answer", "q", " ")).code, 2);
  for (const command of [
    ["pause", "q"],
    ["steer", "q", "Pay only 70", "--by", "Ann"],
    ["answer", "q", "B-7"],
  ])
    assert.equal((await home.run(...command)).code, 0);
  const attached = home.start(["attach", "q", "--json"]);
  await attached.says("Paused.");
  assert.deepEqual([(await client.status("q")).state, model.requests.length], ["paused", 1]);
  assert.equal((await home.run("resume", "q")).code, 0);
  assert.deepEqual(
    [(await attached.done).json.status, site.writes.map(({ body }) => body)],
    ["success", ["invoice=B-7&amount=70"]],
  );
  const trail = await client.audit("q");
  assert.deepEqual(
    trail.map(({ type }) => type),
    ["asked", "paused", "steered", "decided", "resumed", "write"],
  );
  assert.deepEqual([trail[2].by, trail[2].text, trail[3].text], ["Ann", "Pay only 70", "B-7"]);
  await assert.rejects(client.steer("q", "More"), /has finished/);
});

test("each direction takes effect between two actions of one reply", async (t) => {
  const model = await startModel(t, (view) =>
    view.turns.length === 1 ? [view.click("Next"), view.click('button "Pay"')] : [finish()],
  );
  const { client, start } = await openOffice(t, model.agent);
  const { workflow } = (await client.services.temporal()).client;
  for (const direction of ["steer", "pause", "cancel"]) {
    const [asked, halted] = [latch(), latch()];
    const site = await startSite(t, {
      "/": `<button onclick="fetch('/next', { method: 'POST' })">Next</button><button onclick="fetch('/pay', { method: 'POST' })">Pay</button>`,
      "POST /next": () => (asked.open(), halted.opened),
    });
    const id = await start({ startUrl: site.url });
    await asked.opened;
    await (direction === "steer" ? client.steer(id, "Do not pay") : client[direction](id));
    await eventually(async () => {
      const { events } = await workflow.getHandle(id).fetchHistory();
      const halt = events.find((event) => event.activityTaskScheduledEventAttributes?.activityType.name === "halt");
      return (
        halt &&
        events.some((event) => event.activityTaskCompletedEventAttributes?.scheduledEventId.equals(halt.eventId))
      );
    }, "the browser to hear of it");
    halted.open("");
    if (direction === "pause") await waitForState(client, id, "paused").then(() => client.resume(id));
    const { reason, writes } = await client.result(id);
    assert.deepEqual(
      [reason, writes.map(({ outcome }) => outcome), site.writes.map(({ path }) => path)],
      [direction === "cancel" ? "cancelled" : undefined, ["answered"], ["/next"]],
    );
  }
});

test("steering drops what the model had decided or a person had approved, and stays after a summary", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const [thinking, steered] = [latch(), latch()];
  const model = await startModel(t, async (view) => {
    if (view.tools.length === 0) return "A summary.";
    if (view.number === 1) await (thinking.open(), steered.opened);
    return {
      calls: [view.shows("Stop now") || view.number === 1 ? finish() : view.click('button "Pay"')],
      usage: { input: 1900, output: 1 },
    };
  });
  const { client, start } = await openOffice(t, {
    ...model.agent,
    contextWindowTokens: 2000,
    policy: { askBefore: ["Pay"] },
  });
  const id = await start({ startUrl: site.url });
  await thinking.opened;
  await client.steer(id, "Pay it too");
  steered.open();
  await nextRequest(client, id);
  await client.steer(id, "Stop now");
  await client.approve(id);
  assert.deepEqual([(await client.result(id)).status, site.writes], ["success", []]);
  assert.match(model.requests.at(-1).page, /Pay it too[^]*Stop now[^]*A summary/);
});
