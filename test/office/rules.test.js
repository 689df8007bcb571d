import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { afterNews, MAX_OPEN_ROWS, msLeft, nextMove, openingTally } from "../../dist/src/loop/batches.js";
import { calendarsOf, checkZone, earlierTwin, makeUpTimes, plannedInputs } from "../../dist/src/schedules/timetable.js";

const USUAL = { concurrency: 4, maxFailures: 5, firstAlone: false };

test("however its rows end, a batch keeps its limits and accounts for each row once", () => {
  const limits = fc.record({
    concurrency: fc.integer({ min: 1, max: 5 }),
    perMinute: fc.constantFrom(undefined, 7, 600),
    maxFailures: fc.integer({ min: 1, max: 4 }),
    firstAlone: fc.boolean(),
  });
  const fates = fc.infiniteStream(fc.tuple(fc.nat(), fc.constantFrom("succeeded", "succeeded", "failed", "resting")));
  fc.assert(
    fc.property(limits, fc.integer({ min: 1, max: 30 }), fates, (limits, rows, fates) => {
      let [tally, now, lastStart, streak, gaveUp] = [openingTally(0, 0), 0, -Infinity, 0, false];
      for (let move; (move = nextMove(tally, limits, rows, now));) {
        const open = [...tally.working, ...tally.resting];
        assert.ok(tally.working.length + move.start <= limits.concurrency);
        if (limits.firstAlone && tally.succeeded === 0) assert.ok(open.length + move.start <= 1);
        if (move.start > 0) {
          assert.ok(!gaveUp);
          if (limits.perMinute) assert.ok(move.start === 1 && now - lastStart >= 60_000 / limits.perMinute);
          lastStart = now;
        }
        assert.ok(open.length + move.start > 0 || move.waitMs < Infinity, "It would wait for ever.");
        const [pick, fate] = fates.next().value;
        const changes = open.length > 0 && move.waitMs > 0 ? [[open[pick % open.length], fate]] : [];
        if (changes.length > 0 && fate !== "resting") streak = fate === "failed" ? streak + 1 : 0;
        gaveUp ||= streak >= limits.maxFailures;
        now += Math.min(move.waitMs, 1000);
        tally = afterNews(tally, { started: move.start, changes }, limits, now);
      }
      assert.equal(tally.succeeded + tally.failed, tally.next);
      assert.ok(gaveUp ? tally.halt === "failing" : tally.next === rows);
    }),
    { seed: 9, numRuns: 300 },
  );
});

test("rows that wait for people make room for others, up to a limit", () => {
  const resting = (amount) => ({ ...openingTally(0, 0), next: amount, resting: [...Array(amount).keys()] });
  assert.equal(nextMove(resting(10), USUAL, 5000, 0).start, 4);
  assert.equal(nextMove(resting(MAX_OPEN_ROWS), USUAL, 5000, 0).start, 0);
});

test("the time left goes by the latest rows", () => {
  let tally = { ...openingTally(0, 0), next: 100 };
  assert.equal(msLeft(tally, 110), undefined);
  for (let row = 0; row < 100; row++)
    tally = afterNews(tally, { started: 0, changes: [[row, "succeeded"]] }, USUAL, 3_600_000 + row * 2000);
  assert.equal(msLeft(tally, 110), 20_000);
});

test("a cron line means what it means to cron", async () => {
  const [weekly, none] = await calendarsOf("0 6 * * mon,7");
  assert.deepEqual(
    [weekly.hour, weekly.dayOfWeek.sort(), weekly.dayOfMonth.length, none],
    [[6], [0, 1], 31, undefined],
  );
  const either = await calendarsOf("0 6 13 * FRI");
  assert.deepEqual(
    either.map(({ dayOfMonth, dayOfWeek }) => [dayOfMonth.length, dayOfWeek.length]),
    [
      [1, 7],
      [31, 1],
    ],
  );
  assert.deepEqual((await calendarsOf("@daily"))[0].minute, [0]);
  for (const [line, complaint] of [
    ["0 6 * *", /has 4 fields/],
    ["0 0 6 * * MON", /has 6 fields/],
    ["61 6 * * *", /61.*0-59/],
    ["0 6 30 2 *", /day of month/],
    ["0 6 L * *", /only numbers/],
    ["0 6 * * XYZ", /xyz/i],
    ["*/0 * * * *", /every 0/],
  ]) {
    await assert.rejects(calendarsOf(line), { name: "UsageError", message: complaint });
  }
});

test("a zone is a place, and a planned time is on its clock", async () => {
  assert.deepEqual(["europe/berlin", "utc", "Asia/Kolkata"].map(checkZone), ["Europe/Berlin", "UTC", "Asia/Kolkata"]);
  for (const zone of ["Europe/Berlim", "IST", "BST", "+01:00", ""])
    assert.throws(() => checkZone(zone), /not a time zone/);
  assert.deepEqual(await plannedInputs(Date.parse("2027-01-04T02:00Z"), { timeZone: "America/St_Johns" }), {
    plannedTime: "2027-01-03T22:30:00-03:30",
    plannedDate: "2027-01-03",
  });
});

test("the hours that clocks repeat or jump over are known", async () => {
  const berlin = (cron) => ({ cron, timeZone: "Europe/Berlin" });
  const [first, second] = ["00:30", "01:30"].map((time) => Date.parse(`2027-10-31T${time}Z`));
  assert.deepEqual(
    [
      earlierTwin(first, berlin("30 2 * * *")),
      earlierTwin(second, berlin("30 2 * * *")),
      earlierTwin(second, berlin("30 * * * *")),
    ],
    [undefined, first, undefined],
  );
  const lost = ["30 2 * * *", "30 2 * * MON", "0 3 * * *"].map((cron) =>
    makeUpTimes(berlin(cron), Date.UTC(2027, 0), Date.UTC(2028, 0)),
  );
  assert.deepEqual(await Promise.all(lost), [[Date.parse("2027-03-28T01:00Z")], [], []]);
});
