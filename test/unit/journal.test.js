import assert from "node:assert/strict";
import { test } from "node:test";
import { emptyJournal, MAX_NEWS, MAX_REMEMBERED_BYTES } from "../../dist/src/loop/journal/journal-data.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { RULES } from "../../dist/src/loop/journal/rules.js";

const ANSWERED = { outcome: "answered", status: 200, seen: true };
const UNSEEN = { outcome: "answered", status: 200 };
const IN_DOUBT = { outcome: "in_doubt", status: 504 };
const REFUSED = { outcome: "answered", status: 422, refused: true, seen: true };

/** A journal with a gate, a model and a person to go with it. Ten seconds pass between two writes. */
class Desk {
  data = emptyJournal();
  epoch = 1;
  step = 1;
  #serial = 0;

  constructor() {
    this.journal.openEpoch(this.epoch);
  }

  /** The state is carried as JSON between any two uses, except while a person is being asked. */
  get journal() {
    return new Journal((this.data = JSON.parse(JSON.stringify(this.data))));
  }

  writeOf(values, { path = "/pay", control = "Pay", by, ...more } = {}) {
    const serial = ++this.#serial;
    const { epoch, step } = this;
    const submission = { id: `s${serial}`, step, site: "erp", control, about: values, subject: values, ...by };
    const keys = { shape: path, endpoint: path, request: `${path} ${values}` };
    const at = new Date(serial * 10_000).toISOString();
    return {
      id: `w${serial}`,
      epoch,
      step,
      at,
      method: "POST",
      url: path,
      ...keys,
      holds: "values",
      submission,
      ...more,
    };
  }

  /** Returns the verdict, with the `write`. @param options.ends how it ends if it is sent */
  press(values, { ends, ...options } = {}) {
    return this.apply(this.writeOf(values, options), ends);
  }

  /** The page sends a request by itself. */
  background(values, options) {
    return this.press(values, { submission: undefined, holds: undefined, ...options });
  }

  /** The same write applies again, as it does after a wait or an answer. */
  again({ write }, more) {
    const { id, at } = this.writeOf("");
    return this.apply({ ...write, id, at, ...more });
  }

  apply(write, ending) {
    const [verdict] = this.journal.admit({ writes: [write], endings: [] });
    if (ending && verdict.do === "send") this.end({ write }, ending);
    return { ...verdict, write };
  }

  end({ write }, ending) {
    this.journal.end([{ id: write.id, ...ending }]);
  }

  /** The model reads its briefing. */
  look() {
    const { journal } = this;
    const news = journal.news();
    this.fits = journal.acknowledge(news);
    this.step++;
    return news;
  }

  sendAgain() {
    this.look();
    return this.journal.allowAgain(this.step);
  }

  /** @param meanwhile is given the journal while the person is looking */
  answer(settlement, meanwhile) {
    const { journal } = this;
    const held = journal.nextHeld();
    const repeat = journal.repeatOf(held);
    meanwhile?.(journal);
    journal.settle(repeat, settlement);
    journal.release(held);
  }

  approve() {
    const { journal } = this;
    journal.decide(journal.nextHeld(), undefined);
  }

  crash() {
    this.journal.closeEpoch();
    this.journal.openEpoch(++this.epoch);
  }
}

/** A desk at which A was paid with this ending, and the verdict on that payment. */
function after(ends) {
  const desk = new Desk();
  return [desk, desk.press("A", { ends })];
}

function afterArrival() {
  const [desk] = after(IN_DOUBT);
  const held = desk.press("A");
  desk.answer("arrived");
  return [desk, held];
}

