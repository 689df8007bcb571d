import assert from "node:assert/strict";
import { test } from "node:test";
import { ScheduledRuns } from "../../dist/src/schedules/scheduled-runs.js";
import { makeHome } from "../support/home.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";
import { giveUp, openDesk } from "./desk.js";

const INSTRUCTION = "Pay invoice {{plannedTime}}, for 5.";
const HOUR = 3_600_000;

test("a planned time that passes with the worker and the server down runs once afterwards", async (t) => {
  const { site, model, paid } = await openDesk(t);
  const home = makeHome(t);
  const before = await home.client();
  await before.services.temporal();
  const options = { name: "rent", instruction: INSTRUCTION, startUrl: site.url, everyMs: HOUR, timeZone: "Asia/Tokyo" };
  // As if it had been created almost an hour ago, so that one time is near and the next is far off.
  const { record } = await before.schedules.draft(options);
  await before.schedules.records.create({ ...record, createdAt: new Date(Date.now() - HOUR + 8000).toISOString() });
  const [planned] = (await before.schedules.create(options)).next;
  await before.close();
  for (const { pid, command } of home.processes()) if (command.includes("supervisor.js")) process.kill(pid, "SIGKILL");
  await eventually(() => home.processes().length === 0, "the server to end");
  assert.ok(Date.now() < Date.parse(planned) && planned.endsWith("+09:00"));
  await eventually(() => Date.now() > Date.parse(planned) + 1000, "the planned time to pass");

  const [client] = await Promise.all([home.client(), home.worker(model.agent)]);
  await eventually(async () => (await client.schedules.status("rent")).last[0]?.status === "success", "the run");
  // Even if Temporal were to hand the same time over again.
  await new ScheduledRuns(client.services).admit({ name: "rent", plannedAt: Date.parse(planned) });
  const { last, next } = await client.schedules.status("rent");
  assert.deepEqual(
    [last.map(({ plannedTime }) => plannedTime), Date.parse(next[0])],
    [[planned], Date.parse(planned) + HOUR],
  );
  assert.deepEqual([paid(), (await client.list()).length], [[`${planned} 5`], 1]);
});

