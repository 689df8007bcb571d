// Doubts that a receipts page settles, or must not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { insisting, replies } from "../support/clerks.js";
import { FIELDS, SIGN_IN_FORM } from "../support/site-parts.js";
import { finish } from "../support/view.js";
import { never } from "../support/waiting.js";
import { inSession, questions } from "../submissions/running.js";
import { endOf, fates, LAST_MONTH, LISTED, openBank, pay, receiptsOf, rowOf, tableOf, TODAY } from "./bank.js";

const { booked, timedOut, lost } = fates;
const claim = [finish("Paid.")];
const stop = () => "stop";
const others = (count) =>
  Array.from({ length: count }, (_, index) => ({ date: LAST_MONTH, invoice: `X-${index}`, amount: 100 }));

test("a held repeat is settled by the list, with no model and no person, and the task's page stays as it was", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  const run = await inSession(t, site, insisting(), LISTED);
  assert.deepEqual([endOf(run), site.paid(), questions(run), run.looks], [["success", true], ["A-1"], [], []]);
  assert.deepEqual(run.result.writes[0].receipt, {
    by: "page",
    url: `${site.url}/payments`,
    text: `${TODAY} | A-1 | 100.00`,
  });
  assert.match(run.views.at(-1).page, /textbox "Invoice" \[ref=e1\]: A-1/);
  assert.doesNotMatch(run.views.at(-1).page, /Tabs:/);
  const { targetInfos } = await run.tab.session.connection.root.send("Target.getTargets");
  assert.deepEqual(
    targetInfos.filter(({ url }) => url.startsWith(site.url)).map(({ url }) => url),
    [`${site.url}/`],
  );
});

test("with no fault, the list makes the result verified, at no call of the model", async (t) => {
  const site = await openBank(t, { fates: [booked] });
  const run = await inSession(t, site, replies(pay("R-1"), pay("R-2"), claim), LISTED);
  assert.deepEqual(
    [endOf(run), receiptsOf(run), run.views.length, run.looks],
    [["success", true], ["page", "page"], 3, []],
  );
});

test("a payment that was answered and is not in the list leaves the result unverified", async (t) => {
  const site = await openBank(t, { fates: [booked, (_, response) => void response.end()] });
  assert.deepEqual(endOf(await inSession(t, site, replies(pay("R-1"), pay("R-2"), claim), LISTED)), ["success", false]);
});

test("a list that lags is read again until it shows the payment", async (t) => {
  let readings = 0;
  const site = await openBank(t, { fates: [timedOut], list: (books) => tableOf(++readings > 4 ? books : []) });
  const run = await inSession(t, site, insisting(), { policy: LISTED.policy });
  assert.deepEqual([endOf(run), site.paid(), questions(run), run.looks], [["success", true], ["A-1"], [], []]);
});

for (const [dated, row] of [
  ["dated", rowOf],
  ["undated", ({ invoice, amount }) => rowOf({ date: "", invoice, amount })],
])
  for (const [fate, ending] of [
    [timedOut, "success"],
    [lost, "in_doubt"],
  ])
    test(`last month's ${dated} twin is not taken for a payment that ${fate === lost ? "was lost" : "arrived beside it"}`, async (t) => {
      const before = [{ date: LAST_MONTH, invoice: "RENT-1", amount: 100 }];
      const site = await openBank(t, { fates: [fate], before, list: (books) => tableOf(books, row) });
      const run = await inSession(t, site, replies(pay("RENT-1"), claim), { ...LISTED, person: stop });
      assert.equal(endOf(run)[0], ending);
      if (fate === lost)
        assert.match(
          run.asked[0].summary,
          /Looked at \S+\/payments: No new record .* 1 record with these values had been there/,
        );
    });

test("a payment that is booked late is not sent again, and its request is withdrawn when it shows", async (t) => {
  let book;
  const site = await openBank(t, {
    fates: [(later, response) => ((book = later), void response.writeHead(504).end())],
  });
  const run = await inSession(t, site, insisting(), { ...LISTED, person: () => (book(), never()) });
  assert.deepEqual(
    [endOf(run), receiptsOf(run), site.writes.length, questions(run)],
    [["success", true], ["page"], 1, ["repeat"]],
  );
});

