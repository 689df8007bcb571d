import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sendAgain, wasRefused } from "../support/clerks.js";
import { makeHome } from "../support/home.js";
import { openSession, told } from "../support/session.js";
import { FETCH_FORM, PAY_FORM, paymentRoutes, redirect } from "../support/site.js";
import { finish, refIn } from "../support/view.js";

const PAY = "Pay invoice {{invoice}}, for {{amount}}.";
const paid = (site) => site.writes.map(({ form }) => Object.values(form).join(" "));
const wanted = (view) => /Task:\nPay invoice (.+), for (.+)\./.exec(view.turns[0].text).slice(1);

/** Goes by the page alone, in either of the site's layouts. */
function payer(view) {
  const [invoice, amount] = wanted(view);
  if (view.shows(`Paid ${invoice}`)) return [finish(`Paid ${invoice}.`)];
  if (view.shows('button "Confirm"')) return [view.click('button "Confirm"')];
  if (!view.shows(`]: ${amount}`))
    return [view.fill('"Invoice"', invoice), view.fill(view.shows('"Sum"') ? '"Sum"' : '"Amount"', amount)];
  return [view.click(view.shows('"Send payment"') ? '"Send payment"' : 'button "Pay"')];
}

async function openDesk(t, routes, brain, options) {
  const { env } = makeHome(t);
  const { another, model, site } = await openSession(t, routes, brain);
  const file = join(env.PERDURE_HOME, "store/routines/pay.json");
  /** Each in a session of its own, as rows of a batch are. `calls` counts the model's. */
  const run = async (inputs, more, own = options) => {
    const before = model.requests.length;
    const result = await another({ env, ...own }).run({ instruction: PAY, routine: "pay", inputs, ...more });
    return { ...result, calls: model.requests.length - before };
  };
  return { run, site, model, file, routine: () => JSON.parse(readFileSync(file, "utf8")) };
}

test("a replay with new inputs makes one model call, and none without its summary", async (t) => {
  const { run, site, routine } = await openDesk(t, paymentRoutes(), payer);
  const runs = [
    await run({ invoice: "A-1", amount: "100" }),
    await run({ invoice: "B-22", amount: "007" }),
    await run({ invoice: 'C "{{*}}" (3', amount: "1.50" }, { summary: false }),
  ];
  assert.deepEqual(
    runs.map(({ status, calls }) => `${status} ${calls}`),
    ["success 3", "success 1", "success 0"],
  );
  assert.deepEqual(
    [paid(site), runs[1].result, runs[2].costUsd],
    [["A-1 100", "B-22 007", 'C "{{*}}" (3 1.50'], "Paid B-22.", 0],
  );
  const { steps, revision, format } = routine();
  assert.deepEqual([format, revision, steps.length, steps[1].action], [2, 1, 3, { type: "type", text: "{{amount}}" }]);
  assert.deepEqual(steps[2], {
    page: `${site.url}/`,
    action: { type: "click" },
    target: { role: "button", name: "Pay" },
    ledTo: { page: `${site.url}/receipt`, writes: [`POST ${site.url}/pay`], messages: ["Paid {{invoice}}"] },
  });
  await assert.rejects(
    run({ invoice: "D", amount: "1" }, { summary: false, outputSchema: { type: "object" } }),
    /cannot go without its summary/,
  );
});

test("after a change of layout the model finishes, no wrong control is pressed, and the next replay needs no help", async (t) => {
  const routes = { ...paymentRoutes(), "POST /all": "All paid" };
  const { run, site, routine, model } = await openDesk(t, routes, payer);
  await run({ invoice: "A-1", amount: "100" });
  // Where the button was there is now one for something else, and a dialog has one with its old name.
  routes["/"] =
    `${PAY_FORM.replace("Amount", "Sum").replace("<button>Pay", '<button formaction="/all">Pay all</button><button>Send payment')}
    <div role="dialog" aria-label="Subscription"><form method="post" action="/all"><button>Pay</button></form></div>`;
  assert.equal((await run({ invoice: "B-2", amount: "200" })).status, "success");
  assert.match(model.requests[3].page, /it has no textbox "Amount"[^]*the rest is yours/);
  assert.deepEqual(
    [(await run({ invoice: "C-3", amount: "300" }, { summary: false })).calls, routine().revision],
    [0, 2],
  );

  routes["/"] = routes["/"].replace("Send payment", "Transfer");
  await run({ invoice: "D-4", amount: "400" }, { maxSteps: 2 });
  assert.deepEqual(paid(site), ["A-1 100", "B-2 200", "C-3 300"]);
});