test("schedules", async (t) => {
  let quirk = () => [finish("Nothing is due.")];
  const { site, model, flags } = await openDesk(t, { quirk: () => quirk() });
  const { home, client, worker } = await openOffice(t, model.agent);
  const { schedules } = client;
  const create = (name, options) =>
    schedules.create({ name, instruction: INSTRUCTION, startUrl: site.url, ...options });

  await t.test("a bad one is refused, and so is another under the same name", async () => {
    for (const [options, complaint] of [
      [{}, /either a cron line or an interval/],
      [{ cron: "0 25 * * *" }, /"0 25 \* \* \*" is not a cron line/],
      [{ cron: "@daily", timeZone: "Mars/Olympus" }, /"Mars\/Olympus" is not a time zone/],
      [{ everyMs: 1500 }, /whole seconds/],
      [{ everyMs: HOUR, instruction: "Pay {{today}}" }, /\{\{today\}\} has no input.*plannedTime, plannedDate/],
    ]) {
      await assert.rejects(create("bad", options), { name: "UsageError", message: complaint });
    }
    assert.deepEqual(await schedules.list(), []);
    const mondays = { cron: "0 6 * 1 MON", timeZone: "America/New_York" };
    const { next, createdAt } = await create("mondays", mondays);
    assert.deepEqual(
      next.map((time) => [new Date(time).getUTCDay(), time.slice(10)]),
      Array(3).fill([1, "T06:00:00-05:00"]),
    );
    assert.equal((await create("mondays", mondays)).createdAt, createdAt);
    await assert.rejects(create("mondays", { cron: "@daily" }), /with other settings/);
    await schedules.delete("mondays");
  });

  await t.test("an update changes what is given, and keeps the rest", async () => {
    const policy = { askBefore: ["Pay"], blockedDomains: ["ads.test"] };
    const files = [{ name: "terms.txt", data: "30 days" }];
    await create("edited", {
      cron: "0 6 * 1 MON",
      timeZone: "asia/kolkata",
      overlap: "queue",
      policy,
      files,
      by: "Ann",
    });
    await schedules.pause("edited");
    await assert.rejects(schedules.update("edited", { instruction: "Pay {{plannedDate}" }), /a brace is missing/);
    await assert.rejects(schedules.update("none", {}), /no schedule "none"/);
    const { code, stderr } = await home.run(
      "schedule",
      "update",
      "edited",
      "--cron",
      "30 7 * 1 TUE",
      "--block",
      "x.test",
    );
    assert.equal(code, 0, stderr);
    const changed = await schedules.status("edited");
    assert.deepEqual(
      [changed.paused, changed.overlap, changed.timeZone, changed.instruction, changed.policy],
      [true, "queue", "Asia/Kolkata", INSTRUCTION, { askBefore: ["Pay"], blockedDomains: ["x.test"] }],
    );
    await schedules.resume("edited");
    assert.match((await schedules.status("edited")).next[0], /T07:30:00\+05:30$/);

    await schedules.update("edited", {
      everyMs: 1000,
      instruction: "Pay invoice N, for 6.",
      policy: { askBefore: [] },
    });
    const id = await eventually(async () => (await schedules.status("edited")).last[0]?.id, "a run");
    await schedules.pause("edited");
    const { task, by } = await client.claimOf((await client.result(id)).id);
    assert.equal(by, "Ann");
    assert.deepEqual(
      [task.instruction, task.startUrl, task.policy, task.files[0].name],
      ["Pay invoice N, for 6.", site.url, { blockedDomains: ["x.test"] }, "terms.txt"],
    );
    await schedules.delete("edited");
    for (const { id } of await schedules.records.runs("edited")) await client.result(id);
    model.requests.length = 0;
  });

  await t.test("a change that reached only the store is reported, and mended by the next update", async () => {
    await create("cut", { cron: "0 6 1 1 *" });
    await schedules.records.replace((await schedules.draftChange("cut", { cron: "0 9 1 1 *" })).record);
    assert.match((await schedules.status("cut")).note, /has not reached the Temporal server/);
    const { note, next } = await schedules.update("cut", {});
    assert.deepEqual([note, next[0].slice(10, 16)], [undefined, "T09:00"]);
    await schedules.delete("cut");
  });

  await t.test("runs do not overlap, and it pauses after repeated failures", async () => {
    const slow = latch();
    quirk = () => slow.opened.then(() => giveUp("The site is closed."));
    await create("busy", { everyMs: 1000, maxFailures: 2 });
    await eventually(() => model.requests.length > 0, "the first run");
    await assert.rejects(schedules.trigger("busy"), /The last run of busy is still under way/);
    const since = Date.now();
    await eventually(() => Date.now() > since + 1100, "another planned time");
    slow.open();
    const { note, next, last } = await eventually(async () => {
      const status = await schedules.status("busy");
      return status.paused && status;
    }, "the pause");
    assert.deepEqual([note, next], ["Paused after 2 failures in a row.", []]);
    assert.ok(last.some(({ status }) => status === "skipped"));
    assert.deepEqual(
      last.filter(({ id }) => id).map(({ status }) => status),
      ["failure", "failure"],
    );
  });

  await t.test("a time that comes twice as clocks go back runs once, whichever of the two Temporal plans", async () => {
    const runs = new ScheduledRuns(client.services);
    const terms = { cron: "30 2 31 10 *", timeZone: "Europe/Berlin", overlap: "allow", agent: "unserved" };
    const admitted = async (name, ...times) => {
      const { record } = await schedules.draft({ name, instruction: INSTRUCTION, ...terms });
      await schedules.records.create(record);
      for (const time of times) await runs.admit({ name, plannedAt: Date.parse(`2094-10-31T${time}Z`) });
      const { last } = await schedules.status(name);
      await schedules.delete(name);
      return last.map(({ plannedTime }) => plannedTime.slice(11));
    };
    assert.deepEqual(await admitted("both", "00:30", "01:30"), ["02:30:00+02:00"]);
    assert.deepEqual(await admitted("second", "01:30"), ["02:30:00+01:00"]);
  });

  await t.test("a time that the clocks jump over runs once, straight after the change", async () => {
    const { client: temporal, namespace } = await client.services.temporal();
    const runs = new ScheduledRuns(client.services);
    const stamp = (time) => ({ seconds: time / 1000 });
    // Each change is at the time in UTC that is given, in 2040.
    for (const [timeZone, cron, change, expected] of [
      ["Europe/Berlin", "30 2 * * *", "03-25T01:00", ["03-25T03:00:00+02:00 03-25"]],
      ["Europe/Berlin", "*/20 2 * * SUN", "03-25T01:00", ["03-25T03:00:00+02:00 03-25"]],
      ["Europe/Berlin", "0 2,3 * * *", "03-25T01:00", ["03-25T03:00:00+02:00 03-25"]],
      ["Europe/Berlin", "30 2 * * MON", "03-25T01:00", []],
      ["America/New_York", "0 2 * * *", "03-11T07:00", ["03-11T03:00:00-04:00 03-11"]],
      ["America/Havana", "@daily", "03-11T05:00", ["03-11T01:00:00-04:00 03-11"]],
      ["America/Nuuk", "30 23 * * *", "03-25T01:00", ["03-25T00:00:00-01:00 03-24"]],
      ["Australia/Lord_Howe", "15 2 * * *", "10-06T15:30", ["10-07T02:30:00+11:00 10-07"]],
    ]) {
      const name = `${timeZone} ${cron}`;
      const instruction = "{{plannedTime}} {{plannedDate}}";
      await schedules.create({ name, instruction, cron, timeZone, overlap: "allow", agent: "unserved" });
      const at = Date.parse(`2040-${change}Z`);
      const range = { startTime: stamp(at - 6 * HOUR), endTime: stamp(at + 6 * HOUR) };
      const scheduleId = schedules.records.scheduleId(name);
      const { startTime } = await temporal.workflowService.listScheduleMatchingTimes({
        namespace,
        scheduleId,
        ...range,
      });
      for (const { seconds } of startTime) await runs.admit({ name, plannedAt: Number(seconds) * 1000 });
      const tasks = (await client.list()).filter(({ id }) => id.startsWith(name));
      assert.deepEqual(
        tasks.map((task) => task.instruction.replaceAll("2040-", "")),
        expected,
        name,
      );
      await schedules.delete(name);
    }
  });

  await t.test("a time that is handed over after the catch-up window is listed as missed", async () => {
    const { record } = await schedules.draft({
      name: "late",
      instruction: INSTRUCTION,
      cron: "@yearly",
      timeZone: "UTC",
      catchUpMs: HOUR,
    });
    await schedules.records.create({ ...record, createdAt: new Date(0).toISOString() });
    assert.deepEqual(
      await new ScheduledRuns(client.services).admit({ name: "late", plannedAt: Date.parse("2020-01-01T00:00Z") }),
      {},
    );
    assert.deepEqual(
      (await schedules.status("late")).last.map(({ status }) => status),
      ["missed"],
    );
    await Promise.all([schedules.delete("late"), schedules.delete("busy")]);
  });

  await t.test(
    "one that is made from flags says that it needs a worker, and any worker of the home serves it",
    async () => {
      quirk = () => [finish("Nothing is due.")];
      await worker.stop();
      const made = await home.run(
        "schedule",
        "create",
        "own",
        INSTRUCTION,
        "--cron",
        "@yearly",
        "--timezone",
        "UTC",
        ...flags,
      );
      assert.match(made.stdout, /^own: @yearly, UTC\n.*\n {2}Next {2}\d{4}-01-01 00:00, /);
      assert.match(made.stderr, /No worker is running for the schedule own.*perdure worker/);
      const serving = home.start(["worker"]);
      await serving.says("The schedule own is served here.");
      await schedules.pause("own", { by: "Ann" });
      const id = (await home.run("schedule", "trigger", "own")).stdout.trim();
      assert.equal((await client.result(id)).status, "success");
      const { stdout } = await home.run("schedule", "list");
      assert.match(stdout, new RegExp(`Next {2}Paused by Ann.\n {2}Last .* success +${id} +Nothing is due.`));
      await schedules.resume("own");
      assert.equal((await schedules.status("own")).next.length, 3);
    },
  );
});
