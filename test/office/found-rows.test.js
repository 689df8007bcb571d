import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { giveUp } from "./desk.js";
import { FIND, openProcess, taskIn } from "./process-desk.js";

const YEARLY = { cron: "0 2 1 1 *", timeZone: "UTC" };

async function openNights(t, settings) {
  const process = await openProcess(t, settings);
  const office = await openOffice(t, process.model.agent);
  const { schedules } = office.client;
  const lastOf = async (name) => (await schedules.status(name)).last[0];
  async function night(name) {
    await schedules.trigger(name);
    return eventually(async () => (await lastOf(name)).status !== "running" && lastOf(name), "the run to end");
  }
  return { ...process, ...office, ...office.client, night, lastOf };
}

test("a schedule finds its rows each night, and does each key once", async (t) => {
  const { tickets, options, schedules, batches, night, paid, closed, model } = await openNights(t);
  await schedules.create({ ...options, ...YEARLY, name: "bills", find: FIND });
  tickets.set("1", "10").set("2", "20");
  assert.deepEqual((await night("bills")).result, "2 rows: 2 succeeded.");
  const empty = await night("bills");
  assert.deepEqual([empty.status, empty.result, empty.batch], ["success", "There were no rows.", "bills"]);
  assert.match(model.requests.at(-1).turns[0].text, /its status is success[^]*<page_content>\n2 rows: 2 succeeded/);

  tickets.set("1", "10.00").set("2", "25").set("3", "30");
  const { status, result } = await night("bills");
  assert.equal(status, "success");
  assert.match(
    result,
    /^3 rows: 1 succeeded, 2 done before. Row 2 \("2"\) has changed since it ran: "Amount" was "20", and is now "25"/,
  );
  assert.deepEqual([paid(), closed().length], [["INV-1 10", "INV-2 20", "INV-3 30"], 3]);
  assert.deepEqual(
    (await batches.rows("bills")).map(({ cells, note }) => [cells[1], Boolean(note)]),
    [
      ["10.00", false],
      ["20", true],
      ["30", false],
    ],
  );
});

