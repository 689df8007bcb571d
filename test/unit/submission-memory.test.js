// What the store remembers of one task's submissions, and what the journal of the next task makes of it.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { isSame, offerAsLead } from "../../dist/src/loop/journal/sameness.js";
import { AuditLog } from "../../dist/src/store/audit-log.js";
import { keysOf } from "../../dist/src/store/submissions/submission-records.js";
import { TaskRecords } from "../../dist/src/store/task-records.js";
import { rememberingStore } from "../support/remembering.js";

const DAY = 86_400_000;
const SEED = 17;

const kept = ({ backend }) => [...backend.objects.keys()].filter((key) => key.includes("submission"));

/** A store in which the task "old" has paid A-1 and ended. */
async function after(how, status = "failure", options = {}) {
  const office = rememberingStore(options);
  const old = office.task("old");
  const { id } = await old.pay("A-1", how);
  await old.finish(status);
  const settle = (answer, by = "Ann") => office.memory.settle({ task: "old", write: id, answer, by });
  return { ...office, id, settle, next: office.task("next") };
}

test("what a task leaves behind depends on how its write and the task itself ended", async () => {
  const verdicts = {
    seen: ["send", "drop"],
    refused: ["send", "send"],
    blocked: ["send", "send"],
    unseen: ["hold", "hold"],
    doubt: ["hold", "hold"],
  };
  for (const [how, expected] of Object.entries(verdicts)) {
    for (const [index, status] of ["success", "failure"].entries()) {
      const office = await after(how, status);
      assert.equal(kept(office).length > 0, expected[index] !== "send", `${how} ${status}`);
      assert.equal((await office.doubts()).length, expected[index] === "hold" ? 1 : 0);
      assert.equal((await office.next.pay("B-2", "seen")).do, "send");
      assert.equal((await office.next.pay("A-1", "seen", { site: "https://other.test" })).do, "send");
      assert.equal((await office.next.pay("A-1")).do, expected[index], `${how} ${status}`);
    }
  }
});

test("any two submissions that are the same share a key", () => {
  const few = (...values) => fc.constantFrom(...values);
  const side = fc.record({
    submission: fc.record({ site: few("a", "b"), control: few("Pay", "Save"), about: few("1", "2") }),
    write: fc.record({ endpoint: few("/x", "/y"), request: few("p", "q"), holds: few("values", "record", undefined) }),
  });
  const sharesKey = (first, second) => {
    for (const { submission, write } of [first, second]) offerAsLead(submission, write);
    fc.pre(isSame({ entry: first.write, submission: first.submission }, second.submission, second.write));
    const [ones, others] = [first, second].map(({ submission, write }) => keysOf(submission, [write]));
    return ones.some((key) => others.includes(key));
  };
  fc.assert(fc.property(side, side, sharesKey), { seed: SEED, numRuns: 1000 });
});

test("a doubt holds the same payment from another control, and the same request from another page", async () => {
  const viaMenu = { control: 'menuitem "Save"', request: { request: "other fields" } };
  assert.equal((await (await after("doubt")).next.pay("A-1", undefined, viaMenu)).do, "hold");
  const identical = { control: 'button "Save"', request: { request: "/pay A-1" } };
  assert.equal((await (await after("doubt")).next.pay("another page", undefined, identical)).do, "hold");
});

test("background writes and sign-ins are never remembered", async () => {
  const office = rememberingStore();
  const task = office.task("old");
  await task.pay("poll", "doubt", { request: { submission: undefined, holds: undefined } });
  await task.pay("password", "doubt", { request: { endpoint: "/login", signIn: true } });
  await task.finish("failure");
  assert.deepEqual(kept(office), []);
});

test("an answered submission is remembered for 30 days, and a doubt for ever", async () => {
  const [answered, doubted] = [await after("seen"), await after("doubt")];
  await answered.clock.sleep(30 * DAY - 1);
  assert.match((await answered.next.pay("A-1")).why, /the earlier task "old"/);
  await answered.clock.sleep(1);
  assert.equal((await answered.task("later").pay("A-1", "seen")).do, "send");
  await answered.memory.tidy("old");
  assert.deepEqual(kept(answered), []);
  await doubted.clock.sleep(1000 * DAY);
  await doubted.memory.tidy("old");
  assert.equal((await doubted.next.pay("A-1")).do, "hold");
});

test("an answered submission is forgotten once a later task has sent it again, and not if that was refused", async () => {
  for (const [how, third] of [
    ["seen", "send"],
    ["refused", "drop"],
  ]) {
    const { next, task } = await after("seen");
    await next.pay("A-1");
    next.journal.acknowledge(next.journal.news());
    next.journal.allowAgain(1);
    assert.equal((await next.pay("A-1", how)).again, true);
    await next.finish("success");
    assert.equal((await task("third").pay("A-1")).do, third);
  }
});