test("the record of an earlier payment that the list was slow to show is not taken for its twin's", async (t) => {
  const fields = `${FIELDS} <label>Memo <input name="memo"></label>`;
  const site = await openBank(t, {
    fates: [booked, lost],
    fields,
    list: (books) => tableOf(site.writes.length > 1 ? books : []),
  });
  const withMemo = (memo) => (view) => [view.fill('"Memo"', memo), ...pay("R-1")(view)];
  const run = await inSession(t, site, replies(withMemo("first half"), withMemo("second half"), claim), {
    ...LISTED,
    person: stop,
  });
  assert.deepEqual([endOf(run)[0], run.looks], ["in_doubt", []]);
  assert.match(run.asked[0].summary, /may be that of another submission/);
});

const paged =
  (link, size = 3) =>
  (books, { query, path }) => {
    const page = Number(query.get("page") ?? /\d+/.exec(path)?.[0] ?? 1);
    const rows = books.slice((page - 1) * size, page * size);
    return tableOf(rows) + (page * size < books.length ? link(page + 1, rows) : "");
  };

const byButton = (books) => `<div id="list"></div><button id="on">›</button><script>
  const pages = ${JSON.stringify([0, 3, 6].map((from) => tableOf(books.slice(from, from + 3))))};
  (on.onclick = () => ((list.innerHTML = pages.shift()), (on.disabled = pages.length === 0)))();</script>`;

for (const [how, list] of Object.entries({
  "a link in any language": paged((next) => `<a href="?page=${next}">Weiter</a>`),
  "a link that says it is next": paged((next) => `<a rel="next" href="?token=z&page=${next}">More</a>`),
  "a number in its path": paged((next) => `<a href="/payments/page/${next}">${next}</a>`),
  "a button": byButton,
}))
  test(`a list that is paged by ${how} is read to its last page`, async (t) => {
    const routes = (books) => ({ "/payments/page/*": (request) => list(books, request) });
    const site = await openBank(t, { fates: [timedOut], before: others(7), list, routes });
    const run = await inSession(t, site, replies(pay("R-1"), claim), { ...LISTED, person: stop });
    assert.deepEqual([endOf(run), run.looks], [["success", true], []]);
  });

test("a link in a row is never followed, although it looks like the next page", async (t) => {
  const row = (payment) => rowOf(payment).replace("</tr>", '<td><a href="?void=2">Void</a></td></tr>');
  const site = await openBank(t, { fates: [timedOut], before: others(2), list: (books) => tableOf(books, row) });
  await inSession(t, site, replies(pay("R-1"), claim), LISTED);
  assert.ok(!site.requests.some(({ query }) => query.has("void")));
});

for (const [fate, ending] of [
  [timedOut, "success"],
  [lost, "in_doubt"],
])
  test(`a search in the address ${fate === lost ? "that only repeats its words is no receipt" : "finds the payment"}`, async (t) => {
    const list = (books, { query }) => {
      const found = books.filter(({ invoice }) => invoice === query.get("q"));
      return `<p>${found.length} found for ${query.get("q").replace("&", "&amp;")}</p>${tableOf(found)}`;
    };
    const site = await openBank(t, { fates: [fate], before: others(2), list });
    const task = { inputs: { ref: "R&D-1" }, policy: { receipts: ["/payments?q={{ref}}"] } };
    const run = await inSession(t, site, replies(pay("R&D-1"), claim), { task, receiptWaitMs: 0, person: stop });
    assert.equal(endOf(run)[0], ending);
  });

for (const [what, list, said] of [
  ["is missing", (_, __, response) => void response.writeHead(404).end("No"), /It is missing \(404\)/],
  ["needs a sign-in", () => SIGN_IN_FORM, /It needs a sign-in/],
  ["fails", (_, __, response) => void response.writeHead(500).end("Oh"), /The site answered 500/],
  ["hangs up", (_, { raw }) => void raw.socket.destroy(), /It could not be read/],
  [
    "reads by a POST that is not known to save nothing",
    () => '<script>fetch("/rows", { method: "POST" })</script>',
    /tried to send POST \S+\/rows, which was blocked/,
  ],
])
  test(`a receipts page that ${what} settles nothing, and the request says so`, async (t) => {
    const site = await openBank(t, { fates: [timedOut], list });
    const run = await inSession(t, site, insisting(), LISTED);
    assert.deepEqual([site.writes.length, receiptsOf(run)], [1, ["person"]]);
    assert.match(run.asked[0].summary, said);
    assert.equal(run.asked[0].proposal.looked[0].url, `${site.url}/payments`);
  });

