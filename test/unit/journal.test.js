import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { emptyJournal, Journal, REMEMBERED_WRITES } from "../../dist/src/loop/journal/journal.js";
import { isSignInAddress } from "../../dist/src/loop/journal/writes.js";

const SETTINGS = { seed: 20261225, numRuns: 1500 };

/** A journal, with a site and a model around it that keep their own account of what really happened. */
class World {
  data = emptyJournal();
  epoch = 1;
  serial = 0;
  sent = [];

  constructor() {
    this.journal.openEpoch(1);
  }

  /** Made afresh from JSON each time, as after continue-as-new. */
  get journal() {
    this.data = JSON.parse(JSON.stringify(this.data));
    return new Journal(this.data);
  }

  write(endpoint, subject, more = {}) {
    const id = `w${++this.serial}`;
    const cause = { action: id, control: "button", subject };
    const write = {
      id,
      epoch: this.epoch,
      step: this.serial,
      method: "POST",
      url: endpoint,
      endpoint,
      request: endpoint + subject,
      cause,
      ...more,
    };
    const admission = this.journal.admit({ write, endings: [] });
    if (admission === "send") this.sent.push({ ...write, subject, fate: "open" });
    return { write, admission };
  }

  end(outcome) {
    const write = this.sent.find(({ fate }) => fate === "open");
    if (!write) return;
    write.fate = outcome;
    this.journal.end([{ id: write.id, outcome, status: null }]);
  }

  look() {
    const { journal } = this;
    const news = journal.news();
    journal.acknowledge(news, journal.answeredIn(this.epoch));
    return news;
  }

  crash() {
    for (const write of this.sent) if (write.fate === "open") write.fate = "in_doubt";
    this.journal.closeEpoch();
    this.journal.openEpoch(++this.epoch);
  }

  settle(settlement) {
    const { journal } = this;
    const held = journal.nextHeld();
    const repeat = held && journal.repeatOf(held);
    if (repeat) journal.settle(repeat, settlement);
  }
}

const writes = fc.tuple(fc.constant("write"), fc.constantFrom("/pay", "/note"), fc.constantFrom("A", "B", "C"));
const events = (...others) =>
  fc.array(fc.oneof(writes, writes, ...others.map((event) => fc.constant(event))), { maxLength: 40 });
const anything = events(
  ["end", "answered"],
  ["end", "in_doubt"],
  ["look"],
  ["crash"],
  ["settle", "arrived"],
  ["settle", "stop"],
);

test("without a person's resend, nothing is sent again that is in doubt, unanswered, or from before a crash", () => {
  const property = fc.property(anything, (script) => {
    const world = new World();
    for (const [event, ...args] of script) {
      const same = world.sent.filter(({ endpoint, subject }) => endpoint === args[0] && subject === args[1]);
      const outcome = world[event](...args);
      if (outcome?.admission === "send")
        assert.ok(same.every(({ fate, epoch }) => fate === "answered" && epoch === world.epoch));
    }
  });
  fc.assert(property, SETTINGS);
});

test("the model hears of every write that was sent, and of every doubt", () => {
  const property = fc.property(anything, (script) => {
    const world = new World();
    const heard = new Map();
    for (const [event, ...args] of [...script, ["crash"], ["look"]]) {
      const news = world[event](...args);
      if (event === "look") for (const report of news) heard.set(report.id, report);
    }
    for (const { id, fate } of world.sent) {
      const { outcome, why } = heard.get(id);
      assert.ok(outcome === fate || why === "confirmed to have arrived");
    }
  });
  fc.assert(property, SETTINGS);
});

test("with no fault nobody is asked, and after crashes nobody is asked about a new subject", () => {
  const property = fc.property(events(["look"], ["crash"]), fc.boolean(), (script, crashes) => {
    const world = new World();
    for (const [index, [event, endpoint, subject]] of script.entries()) {
      if (event === "crash" && crashes) world.crash();
      if (event !== "write") continue;
      assert.equal(world.write(endpoint, crashes ? `${subject}${index}` : subject).admission, "send");
      world.end("answered");
      world.look();
    }
  });
  fc.assert(property, SETTINGS);
});

test("a write from any other lease is refused, and asking twice changes nothing", () => {
  const property = fc.property(anything, fc.integer({ min: 1, max: 3 }), (script, behind) => {
    const world = new World();
    for (const [event, ...args] of script) world[event](...args);
    const { write, admission } = world.write("/pay", "A");
    const before = JSON.stringify(world.data);
    assert.equal(world.journal.admit({ write, endings: [] }), admission);
    assert.equal(world.write("/fresh", "Z", { epoch: world.epoch - behind }).admission, "refuse");
    assert.equal(JSON.stringify(world.data), before);
  });
  fc.assert(property, SETTINGS);
});

test("an answer that the model never saw the page of guards its whole endpoint", () => {
  const world = new World();
  world.write("/pay", "A");
  world.end("answered");
  world.crash();
  world.look();
  assert.deepEqual([world.write("/pay", "B").admission, world.write("/note", "B").admission], ["hold", "send"]);
});

