// A preview reads and checks a file just as a start does, and needs no server.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as xlsx from "@e965/xlsx";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { readSheet } from "../../dist/src/sheets/read-sheet.js";
import { readWorkbook } from "../../dist/src/sheets/workbook.js";
import { writeSheet } from "../../dist/src/sheets/write-sheet.js";
import { makeHome } from "../support/home.js";

const HEADER = ["Invoice", "Payee", "Amount (€)", "Due"];
const ROWS = [
  ["007", "Café Müller", "1,250.50", "2027-01-04"],
  ["120", 'Smith; "Bud", & Sons', "0.10", "2027-12-31"],
  ["123456789012", "Two\nlines", "-3.00", "2027-03-01"],
];
const INSTRUCTION = "Pay {{Payee}} {{Amount (€)}} on {{Due}}, for {{Invoice}}.";

const text = (rows = [HEADER, ...ROWS], separator = ",", end = "\n") =>
  rows
    .map((row) => row.map((cell) => (/[",;|\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(separator))
    .join("\n")
    .replaceAll("\n", end) + end;
const objects = ROWS.map((row) => Object.fromEntries(HEADER.map((name, place) => [name, row[place]])));
const escaped = (cell) => cell.replaceAll("&", "&amp;").replace("é", "&eacute;").replace("\n", "<br>");
const number = (v, z) => ({ t: "n", v, z });

/** The same rows as a spreadsheet program holds them: numbers and dates, each with a format. */
const TYPED = [
  [number(7, "000"), ROWS[0][1], number(1250.5, "#,##0.00"), number(46391, "yyyy-mm-dd")],
  [number(120), ROWS[1][1], { ...number(0.1, "0.00"), f: "1/10" }, number(46752, "m/d/yy")],
  [number(123456789012), ROWS[2][1], number(-3, "0.00"), number(46447, "yyyy-mm-dd")],
];

function workbook(sheets, { bookType = "xlsx", edit } = {}) {
  const book = xlsx.utils.book_new();
  for (const [name, rows] of Object.entries(sheets))
    xlsx.utils.book_append_sheet(book, xlsx.utils.aoa_to_sheet(structuredClone(rows)), name);
  edit?.(book);
  return xlsx.write(book, { type: "buffer", bookType });
}

async function previewer(t) {
  const client = await makeHome(t).client();
  return (data, options) =>
    client.batches.preview({ file: { name: "bills", data }, instruction: INSTRUCTION, key: "Invoice", ...options });
}

test("every ordinary way of saving a sheet gives the tasks of the clean file", async (t) => {
  const preview = await previewer(t);
  const tasksOf = async (data) => {
    const { name, rows, first } = await preview(data);
    return { name, rows, tasks: first.map(({ key, instruction }) => [key, instruction]) };
  };
  const clean = await tasksOf(text());
  assert.deepEqual(clean.tasks[0], ["007", "Pay Café Müller 1,250.50 on 2027-01-04, for 007."]);
  const titled = [["Bills, January"], [], HEADER, ROWS[0], [], ["", "", "", ""], ...ROWS.slice(1), []];
  const ways = {
    semicolons: text(undefined, ";"),
    tabs: text(undefined, "\t"),
    "tabs and a blank first column": text(
      [HEADER, ...ROWS].map((row) => ["", ...row]),
      "\t",
    ),
    bars: text(undefined, "|"),
    "spaces after the commas": text(undefined, ", "),
    "Excel's sep line": `sep=;\n${text(undefined, ";")}`,
    CRLF: text(undefined, ",", "\r\n"),
    CR: text(undefined, ",", "\r"),
    "no last line break": text().trimEnd(),
    "a BOM": `\ufeff${text()}`,
    "UTF-16 with a BOM": Buffer.from(`\ufeff${text(undefined, "\t", "\r\n")}`, "utf16le"),
    "UTF-16, big-endian": Buffer.from(`\ufeff${text()}`, "utf16le").swap16(),
    "decomposed accents": text().normalize("NFD"),
    "a title and empty rows": text(titled),
    "a title that is a column's name": text([["Invoice"], HEADER, ...ROWS]),
    "a header in capitals, with spaces": text([HEADER.map((name) => ` ${name.toUpperCase()}\u00a0`), ...ROWS]),
    "a header that comes again": text([HEADER, ROWS[0], HEADER, ...ROWS.slice(1)]),
    "columns in another order, and more": text([HEADER, ...ROWS].map((row) => [...row.toReversed(), "x", ""])),
    "zeros kept by a formula": text().replace("007", '="007"'),
    "fields padded with NUL": text().replace("Müller", "Müller\0\0"),
    JSON: JSON.stringify(objects, null, 2),
    "JSON with numbers": JSON.stringify(objects).replace(/"(0\.10|-3\.00|123456789012)"/g, "$1"),
    "JSON in an envelope": JSON.stringify({ count: 3, items: objects }),
    "JSON of lists": JSON.stringify([HEADER, ...ROWS]),
    JSONL: `\ufeff${objects.map((row) => JSON.stringify(row)).join("\r\n")}\r\n\r\n`,
    "xlsx of numbers and dates, under a title, after another sheet": workbook({
      Notes: [["Read me"]],
      Bills: [["Bills"], [], HEADER, TYPED[0], [], ...TYPED.slice(1)],
    }),
    xls: workbook({ Bills: [HEADER, ...TYPED] }, { bookType: "xls" }),
    "Excel's XML": workbook({ Bills: [HEADER, ...ROWS] }, { bookType: "xlml" }),
    "a web page's table, inside another, with cells that are never closed": `<html><style>td { color: red }</style>
      <table><tr><td><h1>Bills</h1><table>${[HEADER, ...ROWS]
        .map((row) => `<tr>${row.map((cell) => `<td>\n <b>${escaped(cell)}</b><i hidden>x</i>&nbsp;`).join("")}`)
        .join("")}</table></table>`,
  };
  for (const [way, data] of Object.entries(ways)) assert.deepEqual(await tasksOf(data).catch(String), clean, way);
});

test("a file that is not UTF-8 is refused until its encoding is named, and a byte order mark overrules that", async (t) => {
  const preview = await previewer(t);
  const options = { instruction: "Pay {{Payee}}" };
  const inLatin = (payee) => Buffer.from(`Invoice;Payee\r\n1;${payee}\r\n`, "latin1");
  for (const [encoding, data, payee] of [
    ["windows-1252", inLatin("M\xfcller \x80"), "Müller €"],
    ["windows-1250", inLatin("\xa3\xf3d\x9f"), "Łódź"],
    ["windows-1254", inLatin("I\xfe\xfdk"), "Işık"],
    ["macintosh", inLatin("S\x9ahne"), "Söhne"],
    ["shift_jis", inLatin("\x8eR\x93c"), "山田"],
    ["iso-2022-jp", inLatin("\x1b$B;3ED\x1b(B"), "山田"],
    // Each of these bytes would also do for UTF-8.
    ["utf-16le", Buffer.from("Invoice;Payee\n1;中", "utf16le"), "中"],
  ]) {
    const advice = /bills cannot be used: it is not text in UTF-8.*--encoding.*windows-1250.*shift_jis/;
    await assert.rejects(preview(data, options), { name: "UsageError", message: advice }, encoding);
    assert.equal((await preview(data, { ...options, encoding })).first[0].instruction, `Pay ${payee}`);
  }
  const marked = await preview("\ufeffInvoice;Payee\n1;Łódź", { ...options, encoding: "windows-1252" });
  assert.equal(marked.first[0].instruction, "Pay Łódź");
  await assert.rejects(preview(inLatin("\x8e"), { ...options, encoding: "shift_jis" }), /not text in SHIFT_JIS/);
});

test("an empty cell is told of, and a file of one column keeps its commas", async (t) => {
  const preview = await previewer(t);
  assert.deepEqual((await preview("Invoice,Payee,Note\n1,Acme,\n", { instruction: "Pay {{Payee}}{{Note}}" })).notes, [
    '"Note" is empty in 1 row, first in row 2.',
  ]);
  const alone = await preview("Amount\n1,50\n2;5\n", { instruction: "Pay {{amount}}", key: undefined });
  assert.deepEqual(
    alone.first.map(({ key }) => key),
    ["1,50", "2;5"],
  );
});

test("a row's text stays text in the start page's address and in the instruction", async (t) => {
  const preview = await previewer(t);
  const options = { instruction: "Open {{Invoice}} in {{month}}", startUrl: "https://erp.example/?n={{invoice}}" };
  const { first } = await preview("Invoice\n../a&b={{month}}#", { ...options, inputs: { month: "May" } });
  assert.deepEqual(
    [first[0].instruction, first[0].startUrl],
    ["Open ../a&b={{month}}# in May", "https://erp.example/?n=..%2Fa%26b%3D%7B%7Bmonth%7D%7D%23"],
  );
});

test("a file that is wrong or ambiguous is refused, with its row or column", async (t) => {
  const preview = await previewer(t);
  const pay = { instruction: "Pay {{Invoice}}, for {{Amount}}." };
  const csv = (...rows) => ["Invoice,Amount", ...rows].join("\n");
  for (const [data, complaint, options] of [
    ["", /bills cannot be used. It is empty/],
    [csv(), /no rows under its header/],
    ["Invoice,Total\n1,2", /no column "Amount". Its columns are: "Invoice", "Total"/],
    [csv("1,2"), /no column "Number"/, { key: "Number" }],
    [csv("1,2"), /names no column/, { instruction: "Pay {{secret:PIN}}" }],
    ["Invoice,Amount, AMOUNT\n1,2,3", /Columns 2 and 3 are both named "Amount"/],
    [csv("1,2", "", "2,3", " 1 ,4"), /Rows 2 and 5 have the same key, "1"/],
    [csv("1,2", "1,2"), /Rows 2 and 3 would give the same task/, { key: undefined }],
    [csv("1,2", ",3"), /Row 3 has nothing in "Invoice"/],
    [csv("1,2", "2,1,250.00"), /Row 3 has more cells than the header/],
    [csv("1,2", "Printed on Monday"), /Row 3 ends before the column "Amount"/],
    [csv("1,2", '2,"3', "3,4"), /Row 3 opens a quote that is never closed/],
    [csv("1,2", "Total,2"), /Row 3 begins with "Total"/],
    [csv("(no.),€", "1,2"), /Row 2 has only signs or units/],
    [csv("1,#N/A"), /Row 2, column "Amount": #N\/A is a spreadsheet's error/],
    [csv("1.23457E+11,2"), /Row 2, column "Invoice": .* lost its digits/],
    [csv("1,{{secret:PIN}}"), /Row 2 names a secret/],
    [csv("1,2"), /Row 2: .*startUrl: must be a whole http/, { startUrl: "{{Invoice}}" }],
    ["Invoice,x;Invoice\n1,2;3", /at commas or at semicolons/, { instruction: "Pay {{Invoice}}" }],
    ['{"Invoice":1,"Amount":2}\n{"Invoice":2,', /Line 2 is not JSON/],
    ['[{"Invoice":1,"Amount":2,"amount":3}]', /Row 1 has "amount" twice/],
    ['{"a":[{"Invoice":1}],"b":[{"Invoice":2}]}', /several lists/],
    ["[".repeat(50_000), /nested too deeply/],
    ["%PDF-1.7", /not CSV, TSV, xlsx, JSON or JSONL/],
    [csv("1,2"), /"klingon" is not an encoding/, { encoding: "klingon" }],
    [csv("1,2"), /concurrency: Too big/, { concurrency: 101 }],
    [csv("1,2"), /Unrecognized key: "concurency"/, { concurency: 2 }],
    [csv("1,2"), /No row has the key or the task "9"/, { resend: ["9"] }],
    [csv("1,2\n".repeat(50_001)), /over 50,000 rows/],
    [Buffer.alloc(20 * 2 ** 20 + 1), /over 20 MB/],
  ]) {
    await assert.rejects(preview(data, { ...pay, ...options }), { name: "UsageError", message: complaint });
  }
});

test("a workbook is refused where what it shows cannot be told or trusted", async () => {
  const read = (data, sheet) => readWorkbook(Buffer.from(data), { wanted: ["Invoice"], sheet });
  const rows = [["Invoice", "Payee"], ["1", "Acme"], ["2"]];
  const two = workbook({ May: rows, June: [["Invoice"], ["3"]] });
  const edited = (edit) => workbook({ May: rows }, { edit: ({ Sheets: { May } }) => edit(May) });
  const parts = unzipSync(workbook({ May: rows }));
  const sheet = "xl/worksheets/sheet1.xml";
  const uncomputed = strFromU8(parts[sheet]).replace(/<c r="A3".*?<\/c>/, '<c r="A3"><f>A2+1</f></c>');
  /** With the size that its directory claims for its one part. */
  const claiming = (bytes) => {
    const zip = Buffer.from(zipSync({ [sheet]: new Uint8Array(100_000) }));
    zip.writeUInt32LE(bytes, zip.lastIndexOf("PK\x01\x02", undefined, "latin1") + 24);
    return zip;
  };
  for (const [data, complaint, name] of [
    [two, /The sheets "May" and "June" each have the columns/],
    [two, /no such sheet. Its sheets are: "May", "June"/, "July"],
    [edited((may) => (may["!rows"] = [{}, {}, { hidden: true }])), /Row 3 is hidden or filtered out/],
    [edited((may) => (may.A2 = number(4111111111111110))), /Row 2, column "Invoice": a number of over 15 digits/],
    [zipSync({ ...parts, [sheet]: strToU8(uncomputed) }), /Row 3, column "Invoice": its formula has never/],
    [
      edited((may) => (may.A2 = number(1, "0.00 EUR"))),
      /Row 2, column "Invoice": its format, "0.00 EUR", is not understood/,
    ],
    [two.subarray(0, 500), /It is damaged/],
    [claiming(101 * 2 ** 20), /Unpacked, it has over 100 MB/],
    [claiming(10), /It is damaged.*too many bytes/],
  ]) {
    await assert.rejects(read(data, name), { name: "UsageError", message: complaint });
  }
  const dotted = await read(edited((may) => (may.A2 = number(46391, "dd.mm.yyyy"))));
  assert.equal(dotted.rows[0].cells[0], "04.01.2027");
  assert.deepEqual((await read(two, "june")).rows, [{ number: 2, cells: ["3"] }]);
  const merged = await read(edited((may) => (may["!merges"] = [xlsx.utils.decode_range("B2:B3")])));
  assert.deepEqual(merged.rows[1].cells, ["2", "Acme"]);
});

test("a number is refused where its format shows another, and the message has the cell and both", async () => {
  const shown = async (value, format) => {
    const data = workbook({
      May: [
        ["Invoice", "Amount", "Rate"],
        ["1", number(value, format), number(1 / 3, "0.0")],
      ],
    });
    return (await readWorkbook(Buffer.from(data), { wanted: ["Invoice", "Amount"] })).rows[0].cells[1];
  };
  await assert.rejects(shown(1250.5, "#,##0"), /Row 2, column "Amount": in B2, it shows "1,251" but holds 1250.5\./);
  for (const [value, format] of [
    [119.9988, '#,##0.00 "€"'],
    [0.195, "0%"],
    [1_250_000, "#,##0,"],
    [-120, "0.00;[Red]0.00"],
    [123_456, "0.00E+00"],
    [0.3, "# ?/4"],
    [5, ";;;"],
  ])
    await assert.rejects(shown(value, format), /but holds/, format);
  for (const [value, format, text] of [
    [0.1 + 0.2, "0.00", "0.30"],
    [1250, "#,##0", "1,250"],
    [-120.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$(120.50)"],
    [0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$-"],
    [1250.5, "#,##0.00\\ [$€-407]", "1,250.50 €"],
    [12.5, '"Rs."0.00', "Rs.12.50"],
    [0.195, "0.0%", "19.5%"],
    [17, '"INV-2027-"0000', "INV-2027-0017"],
    [123_456_789, "000\\-00\\-0000", "123-45-6789"],
    [1.25, "# ?/4", "1 1/4"],
    [46391.5, "yyyy-mm-dd", "2027-01-04"],
  ])
    assert.equal(await shown(value, format), text);
});

test("a row that sums up others is refused, by its formula or its figures, and one that only happens to be a sum runs", async (t) => {
  const preview = await previewer(t);
  const rowsOf = async (data) => (await preview(data, { instruction: "Pay {{Invoice}}, for {{Amount}}." })).rows;
  const csv = (...rows) => ["Invoice;Payee;Amount", ...rows].join("\n");
  const bills = ["R-1;Acme;1.250,50", "R-2;Bolt;-200", "R-3;Crane;49,50 €"];
  const book = (...rows) => workbook({ May: [["Invoice", "Amount"], ["R-1", 100], ["R-2", 200], ...rows] });
  const formula = (f, v = 7) => ({ t: "n", v, f });
  const html = (cell) => `<table><tr><td>Invoice<td>Amount<tr><td>R-1<td>5<tr><td>R-2<td>6<tr><td>R-3${cell}`;
  for (const [data, row] of [
    [csv(...bills, "Razem;;1.100,00"), 5],
    [csv(...bills, "Yhteensä 2027;kaikki;1 100,00 zł"), 5],
    [csv(...bills, "Toplam;;1100", "R-4;Acme;7"), 5],
    [csv("Итого;;1100", ...bills), 2],
    [csv("R-1;Acme;5", "합계;;5"), 3],
    [csv("Acme;x;100", "Bolt;x;200", "Gesamtbetrag;x;300"), 4],
    [book(["Gesamtbetrag", formula("SUM(B2:B3)", 300)]), 4],
    [book(["R-3", formula("ROUND(SUBTOTAL(9,$B$2:$B$3),2)")], ["R-4", 1]), 4],
    [book(["R-3", formula("SUBTOTAL(109,Bills[Amount])")]), 4],
    [book(["Gesamtbetrag", formula("B2+B3", 300)]), 4],
    [html('<td x:fmla="=SUM(B2:B3)">7'), 4],
  ])
    await assert.rejects(rowsOf(data), new RegExp(`Row ${row} has .*seems to be a total`), String(data));
  for (const data of [
    csv("R-1;Acme;100", "R-2;Bolt;200", "R-10;;300"),
    csv("1;Acme;50", "2;Bolt;50", "3;Crane;90"),
    csv("1001;Acme;100", "1002;Bolt;200", "1003;Crane;300"),
    csv("R-1;Acme;0", "R-2;Bolt;0", "Credit;Crane;0"),
    book(["R-3", formula("1000-SUM(B2:B3)", 700)]),
    book(["R-3", formula("SUM(C4:D4)")]),
    book(["R-3", formula("SUM(Lines!B2:B3)")]),
    book(["R-3", formula("SUM(Bills[[#This Row],[Net]:[Tax]])")]),
  ])
    assert.equal(await rowsOf(data), 3, String(data));
});

test("a web page's table keeps each cell in its column, and is refused where a workbook would be", async (t) => {
  const preview = await previewer(t);
  const table = (rows) => `<table><tr><th>Invoice<th colspan=2>Payee<th>Amount${rows}</table>`;
  const read = (html) => preview(html, { instruction: "{{Invoice}} {{Payee}} {{Amount}}" });
  const { first } = await read(table("<tr><td>007<td rowspan=2 colspan=2>Acme<td>1,50<tr><td>1/2<td>2e3"));
  assert.deepEqual(
    first.map(({ instruction }) => instruction),
    ["007 Acme 1,50", "1/2 Acme 2e3"],
  );
  const row = "<td>1<td>Acme<td>";
  for (const [html, complaint] of [
    [table(`<tr style="display: none">${row}<td>5`), /Row 2 is hidden/],
    [table(`<tr>${row}<td x:num="1250.5">1,251`), /it shows "1,251" but holds 1250.5/],
    [table(`<tr>${row}<td>5`).repeat(2), /2 tables with the columns/],
    [table("<tr><td colspan=99999999>1"), /over 200 columns/],
    ["<!doctype html><h1>Please sign in</h1>", /not CSV, TSV/],
  ])
    await assert.rejects(read(html), complaint);
});

test("nothing in a file of results becomes a formula, and a number stays as it is", async () => {
  const cells = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", " =1", "a;=1", "a\n=1;b", "-12.50", "007"];
  const columns = cells.map((_, place) => `=c${place}`);
  for (const [format, delimiter] of [
    ["csv", ","],
    ["tsv", "\t"],
  ]) {
    const [header, row] = parse(await writeSheet(columns, [cells], format), { delimiter });
    assert.equal(header[0], "'=c0");
    assert.deepEqual(row, [
      "'=1+1",
      "'+SUM(A1)",
      "'-2+3",
      "'@A1",
      "'\t=1",
      "' =1",
      "a;'=1",
      "a\n'=1;b",
      "-12.50",
      "007",
    ]);
  }
  assert.match(String(await writeSheet(["A"], [["a,=1"]], "csv", ";")), /"a,'=1"/);
  const book = await writeSheet(columns, [cells], "xlsx");
  assert.doesNotMatch(strFromU8(unzipSync(book)["xl/worksheets/sheet1.xml"]), /<f\b/);
  assert.deepEqual(xlsx.utils.sheet_to_json(xlsx.read(book).Sheets.Results, { header: 1 })[1], cells);
});

test("a large file of results, which is made in a thread, is whole", async () => {
  const rows = Array.from({ length: 10_001 }, (_, row) => [`00${row}`, "é"]);
  const sheet = await readSheet({ name: "out", data: await writeSheet(["A", "B"], rows, "csv") }, { wanted: ["A"] });
  assert.deepEqual(
    sheet.rows.map(({ cells }) => cells),
    rows,
  );
});

test("any text comes back from a file that Perdure wrote", async () => {
  const cell = fc.string({ unit: fc.constantFrom(..."ab0 ,;|\t\"\n'é€{"), maxLength: 8 }).map((each) => each.trim());
  const rows = fc.array(
    fc.tuple(
      cell.map((each) => `k${each}`),
      cell,
    ),
    { minLength: 1, maxLength: 4 },
  );
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom("csv", "tsv", "json", "jsonl"), async (rows, format) => {
      const data = await writeSheet(["A", "B"], rows, format);
      const sheet = await readSheet({ name: "out", data }, { wanted: ["A", "B"] });
      assert.deepEqual(
        sheet.rows.map(({ cells }) => cells),
        rows,
      );
    }),
    { seed: 9, numRuns: 200 },
  );
});
