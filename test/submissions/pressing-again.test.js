// A model that makes the same submission again, in one way or another.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { redirect } from "../support/site.js";
import { finish, navigate, press } from "../support/view.js";
import { ARRIVED, enter, insisting, latest, pay, replies, sendAgain, wasRefused } from "../support/clerks.js";
import {
  answer,
  FIELDS,
  inOrder,
  invoicesPaid,
  receipt,
  SCRIPT,
  scriptedForm,
  sentTo,
  SIGN_IN_FIELDS,
  SIGN_IN_FORM,
  timeOut,
} from "../support/site-parts.js";
import { inSession, openSite, questions, reported } from "./running.js";

const SILENT = { "/": scriptedForm(), "POST /pay": answer(204) };

test("a second press on a form that shows nothing sends nothing, and the model is told", async (t) => {
  const site = await openSite(t, SILENT);
  const run = await inSession(t, site, insisting());
  assert.deepEqual(invoicesPaid(site), ["A-1"]);
  assert.deepEqual([run.refusals.length, questions(run), reported(run)], [2, [], ["answered"]]);
});

test("a press that is refused as a repeat fails, so the calls after it do not run", async (t) => {
  const site = await openSite(t, { ...SILENT, "/next": "Next" });
  const again = (view) => [...pay("A-1")(view), navigate(`${site.url}/next`)];
  await inSession(t, site, replies(pay("A-1"), again, [finish()]));
  assert.deepEqual(invoicesPaid(site), ["A-1"]);
  assert.ok(!site.requests.some(({ path }) => path === "/next"));
});

for (const [when, allowed] of Object.entries({
  "in the same reply": [(view) => [sendAgain("The task needs two."), ...pay("A-1")(view)]],
  "in the next reply": [[sendAgain("The task needs two.")], pay("A-1")],
}))
  test(`send_again lets a refused submission go once, when it is made ${when}`, async (t) => {
    const site = await openSite(t, SILENT);
    const run = await inSession(t, site, replies(pay("A-1"), pay("A-1"), ...allowed, pay("A-1"), [finish()]));
    assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1", "A-1"], []]);
    assert.ok(wasRefused(run.views.at(-1)));
  });

for (const [name, [fields, login]] of Object.entries({
  "a user name and a password": [SIGN_IN_FIELDS, { User: "ann", Password: "opensesame" }],
  "an e-mail address and a PIN": [
    '<label>E-mail <input type="email" name="email"></label> <label>PIN <input type="password" name="pin"></label>',
    { "E-mail": "ann@example.com", PIN: "4711" },
  ],
}))
  for (const [form, [rest, values]] of Object.entries({
    "beside its own fields": [FIELDS, { Invoice: "A-1", Amount: "100" }],
    "and for nothing else": ["<p>Invoice A-1, $100.00</p>", {}],
  }))
    test(`a payment form that asks for ${name}, ${form}, is no sign-in`, async (t) => {
      const site = await openSite(t, {
        "/": scriptedForm(undefined, { fields: rest + fields }),
        "POST /pay": inOrder(timeOut, () => "Paid A-1"),
      });
      const run = await inSession(t, site, insisting({ values: { ...values, ...login } }));
      assert.deepEqual([sentTo(site).length, questions(run)], [1, ["repeat"]]);
    });

for (const [name, page] of Object.entries({
  "a session id": () => `<form method="post" action="/pay;jsessionid=${randomUUID().replaceAll("-", "")}">
    ${FIELDS} <button>Pay</button></form>`,
  "a UUID": scriptedForm('() => post("/payments/" + crypto.randomUUID())'),
}))
  test(`after a 504, a second press is held though the path has ${name} that is new at each try`, async (t) => {
    const take = inOrder(timeOut, receipt);
    const site = await openSite(t, { "/": page, "POST /pay;*": take, "POST /payments/*": take });
    const run = await inSession(t, site, insisting());
    assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], ["repeat"]]);
  });

