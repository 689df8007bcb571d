// Lists and cells that invite a copy which looks whole and is not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { openSite } from "../support/browser.js";
import { COLUMNS, invoices, rowsHtml, tableHtml } from "../support/tables.js";
import { refIn } from "../support/view.js";

const paged = (draw) => (request, response) => draw(Number(request.query.get("page") ?? 1), response);
const fiveOn = (page) => tableHtml(invoices(5, page * 5 - 5));
const linkTo = (page, name = "Next") => `<a href="?page=${page}">${name}</a>`;
const withRow = (table, row) => table.replace("</tbody>", `<tr>${row}</tbody>`);
const button = (code) => `${fiveOn(1)}<button onclick='${code}'>Next</button>`;
const amounts = (...cells) =>
  tableHtml(
    cells.map((cell, at) => [`Vendor ${"ABC"[at]}`, cell]),
    ["Vendor", "Amount"],
  );
const [LINK, BUTTON] = ['link "Next"', 'button "Next"'];

const LISTS = {
  "a page that fails": [
    paged((page, response) => (page === 1 ? fiveOn(1) : ((response.statusCode = 500), tableHtml([]))) + linkTo(2)),
    LINK,
    /^INCOMPLETE.*answered 500/,
  ],
  "data that fails": [button('fetch("/broken")'), BUTTON, /^INCOMPLETE.*answered 503/],
  "other columns": [
    paged((page) => (page === 1 ? fiveOn(1) + linkTo(2) : tableHtml(invoices(5, 5), COLUMNS.with(3, "Debit")))),
    LINK,
    /^INCOMPLETE.*Page 2 has other columns/,
  ],
  "a row that says Loading": [
    button(`const rows = document.querySelector("tbody"); rows.innerHTML = "<td colspan=5>Loading"; this.disabled = true;
      setTimeout(async () => (rows.innerHTML = await (await fetch("/rows")).text()), 1200)`),
    BUTTON,
    /^Copied 10 rows from 2 pages/,
  ],
  "a pager with dots": [
    paged(
      (page) =>
        fiveOn(page) +
        [`1 ${linkTo(2, "2")} ${linkTo(3, "...")}`, `1 2 ${linkTo(3, "...")}`, `${linkTo(2, "...")} 3`][page - 1],
    ),
    'link "2"',
    /^Copied 15 rows from 3 pages/,
  ],
  "a total among the rows": [
    `${withRow(fiveOn(1), "<th colspan=3>Sum<td>99<td>")}<p>1–5 of 15</p>`,
    undefined,
    /^INCOMPLETE. Copied 5 /,
  ],
  "a second header": [
    `${withRow(fiveOn(1), `<th>${COLUMNS.join("<th>")}`)}<p>1–5 of 5</p>`,
    undefined,
    /^Copied 5 .*That is all/,
  ],
  "a page size that is no count": [
    `<h1>57 invoices</h1>${fiveOn(1)}<p>5 per page</p>`,
    undefined,
    /Check that.*57 invoices/,
  ],
  "a date that is no count": [`<h1>1–5 March ${new Date().getFullYear()}</h1>${fiveOn(1)}`, undefined, /^Copied 5 /],
  "a count of something else": [`${fiveOn(1)}<p>5 invoices, 12 vendors</p>`, undefined, /^Copied 5 /],
};

const SUMS = {
  "a dash for no cents": [amounts("100,–", "50,25"), /is 150.25\./],
  "cents alone": [amounts("$.50", "$1.00"), /is 1.5 \$/],
  "a long minus": [amounts("100.00", "–40.00"), /is 60\./],
  "a minus from a style": [
    `<style>i::before { content: "-" }</style>${amounts("9.00", "X")}`.replace(">X<", '><i class="n">4.00</i><'),
    /is 5\./,
  ],
  "raised cents": [amounts("9.00", "X").replace(">X<", ">12<sup>50</sup><"), /"12\^50".*no number/],
  "an unknown sign": [amounts("900", "▲400"), /"▲400".*no number/],
  "other digits": [amounts("900", "١٠٠"), /no number/],
  "an amount for two rows": [
    "<table><tr><th>Line<th>Amount<tr><td>a<td rowspan=2>9<tr><td>b</table>",
    /span several rows/,
  ],
  "a row that is no total": [amounts("10", "20", "30"), /is 60\./, { keep_totals: true }],
};

async function openPages(t, cases) {
  const { browser } = await openSite(t, {
    ...Object.fromEntries(Object.values(cases).map(([page], at) => [`/${at}`, page])),
    ...{ "/": "<h1>Lists</h1>", "/rows": rowsHtml(invoices(5, 5)) },
    "/broken": (_, response) => void response.writeHead(503).end(),
  });
  async function copy(name, next) {
    await browser.call(["browser_navigate", { url: `/${Object.keys(cases).indexOf(name)}` }]);
    const refs = { ref: refIn(browser.page, "- table"), next: next && refIn(browser.page, next) };
    return browser.call(["browser_extract", { ...refs, name }]);
  }
  return { browser, copy };
}

test("a copy ends where its list does, or says that it has not", async (t) => {
  const { browser, copy } = await openPages(t, LISTS);
  for (const [name, [, next, wanted]] of Object.entries(LISTS))
    await t.test(name, async () => {
      assert.match((await copy(name, next)).text, wanted);
      const [, ...rows] = parse(await browser.artifacts.get(browser.files.at(-1).content));
      assert.deepEqual(rows, invoices(rows.length));
    });
});

test("a sum is right, or is refused", async (t) => {
  const { browser, copy } = await openPages(t, SUMS);
  for (const [name, [, wanted, options]] of Object.entries(SUMS))
    await t.test(name, async () => {
      await copy(name);
      assert.match(
        (await browser.call(["browser_query_file", { file: `${name}.csv`, sum: "Amount", ...options }])).text,
        wanted,
      );
    });
});
