import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { openSite } from "../support/browser.js";
import { agGridRoutes, COLUMNS, invoices, pagedList, pageOfList, rowsHtml, tableHtml } from "../support/tables.js";
import { refIn } from "../support/view.js";

const extract = (browser, next, table = /- (table|grid)\b/.exec(browser.page)[0]) =>
  browser.call([
    "browser_extract",
    { ref: refIn(browser.page, table), name: "list", next: next && refIn(browser.page, next) },
  ]);

const fileOf = async ({ files, artifacts }, name = "list.csv") =>
  parse(await artifacts.get(files.find((file) => file.name === name).content), { bom: true });

async function assertCopied(browser, result, rows, columns = COLUMNS) {
  assert.ok(result.ok, result.text);
  assert.deepEqual(await fileOf(browser), [columns, ...rows]);
}

const postPager = ({
  page,
  isLast,
}) => `<form method="post" action="/"><input type="hidden" name="page" value="${page + 1}">
  <label>Search <input name="q" value="all"></label><button ${isLast ? "disabled" : ""}>Weiter</button></form>`;
const postedList = (total, onPost = () => false) => ({
  "/": pageOfList({ total, pager: postPager }, 1),
  "POST /": async ({ form }) => (await onPost(+form.page)) || pageOfList({ total, pager: postPager }, +form.page),
});