test("a write that leads somewhere new is not sent again: the model takes over knowing of it", async (t) => {
  let held;
  const routes = {
    ...paymentRoutes(),
    "POST /confirm": (_, response) => redirect(response, `/receipt?invoice=${held}`),
  };
  const { run, site, model } = await openDesk(t, routes, payer);
  await run({ invoice: "A-1", amount: "100" });
  routes["POST /pay"] = ({ form }) => (
    (held = form.invoice),
    '<form method="post" action="/confirm"><button>Confirm</button></form>'
  );
  assert.equal((await run({ invoice: "B-2", amount: "200" }, { summary: false })).calls, 2);
  assert.match(model.requests[3].page, /That was done, but[^]*POST \S+\/pay \(step 2\): answered 200/);
  assert.equal((await run({ invoice: "C-3", amount: "300" }, { summary: false })).calls, 0);
  assert.deepEqual(paid(site), ["A-1 100", "B-2 200", "", "C-3 300", ""]);
});

test("a replay passes the same approvals, journal and gate, and a refusal by the site is never taken for success", async (t) => {
  const answers = {
    "B-2": (response) => response.writeHead(504).end(),
    "C-3": (response) => response.end("Could not be paid: C-3"),
  };
  const routes = paymentRoutes(({ form }, response) => answers[form.invoice]?.(response), FETCH_FORM);
  const brain = (view) =>
    view.shows("Could not") || view.shows("did not approve")
      ? [["finish", { status: "failure", result: "No." }]]
      : payer(view);
  const { run, site, routine } = await openDesk(t, routes, brain);
  const quietly = (invoice, options, more) => run({ invoice, amount: "100" }, { summary: false, ...more }, options);
  await quietly("A-1");
  assert.equal((await quietly("B-2")).reason, "in_doubt");
  assert.equal((await quietly("C-3")).reason, "gave_up");
  const asking = (decision) => ({ policy: { askBefore: ["pay"] }, onRequest: () => ({ decision }) });
  assert.equal((await quietly("D-4", asking("reject"))).reason, "gave_up");
  assert.equal((await quietly("E-5", asking("approve"))).calls, 0);
  assert.equal(
    (await quietly("F-6", { verifier: { verify: () => ({ pass: false }) } }, { maxSteps: 4 })).status,
    "maxSteps",
  );
  assert.deepEqual([paid(site).join(), routine().revision], ["A-1 100,B-2 100,C-3 100,E-5 100,F-6 100", 1]);
});

test("a step that was recorded after send_again is replayed with no model", async (t) => {
  const routes = { ...paymentRoutes(undefined, FETCH_FORM), "POST /pay": "Queued" };
  const { run, site, routine } = await openDesk(t, routes, (view) => {
    if (wasRefused(view)) return [sendAgain("The task needs two."), view.click('button "Pay"')];
    return told(view).includes("send_again") ? [finish()] : payer(view);
  });
  await run({ invoice: "A-1", amount: "100" });
  assert.deepEqual(
    routine().steps.map(({ target, again }) => (again ? `${target.name} again` : target.name)),
    ["Invoice", "Amount", "Pay", "Pay again"],
  );
  const { status, calls } = await run({ invoice: "B-2", amount: "200" }, { summary: false });
  assert.deepEqual([status, calls, paid(site)], ["success", 0, ["A-1 100", "A-1 100", "B-2 200", "B-2 200"]]);
});

