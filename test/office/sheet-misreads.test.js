// Each refusal stands beside the honest sheets that come nearest to it, which must be read.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as xlsx from "@e965/xlsx";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { parseSheet } from "../../dist/src/sheets/parse-sheet.js";

const wanted = ["Payee", "Amount"];
const read = (content) => parseSheet(content, { wanted });
const refused = (content, message) => assert.rejects(read(content), { name: "UsageError", message }, String(content));

async function payments(content) {
  const { columns, rows } = await read(content);
  return rows.map(({ cells }) => wanted.map((name) => cells[columns.indexOf(name)]).join(" "));
}

/** Its lines are written with " / " between them. */
const csv = (lines) => lines.replaceAll(" / ", "\n");
const page = (rows, css = "") => `<style>${css}</style><table><tr><th>Payee<th>Amount${rows}</table>`;
const ACME = "<tr><td>Acme<td>100";

function workbook(rows, bookType = "xlsx") {
  const book = xlsx.utils.book_new(xlsx.utils.aoa_to_sheet([wanted, ...rows]), "May");
  return xlsx.write(book, { type: "buffer", bookType });
}

test("a total is refused by its figures and its place, whatever its label says", async () => {
  const ids = "Invoice,Payee,Amount,Currency / R-1,Acme,100,EUR / R-2,Bolt,250,USD";
  for (const [lines, row] of [
    ["Invoice,Payee,Amount / R-1,Acme,100 / R-2,Bolt,- / R-3,Crane,250 / ,Razem,350", 5],
    ["Payee,Amount / Acme,100 / Acme,250 / Acme Ergebnis,350 / Bolt,40 / Bolt Ergebnis,40 / Gesamtergebnis,390", 4],
    ["Payee,Amount / Bolt,40 / Acme Ltd,100 / Acme Ltd,250 / Suma Acme Ltd,350 / Crane,9", 5],
    ["Payee,Amount / Acme,100 / Bolt,250 / Razem,350 / Printed by,jsmith", 4],
    ["Payee,Amount / Acme,100 / Bolt,250 / Netto,350 / MwSt,66.50 / Brutto,416.50", 4],
    ["Date,Payee,Amount / 2026-12-01,Acme,100 / 2026-12-05,Bolt,250 / 2026-12-09,Crane,70 / 2026-12-31,Razem,420", 5],
    ["Invoice,Payee,Amount / 1001,Acme,100 / 1002,Bolt,250 / 2,Razem,350", 4],
    ["Invoice,Payee,Amount / 1,Acme,100 / 2,Bolt,250 / 2,Razem,350", 4],
    ["Invoice,Payee,Amount / R 1,Acme,100 / R 2,Bolt,250 / Summe 2026,Alle,350", 4],
    ["Invoice,Payee,Amount / R 1,Acme,100 / Summe 2026,,100", 3],
    [`${ids} / ,Razem EUR,100, / ,Razem USD,250,`, 4],
    [`${ids} / R-3,Crane,70,EUR / ,Razem,250,USD / ,Razem,170,EUR`, 6],
  ])
    await refused(csv(lines), new RegExp(`^Row ${row} .*seems to be a total. Delete it`));
});