test("a doubt that is settled after its task has ended shows in its result and its trail, and the first answer stands", async () => {
  for (const [answer, outcome, verdict] of [
    ["arrived", "answered", "drop"],
    ["absent", "in_doubt", "send"],
  ]) {
    const { memory, settle, doubts, next } = await after("doubt", "success");
    await settle(answer);
    const stands = await settle(answer === "arrived" ? "absent" : "arrived", "Bob");
    await memory.tidy("old");
    assert.deepEqual([stands.answer, stands.by, await doubts()], [answer, "Ann", []]);
    const [write] = (await new TaskRecords(memory.store).readConclusion("old")).result.writes;
    assert.deepEqual([write.outcome, write.settled], [outcome, answer]);
    const [entry, ...others] = await new AuditLog(memory.store, "old").read();
    assert.deepEqual([entry.type, entry.decision, entry.by, others], ["settled", answer, "Ann", []]);
    assert.equal((await next.pay("A-1")).do, verdict);
  }
});

test("what is known to have arrived goes again only on a person's word, which outlasts the browser and binds one task", async () => {
  const { settle, next, task } = await after("doubt");
  await settle("arrived");
  await next.pay("A-1");
  next.journal.acknowledge(next.journal.news());
  next.journal.allowAgain(1);
  assert.equal((await next.pay("A-1")).do, "hold");
  await next.answer("resend");
  await next.recover();
  assert.match((await task("other").pay("A-1")).why, /had already arrived/);
  assert.equal((await next.pay("A-1", "seen")).do, "send");
});

test("a held write that a person calls a repeat is not sent, even if somebody else has just said absent", async () => {
  const { settle, next } = await after("doubt");
  const { write } = await next.press("A-1");
  await next.admit(write());
  await settle("absent", "Bob");
  await next.answer("arrived");
  assert.equal((await next.admit(write()))[0].do, "drop");
});

test("of a submission that was sent in part, the next task sends only the rest, and the first part stays remembered", async () => {
  const { task } = rememberingStore();
  const bills = async (of) => {
    const { write } = await of.press("7 and 8");
    return [...(await of.admit(write({ endpoint: "/7/pay" }))), ...(await of.admit(write({ endpoint: "/8/pay" })))];
  };
  const old = task("old");
  const [seven, eight] = await bills(old);
  await Promise.all([old.end(seven.id, "seen"), old.end(eight.id, "refused")]);
  await old.finish("failure");
  const next = task("next");
  const verdicts = await bills(next);
  await next.end(verdicts[1].id, "seen");
  await next.finish("success");
  const [third] = await bills(task("third"));
  assert.deepEqual(
    [...verdicts, third].map((verdict) => verdict.do),
    ["drop", "send", "drop"],
  );
});

test("a doubt can be shown when its task's artifacts are gone", async () => {
  const { memory, doubts, next } = await after("doubt");
  await memory.store.artifacts("old").deleteAll();
  assert.equal((await doubts())[0].text, "Invoice: A-1");
  await next.pay("A-1");
  const { submission } = next.journal.repeatOf(next.journal.nextHeld()).earlier;
  assert.equal(String(await memory.store.artifacts("next").get(submission.subject)), "Invoice: A-1");
});

test("a task that is run again on purpose holds nothing back", async () => {
  for (const how of ["seen", "doubt"]) {
    const office = await after(how);
    await office.memory.release("old", "Ann");
    assert.deepEqual([kept(office), (await office.next.pay("A-1")).do], [[], "send"]);
  }
});

test("a write that another task has out is waited for, and is then judged by its outcome", async () => {
  for (const [how, expected] of Object.entries({ seen: "send", refused: "send", doubt: "hold", never: "hold" })) {
    const { task, clock, doubts } = rememberingStore();
    const first = task("first");
    const { id } = await first.pay("A-1");
    let verdict;
    const waiting = task("second")
      .pay("A-1")
      .then((given) => (verdict = given));
    await clock.sleep(30_000);
    assert.deepEqual([verdict, await doubts()], [undefined, []]);
    if (how !== "never") await first.end(id, how);
    assert.equal((await waiting).do, expected, how);
  }
});

test("a long poll that a menu has started holds no other task", async () => {
  const { task } = rememberingStore();
  const first = task("first");
  const { write } = await first.press("home", { control: 'link "Bills"' });
  const [read] = await first.admit(write({ holds: undefined }), write({ holds: undefined, endpoint: "/bus" }));
  await first.end(read.id, "seen");
  const second = await task("second").pay("home", "seen", { control: 'link "Bills"', request: { holds: undefined } });
  assert.equal(second.do, "send");
});

