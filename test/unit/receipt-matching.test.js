import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutSteps } from "../../dist/src/browser-steps/receipts/evidence.js";
import { figuresIn } from "../../dist/src/browser-steps/receipts/figures.js";
import { markOf, namesOf } from "../../dist/src/browser-steps/receipts/marks.js";
import { Matcher } from "../../dist/src/browser-steps/receipts/matching.js";
import { checkQuote } from "../../dist/src/browser-steps/receipts/quotes.js";

const AT = "2026-06-05T15:00:00Z";
const CALENDAR = { today: "2026-06-05" };

/** A value that begins with ~ was chosen from a list. */
const marksOf = (values, context = "") => ({
  ...{ at: AT, context, rows: [] },
  values: values.map((value) => markOf(value.replace("~", ""), AT, value.startsWith("~"))),
});
const rowOf = (text) => ({ listed: true, cells: text.split(" | ").map((cell) => ({ text: cell })) });

function matcherFor(values, { context, others = [] } = {}) {
  const marks = marksOf(values, context);
  return new Matcher(marks, marks.values, others.map(rowOf));
}

test("an amount is found however a locale writes it", () => {
  for (const locale of "en-US de-DE de-CH fr-FR es-ES sv-SE en-IN ja-JP pt-BR pl-PL nl-NL".split(" "))
    for (const style of [
      {},
      { style: "currency", currency: "EUR" },
      { style: "currency", currency: "CHF", currencySign: "accounting" },
    ])
      for (const amount of [7.5, 1250.5, -1234567.89, 2400]) {
        const text = amount.toLocaleString(locale, style);
        const matcher = matcherFor(["R-1", `${Math.abs(amount)}`]);
        assert.ok(matcher.score(rowOf(`R-1 | ${text}`)), text);
        assert.equal(matcher.score(rowOf(`R-1 | ${(amount * 10).toLocaleString(locale, style)}`)), 0, text);
      }
});

test("a date is read however a locale writes it, and is no amount", () => {
  for (const language of "en-US en-GB de-DE fr-FR es-ES sv-SE ja-JP pt-BR ru-RU hu-HU".split(" "))
    for (const dateStyle of language === "hu-HU" ? ["short"] : ["short", "medium", "long"]) {
      const text = new Date("2026-03-17T12:00Z").toLocaleDateString(language, { dateStyle, timeZone: "UTC" });
      const { dates, numbers } = figuresIn(text, { ...CALENDAR, language });
      assert.deepEqual([dates.flat().includes("2026-03-17"), numbers], [true, []], text);
    }
});

for (const [values, row, isOurs, setting] of [
  [["R-2", "100"], "17 | R-2 | Acme | 100.00", true],
  [["R-2", "100"], "R-2 100", true],
  [["R-2", "100"], "R-2 | Acme", true],
  [["R-2", "100"], "R-21 | 100.00", false],
  [["R-2", "100"], "R-2-B | 100.00", false],
  [["R-2", "100"], "100 | R-2 | 99.00", false],
  [["R-2100", "5"], "R-2 100 | 5", false],
  [["R-2", "DE89370400440532013000", "100"], "DE89 3704 0044 0532 0130 00 | 100.00", true],
  [["R-2", "DE89370400440532013000", "100"], "R-3 | DE89370400440532013000 | 100.00", false],
  [["7001", "~Acme", "100"], "7001 | Acme | 100.00", true],
  [["7001", "~Acme", "100"], "7002 | Acme | 100.00", false],
  [["~Acme GmbH (10023)", "March rent", "900"], "Acme GmbH | 900.00", true],
  [["~Acme", "Rent", "900"], "Globex | Rent | 900.00", false, { others: ["Acme | Paper | 5.00"] }],
  [["Acme", "~Euro", "900"], "Globex | Euro | 900.00", false, { others: Array(4).fill("Initech | Euro | 5.00") }],
  [["HP-7", "120", "35.50", "8.25", "Toner"], "2026-06-05 | Harbour Paper | HP-7 | 163.75", true],
  [["HP-7", "100"], "HP-7 | 119.00", true, { context: "Total 119.00" }],
  [["HP-7", "100"], "HP-7 | 119.00", false],
  [["Printer on floor 3 is jammed again", "~urgent"], "Printer on floor 3 is jam… | #12", true],
  [["Order toner", "~urgent"], "Order paper | urgent", false],
  [["請求書A-12", "5000"], "請求書A-12を支払いました | ¥5,000", true],
  [["100"], "2026-06-05 | 100.00", true],
  [["2026"], "2026-06-05 | 100.00", false],
])
  test(`${values.join(", ")} ${isOurs ? "is" : "is not"} shown by ${row}`, () => {
    assert.equal(matcherFor(values, setting).score(rowOf(row)) > 0, isOurs);
  });

