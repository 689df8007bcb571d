// Sites that work as an ERP does: one page, whose script draws forms, grids and dialogs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inSession, openSite, questions } from "../submissions/running.js";
import { enter, insisting, replies } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { FIELDS, inOrder, SCRIPT, scriptedForm, timeOut } from "../support/site-parts.js";
import { finish } from "../support/view.js";
import { never } from "../support/waiting.js";
import { endOf, fates, LISTED, openBank, pay, receiptsOf, tableOf, TODAY } from "./bank.js";

const cellsOf = (texts) => `<tr>${texts.map((text) => `<td>${text}</td>`).join("")}</tr>`;

/** Add sends the form, draws the row that the site answers with, and empties the line's own fields. */
const gridForm = scriptedForm(
  `async () => { lines.innerHTML += await post("/line"); document.forms[0].item.value = document.forms[0].amount.value = ""; return "" }`,
  { fields: `${FIELDS} <label>Item <input name="item"></label>`, buttons: "<button>Add</button>" },
);
const LINE = { Item: "Toner", Amount: "120" };

for (const [row, values, cells, isReceipt] of [
  ["has only what was entered and worked out", LINE, ["1", "Toner", "€ 120.00", "€ 144.00"], false],
  ["lacks the reference that is still being edited", { Invoice: "HP-7", ...LINE }, ["Toner", "120.00", "VAT20"], false],
  ["has a reference from the site", LINE, ["E-2041", "Toner", "120.00"], true],
  ["has a date from the site", LINE, [TODAY, "Toner", "120.00"], true],
])
  test(`a row that a script draws is ${isReceipt ? "a" : "no"} receipt if it ${row}`, async (t) => {
    const site = await openSite(t, {
      "/": `${gridForm}<table><tbody id="lines"></tbody></table>`,
      "POST /line": () => cellsOf(cells),
    });
    const add = (view) => [...enter(view, values), view.click('button "Add"')];
    const run = await inSession(t, site, replies(add, [finish()]));
    assert.deepEqual([endOf(run), receiptsOf(run)], [["success", isReceipt], isReceipt ? ["page"] : []]);
  });

const DRAFTS = `<table id="drafts"><tr><th>Reference</th><th>Supplier</th><th></th></tr>
  ${["HP-7", "HP-8"].map((each) => cellsOf([each, "Harbour Paper", `<button onclick="show('${each}')">Open ${each}</button>`])).join("")}</table>
  <div id="record" hidden><label>Reference <input id="reference" readonly></label> <button onclick="sure.showModal()">Post</button></div>
  <dialog id="sure">Are you sure? <button onclick="sure.close(); report(() => post('/post', 'id=1'))">OK</button></dialog>
  ${SCRIPT}<script>const show = (text) => ((reference.value = text), drafts.remove(), (record.hidden = false))</script>`;

const POSTING = ["Open HP-7", "Post", "OK"].map((name) => (view) => [view.click(`button "${name}"`)]);

for (const [listed, end, asked] of [
  ["HP-7", ["success", true], []],
  ["HP-8", ["in_doubt", false], ["repeat"]],
])
  test(`the OK of "Are you sure?" is known by the record that was opened, when the list gains ${listed}`, async (t) => {
    const posted = [];
    const site = await openSite(t, {
      "/": DRAFTS,
      "POST /post": (request, response) => (posted.push({ invoice: listed, amount: 9 }), timeOut(request, response)),
      "/payments": () => tableOf(posted),
    });
    const run = await inSession(t, site, replies(...POSTING, [finish()]), { ...LISTED, person: () => "stop" });
    assert.deepEqual([endOf(run), questions(run)], [end, asked]);
  });

const CALLS = `<script>const call = (method) => fetch("/rpc", {
  method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: [] }) });
  call("menu.read")</script>`;

for (const [isBooked, outcome] of [
  [true, "is verified once a list shows its record"],
  [false, "is not verified by the receipt of another write"],
])
  test(`on a site that reads by calls, a lone call that holds nothing ${outcome}`, async (t) => {
    const listed = [];
    const site = await openSite(t, {
      "/":
        CALLS +
        scriptedForm() +
        DRAFTS.replace(SCRIPT, "").replace("report(() => post('/post', 'id=1'))", "call('invoice.post')"),
      "POST /pay": ({ form }) => (listed.push(form), "Sent"),
      "POST /rpc": ({ body }, response) => {
        if (isBooked && body.includes("invoice.post")) listed.push({ invoice: "HP-7", amount: 9 });
        response.writeHead(200, { "content-type": "application/json" }).end('{"jsonrpc":"2.0","id":1,"result":null}');
      },
      "/payments": () => tableOf(listed),
    });
    const run = await inSession(t, site, replies(...POSTING, pay("A-1"), [finish()]), LISTED);
    assert.deepEqual(endOf(run), ["success", isBooked]);
  });

longTest("a receipts page that takes over ten seconds to start is counted all the same", async (t) => {
  const start = `for (const part of [1, 2, 3, 4, 5]) await fetch("/parts/" + part); list.innerHTML = await (await fetch("/rows")).text()`;
  const site = await openBank(t, {
    fates: [fates.timedOut],
    list: () => `<script src="/program.js"></script><div id="list"></div><script type="module">${start}</script>`,
    routes: (books) => ({
      "/program.js": () => sleep(3500, ""),
      "/parts/*": () => sleep(2500, ""),
      "/rows": () => tableOf(books),
    }),
  });
  const run = await inSession(t, site, insisting(), { ...LISTED, person: () => "stop" });
  assert.deepEqual([endOf(run), site.paid(), questions(run)], [["success", true], ["A-1"], []]);
  assert.match(
    run.views[1].results.at(-1).text,
    /is in doubt/,
    "the press waits for the count, and then for its answer",
  );
});

longTest("a list that had not come when it was counted does not make an old record look new", async (t) => {
  const twin = { invoice: "A-1", amount: "100" };
  const site = await openBank(t, {
    fates: [fates.lost],
    before: [twin],
    list: () =>
      '<div id="list"></div><script>fetch("/rows").then(async (rows) => (list.innerHTML = await rows.text()))</script>',
    routes: (books) => ({ "/rows": inOrder(never, () => tableOf(books)) }),
  });
  const run = await inSession(t, site, insisting(), { ...LISTED, person: () => "stop" });
  assert.deepEqual([endOf(run), questions(run)], [["in_doubt", false], ["repeat"]]);
  assert.match(run.asked[0].summary, /still loading when it was read before/);
});
