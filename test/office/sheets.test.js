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
    "UTF-16, big-endian, with none": Buffer.from(text(), "utf16le").swap16(),
    "windows-1252": Buffer.from(text().replace("€", "\x80"), "latin1"),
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
  };
  for (const [way, data] of Object.entries(ways)) assert.deepEqual(await tasksOf(data).catch(String), clean, way);
});

test("a guess is told, and can be overruled", async (t) => {
  const preview = await previewer(t);
  const polish = Buffer.from("Invoice,Payee,Note\n1,Micha\xb3 Nowak and his partners,\n", "latin1");
  const options = { instruction: "Pay {{Payee}}{{Note}}" };
  assert.deepEqual((await preview(polish, options)).notes, [
    'It is read as windows-1252, which gives "Micha³". If that is wrong, give --encoding.',
    '"Note" is empty in 1 row, first in row 2.',
  ]);
  assert.match((await preview(polish, { ...options, encoding: "windows-1250" })).first[0].instruction, /Michał/);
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
  const cell = fc.string({ unit: fc.constantFrom(..."ab7 ,;|\t\"\n'é€{"), maxLength: 8 }).map((each) => each.trim());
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