test("a count is not taken for the small id of the record on which a text was entered", () => {
  const marks = marksOf(["Checked against the order."]);
  const matcher = new Matcher(marks, [{ value: "1", kind: "reference" }, ...marks.values]);
  const rows = ["1", "opened by clerk · 1 comment", "Checked against the order.", "1 | Approved", "Approved #1"];
  assert.deepEqual(
    rows.map((row) => matcher.score(rowOf(row)) > 0),
    [false, false, true, true, true],
  );
});

test("a record is older if it bears an earlier date that was not on the form", () => {
  const isOlder = (date, values = ["R-1"]) => matcherFor(values).isOlder(rowOf(`${date} | R-1`), "some");
  for (const date of ["2026-05-05", "07/05/2026", "5 May", "May 2026", "2026-05", "5. Mai 2026"])
    assert.ok(isOlder(date), date);
  for (const date of ["", "2026-06-05", "05/06/2026", "06/05/2026", "June 2026", "2026-07-01"])
    assert.ok(!isOlder(date), date);
  assert.ok(!isOlder("May 2, 2026", ["R-1", "02.05.2026"]));
});

test("a correction keeps the names of a submission, and another record does not", () => {
  const names = (...values) => namesOf(marksOf(values));
  assert.deepEqual(names("R-2", "100", "2026-05-01"), names("R-2", "90", "2026-06-01"));
  assert.deepEqual(names("Acme", "Rent ".repeat(9), "100"), names("Acme", "June rent ".repeat(5), "90"));
  assert.deepEqual(names("Acme", "acme@"), names("Acme", "acme@example.com"));
  assert.notDeepEqual(names("Operating", "Acme", "100"), names("Operating", "Globex", "100"));
  assert.notDeepEqual(names("Acme", "Rent", "100"), names("Globex", "Rent", "100"));
  assert.notDeepEqual(names("~Acme", "7001", "100"), names("~Acme", "7002", "100"));
});

test("the pages of its own wizard are no rivals of a submission, and an earlier run of that wizard is", () => {
  const rivalsOfLast = (...sent) => {
    const all = sent.map(([form, value = "50"], at) => ({
      marks: { at: `${at}`, form, rows: [], values: [{ name: "amount", value }] },
    }));
    return withoutSteps(all.pop(), all).map(({ marks }) => Number(marks.at));
  };
  assert.deepEqual(rivalsOfLast(["amount"], ["rest"]), []);
  assert.deepEqual(rivalsOfLast(["amount"], ["amount"]), [0]);
  assert.deepEqual(rivalsOfLast(["amount", "60"], ["rest"]), [0]);
  assert.deepEqual(rivalsOfLast(["amount"], ["amount"], ["rest"]), [0]);
  assert.deepEqual(rivalsOfLast(["amount"], ["rest"], ["amount"], ["rest"]), [0, 1]);
});

test("a quote may leave out a date that only the markup has, and that date still counts", () => {
  const marks = { ...marksOf(["Order toner"]), lines: [], counts: [] };
  const check = (date) => {
    const page = {
      url: "http://site.test/",
      fields: [],
      records: [rowOf(`Order toner | opened | now | ${date} | by Kim`)],
    };
    return checkQuote("Order toner opened now by Kim", page, { marks }, []);
  };
  assert.match(check("2026-06-05").text, /^Order toner/);
  assert.match(check("2026-05-05").refusal, /earlier date/);
});