test("after a worker's death, the journal clears a claim that is over and restores a doubt that was let go", async () => {
  const { task, doubts } = rememberingStore();
  const first = task("first");
  const [over, lost] = [
    await first.pay("A-1"),
    await first.pay("B-2", undefined, { control: "x", request: { endpoint: "/b" } }),
  ];
  first.journal.end([{ id: over.id, outcome: "answered", status: 200, seen: true }]);
  await first.claims.end([{ id: lost.id, outcome: "answered", status: 200, seen: true }]);
  await first.recover();
  assert.deepEqual(
    (await doubts()).map(({ id, ended }) => [id, ended]),
    [[lost.id, false]],
  );
  assert.equal((await task("second").pay("A-1")).do, "send");
});

test("if the store fails at any point of a claim, the journal never hears of the write and nobody else is held", async () => {
  for (let failing = 0, isSent = false; !isSent; failing++) {
    let calls = 0;
    const before = (_, key) => assert.ok(!key.includes("submission") || calls++ !== failing, "The disk is full.");
    const { task } = rememberingStore({ before });
    const first = task("first");
    isSent = await first.pay("A-1").then(
      () => true,
      () => false,
    );
    assert.deepEqual([first.data.entries.length, isSent], [Number(isSent), calls <= failing]);
    if (!isSent) assert.equal((await task("second").pay("A-1")).do, "send");
  }
});

test("a submission costs the same few calls of the store however much that remembers, and a page's reads add no write", async () => {
  const calls = [];
  const { task } = rememberingStore({ before: (verb, key) => key.includes("submission") && calls.push(verb) });
  const old = task("old");
  for (let bill = 0; bill < 200; bill++) await old.pay(`bill ${bill}`, "seen");
  await old.finish("failure");
  const next = task("next");
  const { write } = await next.press("A-1");
  calls.length = 0;
  const [{ id }] = await next.admit(write());
  await next.end(id, "unseen");
  await next.end(id, "seen");
  const times = (verb) => calls.filter((each) => each === verb).length;
  assert.deepEqual(["put", "list", "delete", "get"].map(times), [3, 4, 3, 0]);
  for (let read = 0; read < 5; read++) await next.admit(write({ endpoint: `/read${read}`, holds: undefined }));
  assert.equal(times("put"), 3);
});

test("the doubts in the results of release 0.1 are listed, and can be settled", async () => {
  const { memory, doubts } = rememberingStore();
  const records = new TaskRecords(memory.store);
  const write = { step: 2, method: "POST", url: "https://bank.test/pay", status: 504, outcome: "in_doubt" };
  await records.claim({ id: "old", createdAt: "2026-01-01" });
  const result = { id: "old", result: "", writes: [write] };
  await records.conclude({ result, writes: [{ ...write, id: "w1", at: "2026-01-01T00:00:00.000Z" }] });
  const [{ task, id, url, control }] = await doubts();
  assert.deepEqual([task, id, url, control], ["old", "w1", write.url, null]);
  await memory.settle({ task, write: id, answer: "arrived", by: "Ann" });
  assert.deepEqual([await doubts(), (await records.readConclusion("old")).result.writes[0].settled], [[], "arrived"]);
});

test("however tasks interleave on a slow store, no two have the same out, none follows a doubt, and nobody is asked without one", async () => {
  const plan = fc.record({
    about: fc.constantFrom("A-1", "B-2"),
    how: fc.constantFrom("seen", "seen", "seen", "refused", "blocked", "doubt", "killed"),
    startMs: fc.nat(20),
    answerMs: fc.nat(3000),
  });
  const holds = async (plans, delays) => {
    let call = 0;
    const office = rememberingStore({ before: (_, __, clock) => clock.sleep(delays[call++ % delays.length]) });
    const [out, doubted] = [new Set(), new Set()];
    const run = async ({ about, how, startMs, answerMs }, index) => {
      await office.clock.sleep(startMs);
      const task = office.task(`task-${index}`);
      const verdict = await task.pay(about);
      if (verdict.do !== "send") return assert.deepEqual([verdict.do, doubted.has(about)], ["hold", true]);
      assert.deepEqual([out.has(about), doubted.has(about)], [false, false]);
      out.add(about);
      await office.clock.sleep(answerMs);
      out.delete(about);
      if (how === "doubt" || how === "killed") doubted.add(about);
      await (how === "killed" ? task.recover() : task.end(verdict.id, how));
      await task.finish("success");
    };
    await Promise.all(plans.map(run));
    assert.deepEqual((await office.doubts()).map(({ text }) => text.slice(-3)).sort(), [...doubted].sort());
    if (doubted.size === 0) assert.deepEqual(kept(office), []);
  };
  const [plans, delays] = [fc.array(plan, { minLength: 2, maxLength: 6 }), fc.array(fc.nat(15), { minLength: 1 })];
  await fc.assert(fc.asyncProperty(plans, delays, holds), { seed: SEED, numRuns: 100 });
});