const ROWS = {
  copy() {
    const [desk, first] = after(IN_DOUBT);
    assert.equal(desk.again(first, { retry: true }).copy, true);
    desk.crash();
    assert.equal(desk.background("A").copy, true);
    assert.equal(desk.journal.nextHeld(), undefined);
  },
  doubt() {
    const { write } = after()[1];
    const entry = { ...write, state: "in_doubt", status: 504, id: "theirs" };
    const elsewhere = { entry, submission: write.submission, task: "yesterday" };
    assert.equal(new Desk().press("A", { elsewhere }).do, "hold");
    assert.equal(after(IN_DOUBT)[0].press("A", { path: "/save", control: "Save", holds: "record" }).do, "send");
    assert.equal(after(IN_DOUBT)[0].press("A", { path: "/pay/4711" }).do, "hold");
  },
  likeDoubt() {
    const other = (options) => after(IN_DOUBT)[0].press("B", options).do;
    const verdicts = [{ path: "/other" }, { control: "Save" }, { path: "/note", control: "Note" }].map(other);
    assert.deepEqual(verdicts, ["hold", "hold", "send"]);
  },
  out() {
    const outcome = (ending) => {
      const [desk, first] = after();
      const second = desk.press("A");
      assert.deepEqual([second.do, second.until], ["wait", first.write.id]);
      if (ending) desk.end(first, ending);
      return desk.again(second, { waited: !ending }).do;
    };
    assert.deepEqual([ANSWERED, REFUSED, IN_DOUBT, undefined].map(outcome), ["drop", "send", "hold", "hold"]);
  },
  arrivedAgain() {
    const [desk, held] = afterArrival();
    assert.match(desk.again(held).why, /had already arrived/);
    desk.sendAgain();
    const second = desk.press("A");
    assert.equal(second.do, "hold");
    desk.answer("resend");
    assert.equal(desk.again(second).do, "send");
  },
  answered() {
    const [desk] = after({ ...ANSWERED, followed: "Thank you" });
    assert.match(desk.press("A").advice, /Thank you[^]*send_again/);
    assert.equal(desk.press("B", { ends: ANSWERED }).do, "send");
    assert.equal(desk.sendAgain(), "Pay");
    assert.deepEqual([desk.press("A", { ends: ANSWERED }).again, desk.press("A").do], [true, "drop"]);
  },
  reworded() {
    const [desk] = after(IN_DOUBT);
    const held = desk.press("B");
    desk.answer("arrived");
    assert.match(desk.again(held).why, /reworded repeat/);
    desk.sendAgain();
    assert.deepEqual([desk.press("B", { ends: ANSWERED }).do, desk.press("C").do], ["send", "send"]);
  },
};

for (const rule of RULES) {
  test(`the rule "${rule.name}" decides as its row of the table says, and no other rule does that for it`, (t) => {
    ROWS[rule.name]();
    t.mock.method(rule, "find", () => undefined);
    assert.throws(ROWS[rule.name], assert.AssertionError);
  });
}

test("send_again for the button that opens a wizard leaves the guard on the wizard's OK, which has arrived", () => {
  const desk = new Desk();
  const [opener, ok] = [
    { path: "/open", control: "Pay" },
    { path: "/execute", control: "OK" },
  ];
  desk.press("invoice", { ...opener, ends: ANSWERED });
  desk.press("wizard 1", { ...ok, ends: IN_DOUBT });
  const held = desk.press("wizard 2", ok);
  desk.answer("arrived");
  assert.match(desk.again(held).why, /reworded repeat/);
  desk.look();
  assert.match(desk.press("invoice", opener).why, /which was answered/);
  assert.equal(desk.sendAgain(), "Pay");
  assert.equal(desk.press("invoice", { ...opener, ends: ANSWERED }).do, "send");
  assert.match(desk.press("wizard 3", ok).why, /reworded repeat/);
  assert.equal(desk.sendAgain(), "OK");
  assert.equal(desk.press("wizard 3", ok).do, "send");
});

test("a write that was refused, or that never left, is sent again unasked", () => {
  for (const ending of [REFUSED, { outcome: "blocked", status: null }])
    assert.equal(after(ending)[0].press("A").do, "send");
});

test("an answer is a doubt after a crash, unless the page that followed it was seen", () => {
  const afterCrash = (ending) => {
    const [desk] = after(ending);
    desk.crash();
    return desk.press("A").do;
  };
  assert.deepEqual([undefined, UNSEEN, ANSWERED].map(afterCrash), ["hold", "hold", "drop"]);
});

test("a write from any other lease is dropped, and changes nothing", () => {
  const [desk] = after(ANSWERED);
  desk.crash();
  const before = JSON.stringify(desk.data);
  assert.equal(desk.press("B", { epoch: 1 }).unrecorded, true);
  assert.equal(JSON.stringify(desk.data), before);
});

test("a resend that comes after the browser was closed lets that write through, once", () => {
  const [desk] = after(IN_DOUBT);
  desk.press("A");
  desk.answer("resend", (journal) => journal.closeEpoch());
  desk.crash();
  assert.deepEqual([desk.press("A", { ends: IN_DOUBT }).do, desk.press("A").do], ["send", "hold"]);
});

