// Pages on which a replay that only repeated its steps would change the wrong thing, or claim what did not happen.
import assert from "node:assert/strict";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { openSession } from "../support/session.js";
import { finish } from "../support/view.js";

const form = (content, more = "") => `<form method="post" action="/save" ${more}>${content}</form>`;
const field = (name) => `<label>${name} <input name="${name}"></label>`;
const table = (rows, control) =>
  `<table><tr><th>No<th>Name<th>Count<th>${rows.map((row) => `<tr><td>${row.join("<td>")}<td>${control(row)}`).join("")}</table>`;
const rowButton = ([id]) => form(`<button name="id" value="${id}">Go</button>`);
const go = (view) => [view.click('button "Go"')];
const fill = (name, value) => (view) => [view.fill(`"${name}"`, value)];

/** A page is given whether this is the second run, and the query. `sent` is what that run may send, and `between` the input of a success before it. */
// prettier-ignore
const TRAPS = {
  "a box that is already ticked": {
    task: ["Block {{x}}", "ann", "bob"],
    page: (again) => form(`${field("User")}<label><input type="checkbox" ${again ? "checked" : ""}> Blocked</label><button>Go</button>`),
    steps: [fill("User", "ann"), (view) => [view.click("checkbox")], go],
    told: /"Blocked" is already on/,
  },
  "the input in another column": {
    task: ["Cancel order {{x}}", "101", "707"],
    page: () => table([[101, "Bolt", 40], [102, "Nut", 707]], rowButton),
    steps: [go],
    told: /no button "Go" beside "No: 707"/,
  },
  "a row whose number happens to be the input": {
    task: ["Order {{x}} from the cheapest", "1", "2"],
    page: () => field("Pieces") + table([[1, "Cheap", 50], [2, "Dear", 90]], rowButton),
    steps: [fill("Pieces", "1"), go],
    told: /chosen by reading the page/,
  },
  "two rows with that name": {
    task: ["Remove {{x}}", "Ann Lee", "Jo Smith"],
    page: () => table([[11, "Ann Lee", 5], [12, "Jo Smith", 5], [13, "Jo Smith", 5]], rowButton),
    steps: [go],
    told: /more than one button "Go"/,
  },
  "the first of a list of plain links": {
    task: ["Approve the first request, as {{x}}", "clerk", "clerk"],
    page: (again, query) => query.has("of") ? rowButton([query.get("of")])
      : (again ? ["Bob", "Ann"] : ["Ann", "Bob"]).map((name) => `<p><a href="/?of=${name}">${name}</a>`).join(""),
    steps: [(view) => [view.click('link "Ann"')], go],
    told: /chosen by reading the page/,
  },
  "a search that finds a near match, behind a question": {
    task: ["Delete invoice {{x}}", "A-1", "B-2"],
    page: (again, query) => !query.has("Number") ? `<form>${field("Number")}<button>Go</button></form>`
      : `<h1>Invoice ${again ? "B-20" : "A-1"}</h1>${form("<button>Go</button>", `onsubmit="return confirm('Sure?')"`)}`,
    steps: [fill("Number", "A-1"), go, go, () => [["browser_dialog", { accept: true }]]],
    told: /does not show "B-2"/,
  },
  "a choice that hangs on the input": {
    task: ["Claim {{x}}. Send it to Director if over 1000, otherwise to Clerk.", "50", "9000"],
    page: () => form(`${field("Amount")}<select aria-label="To"><option>-<option>Clerk<option>Director</select><button>Go</button>`),
    steps: [fill("Amount", "50"), fill("To", "Clerk"), go],
    told: /Its next step is yours: type combobox "To"/,
  },
  "a refusal on the usual page": {
    task: ["Release {{x}}", "A-1", "B-2"],
    page: () => form(`${field("Invoice")}<button>Go</button>`),
    answer: (again) => `<h1>Result</h1><p>${again ? "Refused: the period is closed" : "Released A-1"}`,
    steps: [fill("Invoice", "A-1"), go],
    told: /does not say "Released B-2"/,
    sent: ["Invoice=B-2"],
  },
  "a refusal that fits what two successes had in common": {
    task: ["Release {{x}}", "A-1", "C-3"],
    between: "B-2",
    page: () => form(`${field("Invoice")}<button>Go</button>`),
    answer: (again, { Invoice }) =>
      `<p>Bill ${Invoice} from ${{ A: "Acme", B: "Bolt", C: "Cog could not be" }[Invoice[0]]} paid`,
    steps: [fill("Invoice", "A-1"), go],
    told: /has taken all of its steps/,
    sent: ["Invoice=C-3"],
  },
  "a payment whose button sounds like signing in": {
    task: ["Release {{x}} if it is small", "A-1", "B-2"],
    page: () => form(`${field("Invoice")}<button>Authorize</button>`),
    steps: [fill("Invoice", "A-1"), (view) => [view.click('button "Authorize"')]],
    told: /cannot judge the task's conditions/,
  },
  "the named supplier's row for another month": {
    task: ["Pay the March bill of {{x}}", "Acme", "Bolt"],
    page: () => table([[11, "Acme", "March"], [12, "Bolt", "April"]], rowButton),
    steps: [go],
    told: /no button "Go" beside .*March/,
  },
  "a number that the instruction has for another reason": {
    task: ["1. Open {{x}}. 2. Enter the count that it shows.", "A-1", "B-2"],
    page: (again) => form(`<p>It has ${again ? 9 : 2}</p>${field("Order")}${field("Count")}<button>Go</button>`),
    steps: [fill("Order", "A-1"), fill("Count", "2"), go],
    told: /Its next step is yours: type textbox "Count"/,
  },
};

longTest("a replay stops for the model", async (t) => {
  const { env } = makeHome(t);
  let trap, again, brain;
  const routes = {
    "/": ({ query }) => trap.page(again, query),
    "POST /save": ({ form }) => trap.answer?.(again, form) ?? "<h1>Saved</h1>",
  };
  const { another, model, site } = await openSession(t, routes, (view) => brain(view));
  for (const [index, name] of Object.keys(TRAPS).entries())
    await t.test(`at ${name}`, async () => {
      trap = TRAPS[name];
      const [instruction, first, second] = trap.task;
      const run = (x) => another({ env }).run({ instruction, routine: `r${index}`, inputs: { x }, summary: false });
      const script = [...trap.steps, () => [finish()]];
      [again, brain] = [false, (view) => script.shift()(view)];
      assert.equal((await run(first)).status, "success");
      brain = () => [finish()];
      if (trap.between) assert.equal((await run(trap.between)).status, "success");
      const before = site.writes.length;
      [again, brain] = [true, () => [finish("Stopped.", { status: "failure" })]];
      assert.equal((await run(second)).result, "Stopped.");
      assert.match(model.requests.at(-1).page, trap.told);
      assert.deepEqual(
        site.writes.slice(before).map(({ body }) => body),
        trap.sent ?? [],
      );
    });
});