test("a list that reads by POST, with a login in session storage, is read once that POST is named", async (t) => {
  const list = () => `<div id="list"></div><script>
    fetch("/rows", { method: "POST", body: sessionStorage.token }).then(async (rows) => (list.innerHTML = await rows.text()))</script>`;
  const routes = (books) => ({ "POST /rows": ({ body }) => (body === "mine" ? tableOf(books) : "") });
  const fields = `${FIELDS}<script>sessionStorage.token = "mine"</script>`;
  const site = await openBank(t, { fates: [timedOut], list, routes, fields });
  const policy = { ...LISTED.policy, safeToRepeat: ["POST /rows"] };
  assert.deepEqual(receiptsOf(await inSession(t, site, insisting(), { ...LISTED, policy })), ["page"]);
});

for (const [what, list] of Object.entries({
  "in an error message": () => '<div role="alert">Payment R-1 of 100.00 has failed.</div>',
  "in a message that is shown once": (() => {
    let times = 0;
    return () => (times++ === 0 ? "<p>Payment R-1 of 100.00 has failed.</p>" : "");
  })(),
  "in a row that is marked red": () =>
    tableOf([{ invoice: "R-1", amount: 100 }]).replace(
      "</td></tr>",
      '</td><td style="color: crimson">Fehler</td></tr>',
    ),
  "in the fields of a form": () =>
    '<table><tr><th>A</th><th>B</th></tr><tr><td><input value="R-1"></td><td><textarea>100.00</textarea></td></tr></table>',
}))
  test(`a list that repeats the values ${what} is no receipt`, async (t) => {
    const site = await openBank(t, { fates: [lost], list: () => (site.writes.length > 0 ? list() : "") + tableOf([]) });
    assert.equal(
      endOf(await inSession(t, site, replies(pay("R-1"), claim), { ...LISTED, person: stop }))[0],
      "in_doubt",
    );
  });

const RESENDING = { ...LISTED, resendIfAbsentMs: 1000 };
const payBoth = () => replies(pay("R-1"), pay("R-2"), pay("R-2"), claim);

test("an agent that may resend does so once a list that showed the last payment still lacks this one", async (t) => {
  const site = await openBank(t, { fates: [booked, lost, booked] });
  const run = await inSession(t, site, payBoth(), RESENDING);
  assert.deepEqual([endOf(run), site.paid(), questions(run), run.looks], [["success", true], ["R-1", "R-2"], [], []]);
  assert.deepEqual(
    run.result.writes.map(({ settled }) => settled),
    [undefined, "absent", undefined],
  );
});

test("an agent that may resend waits out its owner's time for a payment that is booked late", async (t) => {
  let [book, readings] = [undefined, 0];
  const late = (later, response) => ((book = later), void response.writeHead(504).end());
  const list = (books) => (book && ++readings === 3 && book(), tableOf(books));
  const site = await openBank(t, { fates: [booked, late], list });
  const run = await inSession(t, site, payBoth(), { ...RESENDING, resendIfAbsentMs: 60_000 });
  assert.deepEqual([endOf(run), site.writes.length, questions(run)], [["success", true], 2, []]);
});

for (const [why, bank, agent = RESENDING] of [
  ["its owner has not said how late the site can be", {}, LISTED],
  ["the list has never shown a payment", { list: () => tableOf(others(2)) }],
  [
    "the list has come to need a further page that cannot be found",
    {
      list: (books) => tableOf(books.slice(0, 1)) + (books.length > 1 ? "<button>Mehr</button>" : ""),
      fates: [booked, timedOut],
    },
  ],
  [
    "a record with its amount has come, under a reference of the site's own",
    {
      list: (books) => tableOf(books.map((each) => (each.invoice === "R-2" ? { ...each, invoice: "ZX000002" } : each))),
      fates: [booked, timedOut],
    },
  ],
  [
    "a record like it has come",
    {
      list: (books) => tableOf(books.map((each) => (each.invoice === "R-2" ? { ...each, amount: 119 } : each))),
      fates: [booked, timedOut],
    },
  ],
])
  test(`nothing is sent again unasked if ${why}`, async (t) => {
    const site = await openBank(t, { fates: [booked, lost], ...bank });
    const run = await inSession(t, site, payBoth(), { ...agent, person: stop });
    assert.deepEqual([endOf(run)[0], site.writes.length, questions(run)], ["in_doubt", 2, ["repeat"]]);
  });