test("an answer settles the writes of a submission that the person was shown, and no later one", () => {
  const [desk, { write }] = after(IN_DOUBT);
  const sibling = (path, ends) => desk.press("A", { path, by: write.submission, ends });
  const shown = sibling("/notify", IN_DOUBT);
  desk.press("A");
  const later = sibling("/book");
  desk.answer("resend", (journal) => journal.end([{ id: later.write.id, ...IN_DOUBT }]));
  const settled = [write, shown.write, later.write].map(({ id }) => desk.journal.find(id).settled);
  assert.deepEqual(settled, ["absent", "absent", undefined]);
});

test("a question waits for the submission's write that is still out, and then covers it", () => {
  const [desk, { write }] = after(IN_DOUBT);
  const out = desk.press("A", { path: "/book", by: write.submission });
  const second = desk.press("A");
  assert.deepEqual([second.do, second.until], ["wait", out.write.id]);
  assert.equal(desk.again(second, { waited: true }).do, "hold");
  desk.answer("arrived");
  assert.equal(desk.journal.find(out.write.id).settled, "arrived");
});

test("reloading the result of a POST is refused, and is held if that POST is in doubt", () => {
  assert.match(after(ANSWERED)[0].press("A", { reload: true }).why, /reloading/);
  const [desk] = after(IN_DOUBT);
  const reload = desk.press("A", { reload: true });
  assert.equal(reload.do, "hold");
  desk.answer("resend");
  assert.equal(desk.again(reload).do, "send");
});

test("a page cannot send by itself what was refused as a repeat, by a retry or from its outbox", () => {
  const [desk] = after(ANSWERED);
  const refused = desk.press("A");
  assert.equal(desk.again(refused, { retry: true }).copy, true);
  desk.look();
  assert.equal(desk.background("A").copy, true);
});

test("what a page sends from its outbox after a refusal by the site belongs to its submission", () => {
  const [desk] = after(REFUSED);
  desk.look();
  assert.equal(desk.background("A", { ends: ANSWERED }).background, undefined);
  assert.equal(desk.press("A").do, "drop");
});

test("a poll that has been answered is never held back, and a doubt about a background write asks nobody", () => {
  const desk = new Desk();
  desk.background("news", { path: "/poll", ends: ANSWERED });
  desk.background("news", { path: "/poll", ends: IN_DOUBT });
  assert.equal(desk.background("news", { path: "/poll" }).do, "send");
  desk.background("visit", { path: "/count", ends: IN_DOUBT });
  assert.deepEqual([desk.background("visit", { path: "/count" }).copy, desk.press("A").do], [true, "send"]);
  assert.equal(desk.sendAgain(), "");
  assert.equal(desk.background("visit", { path: "/count" }).do, "send");
});

test("a refusal at a form's check tells the model of the payment that followed the check, in another task too", () => {
  const desk = new Desk();
  const { write } = desk.press("A", { path: "/check", ends: ANSWERED });
  desk.press("A", { by: write.submission, ends: ANSWERED });
  assert.match(desk.press("A", { path: "/check" }).advice, /also sent POST \/pay from step 1 .*, which was answered/);
  const [{ submission, entries }] = desk.journal.carrying();
  const elsewhere = { submission, entry: entries[0], task: "yesterday" };
  assert.match(new Desk().press("A", { path: "/check", elsewhere }).advice, /POST \/pay from the earlier task/);
});

test("send_again says nothing about a write that was answered after the refusal", () => {
  const desk = new Desk();
  const { write } = desk.press("A", { path: "/check", ends: ANSWERED });
  desk.press("A", { path: "/check" });
  desk.press("A", { by: write.submission, ends: ANSWERED });
  desk.sendAgain();
  const second = desk.press("A", { path: "/check", ends: ANSWERED });
  assert.deepEqual([second.do, desk.press("A", { by: second.write.submission }).do], ["send", "drop"]);
});

test("send_again allows the refusal that the model has read, and not one that came while it was thinking", () => {
  const [desk] = after(ANSWERED);
  desk.press("B", { ends: ANSWERED });
  desk.press("A");
  desk.look();
  desk.press("B");
  desk.journal.allowAgain(desk.step);
  assert.deepEqual([desk.press("B").do, desk.press("A").do], ["drop", "send"]);
});

test("each row of one press is judged by itself, whichever rows are ticked the next time", () => {
  const desk = new Desk();
  const row = (id, ticked, options) =>
    desk.press(ticked, { holds: "record", record: id, request: id, endpoint: id, ...options });
  const { submission: by } = row("7", "7 8 9", { ends: ANSWERED }).write;
  row("8", "7 8 9", { by, ends: ANSWERED });
  assert.deepEqual([row("8", "8").do, row("9", "7 8 9").do], ["drop", "send"]);
});