test("an honest row that happens to be a sum runs, with a warning only if a total could look the same", async () => {
  for (const [lines, warned] of [
    ["Invoice,Payee,Amount / R-1,Acme,100 / R-2,Bolt,250 / AB-7,Crane,350 / R-4,Drum,700"],
    ["Invoice,Payee,Amount / 0,Acme,100 / 1,Bolt,250 / 2,Crane,350"],
    ["Invoice,Payee,Amount / R 1,Acme,5 / R 2,Bolt,7 / R 3,Crane,9"],
    ["Invoice,Payee,Amount / 11,Acme,100 / 12,Acme,250 / 13,Acme North,350"],
    ["Invoice,Payee,Amount / R-1,Bolt,7 / R-2,Acme,100 / ,Acme,100"],
    ["Payee,Amount / Acme,100 / Acme North,100 / Bolt,100 / Crane,100"],
    ["Date,Payee,Amount / 2026-12-01,Acme,100 / 2026-12-05,Bolt,250 / 2026-12-31,Crane,350", 4],
    ["Payee,Amount / Acme,100 / Bolt,250 / Crane,350 / Drum,20", 4],
    ["Payee,Amount / Acme,100 / Bolt,100", 3],
    ["Payee,Amount / Bolt,7 / Acme,100 / Acme,250 / Acme North,350 / Acme North,20"],
    ["Payee,Amount,Fee / Acme,100,5 / Bolt,30,- / Crane,20,5"],
    ["Invoice,Payee,Amount,Note / R-1,Acme,100,May 2026 / R-2,Bolt,100,"],
  ]) {
    const { rows, notes } = await read(csv(lines));
    assert.equal(rows.length, lines.split(" / ").length - 1, lines);
    assert.match(notes.join(), warned ? new RegExp(`^Row ${warned} .*If it is a total`) : /^$/, lines);
  }
});

test("a formula that adds up other rows makes a total, and one that takes them off or counts on does not", async () => {
  const book = (f) =>
    workbook([
      ["Acme", 100],
      ["Bolt", 250],
      ["Crane", { t: "n", v: 7, f }],
      ["Drum", 9],
    ]);
  for (const formula of ["B2+B3", "SUM(B2:B3)*0.98", "ROUND(1.19*(B2+B3),2)", "SUM(B2:B3)-B9", "SUM(B3)"])
    await refused(book(formula), /Row 4 has the formula .*seems to be a total/);
  for (const formula of [
    "B3+1",
    "1000-B2-B3",
    "1000-(B2+B3)",
    "MAX(B$2:B3)+1",
    'IF(B3+0>0,B3+1,"")',
    "C4+D4",
    "Old!B2+Old!B3",
    "C4/SUM(Bills[Net])",
    "SUMIF(Lines[Payee],A4,Lines[Net])",
  ])
    assert.equal((await payments(book(formula)))[2], "Crane 7", formula);
});

test("a value that a separator has split is refused even if the cell that it pushes out is empty", async () => {
  for (const rows of [
    "Acme,1,250.00,",
    "Acme,1,250.00, / Bolt,70.00,",
    "Acme,12,50, / Bolt,7,",
    "Acme, Inc,100, / Bolt,7,",
  ])
    await refused(csv(`Payee,Amount,Note / ${rows}`), /Row 2 has more cells than the header.*needs quotes/);
  for (const lines of [
    "Payee,Amount / Acme,250.00, / Bolt,70.00",
    "Payee,Count,Amount / Acme,1,250.00, / Bolt,2,70.00,",
    "Payee;Count;Amount / Acme;1;250.00; / Bolt;2;70.00",
  ])
    assert.deepEqual(await payments(csv(lines)), ["Acme 250.00", "Bolt 70.00"], lines);
});

test("a stray quote does not swallow the rows up to the next quote", async () => {
  await refused(csv('Payee,Amount / "Acme,100 / Bolt,250 / "Crane",70'), /Row 2 opens a quote.*Close or delete/);
  assert.deepEqual(await payments('Payee,Amount\r\n"""Acme""\r\nLtd",100\r\n"Bolt" 5",250'), [
    '"Acme"\nLtd 100',
    '"Bolt" 5" 250',
  ]);
});

test("a second header with other columns is refused, and a cell that is a column's name is not", async () => {
  for (const header of ["Payee,Fee,Amount", "Amount,Payee,Tax"])
    await refused(csv(`Payee,Amount,Fee / Acme,100,1 / ${header} / Bolt,2,250`), /Row 3 is a second header/);
  assert.deepEqual(await payments(csv("Payee,Amount,Fee / Fee,100,")), ["Fee 100"]);
});

