// npm run test:upgrade: each release leaves its work in a home and is killed, and today's code takes all of it up.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "../../scripts/set-up.js";
import { buildRelease, RELEASES } from "./release.js";

await setUp();
const { csvOf, INSTRUCTION, openDesk, readCsv } = await import("../office/desk.js");
const { afterKill, besideOldWorker } = await import("./mid-task.js");
const { serve } = await import("../support/console.js");
const { makeHome, nextRequest } = await import("../support/home.js");
const { eventually, never } = await import("../support/waiting.js");

const COOKIE = { name: "session", value: "ann", domain: "127.0.0.1", path: "/", expires: -1 };
const LOGIN = JSON.stringify({ cookies: [{ ...COOKIE, httpOnly: true, secure: false, sameSite: "Lax" }] });

for (const [version, commit] of Object.entries(RELEASES)) {
  const released = buildRelease(commit);

  await test(`what release ${version} left is taken up`, async (t) => {
    let upgraded = false;
    let stalled = false;
    const { site, model, paid, flags } = await openDesk(t, {
      onPay: ({ form }) => form.invoice === "IN-FLIGHT" && !upgraded && never(),
      quirk: ({ invoice }) => (invoice === "ROW-3" && !upgraded ? ((stalled = true), never()) : undefined),
    });
    const home = makeHome(t);
    const old = (...args) => home.node([released, ...args]);
    const succeeds = async ({ done }) => {
      const { code, stdout, stderr } = await done;
      assert.equal(code, 0, stderr);
      return stdout.trim();
    };
    const pay = (invoice, ...more) => [
      ...["run", "Pay invoice {{n}}, for {{sum}}.", "--input", `n=${invoice}`, "--input", "sum=125", "--id", invoice],
      ...flags,
      ...more,
    ];
    const byRoutine = ["--routine", "pay", "--no-summary", "--profile", "erp"];
    const sheet = home.file("bills.csv", csvOf("ROW-1,10", "ROW-2,20", "ROW-3,40", "ROW-4,80"));
    const batch = ["batch", sheet, INSTRUCTION, "--id", "bills", "--key", "Invoice", "--concurrency", "1", ...flags];
    const timesOf = (invoice) => paid().filter((each) => each.startsWith(`${invoice} `)).length;
    const killed = (child) => (child.kill("SIGKILL"), child.done);

    await succeeds(old("login", "erp", "--import", home.file("login.json", LOGIN)));
    const token = await succeeds(old("token", "create", "ann", "--role", "approver"));
    await succeeds(old(...pay("DONE", ...byRoutine)));
    const times = ["--cron", "30 2 * 3 SUN", "--timezone", "Europe/Berlin"];
    await succeeds(old("schedule", "create", "rent", "Pay invoice RENT, for 900.", ...times, ...flags));
    for (const id of ["WAITING", "APPROVED"]) {
      const run = old(...pay(id, "--ask-before-request", "writes"));
      await run.says("perdure approve");
      await killed(run);
    }
    // No worker of the release ever hears this approval.
    await succeeds(old("approve", "APPROVED", "--by", "Bob"));
    const rows = old(...batch);
    await eventually(() => stalled, "the batch's third row");
    await killed(rows);
    const flying = old(...pay("IN-FLIGHT"));
    await eventually(() => timesOf("IN-FLIGHT") === 1, "the payment to arrive");
    await killed(flying);
    for (const { pid, command } of home.processes())
      if (/embedded\/\w+\.js/.test(command)) process.kill(pid, "SIGKILL");
    await eventually(() => home.processes().length === 0, "every process of the release to end");
    assert.deepEqual(paid(), ["DONE 125", "IN-FLIGHT 125", "ROW-1 10", "ROW-2 20"]);

    upgraded = true;
    const client = await home.client();
    const { api } = await serve(home);

    await t.test("a finished task gives its result and its steps, and does not run again", async () => {
      const { status, writes } = JSON.parse(await succeeds(home.start(pay("DONE", "--json"))));
      assert.deepEqual([status, writes.length, timesOf("DONE")], ["success", 1, 1]);
      assert.match(await succeeds(home.start(["show", "DONE"])), /browser_fill[^]*POST \S+\/pay/);
    });

    await t.test(
      "a waiting approval is answered with the old token, and pays once with nobody asked again",
      async () => {
        const { id: request, proposal } = await nextRequest(client, "WAITING");
        assert.deepEqual(proposal.request.fields[0], { name: "invoice", value: "WAITING" });
        const { status } = await api("/api/tasks/WAITING/decisions", { token, body: { request, decision: "approve" } });
        assert.deepEqual([status, timesOf("WAITING")], [200, 0]);
        const { approvals } = JSON.parse(await succeeds(home.start(["attach", "WAITING", "--json"])));
        assert.deepEqual([approvals, timesOf("WAITING")], [[{ decision: "approve", by: "ann" }], 1]);
      },
    );

    await t.test("an approval that the release's command gave still counts", async () => {
      const { approvals } = JSON.parse(await succeeds(home.start(["attach", "APPROVED", "--json"])));
      assert.deepEqual([approvals, timesOf("APPROVED")], [[{ decision: "approve", by: "Bob" }], 1]);
    });

    await t.test("the same command with no id takes up a payment in flight, which is not sent again", async () => {
      const attached = home.start(["run", "Pay invoice IN-FLIGHT, for 125.", ...flags]);
      await attached.says("left unfinished as IN-FLIGHT");
      assert.equal((await nextRequest(client, "IN-FLIGHT")).kind, "repeat");
      await succeeds(home.start(["settle", "IN-FLIGHT", "arrived"]));
      await succeeds(attached);
      assert.equal(timesOf("IN-FLIGHT"), 1);
    });

    await t.test("a batch that is half done does the rest", async () => {
      const out = `${home.folder}/paid.csv`;
      await succeeds(home.start(["attach", "bills", "--out", out]));
      assert.deepEqual(
        readCsv(out).map(({ Invoice, status }) => `${status} ${timesOf(Invoice)}`),
        Array(4).fill("success 1"),
      );
      assert.match(await succeeds(home.start(batch)), /4 of 4 rows succeeded/);
    });

    await t.test("a routine replays with no model, signed in by the saved login", async () => {
      const calls = model.requests.length;
      await succeeds(home.start(pay("REPLAYED", ...byRoutine)));
      const { form, headers } = site.writes.at(-1);
      assert.deepEqual([form.invoice, headers.cookie, model.requests.length], ["REPLAYED", "session=ann", calls]);
    });

    await t.test("a schedule runs, and now makes up for the time that the clocks jump over", async () => {
      await home.start(["worker"]).says("The schedule rent is served here.");
      const { client: temporal, namespace } = await client.services.temporal();
      const [startTime, endTime] = ["00:00", "12:00"].map((time) => ({
        seconds: Date.parse(`2040-03-25T${time}Z`) / 1000,
      }));
      const range = { namespace, scheduleId: client.schedules.records.scheduleId("rent"), startTime, endTime };
      const planned = async () => (await temporal.workflowService.listScheduleMatchingTimes(range)).startTime;
      await eventually(async () => (await planned()).length === 1, "the time after the change");
      // As at a planned time, the run starts with the input that the release gave to Temporal.
      const handle = temporal.schedule.getHandle(range.scheduleId);
      await handle.trigger();
      const { action } = await eventually(async () => (await handle.describe()).info.recentActions[0], "its workflow");
      await temporal.workflow.getHandle(action.workflow.workflowId).result();
      const { status } = await client.result((await client.schedules.trigger("rent")).id);
      assert.deepEqual([status, timesOf("RENT")], ["success", 1]);
    });

    assert.equal(site.writes.length, 10);
  });

  await test(`the tasks of a killed worker of release ${version} go on`, (t) => afterKill(t, released));
  await test(`a worker of release ${version} that is still up does no harm`, (t) => besideOldWorker(t, released));
}