test("what a person does in a takeover is held back only by a doubt", () => {
  const byHand = (desk) => desk.press("A", { by: { byPerson: true } }).do;
  assert.deepEqual(
    [after(ANSWERED), afterArrival(), after(IN_DOUBT)].map(([desk]) => byHand(desk)),
    ["send", "send", "hold"],
  );
});

test("an approval covers one sending of what was shown, and none with other values or other text around it", () => {
  const shown = { digest: "A-1, 100", context: "To Acme" };
  const afterApproval = (...proposals) => {
    const desk = new Desk();
    desk.press("A", { proposal: shown });
    desk.approve();
    return proposals.map((proposal) => desk.press("A", { proposal, ends: REFUSED }).do);
  };
  assert.deepEqual(afterApproval(shown, shown), ["send", "hold"]);
  assert.deepEqual(afterApproval({ ...shown, digest: "A-1, 900" }), ["hold"]);
  assert.deepEqual(afterApproval({ ...shown, context: "To Globex" }), ["hold"]);
});

test("a write that never left has not used its approval", () => {
  const desk = new Desk();
  const press = (ends) => desk.press("A", { proposal: { digest: "A" }, ends }).do;
  press();
  desk.approve();
  assert.deepEqual([press({ outcome: "blocked", status: null }), press()], ["send", "send"]);
});

/** Sends `count` writes with long addresses in groups of 100, and has the model look after each group. */
function flood(desk, count, ending, optionsOf) {
  const journal = new Journal(desk.data);
  for (let sent = 0; sent < count; sent += 100) {
    const writes = Array.from({ length: 100 }, (_, index) => {
      const name = `${sent + index}`.padEnd(16, "x");
      return desk.writeOf(name, { path: name, control: name.padEnd(80), url: name.padEnd(300, "u"), ...optionsOf });
    });
    assert.ok(journal.admit({ writes, endings: [] }).every((verdict) => verdict.do === "send"));
    journal.end(writes.map(({ id }) => ({ id, ...ending })));
    if (!journal.acknowledge(journal.news())) return sent;
    assert.ok(JSON.stringify(desk.data).length <= MAX_REMEMBERED_BYTES);
  }
  return count;
}

test("a burst of 600 writes from one click is all sent, and a burst past the limit is cut short", () => {
  const desk = new Desk();
  const by = { id: "click" };
  const writes = Array.from({ length: MAX_NEWS + 10 }, (_, index) => desk.writeOf("A", { by, request: `${index}` }));
  const verdicts = desk.journal.admit({ writes, endings: [] }).map((verdict) => verdict.do);
  assert.ok(MAX_NEWS > 600);
  assert.deepEqual(verdicts, [...Array(MAX_NEWS).fill("send"), ...Array(10).fill("drop")]);
  assert.ok(JSON.stringify(desk.data).length < 1e6);
});

test("a journal that is full of answered writes takes 3,200 background doubts, and these push out no doubt about a submission", () => {
  const [desk] = after(IN_DOUBT);
  assert.equal(flood(desk, 800, ANSWERED), 800);
  assert.equal(flood(desk, 3200, IN_DOUBT, { submission: undefined, holds: undefined }), 3200);
  assert.equal(desk.press("A").do, "hold");
});

test("a task is told to stop before its 3,200 doubts about submissions outgrow a payload, and forgets none of them", () => {
  const desk = new Desk();
  const sent = flood(desk, 3200, IN_DOUBT);
  assert.ok(sent >= 400 && sent < 3200);
  assert.equal(desk.data.entries.length, sent + 100);
  assert.ok(JSON.stringify(desk.data).length < 1e6);
});

test("a request that the page sends again after a success is a poll, and after a failure is not", () => {
  const reissued = (ends) => {
    const desk = new Desk();
    const { write } = desk.press("A", { ends });
    return desk.press("A", { by: write.submission, retry: true });
  };
  assert.deepEqual([reissued(ANSWERED).do, reissued(ANSWERED).background], ["send", true]);
  assert.deepEqual([reissued(REFUSED).do, reissued(REFUSED).background], ["send", undefined]);
  assert.equal(reissued(IN_DOUBT).do, "drop");
});

test("a payment that the page has sent twice by itself still holds a second press back", () => {
  const desk = new Desk();
  const { write } = desk.press("A", { ends: ANSWERED });
  desk.press("A", { by: write.submission, retry: true, ends: ANSWERED });
  desk.look();
  assert.equal(desk.press("A", { control: "Ctrl+S" }).do, "drop");
});
