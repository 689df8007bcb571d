// The controls on approvals, with no browser: amounts, tiers, caps, and what a sheet's approval covers.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { differencesOf } from "../../dist/src/approvals/binding.js";
import { moneyOf } from "../../dist/src/approvals/controls/amount.js";
import { Caps } from "../../dist/src/approvals/controls/caps.js";
import { computedIn, departureOf, patternOf } from "../../dist/src/approvals/controls/row-pattern.js";
import { Controls } from "../../dist/src/loop/policy/controls.js";
import { CapTotal } from "../../dist/src/store/cap-totals.js";
import { Store } from "../../dist/src/store/store.js";

const named = (values = {}) => Object.entries(values).map(([name, value]) => ({ name, value }));
const page = ({ record, entered, filled, tables = [], lines = [], ...more }) => ({
  ...{ record: named(record), entered: named(entered), filled: named(filled) },
  ...{ tables, lines, ...more },
});
const LINES = {
  columns: ["Amount", "Memo"],
  rows: [
    ["600.00", "Paper"],
    ["600.00", "Toner"],
  ],
};

for (const [name, shown, labels, money] of [
  ["the only number of a form", { entered: { Invoice: "INV-7", Amount: "1,250.50" } }, [], { amount: 1250.5 }],
  [
    "a row's sum with its sign",
    { record: { Bill: "B-7", Sum: "1.250,50 €" } },
    [],
    { amount: 1250.5, currency: "EUR" },
  ],
  [
    "a currency in a field of its own",
    { entered: { Betrag: "90", Währung: "CHF" } },
    [],
    { amount: 90, currency: "CHF" },
  ],
  ["the larger of two readings", { entered: { Amount: "1.250" } }, [], { amount: 1250 }],
  ["a credit", { entered: { Amount: "-80.00" } }, [], { amount: 80 }],
  [
    "a number beside a date",
    { entered: { Due: "31.12.2026", Amount: "5" }, lines: ["Today is 30.12.2026"] },
    [],
    { amount: 5 },
  ],
  ["one of two numbers", { entered: { Invoice: "4711", Amount: "100" } }, [], undefined],
  ["a quantity beside a total in the text", { entered: { Quantity: "5" }, lines: ["Total 9,000.00"] }, [], undefined],
  ["two equal lines", { tables: [LINES] }, [], undefined],
  ["a sum with spaces in it", { lines: ["Montant : 12\u202f500,00 €"] }, [], { amount: 12_500, currency: "EUR" }],
  ["a quantity beside a sum with a dash", { entered: { Menge: "2" }, lines: ["Gesamt 12.500,- €"] }, [], undefined],
  ["a quantity beside a round total", { entered: { Quantity: "2" }, lines: ["Total: 12,500"] }, [], undefined],
  ["a number beside a sum with a word", { entered: { Rechnung: "17", Betrag: "12500 Euro" } }, [], undefined],
  [
    "the largest of three totals",
    { lines: ["Total net 900.00", "Total gross 1,071.00 incl. VAT"] },
    ["Total"],
    { amount: 1071 },
  ],
  ["a total under its heading", { lines: ["Grand total", "9,000.00"] }, ["Total"], { amount: 9000 }],
  ["a field beside a list of others", { entered: { Amount: "100" }, tables: [LINES] }, ["Amount"], { amount: 100 }],
  ["a named field", { entered: { Invoice: "4711", "Amount:": "100" } }, ["amount"], { amount: 100 }],
  ["a named column", { tables: [LINES] }, ["Amount"], { amount: 1200 }],
  [
    "a column with a subtotal, a tax and a total",
    { tables: [{ ...LINES, rows: [...LINES.rows, ["1,200.00"], ["228.00"], ["1,428.00"]], footers: [2, 3, 4] }] },
    ["Amount"],
    { amount: 1428 },
  ],
  [
    "a named line",
    { entered: { Quantity: "5" }, lines: ["Total: USD 9,000.00"] },
    ["Total"],
    { amount: 9000, currency: "USD" },
  ],
  [
    "a named field with words",
    { entered: { Amount: "5 thousand" }, filled: { Total: "5" } },
    ["Amount", "Total"],
    undefined,
  ],
  ["a page that may not show its request", { entered: { Amount: "5" }, readRequest: true }, [], undefined],
])
  test(`${name} is read as ${JSON.stringify(money) ?? "no amount"}`, () =>
    assert.deepEqual(moneyOf({ overview: page(shown) }, labels), money));

