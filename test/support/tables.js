// Lists as sites draw them, each with the rows that a copy must have.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

export const COLUMNS = ["Invoice", "Vendor", "Date", "Amount", "Status"];
const VENDORS = ["Harbour Paper", "O'Brien & Sons", 'Łódź "Nowa", s.a.', "山田商事"];

export const invoiceAt = (at) => [
  `INV-${String(at + 1).padStart(5, "0")}`,
  VENDORS[at % VENDORS.length],
  `2027-01-${String((at % 28) + 1).padStart(2, "0")}`,
  (((at * 7919) % 500_000) / 100 + 1).toFixed(2),
  at % 3 ? "Open" : "Paid",
];

export const invoices = (length, from = 0) => Array.from({ length }, (_, at) => invoiceAt(from + at));

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export const rowsHtml = (rows) => rows.map((cells) => `<tr><td>${cells.map(escaped).join("<td>")}`).join("");

export const tableHtml = (rows, columns = COLUMNS) =>
  `<table><thead><tr><th>${columns.join("<th>")}</thead><tbody>${rowsHtml(rows)}</tbody></table>`;

/** One page of `total` invoices. `pager` and `says` get `{ page, first, last, total, isLast }`. */
export function pageOfList({ total, size = 10, pager = linkPager, says = rangeWords }, page) {
  const [first, last] = [(page - 1) * size + 1, Math.min(page * size, total)];
  const place = { page, first, last, total, isLast: last >= total };
  return `<h1>Invoices</h1><nav>${pager(place)}</nav>${tableHtml(invoices(last - first + 1, first - 1))}<p>${says(place)}</p>`;
}

export const linkPager = ({ page, isLast }) => (isLast ? "<span>Next</span>" : `<a href="?page=${page + 1}">Next</a>`);
export const rangeWords = ({ first, last, total }) => `Showing ${first}–${last} of ${total.toLocaleString("en")}`;

export const pagedList = (options) => (request) => pageOfList(options, Number(request.query.get("page") ?? 1));

const AG_GRID = join(
  dirname(createRequire(import.meta.url).resolve("ag-grid-community")),
  "../ag-grid-community.min.js",
);

/** The routes of a real AG Grid whose first column is pinned. `options` is the source of further grid options. */
export function agGridRoutes(rows, { columns = COLUMNS, options = "rowData" } = {}) {
  const columnDefs = columns.map((headerName, at) => ({ headerName, field: `${at}`, pinned: at === 0 && "left" }));
  return {
    "/": `<div id="grid" style="height:600px"></div><script src="/ag.js"></script><script>
      fetch("/rows").then((answer) => answer.json()).then((all) => {
        const rowData = all.map((cells) => ({ ...cells }));
        agGrid.createGrid(grid, { columnDefs: ${JSON.stringify(columnDefs)}, ${options} });
      });</script>`,
    "/ag.js": (_, response) => void response.setHeader("content-type", "text/javascript").end(readFileSync(AG_GRID)),
    "/rows": (_, response) => void response.end(JSON.stringify(rows)),
  };
}
