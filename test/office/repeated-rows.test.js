// A sheet that comes back, in whatever form, pays nothing twice. Each test has invoices of its own letter.
import assert from "node:assert/strict";

import { RepeatedRowsError } from "perdure";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { csvOf, giveUp, INSTRUCTION, openDesk } from "./desk.js";

const REWORDED = `Please do this. ${INSTRUCTION}`;

longTest("rows that come back", async (t) => {
  const quirk = ({ invoice, amount }, view) =>
    (invoice.startsWith("read") && [finish()]) ||
    (amount === "x" && giveUp("No such amount.")) ||
    (amount === "13" && view.shows("Paid") && giveUp("No receipt.")) ||
    undefined;
  const { site, model, paid } = await openDesk(t, { quirk });
  const { home, client } = await openOffice(t, model.agent, { slots: 2 });
  const { batches } = client;
  const optionsOf = (rows, { fileName = "bills.csv", ...options } = {}) => {
    const file = { name: fileName, data: typeof rows === "string" ? rows : csvOf(...rows) };
    return { file, instruction: INSTRUCTION, startUrl: site.url, ...options };
  };
  const preview = (rows, options) => batches.preview(optionsOf(rows, options));
  const run = async (rows, options) => {
    const plan = await batches.start(optionsOf(rows, options));
    return { ...plan, status: await batches.result(plan.name) };
  };
  const paidOf = (letter) => paid().filter((payment) => payment.startsWith(letter));

  await t.test("a batch with no name is refused the rows that another has sent", async () => {
    const { name } = await run(["A-1,1250.5", "A-2,x"], { key: "Invoice" });
    const rows = ["A-3,30", "A-1,1250.5"];
    const again = {
      reworded: [rows, { key: "Invoice", instruction: REWORDED }],
      "with a slash after the start page": [rows, { key: "Invoice", startUrl: `${site.url}/` }],
      "with no start page": [rows, { key: "Invoice", startUrl: undefined }],
      "with no key": [rows],
      "with no key, and corrected": [["A-3,30", "A-1,99"]],
      "with another key, and corrected": ["Invoice,Amount\nA-3,30\nA-1,99", { key: "Amount" }],
      "saved by a spreadsheet program": ['Amount;Invoice;Note\n30;A-3;\n"1.250,50";a-01;seen'],
      "under other headings": [
        'No,Sum\nA-3,30\nA-1,"1,250.50"',
        { instruction: "Pay invoice {{No}}, for {{Sum}}.", fileName: "copy.csv" },
      ],
      "with a name, if it asks for the check": [rows, { name: "new", checkOthers: true }],
    };
    for (const [how, given] of Object.entries(again)) {
      const refusal = await batches.start(optionsOf(...given)).catch((error) => error);
      assert.ok(refusal instanceof RepeatedRowsError, `${how}: ${refusal.message}`);
      assert.equal(refusal.batch, name);
      assert.match(refusal.message, /has already sent 1 row of this file to that site: 3\..*--id.*--run-again/, how);
    }
    assert.equal((await batches.list()).length, 1);

    assert.equal((await preview(rows, { startUrl: "http://other.test" })).toRun, 2);
    assert.equal((await preview(["A-2,20"])).toRun, 1);
    assert.match((await preview(rows, { name: "rent" })).notes.join(), /has already sent 1 row.*all the same/);
    assert.equal((await run(rows, { name })).toRun, 1);
    assert.deepEqual(paidOf("A"), ["A-1 1250.5", "A-3 30"]);
  });

  await t.test("the command says how to go on, and --run-again runs the rows once", async () => {
    await run(["B-1,10"], { name: "first", key: "Invoice" });
    const config = home.file("agents.mjs", `export default ${JSON.stringify({ agents: { default: model.agent } })}`);
    const command = ["batch", home.file("b.csv", csvOf("B-1,10")), REWORDED, "--url", site.url, "--config", config];
    const refused = await home.run(...command);
    assert.match(refused.stderr, /The batch first has already sent 1 row.*give "first" as --id.*--run-again/);
    assert.deepEqual([refused.code, paidOf("B")], [2, ["B-1 10"]]);
    assert.equal((await home.run(...command, "--run-again")).code, 0);
    for (const runAgain of [true, false])
      assert.equal((await preview(["B-1,10"], { instruction: REWORDED, runAgain })).toRun, 0);
    assert.deepEqual(paidOf("B"), ["B-1 10", "B-1 10"]);
  });

  await t.test("rows that sent nothing, and another kind of sheet, are not in the way", async () => {
    await run(["read-1,1"], { name: "looks" });
    assert.equal((await preview(["read-1,1"], { instruction: `Again. ${INSTRUCTION}` })).toRun, 1);
    const lines = "Line,Invoice\nL-1,A-1\nL-2,A-1";
    assert.equal((await preview(lines, { key: "Line", instruction: "Tag {{Line}} of {{Invoice}}." })).toRun, 2);
  });

  await t.test("rows that another batch is about to send are refused, also if both start at once", async () => {
    const [one, other] = await Promise.all(
      ["C1", "C2"].map((word) => batches.draft(optionsOf(["C-1,10"], { instruction: `${word}. ${INSTRUCTION}` }))),
    );
    await batches.begin(one);
    await assert.rejects(batches.begin(other), RepeatedRowsError);
    await batches.result(one.plan.name);
    assert.equal((await batches.result(other.plan.name)).state, "stopped");
    await assert.rejects(batches.resume(other.plan.name), /has already sent 1 row/);
    assert.deepEqual(paidOf("C"), ["C-1 10"]);
  });

  await t.test("with no key, a corrected row is refused, however long ago the old one left", async () => {
    const name = "keyless";
    await run(["D-1,100", "D-2,x"], { name });
    assert.equal((await preview(['D-1,"100,00"', "D-2,x"], { name })).toRun, 0);
    await assert.rejects(preview(["D-1,100", "D-1,100.0"], { name }), /Rows 2 and 3 would give the same task/);
    const corrected = /Row 2 \("120\|D-1"\) is new, and row 2 \("100\|D-1"\) of bills.csv has sent.*--run-again/;
    await assert.rejects(preview(["D-1,120", "D-2,x"], { name }), corrected);
    await run(["D-1,100.00", "D-2,20"], { name });
    await run(["D-2,20"], { name });
    await assert.rejects(preview(["D-1,120", "D-2,20"], { name }), /is new, and row 2 \("100.00\|D-1"\)/);
    await run(["D-3,30"], { name, runAgain: true });
    assert.equal((await preview(["D-3,30", "D-1,100"], { name })).toRun, 0);
    assert.deepEqual(paidOf("D"), ["D-1 100", "D-2 20", "D-3 30"]);
  });

  await t.test("a batch keeps every row that has run, under the columns that it had", async () => {
    const name = "weekly";
    await run("Invoice,Amount,Note\nE-1,10,first\nE-2,x,", { name, key: "Invoice", fileName: "week1.csv" });
    const { status } = await run("Amount,Invoice\n30,E-3", { name, retryFailed: true, fileName: "week2.csv" });
    assert.deepEqual([status.rows, status.failed, status.earlier], [1, 0, { succeeded: 1, failed: 1, pending: 0 }]);
    const listed = async (query) =>
      (await batches.rows(name, query)).map((row) => [...row.cells, row.status, row.earlierFile].join());
    const all = ["30,E-3,,success,", "10,E-1,first,success,week1.csv", "x,E-2,,failure,week1.csv"];
    assert.deepEqual(
      [await listed(), await listed({ offset: 2 }), await listed({ limit: 2 })],
      [all, all.slice(2), all.slice(0, 2)],
    );
    assert.match(
      Buffer.from(await batches.export(name)).toString(),
      /earlier_file\r?\n30,E-3,[^]*10,E-1,first,.*week1.csv/,
    );
    await assert.rejects(preview(["e-01,10"], { name }), /"E-1" has run and is gone/);
    await assert.rejects(preview(["E-1,11"], { name }), /has changed since it ran.*take it out of the file/);
    await run(["E-2,20", "E-1,10.00"], { name, retryFailed: true });
    assert.deepEqual(await listed(), ["E-2,20,,success,", "E-1,10.00,,success,", "E-3,30,,success,week2.csv"]);
    assert.deepEqual(paidOf("E"), ["E-1 10", "E-2 20", "E-3 30"]);
  });

  await t.test("a batch keeps its rules until they are dropped on purpose", async () => {
    const name = "ruled";
    await run(["read-2,1"], { name, key: "Invoice", policy: { askBefore: ["Pay"] }, maxSteps: 9 });
    const { notes } = await batches.start(optionsOf(["F-1,10"], { name, startUrl: undefined }));
    assert.match(notes.join(), /keeps these from before: askBefore, .*maxSteps.*--reset-settings/);
    const [{ id }] = await batches.records.rows(await batches.runOf(name));
    await nextRequest(client, id);
    await client.cancel(id);
    await batches.result(name);
    await run(["F-2,20"], { name, key: "Invoice", resetSettings: true });
    assert.deepEqual(paidOf("F"), ["F-2 20"]);
  });

  await t.test("a corrected row that may have taken effect is held, and each of three resends runs", async () => {
    const name = "held";
    await run(["G-1,13", "G-2,13", "G-3,13"], { name, key: "Invoice", concurrency: 1 });
    const { toRun, held } = await run(["G-1,1", "G-2,2", "G-3,3"], { name });
    assert.deepEqual([toRun, held[2].instruction], [0, "Pay invoice G-3, for 3."]);
    for (const { id } of held) await batches.resume(name, { resend: [id] });
    assert.equal((await batches.result(name)).succeeded, 3);
    assert.deepEqual(paidOf("G"), ["G-1 1", "G-1 13", "G-2 13", "G-2 2", "G-3 13", "G-3 3"]);
  });

  await t.test("rows that two batches have sent are refused with both names, and no advice to join one", async () => {
    await run(["J-1,1"], { name: "week1", key: "Invoice" });
    await run("Invoice,Amount,Memo\nJ-2,2,rent", { name: "week2", instruction: `${INSTRUCTION} {{Memo}}` });
    const { message, batch } = await preview(["J-1,1", "J-2,2"], { key: "Invoice", instruction: REWORDED }).catch(
      (error) => error,
    );
    assert.match(message, /batch week2 has already sent.*batch week1 has already sent.*Take those rows out/);
    assert.deepEqual([batch, message.includes("--id")], [undefined, false]);
    const corrected = "Invoice,Amount,Memo\nJ-2,3,rent";
    await assert.rejects(preview(corrected, { instruction: `${REWORDED} {{Memo}}` }), /"week2" as --id, no --key/);
  });

  await t.test("a failed row is not retried once its correction has been paid", async () => {
    await run(["K-1,x"], { name: "named", key: "Invoice" });
    await run(["K-1,10"], { name: "other", key: "Invoice" });
    await assert.rejects(batches.resume("named", { retryFailed: true }), /The batch other has already sent 1 row/);

    const name = "mended";
    await run(["L-1,x"], { name });
    await run(["L-1,10"], { name });
    await run(Buffer.from(await batches.export(name)).toString(), { name });
    await assert.rejects(batches.resume(name, { retryFailed: true }), /had left the file and would now run/);
    await assert.rejects(preview(["L-2,10", "L-1,11"], { name }), /Row 3 \("11\|L-1"\) is new.*1 other new row/);
    assert.deepEqual([paidOf("K"), paidOf("L")], [["K-1 10"], ["L-1 10"]]);
  });

  await t.test("a new invoice is never taken for one that has run", async () => {
    await run(["2026.1,500"], { name: "numbered" });
    assert.equal((await preview(["2026.1,500.00"], { name: "numbered" })).toRun, 0);
    assert.equal((await preview(["2026.1,500", "2026.10,500"], { name: "numbered" })).toRun, 1);
    await assert.rejects(preview(["2026.10,500"], { name: "numbered" }), RepeatedRowsError);
    const options = { name: "payees", instruction: "Pay invoice {{Payee}}, for {{Amount}}." };
    await run("Payee,No,Amount\nreader,U-1,99", options);
    await assert.rejects(
      preview("Payee,No,Amount\nreader,U-2,99", options),
      /has "U-2" under "No", where that had "U-1"/,
    );
  });

  await t.test("a row that had not begun stays in sight when the next file lacks it", async () => {
    const name = "paced";
    await batches.start(optionsOf(["read-3,1", "read-4,1"], { name, key: "Invoice", perMinute: 0.01 }));
    await eventually(async () => (await batches.status(name)).succeeded, "the first row");
    assert.match((await run(["read-5,1"], { name })).notes.join(), /lacks 1 row of bills.csv that had not begun/);
    assert.deepEqual(
      (await batches.rows(name)).map(({ status }) => status),
      ["success", "success", "pending"],
    );
  });

  await t.test("a command that names no agent keeps the one that has rules", async () => {
    const agents = { default: model.agent, strict: { ...model.agent, policy: { askBefore: ["Pay"] } } };
    const config = home.file("two.mjs", `export default ${JSON.stringify({ agents })}`);
    await batches.start(optionsOf(["M-1,1"], { name: "strictly", agent: "strict" }));
    const command = ["batch", home.file("m.csv", csvOf("M-1,1")), INSTRUCTION, "--id", "strictly"];
    assert.match((await home.run(...command, "--answer-timeout", "1h")).stderr, /It has the agent strict/);
    await home.start([...command, "--config", config]).says("Batch strictly");
    const [{ id }] = await batches.records.rows(await batches.runOf("strictly"));
    assert.equal((await nextRequest(client, id)).kind, "approval");
    await client.cancel(id);
    await batches.result("strictly");
    assert.deepEqual(paidOf("M"), []);
  });

  await t.test("a missing brace and a bad start page are named as the cause", async () => {
    for (const broken of ["{{Amount}", "{Amount}}", "{{Amount", "{amount}"])
      await assert.rejects(preview(["H-1,1"], { instruction: `Pay {{Invoice}}, for ${broken}` }), /a brace is missing/);
    await assert.rejects(preview(["H-1,1"], { startUrl: "erp.test/{{Invoice}}" }), /^UsageError: The start page must/);
    assert.equal((await preview(["H-1,1"], { instruction: 'Pay {{Invoice}}. Say {"a":{"b":1}}.' })).toRun, 1);
  });
});