test("every tier that an amount reaches applies, and one that cannot be read or converted reaches them all", () => {
  const tiers = [
    { from: 1000, currency: "EUR", approvers: 2 },
    { from: 10_000, currency: "EUR", approvers: 1, group: "directors" },
  ];
  const controls = new Controls([{ tiers }, { approvers: 1 }]);
  const all = [{ approvers: 2 }, { approvers: 1, group: "directors" }];
  assert.deepEqual(controls.quorumsFor({ amount: 999.99, currency: "EUR" }), [{ approvers: 1 }]);
  assert.deepEqual(controls.quorumsFor({ amount: 1000 }), [{ approvers: 2 }]);
  for (const money of [{ amount: 10_000 }, { amount: 1, currency: "USD" }, undefined])
    assert.deepEqual(controls.quorumsFor(money), all);
});

test("a task cannot have its agent's tiers read another field", () => {
  const controls = new Controls([{ tiers: [{ from: 5, approvers: 2 }] }, { amountFields: ["Quantity"] }]);
  assert.deepEqual(controls.amountFields, []);
});

test("however additions and their retries interleave, a total keeps to its cap and counts each once", async () => {
  const amounts = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 8 });
  const keepsToCap = fc.asyncProperty(fc.scheduler(), amounts, async (scheduler, wanted) => {
    const store = Store.inMemory();
    const delayed = Object.create(store);
    for (const method of ["read", "writeOnce"])
      delayed[method] = (...given) => scheduler.schedule(Promise.resolve()).then(() => store[method](...given));
    const add = (amount, at) => new CapTotal(delayed, "day").add(`r${at}`, amount, 100);
    const [first, again] = await scheduler.waitFor(Promise.all([0, 1].map(() => Promise.all(wanted.map(add)))));
    const taken = wanted.filter((_, at) => first[at]).reduce((sum, amount) => sum + amount, 0);
    assert.deepEqual([again, await new CapTotal(store, "day").read()], [first, taken]);
    assert.ok(taken <= 100 && wanted.every((amount, at) => first[at] || taken + amount > 100));
  });
  await fc.assert(keepsToCap, { seed: 19, numRuns: 100 });
});

test("a charge counts toward all its caps or none, and one that replaces another counts once", async () => {
  const store = Store.inMemory();
  const caps = [
    { per: "day", amount: 100, timeZone: "Asia/Tokyo" },
    { per: "batch", amount: 60 },
  ];
  const count = (batch, request, amount, { at = "2027-01-01T10:00:00Z", replaces } = {}) =>
    new Caps(store, new Controls([{ caps }]), { id: batch, batch }).count({
      request,
      money: amount && { amount },
      at,
      replaces,
    });
  assert.equal(await count("a", "1", 50), undefined);
  for (let tries = 0; tries < 2; tries++)
    assert.match(await count("a", "2", 20), /cap of 60.00 for the batch, of which 50.00/);
  assert.equal(await count("a", "3", 55, { replaces: "1" }), undefined);
  assert.equal(await count("b", "4", 45), undefined);
  assert.match(await count("c", "5", 0.01), /cap of 100.00 for the day/);
  assert.equal(await count("c", "6", 10, { at: "2027-01-01T15:00:00Z" }), undefined);
  assert.match(await count("d", "7", undefined), /cannot be read/);
});

const proposal = (shown, fields) => ({
  overview: page(shown),
  url: "https://erp.test/",
  attachments: [],
  request: { fields: named(fields) },
});
const bill = ({
  ref,
  sum,
  due,
  account = "Main",
  memo = `Rent for ${ref}`,
  sent = sum,
  more,
  filled = { Tax: `${sum}9` },
}) =>
  proposal(
    {
      entered: { Invoice: ref, Sum: sum, Due: due, Account: account, Memo: memo, ...more },
      filled,
    },
    { sum: sent },
  );
const PATTERN = patternOf(bill({ ref: "A-1", sum: "1,250.00", due: "01/31/2027" }), {
  Ref: "A-1",
  Sum: "1250",
  Due: "2027-01-31",
});
const SECOND = { ref: "A-2", sum: "80.50", due: "02/03/2027" };