test("a value that the model read is left to it on every replay, and the routine goes on afterwards", async (t) => {
  let due = 4711;
  const routes = { ...paymentRoutes(), "/": () => `<p>Due: ${++due}</p>${PAY_FORM}` };
  const { run, site, file } = await openDesk(t, routes, (view) => {
    if (view.shows("Paid")) return [finish()];
    const amount = view.fill("Amount", /Due: (\d+)/.exec(view.page)[1]);
    return view.shows("Take just that step")
      ? [amount]
      : [view.fill("Invoice", /Pay (\S+)/.exec(view.page)[1]), amount, view.click('button "Pay"')];
  });
  const task = { instruction: "Pay {{invoice}} in full", summary: false };
  await run({ invoice: "A-1" }, task);
  assert.deepEqual([(await run({ invoice: "B-2" }, task)).calls, paid(site)], [1, ["A-1 4712", "B-2 4713"]]);
  assert.doesNotMatch(
    readFileSync(file, "utf8")
      .replaceAll(site.url, "")
      .replace(/"recordedAt.*/, ""),
    /471\d|A-1/,
  );
});

test("a row is found by its input wherever it stands, and one that the model chose by reading is never replayed", async (t) => {
  let rows = ["A-1", "A-10", "B-2"];
  const row = (id) =>
    `<tr><td>${id}<td>Acme<td><form method="post" action="/pay"><button name="invoice" value="${id}">Pay</button></form>`;
  const routes = { ...paymentRoutes(), "/": () => `<table>${rows.map(row).join("")}</table>` };
  const { run, site, routine } = await openDesk(t, routes, (view) => {
    const [, named] = /Task:\nPay (\S+)/.exec(view.turns[0].text);
    const id = named === "the" ? /[A-Z]-\d+/.exec(view.page.split("<page_content>").at(-1))?.[0] : named;
    if (view.shows("Paid")) return [finish()];
    const [, below] = view.page
      .split("<page_content>")
      .at(-1)
      .split(new RegExp(`${id}\\b(?=[^]*ref)(.*[^]*)`));
    return below
      ? [["browser_click", { ref: refIn(below, '"Pay"') }]]
      : [["finish", { status: "failure", result: "Not listed." }]];
  });
  const byName = (invoice) => run({ invoice }, { instruction: "Pay {{invoice}}", summary: false });
  await byName("B-2");
  assert.deepEqual(routine().steps[0].target, { role: "button", name: "Pay", beside: ["column 1: {{invoice}}"] });
  rows = ["A-10", "A-1-2", "A-1"];
  assert.equal((await byName("A-1")).calls, 0);
  rows = ["A-10"];
  assert.equal((await byName("A-1")).reason, "gave_up");

  const oldest = () => run({}, { instruction: "Pay the oldest invoice", summary: false });
  await oldest();
  rows = ["Z-9", "A-10"];
  assert.deepEqual([(await oldest()).calls, paid(site)], [1, ["B-2", "A-1", "A-10", "Z-9"]]);
});

test("a secret is recorded by name, an input that no step uses stops a replay before its write, and a broken file is named", async (t) => {
  const form = PAY_FORM.replace("<button>", '<label>PIN <input name="pin" type="password"></label><button>');
  const options = { secrets: { PIN: { hosts: ["127.0.0.1"], value: () => "hunter2-pin" } } };
  const brain = (view) => {
    if (told(view).includes("Policy: hold")) return [["finish", { status: "failure", result: "Held." }]];
    return view.turns.length === 1 ? [view.fill("PIN", "{{secret:PIN}}")] : payer(view);
  };
  const { run, site, file } = await openDesk(t, paymentRoutes(undefined, form), brain, options);
  const task = { instruction: `${PAY}\nPolicy: {{policy}}`, summary: false };
  await run({ invoice: "A-1", amount: "100", policy: "release" }, task);
  assert.equal((await run({ invoice: "B-2", amount: "200", policy: "release" }, task)).calls, 0);
  assert.equal((await run({ invoice: "C-3", amount: "300", policy: "hold" }, task)).result, "Held.");
  assert.deepEqual(paid(site), ["A-1 100 hunter2-pin", "B-2 200 hunter2-pin"]);
  const text = readFileSync(file, "utf8");
  assert.deepEqual([text.includes("{{secret:PIN}}"), text.includes("hunter2")], [true, false]);

  writeFileSync(file, text.replace('"type": "click"', '"type": "evaluate"'));
  await assert.rejects(
    run({ invoice: "D-4", amount: "1", policy: "release" }, task),
    /pay.json is not valid, at line \d+, column \d+: steps.3.action.type/,
  );
});

test("ActionCache: a task that comes again is replayed once, only where its target is there, and no other task is", async (t) => {
  const cacheDir = join(makeHome(t).folder, "cache");
  const routes = paymentRoutes(undefined, FETCH_FORM);
  const brain = (view) =>
    view.shows('button "Pay" [') && view.turns[0].text.includes("Task:\nPay")
      ? payer(view)
      : [finish("Nothing to do.")];
  const { run, site } = await openDesk(t, routes, brain, { cacheDir });
  const again = (instruction = "Pay invoice A-1, for 100.") => run({}, { instruction, routine: undefined });
  assert.deepEqual([(await again()).calls, (await again()).calls, site.writes.length], [3, 1, 2]);
  await again("Look at invoice A-1");
  routes["/"] = FETCH_FORM.replace(">Pay<", ">Refund<");
  assert.deepEqual(
    [(await again()).result, site.writes.length, readdirSync(cacheDir).length],
    ["Nothing to do.", 2, 1],
  );
  routes["/"] = FETCH_FORM;
  assert.equal((await again()).calls, 1);
});