test("a second press is held if the model chose it before the first was answered, and not if it saw the answer", () => {
  const pressAgain = (...between) => {
    const world = new World();
    world.write("/pay", "A");
    for (const [event, ...args] of between) world[event](...args);
    return world.write("/pay", "A").admission;
  };
  assert.equal(pressAgain(["look"], ["end", "answered"]), "hold");
  assert.equal(pressAgain(["end", "answered"], ["look"]), "send");
});

test("a resend that comes after the browser was closed lets that write through, once", () => {
  const world = new World();
  world.write("/pay", "A");
  world.end("in_doubt");
  world.write("/pay", "A");
  const journal = world.journal;
  const repeat = journal.repeatOf(journal.nextHeld());
  journal.closeEpoch();
  assert.equal(journal.settle(repeat, "resend"), false);
  world.crash();
  assert.equal(world.write("/pay", "A").admission, "send");
  world.end("in_doubt");
  assert.equal(world.write("/pay", "A").admission, "hold");
});

test("allowing another invoice does not release the one in doubt", () => {
  const world = new World();
  world.write("/pay", "A");
  world.end("in_doubt");
  world.write("/pay", "B");
  world.settle("resend");
  assert.deepEqual([world.write("/pay", "C").admission, world.write("/pay", "A").admission], ["send", "hold"]);
});

test("the journal stays within a payload, and forgets no doubt to do so", () => {
  const data = emptyJournal();
  const journal = new Journal(data);
  journal.openEpoch(1);
  for (let index = 0; index < REMEMBERED_WRITES + 500; index++) {
    const cause = { action: `1.${index}`, control: "c".repeat(80), subject: String(index).padEnd(32, "s") };
    const id = String(index).padEnd(12, "i");
    const write = {
      id,
      epoch: 1,
      step: index,
      method: "POST",
      url: "u".repeat(400),
      endpoint: (index ? "e" : "f").repeat(32),
      request: id,
      cause,
    };
    journal.admit({ write, endings: [] });
    journal.end([{ id, outcome: index ? "answered" : "in_doubt", status: 200 }]);
    if (index % 100 === 99) journal.acknowledge(journal.news(), journal.answeredIn(1));
  }
  assert.deepEqual([data.entries.length, data.entries[0].state], [REMEMBERED_WRITES + 1, "in_doubt"]);
  assert.ok(JSON.stringify(data).length < 1.6e6);
});

test("an address is a sign-in's only if its whole path is one", () => {
  const paths = [
    "/login",
    "/user/sign_in?next=1",
    "/api/sessions/",
    "/login/pay",
    "/pay?from=/login",
    "/authorize",
    "/payments/42/auth",
    "/checkout/sessions",
  ];
  assert.deepEqual(
    paths.filter((path) => isSignInAddress(`https://login.example${path}`)),
    paths.slice(0, 3),
  );
  assert.equal(isSignInAddress("https://login/"), false);
});

/** Applies, is approved, and applies again. */
function approved(world, endpoint, more) {
  const apply = () => world.write(endpoint, "A", { ...more, proposal: { digest: endpoint } }).admission;
  assert.equal(apply(), "ask");
  const { journal } = world;
  journal.decide(journal.nextHeld(), undefined);
  return apply();
}

test("an answer about a side request leaves an approved action in doubt, if that may have paid unseen", () => {
  for (const [unseen, outcome, isCleared] of [
    [undefined, "in_doubt", true],
    [undefined, "answered", false],
    [true, "in_doubt", false],
  ]) {
    const world = new World();
    const press = () => world.write("Pay", "A", { method: "ACT", proposal: { digest: "Pay" } });
    approved(world, "Pay", { method: "ACT", unseen });
    const { id } = world.write("/track", "A").write;
    world.journal.end([{ id, outcome, status: null }]);
    world.crash();
    press();
    world.settle("resend");
    press();
    assert.equal(world.journal.nextHeld().repeats === undefined, isCleared);
  }
});

test("a reload under a rule goes once it has been resent and approved, and only then", () => {
  const world = new World();
  approved(world, "/pay");
  world.end("answered");
  world.write("/pay", "A", { reload: true, proposal: { digest: "/pay" } });
  world.settle("resend");
  assert.equal(approved(world, "/pay", { reload: true }), "send");
  assert.equal(approved(new World(), "/pay", { reload: true }), "refuse");
});

test("an approval covers one sending of what was shown, and none with other values or other text around it", () => {
  const shown = { digest: "A-1, 100", context: "To Acme" };
  const apply = (world, proposal) => world.write("/pay", "A", { proposal }).admission;
  const afterApproval = (...proposals) => {
    const world = new World();
    apply(world, shown);
    const { journal } = world;
    journal.decide(journal.nextHeld(), undefined);
    return proposals.map((proposal) => apply(world, proposal));
  };
  assert.deepEqual(afterApproval(shown, shown), ["send", "ask"]);
  assert.deepEqual(afterApproval({ ...shown, digest: "A-1, 900" }), ["ask"]);
  assert.deepEqual(afterApproval({ ...shown, context: "To Globex" }), ["ask"]);
});