for (const [name, change, departure] of [
  ["does as the first did", {}, undefined],
  ["has the first row's amount", { sum: "1,250.00" }, /"Sum" has "1,250.00", and the sheet has "80.5"/],
  ["sends another amount than it shows", { sent: "8050" }, /"sum" has "8050"/],
  ["has its day and month swapped", { due: "03/02/2027" }, /"Due"/],
  ["has the first row's memo", { memo: "Rent for A-1" }, /"Memo"/],
  ["uses another account", { account: "Savings" }, /had "Main" in the first row/],
  ["has no tax filled in", { filled: {} }, /"Tax" has nothing/],
  ["fills a further field", { more: { Payee: "Other Ltd" } }, /had nothing in the first row/],
])
  test(`a row that ${name} is ${departure ? "asked about" : "covered"}`, () => {
    const found = departureOf(PATTERN, bill({ ...SECOND, ...change }), { Ref: "A-2", Sum: "80.5", Due: "2027-02-03" });
    assert.match(found ?? "", departure ?? /^$/);
  });

test("what the site works out is named", () => assert.deepEqual(computedIn(PATTERN), ["Tax"]));

const lines = (...shown) => ({ lines: shown });
const one = (name, value) => ({ entered: { [name]: value } });
for (const [name, [first, value], [later, own], isCovered] of [
  ["on a page that shows no column", [lines("Pay the next bill"), "A-1"], [lines("Pay the next bill"), "A-2"], false],
  ["under its own heading", [lines("Bill A-1 from Acme"), "A-1"], [lines("Bill A-2 from Bolt"), "A-2"], true],
  ["under a longer heading", [lines("Bill A-1"), "A-1"], [lines("Bill A-22"), "A-2"], false],
  ["on another bill's page", [lines("A-1", "A-2", "Pay A-1"), "A-1"], [lines("A-1", "A-2", "Pay A-3"), "A-2"], false],
  ["for a payee that only begins alike", [lines("To Acme"), "Acme"], [lines("To Bolt Ltd"), "Bolt"], false],
  ["with cents after a round sum", [lines("Amount: 75.00"), "75"], [lines("Amount: 300.50"), "300.5"], true],
  ["with its point left out", [lines("Amount: 75.00"), "75"], [lines("Amount: 4990.00"), "49.90"], false],
  ["after a sum with a thousands mark", [one("Sum", "1250"), "1,250"], [one("Sum", "80"), "80"], true],
  ["that repeats such a sum", [one("Sum", "1250"), "1,250"], [one("Sum", "1250"), "80"], false],
  ["with a German sum", [one("Sum", "1.250,50"), "1250.5"], [one("Sum", "2.000"), "2"], false],
  ["with its own radio button", [one("Operating", "✓"), "Operating"], [one("Trust", "✓"), "Trust"], true],
  ["with the first row's radio button", [one("Operating", "✓"), "Operating"], [one("Operating", "✓"), "Trust"], false],
  [
    "with a slip in a long account",
    [one("To", "4".repeat(20)), "4".repeat(20)],
    [one("To", `${"5".repeat(19)}6`), "5".repeat(20)],
    false,
  ],
])
  test(`a row ${name} is ${isCovered ? "covered" : "asked about"}`, () => {
    const departure = departureOf(patternOf(proposal(first), { Column: value }), proposal(later), { Column: own });
    assert.equal(departure === undefined, isCovered, departure);
  });

test("a part that a site rule ignores hides no other change", async () => {
  const parts = (balance, payee) => [
    ...[`Balance ${balance}`, payee].map((value) => ({ place: "text", name: "", value })),
    { place: "wording", name: "", value: `Balance ${balance} ${payee}` },
  ];
  const leeway = { varying: ["balance"], nameOf: ({ value }) => (value.startsWith("Balance") ? "balance" : undefined) };
  assert.deepEqual(await differencesOf(parts(5, "Acme"), parts(6, "Acme"), leeway), []);
  assert.deepEqual(await differencesOf(parts(5, "Acme"), parts(6, "Evil"), leeway), [
    { name: "", was: "Acme", now: "Evil" },
  ]);
});