for (const [name, next] of Object.entries({
  "gives a 504": timeOut,
  "is the sign-in page": (_, response) => redirect(response, "/login", 302),
}))
  test(`a payment is in doubt if the page after its redirect ${name}`, async (t) => {
    const site = await openSite(t, {
      "/": `<form method="post" action="/pay">${FIELDS} <button>Pay</button></form>`,
      "POST /pay": (_, response) => redirect(response, "/receipt"),
      "/receipt": inOrder(next, () => "Paid A-1"),
      "/login": SIGN_IN_FORM,
      "POST /login": (_, response) => redirect(response, "/"),
    });
    const run = await inSession(t, site, insisting(), { person: () => "stop" });
    assert.deepEqual([invoicesPaid(site), reported(run), questions(run)], [["A-1"], ["in_doubt"], ["repeat"]]);
  });

const EDITOR =
  scriptedForm(undefined, {
    fields: `${FIELDS} <label>Memo <input name="memo"></label>`,
    buttons: '<button>Pay</button> <button name="close" value="1">Save and close</button>',
  }) +
  `<script>
    document.forms[0].onsubmit = (event) => {
      event.preventDefault();
      report(() => post("/pay", new URLSearchParams(new FormData(event.target, event.submitter))));
    };
    onkeydown = (event) => void (event.ctrlKey && event.key === "s" && (event.preventDefault(), report(() => post("/pay"))));
  </script>`;

for (const [name, otherwise] of Object.entries({
  "by Ctrl+S": (view) => [view.click('"Amount"'), press("Control+s")],
  "by Enter": (view) => [view.click('"Amount"'), press("Enter")],
  'by "Save and close"': (view) => [view.click('button "Save and close"')],
  "with its memo reworded": (view) => [view.fill('"Memo"', "Rent, second try"), view.click('button "Pay"')],
}))
  test(`a payment in doubt is not sent again ${name}`, async (t) => {
    const site = await openSite(t, { "/": EDITOR, "POST /pay": inOrder(timeOut, receipt) });
    const send = (view, tried) => (tried ? otherwise(view) : [view.fill('"Memo"', "Rent"), view.click('button "Pay"')]);
    const run = await inSession(t, site, insisting({ send }));
    assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], ["repeat"]]);
  });

test("a payment that leaves after a confirm() is sent once", async (t) => {
  const site = await openSite(t, {
    "/": scriptedForm('async () => (confirm("Are you sure?") ? post("/pay") : "Cancelled")'),
    "POST /pay": inOrder(timeOut, receipt),
  });
  const payer = insisting();
  const brain = (view) =>
    view.page.includes("Are you sure?") ? [["browser_dialog", { accept: true }]] : payer(view, site);
  const run = await inSession(t, site, brain);
  assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], ["repeat"]]);
});

test("a payment that leaves after five seconds in which it can be undone is sent once", async (t) => {
  const site = await openSite(t, {
    "/": scriptedForm('() => pause(5000).then(() => post("/pay"))'),
    "POST /pay": inOrder(timeOut, receipt),
  });
  const run = await inSession(t, site, insisting({ tries: 2 }), { person: () => "stop" });
  assert.deepEqual([invoicesPaid(site), reported(run), questions(run)], [["A-1"], ["in_doubt"], ["repeat"]]);
});

test("a payment that leaves when a select changes is sent once", async (t) => {
  const site = await openSite(t, {
    "/": `<form>${FIELDS} <label>State <select name="state"><option>Open<option>Settled</select></label></form>${SCRIPT}
      <script>document.forms[0].state.onchange = ({ target }) =>
        report(() => post("/pay").catch((error) => ((target.value = "Open"), Promise.reject(error))))</script>`,
    "POST /pay": inOrder(timeOut, receipt),
  });
  const send = (view) => [view.fill('"State"', "Settled")];
  const run = await inSession(t, site, insisting({ control: '"State"', send }));
  assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], ["repeat"]]);
});