test("a web page is refused where its text alone would mislead", async () => {
  for (const [html, message] of [
    [page(`${ACME}<tr><td>Bolt<td>250<tfoot><tr><td>Razem<td>9350`), /Row 4 is in the table's footer/],
    [`${page(ACME)}<p>Page 2<table><tr><td>Bolt<td>250</table>`, /seems to go on in another.*"Bolt"/],
    [page(`${ACME}<sup>50</sup>`), /Row 2, column "Amount": "100⁵⁰" has raised digits/],
    [page("<tr><td>Acme<td><s>120</s>100"), /Row 2, column "Amount": .*struck out/],
    [page('<tr class="paid"><td>Acme<td>100', ".paid td { text-decoration: line-through }"), /struck out/],
    [page(`${ACME}<tr class="a gone"><td>Bolt<td>250`, "<!-- p, tr.gone { display: none } -->"), /Row 3 is hidden/],
    [page('<tr><td>Acme<td sdval="1250.5" sdnum="1033;0;#,##0">1,251'), /shows "1,251" but holds 1250.5/],
  ])
    await refused(html, message);
});

test("a web page is read as a browser shows it", async () => {
  const amount = '<tr><td>Acme<td class="sum"><span class="k">100</span>';
  for (const html of [
    `<h2>Open items</h2>${page(ACME)}`,
    page('<tr><td>Acme<td><span class="k">000</span>100', "/* keys */ td > .k { display: none }"),
    page(amount, "@media print { p { color: red } .k { display: none } } .menu .k, .k:empty { display: none }"),
    page(amount, ".sum .k { display: inline } .k { display: none }"),
    page(`${ACME}<tfoot><tr><th>Payee<th>Amount`),
    `${page(ACME)}<table><tr><td>Printed by<td>Kim</table><table><tr><th>Account<th>Balance<tr><td>Main<td>5</table>`,
  ])
    assert.deepEqual(await payments(html), ["Acme 100"], html);
  assert.deepEqual(await payments(page('<tr><td>B<sup>2</sup><td sdval="46391" sdnum="1033;0;D MMM">4 Jan')), [
    "B² 4 Jan",
  ]);
  assert.deepEqual(await payments(csv("<id>,Payee,Amount / 1,Acme,100")), ["Acme 100"]);
});

test("a date in another calendar is given in the ISO form", async () => {
  for (const z of ["[$-411]ge\\.m\\.d", '[$-411]ggge"年"m"月"d"日"', "[$-107041E]d/m/yyyy", "d/m/bbbb"])
    assert.deepEqual(await payments(workbook([["Acme", { t: "n", v: 46391, z }]])), ["Acme 2027-01-04"], z);
});

test("an ods file is judged by the text that it has saved for a number", async () => {
  const book = (w) => workbook([["Acme", { t: "n", v: 1250.5, z: "#,##0", w }]], "ods");
  assert.deepEqual(await payments(book("1250.5")), ["Acme 1250.5"]);
  await refused(book("1,251"), /shows "1,251" but holds 1250.5/);
});

test("an ods file with a filtered row is refused", async () => {
  const parts = unzipSync(workbook([["Acme", 100]], "ods"));
  const content = strFromU8(parts["content.xml"]).replace(/.*<table:table-row/s, '$& table:visibility="filter"');
  await refused(zipSync({ ...parts, "content.xml": strToU8(content) }), /hidden or filtered rows/);
});

test("a results file's counts of writes are not taken for totals, and a total of its amounts still is", async () => {
  const lines = [
    "Invoice,Amount,status,reason,result,files,approvals,writes,writes_in_doubt,task",
    "A-1,100,success,,Paid.,,,1,0,bills-1a2b",
    "A-2,250,success,,Paid.,,,1,0,bills-3c4d",
    "A-3,75,success,,Paid.,,,2,0,bills-e5f6",
  ];
  const fedBack = (...more) => parseSheet([...lines, ...more].join("\n"), { wanted: ["Invoice"] });
  assert.equal((await fedBack()).rows.length, 3);
  await assert.rejects(fedBack("All,425,,,,,,,,"), /Row 5 has in "Amount" the sum/);
});