longTest("rows that are found", async (t) => {
  let found;
  function quirk(task, view) {
    if (task === "List these.")
      return typeof found === "function" ? found(view) : [finish("Listed.", { output: found })];
    if (task.startsWith("Count")) {
      const { runs = 0 } = JSON.parse(/saved state:\n(.*)/.exec(view.turns[0].text)?.[1] ?? "{}");
      return runs === 1 && !view.shows("Run 2")
        ? giveUp("Run 2 failed.")
        : [["write_state", { data: { runs: runs + 1 } }], finish(`Run ${runs + 1}.`)];
    }
  }
  const { tickets, options, schedules, batches, client, home, night, lastOf, paid, bank, desk, model } =
    await openNights(t, { quirk });
  const paying = { instruction: "Pay invoice {{Invoice}}, for {{Amount}}.", startUrl: bank.url, key: "Invoice" };
  const find = async (name, more) => (
    await batches.start({ ...paying, name, find: "List these.", ...more }),
    batches.result(name)
  );
  const paidOf = (prefix) => paid().filter((each) => each.startsWith(prefix));

  await t.test("the rows may be a table that the search has extracted", async () => {
    tickets.set("X-1", "5").set("X-2", "6");
    const { succeeded, finder } = await find("extracted", {
      find: "Extract the open tickets.",
      findUrl: desk.url,
      key: "Ticket",
      instruction: "Pay invoice {{Ticket}}, for {{Amount}}.",
    });
    assert.deepEqual([succeeded, paidOf("X-")], [2, ["X-1 5", "X-2 6"]]);
    assert.deepEqual(await client.table(finder), {
      columns: ["Ticket", "Amount"],
      rows: [
        ["X-1", "5"],
        ["X-2", "6"],
      ],
      shortfall: undefined,
    });
  });

  await t.test("a search that fails, or finds what cannot be used, starts no row and says why", async () => {
    for (const [output, why] of [
      [() => giveUp("The site is down."), /The search failed, as the task .*: The site is down/],
      [{ file: "none.csv" }, /names the file "none.csv", which it has neither/],
      [
        {
          rows: [
            { Invoice: "F-1", Amount: 1 },
            { Invoice: "F-1", Amount: 2 },
          ],
        },
        /Rows 1 and 2 have the same key/,
      ],
      [{ rows: [{ Invoice: "F-1", Amount: "{{secret:KEY}}" }] }, /Row 1 names a secret/],
    ]) {
      found = output;
      const { state, refusal } = await find("unfit");
      assert.deepEqual([state, why.test(refusal)], ["stopped", true], refusal);
    }
    found = (view) => [
      finish("Listed.", { output: { rows: [{ Invoice: "F-1", ...(view.results.length > 0 && { Amount: 1 }) }] } }),
    ];
    await batches.resume("unfit");
    assert.deepEqual([(await batches.result("unfit")).refusal, paidOf("F-")], [undefined, ["F-1 1"]]);
  });

  await t.test("a key that the search spells in another way is left out, and the others run", async () => {
    found = {
      rows: [
        { Invoice: "#f1", Amount: 1 },
        { Invoice: "F-2", Amount: 2 },
        { Invoice: "F-2", Amount: 2 },
      ],
    };
    const { notes, rows } = await find("unfit");
    assert.match(notes[0], /the key "#f1", and "F-1" has run.*That was left out/);
    assert.deepEqual([rows, paidOf("F-"), paidOf("#")], [1, ["F-1 1", "F-2 2"], []]);
  });

  await t.test("each row gets its own of the search's downloads, and no file from the disk", async () => {
    const downloading = (File) => (view) =>
      view.shows('"D-1.txt"')
        ? [finish("Listed.", { output: { rows: [{ Invoice: "D-1", Amount: 1, File }] } })]
        : [["browser_navigate", { url: `${desk.url}/bill?n=D-1` }]];
    found = downloading("package.json");
    assert.match(
      (await find("files", { files: ["{{File}}"] })).refusal,
      /Row 1: There is no file "package.json" among those that the search downloaded/,
    );
    found = downloading("D-1.txt");
    await find("files", { files: ["{{File}}"] });
    assert.match(model.requests.findLast((view) => taskIn(view).includes("D-1")).page, /files: "D-1.txt"/);
  });

  await t.test("a row that waits holds up no later night, and is finished although it is found no more", async () => {
    tickets.clear();
    tickets.set("W-1", "70");
    const then = [{ ...options.then[0], policy: { askBeforeRequest: ["writes"] } }, options.then[1]];
    await schedules.create({ ...options, ...YEARLY, name: "waits", find: FIND, then });
    await schedules.trigger("waits");
    await assert.rejects(schedules.trigger("waits"), /still under way/);
    await eventually(
      async () => (await lastOf("waits")).result === "1 row: 1 waiting for a person.",
      "the row to wait",
    );
    tickets.clear();
    await schedules.trigger("waits");
    await eventually(async () => !(await batches.status("waits")).finding, "the search");
    const [{ id }] = await batches.rows("waits");
    await client.approve(id, { request: (await nextRequest(client, id)).id });
    assert.equal((await batches.result("waits")).succeeded, 1);
    assert.deepEqual([paidOf("INV-W"), desk.writes.at(-1).query.get("n")], [["INV-W-1 70"], "W-1"]);
  });

  await t.test("a sheet is read anew at each run, with the files of its rows", async () => {
    mkdirSync(join(home.folder, "pdf"));
    const from = home.file("in.csv", "Invoice,Amount\n");
    const wanted = {
      ...paying,
      ...YEARLY,
      name: "sheet",
      from,
      files: [join(home.folder, "pdf/{{Invoice}}.txt")],
      maxFailures: 2,
    };
    await schedules.create(wanted);
    assert.equal((await night("sheet")).result, "There were no rows.");
    home.file("in.csv", "Invoice,Amount\nS-1,1\nS-2,2\n");
    home.file("pdf/S-1.txt", "1");
    assert.match((await night("sheet")).result, /^Row 3: There is no file .*S-2.txt/);
    home.file("pdf/S-2.txt", "2");
    assert.equal((await night("sheet")).result, "2 rows: 2 succeeded.");
    await schedules.create(wanted);
    await schedules.update("sheet", { instruction: `${paying.instruction} Today is {{plannedDate}}.` });
    await assert.rejects(schedules.update("sheet", { key: "Amount" }), /tells its rows apart by "invoice"/);
    rmSync(join(home.folder, "pdf/S-1.txt"));
    assert.equal((await night("sheet")).result, "2 rows: 2 done before.");
    rmSync(from);
    for (let times = 0; times < 2; times++) assert.match((await night("sheet")).result, /There is no file .*in.csv/);
    await eventually(async () => (await schedules.status("sheet")).paused, "the pause");
    assert.deepEqual(paidOf("S-"), ["S-1 1", "S-2 2"]);
  });

  await t.test("a scheduled task is told the last result, and keeps its state through a run that fails", async () => {
    await schedules.create({ ...YEARLY, name: "counts", instruction: "Count the runs.", startUrl: desk.url });
    const results = [];
    for (let times = 0; times < 4; times++) results.push((await night("counts")).result);
    assert.deepEqual(results, ["Run 1.", "Run 2 failed.", "Run 2.", "Run 3."]);
  });

  await t.test("options that do not go together are refused", async () => {
    const schedule = { ...paying, ...YEARLY, name: "wrong" };
    await assert.rejects(batches.preview({ ...paying, find: FIND, key: undefined }), /--find needs --key/);
    await assert.rejects(batches.preview({ ...paying, find: FIND, file: "a.csv" }), /in one way/);
    await assert.rejects(batches.preview({ ...paying, find: "List {{Invoice}}." }), /\{\{Invoice\}\} has no input/);
    await assert.rejects(schedules.create(schedule), /"key" is for a schedule that runs a batch/);
    await assert.rejects(schedules.create({ ...schedule, find: FIND, overlap: "allow" }), /one run at a time/);
  });
});