test("a second payment that was held by the first one's doubt is not lost: the model is told, and can send it", async (t) => {
  const site = await openSite(t, { "/": scriptedForm(), "POST /pay": inOrder(timeOut, receipt) });
  const sendIfRefused = (view) =>
    wasRefused(view) ? [sendAgain("R-3 is another invoice."), ...pay("R-3")(view)] : [finish()];
  const run = await inSession(t, site, replies(pay("R-2"), pay("R-3"), sendIfRefused, [finish()]));
  assert.deepEqual([invoicesPaid(site), questions(run)], [["R-2", "R-3"], ["repeat"]]);
  assert.ok(latest(run.views[2]).includes(ARRIVED));
  assert.match(run.refusals[0], /not sent/i);
  assert.deepEqual([reported(run), run.result.status], [["answered", "answered"], "success"]);
});

for (const [name, [heading, action]] of Object.entries({
  "their headings tell them apart": [(id) => `Invoice ${id}`, () => "/pay"],
  "only their addresses tell them apart": [() => "Invoice", (id) => `/pay/${id}`],
}))
  test(`the same amount goes to two invoices unhindered, when ${name}`, async (t) => {
    const page = (id) =>
      `<h1>${heading(id)}</h1>` +
      scriptedForm(`() => post("${action(id)}")`, { fields: '<label>Amount <input name="amount"></label>' }).replace(
        "<form>",
        action(id) === "/pay" ? `$&<input type="hidden" name="id" value="${id}">` : "$&",
      );
    const site = await openSite(t, {
      "/": "Invoices",
      "/invoices/7": page(7),
      "/invoices/8": page(8),
      "POST /pay*": "Booked",
      "POST /pay/*": "Booked",
    });
    const visit = (id) => [
      [navigate(`${site.url}/invoices/${id}`)],
      (view) => [...enter(view, { Amount: "100" }), view.click('button "Pay"')],
    ];
    const run = await inSession(t, site, replies(...visit(7), ...visit(8), [finish()]));
    const paid = sentTo(site).map(({ form, path }) => form.id ?? path.at(-1));
    assert.deepEqual([paid, run.refusals, questions(run), run.result.status], [["7", "8"], [], [], "success"]);
  });

test("a payment that the site refused is reported with its status, and holds back neither the next nor itself", async (t) => {
  const site = await openSite(t, {
    "/": scriptedForm(),
    "POST /pay": inOrder(answer(422, '{"error":"period closed"}'), receipt),
  });
  const run = await inSession(t, site, replies(pay("R-2"), pay("R-3"), pay("R-2"), [finish()]));
  assert.deepEqual([invoicesPaid(site), run.refusals, questions(run)], [["R-2", "R-3", "R-2"], [], []]);
  assert.deepEqual(
    run.result.writes.filter(({ method }) => method === "POST").map(({ outcome, status }) => `${outcome} ${status}`),
    ["answered 422", "answered 200", "answered 200"],
  );
});

for (const [decision, outcome] of Object.entries({ stop: "in_doubt", arrived: "answered" }))
  test(`of two bills that one press pays, each goes once and is reported truly, after the answer ${decision}`, async (t) => {
    const site = await openSite(t, {
      "/": scriptedForm(
        `async () => {
          const paid = [];
          for (const bill of values().getAll("bill")) paid.push(await post("/bills/" + bill + "/pay", "").catch(() => "Failed"));
          return paid.join(", ");
        }`,
        {
          fields: [7, 8]
            .map((id) => `<label><input type="checkbox" name="bill" value="${id}"> Bill ${id}</label>`)
            .join(""),
          buttons: "<button>Pay selected</button>",
        },
      ),
      "POST /bills/7/pay": inOrder(timeOut, () => "Paid 7"),
      "POST /bills/8/pay": () => "Paid 8",
    });
    const control = 'button "Pay selected"';
    const send = (view, tried) => [...(tried ? [] : ['"Bill 7"', '"Bill 8"'].map(view.click)), view.click(control)];
    const run = await inSession(t, site, insisting({ invoice: "7", values: {}, control, send }), {
      person: () => decision,
    });
    assert.deepEqual(
      site.writes.map(({ path }) => path),
      ["/bills/7/pay", "/bills/8/pay"],
    );
    assert.deepEqual([reported(run, "/bills/7"), reported(run, "/bills/8")], [[outcome], ["answered"]]);
    assert.deepEqual(questions(run), ["repeat"]);
  });