test("a list is copied across its pages, and checked against the total that it states", async (t) => {
  const { browser } = await openSite(t, { "/": pagedList({ total: 34 }) });
  const result = await extract(browser, 'link "Next"');
  await assertCopied(browser, result, invoices(34));
  assert.match(result.text, /^Copied 34 rows from 4 pages into "list.csv". That is all: .*31–34 of 34/);
  assert.match(result.text, /Columns: \["Invoice","Vendor".*\n\["INV-00001"/);
});

for (const [kind, pager, control] of [
  [
    "numbered links",
    ({ page, isLast }) => `<b>${page}</b> ${isLast ? "" : `<a href="?page=${page + 1}">${page + 1}</a>`}`,
    'link "2"',
  ],
  [
    "a link that goes round to the first page",
    ({ page, isLast }) => `<a href="?page=${isLast ? 1 : page + 1}">›</a>`,
    'link "›"',
  ],
  [
    "a link that is switched off by its class",
    ({ page, isLast }) =>
      `<li class="${isLast ? "disabled" : ""}"><a class="disabled:dim" href="?page=${page + 1}">次へ</a>`,
    'link "次へ"',
  ],
])
  test(`pages are turned by ${kind}`, async (t) => {
    const { browser } = await openSite(t, { "/": pagedList({ total: 25, pager }) });
    await assertCopied(browser, await extract(browser, control), invoices(25));
  });

test("a copy that lacks rows says so, and fails its call", async (t) => {
  const early = ({ page }) => (page < 2 ? '<a href="?page=2">Next</a>' : "");
  const { browser } = await openSite(t, {
    "/": pagedList({ total: 34 }),
    "/early": pagedList({
      total: 1234,
      pager: early,
      says: (at) => `全${at.total}件中 ${at.first}～${at.last}件を表示`,
    }),
    "/pages": pagedList({ total: 34, pager: early, says: ({ page }) => `Seite ${page} von 4` }),
    "/count": pagedList({ total: 34, pager: early, says: () => "34 Rechnungen" }),
    "/broken": (request) =>
      request.query.get("page") === "3" ? "<h1>Sign in</h1>" : pagedList({ total: 34 })(request),
    "/moving": (request) => pagedList({ total: request.query.has("page") ? 15 : 14 })(request),
  });
  const at = async (url, next = 'link "Next"') => (
    await browser.call(["browser_navigate", { url }]),
    extract(browser, next)
  );
  assert.match((await at("/count")).text, /20 rows.*"34 Rechnungen". If that counts this list, rows are missing/);
  for (const [url, words, next] of [
    ["/", /10 rows.*1–10 of 34.*give next/, null],
    ["/?page=2", /24 rows.*did not begin on the first page/],
    ["/early", /20 rows.*全1234件中.*could not reach the end/],
    ["/pages", /20 rows.*Seite 2 von 4.*could not reach the end/],
    ["/moving", /15 rows.*changed meanwhile.*of 14/],
    ["/broken", /20 rows.*could not reach the end. The page that came has no such table/],
  ]) {
    const { ok, text } = await at(url, next);
    assert.deepEqual([ok, text.startsWith("INCOMPLETE.")], [false, true], text);
    assert.match(text, words);
  }
  assert.match((await at("/count?page=3", null)).text, /INCOMPLETE.*may not be the first page/);
});

test("cells are copied as they are drawn, and stay text in a spreadsheet", async (t) => {
  const { browser } = await openSite(
    t,
    `<table><thead style="text-transform:uppercase"><tr><th rowspan="2"><th rowspan="2">Vendor <i aria-hidden="true">sort</i><th colspan="2">Amount<th hidden>Id
      <tr><th>Debit<th>Credit<tr><td><td><input value="filter"><td><td></thead>
    <tr><td><input type="checkbox" checked><td rowspan="2">Acme<br>Ltd<td>007<td>-<td hidden>1
    <tr><td><td><td><input value="1 250,50">
    <tr hidden><td><td>Gone<td>1<td>1
    <tr><td colspan="4">Older
    <tr><td><td>=cmd|calc<td colspan="2"><table><tr><td>in<td>ner</table>
    <tfoot><tr><td><td>Total<td>7<td>1</table>`,
  );
  const result = await extract(browser);
  const columns = ["Column 1", "Vendor", "Amount / Debit", "Amount / Credit"];
  const rows = [
    ["✓", "Acme\nLtd", "007", "'-"],
    ["", "Acme\nLtd", "", "1 250,50"],
    ["", "'=cmd|calc", "in\nner", ""],
  ];
  await assertCopied(browser, result, rows, columns);
  assert.match(result.text, /Left out: 2 rows .*"Older"/);
  const where = [{ column: "Vendor", is: "=", value: "=cmd|calc" }];
  assert.match((await browser.call(["browser_query_file", { file: "list.csv", where }])).text, /^1 of 3 rows/);
});

test("a header in a table of its own, and one in plain bold cells, name the columns", async (t) => {
  const { browser } = await openSite(t, {
    "/": `${tableHtml([])}<div style="height:100px;overflow:auto"><table>${rowsHtml(invoices(30))}</table></div>`,
    "/old": `<table><tr><td><b>${COLUMNS.join("</b><td><b>")}</b>${rowsHtml(invoices(3))}</table>`,
  });
  await assertCopied(browser, await extract(browser), invoices(30));
  await browser.call(["browser_navigate", { url: "/old" }]);
  await assertCopied(browser, await extract(browser), invoices(3));
});

test("rows that a button or scrolling adds are copied once", async (t) => {
  const more = `<script>let n = 40; const more = async () => { const text = await (await fetch("/more?from=" + n)).text();
    n += 40; document.querySelector("tbody").insertAdjacentHTML("beforeend", text); if (n >= 120) document.querySelector("button")?.remove(); }</script>`;
  const { browser } = await openSite(t, {
    "/": `<button onclick="more()">Load more</button>${tableHtml(invoices(40))}${more}`,
    "/endless": `${tableHtml(invoices(40))}<p id="end">…</p>${more}<script>
      new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && n < 120 && more()).observe(end)</script>`,
    "/more": ({ query }) => rowsHtml(invoices(40, +query.get("from"))),
  });
  await assertCopied(browser, await extract(browser, 'button "Load more"'), invoices(120));
  await browser.call(["browser_navigate", { url: "/endless" }]);
  await assertCopied(browser, await extract(browser), invoices(120));
});

test("a grid that reuses its rows, and numbers none, is copied with its equal rows", async (t) => {
  const rows = invoices(150).map((cells, at, all) => (at > 60 && at < 66 ? all[60] : cells));
  const { browser } = await openSite(
    t,
    `<div role="grid"><div role="row">${COLUMNS.map((name) => `<span role="columnheader">${name}</span>`).join("")}</div>
    <div id="port" style="height:300px;overflow:auto"><div id="all" style="height:4500px;position:relative"></div></div></div><script>
    const rows = ${JSON.stringify(rows)};
    all.innerHTML = '<div role="row" style="position:absolute;height:30px">${'<span role="gridcell"></span>'.repeat(5)}</div>'.repeat(12);
    (port.onscroll = () => [...all.children].forEach((row, place) => {
      const first = Math.min(Math.floor(port.scrollTop / 30), 138), at = first + ((place - first) % 12 + 12) % 12;
      row.style.top = at * 30 + "px";
      rows[at].forEach((text, column) => (row.children[column].textContent = text));
    }))();</script>`,
  );
  await assertCopied(browser, await extract(browser), rows);
});

test("AG Grid is copied from wherever it stands, with its pinned column and those out of view", async (t) => {
  const columns = [...COLUMNS, ...Array.from({ length: 9 }, (_, at) => `Note ${at + 1}`)];
  const rows = invoices(90).map((cells, row) => [...cells, ...columns.slice(5).map((_, at) => `n${row}.${at}`)]);
  const options = "rowData, defaultColDef: { filter: true, floatingFilter: true }";
  const { browser } = await openSite(t, agGridRoutes(rows, { columns, options }));
  await browser.call(
    ["browser_click", { x: 300, y: 200 }],
    ["browser_scroll", { x: 600, y: 300, direction: "down", amount: 10 }],
  );
  const result = await extract(browser);
  await assertCopied(browser, result, rows, columns);
  assert.match(result.text, /That is all/);
});

test("AG Grid is copied through its own pager, and while it loads its rows in blocks", async (t) => {
  const paged = await openSite(
    t,
    agGridRoutes(invoices(120), { options: "rowData, pagination: true, paginationPageSize: 50" }),
  );
  await assertCopied(paged.browser, await extract(paged.browser, 'button "Next Page"'), invoices(120));
  const options = `rowModelType: "infinite", cacheBlockSize: 40, datasource: { getRows: ({ startRow, endRow, successCallback }) =>
    setTimeout(() => successCallback(rowData.slice(startRow, endRow), endRow >= 130 ? 130 : -1), 300) }`;
  const { browser } = await openSite(t, agGridRoutes(invoices(130), { options }));
  await assertCopied(browser, await extract(browser), invoices(130));
});

test("a table in a frame of another site is followed from page to page", async (t) => {
  const framing = ({ headers }) =>
    `<iframe width="900" height="600" src="http://${headers.host.replace("127.0.0.1", "localhost")}/list"></iframe>`;
  const { browser } = await openSite(t, { "/": framing, "/list": pagedList({ total: 25 }) });
  await assertCopied(browser, await extract(browser, 'link "Next"'), invoices(25));
});

test("paging by POST is journaled, is no repeat, and works for a task that may run no script", async (t) => {
  const { browser, site } = await openSite(t, postedList(45), { policy: { askBefore: ["Pay"] } });
  assert.match((await browser.call(["browser_evaluate", { code: "1" }])).text, /may not run scripts/);
  await assertCopied(browser, await extract(browser, 'button "Weiter"'), invoices(45));
  assert.deepEqual(
    site.writes.map(({ form }) => form.page),
    ["2", "3", "4", "5"],
  );
  assert.deepEqual(browser.outcomes(), Array(4).fill("answered 200"));
});

test("each turn of a page passes the policy and the rules for approval", async (t) => {
  const allowedActions = ["extract"];
  const strict = await openSite(t, postedList(25), { policy: { allowedActions } });
  assert.match(
    (await extract(strict.browser, 'button "Weiter"')).text,
    /INCOMPLETE.*10 rows.*does not allow actions of the type click/,
  );
  const { browser, site } = await openSite(t, postedList(25), { policy: { askBeforeRequest: ["POST /"] } });
  assert.equal(await extract(browser, 'button "Weiter"'), undefined);
  assert.deepEqual([await browser.decide(), site.writes.length], [undefined, 1]);
  assert.match((await browser.decide("a person did not approve it")).text, /INCOMPLETE.*20 rows.*did not approve/);
  assert.deepEqual([strict.site.writes.length, site.writes.length], [0, 1]);
});

test("a control that does something else is not pressed again and again", async (t) => {
  let paid = 0;
  const list = () => `<form method="post"><button>Pay first</button></form>
    ${tableHtml(invoices(8, paid)).replace("Paid", "<button>Undo</button>")}`;
  const { browser, site } = await openSite(t, { "/": list, "POST /": () => (paid++, list()) });
  assert.match((await extract(browser, 'button "Undo"')).text, /belongs to one of the rows/);
  assert.match((await extract(browser, 'button "Pay first"')).text, /INCOMPLETE.*did not turn the page/);
  assert.equal(site.writes.length, 1);
});

test("a copy goes on in a new browser from the page that it had reached", async (t) => {
  let isDown = true;
  const list = (request) => (isDown && request.query.get("page") === "5" ? "Sorry" : pagedList({ total: 65 })(request));
  const { browser, site } = await openSite(t, { "/": list });
  const { checkpoint } = browser;
  await extract(browser, 'link "Next"');
  [isDown, browser.checkpoint, site.requests.length] = [false, checkpoint, 0];
  const next = await browser.recover();
  const result = await extract(next, 'link "Next"');
  await assertCopied(next, result, invoices(65));
  assert.match(result.text, /An earlier call had copied 40/);
  assert.deepEqual(
    site.requests.flatMap(({ query }) => query.get("page") ?? []),
    ["4", "5", "6", "7"],
  );
});

test("a list that pages by POST is gone through again in a new browser, with no question about repeats", async (t) => {
  let isDown = true;
  const { browser } = await openSite(
    t,
    postedList(45, (page) => isDown && page === 4 && "Sorry"),
  );
  const { checkpoint } = browser;
  await extract(browser, 'button "Weiter"');
  [isDown, browser.checkpoint] = [false, checkpoint];
  const next = await browser.recover();
  await assertCopied(next, await extract(next, 'button "Weiter"'), invoices(45));
});

test("a table has no secret in it, and replaces no other file", async (t) => {
  const secrets = { KEY: { hosts: ["example.com"], value: () => "hunter2-hunter2" } };
  const files = [{ name: "given.csv", data: "a" }];
  const { browser } = await openSite(t, tableHtml([["Key", "hunter2-hunter2"]], ["Name", "Value"]), { secrets, files });
  await assertCopied(browser, await extract(browser), [["Key", "{{secret:KEY}}"]], ["Name", "Value"]);
  const again = await browser.call(["browser_extract", { ref: refIn(browser.page, "table"), name: "given" }]);
  assert.match(again.text, /has another file named "given.csv"/);
});

test("a table file is filtered, counted and summed as its numbers are written", async (t) => {
  const files = [
    {
      name: "de.csv",
      data: "Nr;Firma;Betrag;Datum\n007;Acme;1.250,10 €;2027-01-02\n7;Bolt;0,20 €;2027-02-01\nA-3;Acme;-50,00 €;2027-02-03\nA-4;Acme;5,00 $;\nSumme;;1.205,30;",
    },
    { name: "odd.csv", data: 'Invoice,Amount\nA,"1,250"\nB,"2,000"' },
  ];
  const { browser } = await openSite(t, "<h1>Files</h1>", { files });
  const query = async (input) => (await browser.call(["browser_query_file", { file: "de.csv", ...input }])).text;
  const only = (column, is, value) => ({ where: [{ column, is, value }] });
  assert.match(
    await query({ sum: "Betrag" }),
    /^4 of 4 rows. The sum of "Betrag" is 1200.3 € and 5 \$. Row 6 .* left out/,
  );
  assert.match(await query(only("Nr", "=", "7")), /^1 of 4[^]*"Bolt"/);
  assert.match(await query(only("Betrag", "=", "1250.1")), /^1 of 4[^]*"007"/);
  assert.match(await query(only("Datum", ">=", "2027-02-01")), /^2 of 4/);
  assert.match(
    await query({ group_by: "firma", sum: "Betrag" }),
    /\["Acme","3","1200.1 € and 5 \$"\]\n\["Bolt","1","0.2 €"\]/,
  );
  await query({ ...only("Betrag", "<", "1"), save_as: "small" });
  assert.deepEqual(
    (await fileOf(browser, "small.csv")).map(([number]) => number),
    ["Nr", "7", "A-3"],
  );
  assert.match(await query({ sum: "Amount" }), /no column "Amount". Its columns are: "Nr"/);
  assert.match(await query(only("Firma", "<", "B")), /compares only numbers, and dates/);
  assert.match(await query({ file: "odd.csv", sum: "Amount" }), /"1,250" .* can be read in two ways/);
  assert.match(await query({ file: "odd.csv", sum: "Amount", decimal_mark: "." }), /is 3250\./);
});
