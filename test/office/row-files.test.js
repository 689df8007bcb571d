import assert from "node:assert/strict";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { startSite } from "../support/site.js";
import { finish, refIn } from "../support/view.js";
import { giveUp } from "./desk.js";

const INSTRUCTION = "Book the attached bill.";

test("a file for each row", async (t) => {
  const site = await startSite(t, {
    "/": `<form method="post" action="/book" enctype="multipart/form-data">
      <label>Scan <input type="file" name="scan"></label><button>Book</button></form>`,
    "POST /book": "Booked",
  });
  let isClosed = false;
  const offered = [];
  const model = await startModel(t, (view) => {
    const names = [...new Set(JSON.stringify([view.system, view.turns[0].text]).match(/\b[\w-]+\.txt/g))];
    if (view.turns.length === 1) offered.push(names.join());
    if (isClosed) return giveUp("The site is closed.");
    if (view.shows("Booked")) return [finish()];
    return [["browser_upload", { ref: refIn(view.page, '"Scan"'), file: names.at(-1) }], view.click('button "Book"')];
  });
  const { home, client } = await openOffice(t, model.agent, { slots: 2 });
  const { batches } = client;
  const folder = join(home.folder, "scans");
  mkdirSync(folder);
  for (const bill of ["A-1", "A-2", "A-3"]) writeFileSync(join(folder, `${bill}.txt`), `the bill ${bill}`);
  const booked = () => site.writes.map(({ body }) => /the bill \S+/.exec(body)[0]).sort();
  const optionsOf = (bills, options) => ({
    ...{ name: "scans", instruction: INSTRUCTION, startUrl: site.url, files: [join(folder, "{{Bill}}.txt")] },
    file: { name: "bills.csv", data: ["Bill,Note", ...bills.map((bill) => `${bill},-`)].join("\n") },
    ...options,
  });

  await t.test("one that is missing, or outside its folder, is refused with its row", async () => {
    symlinkSync(home.file("private.txt", "not a bill"), join(folder, "link.txt"));
    for (const [bill, complaint] of [
      ["A-9", /Row 3: There is no file .*A-9.txt/],
      ["../private", /Row 3: .* leads out of the folder/],
      ["../none", /Row 3: .* leads out of the folder/],
      ["link", /Row 3: .* leads out of the folder/],
    ])
      await assert.rejects(batches.start(optionsOf(["A-1", bill])), complaint);
    const file = { name: "bills.csv", data: "No,Bill\n1," };
    await assert.rejects(batches.start(optionsOf([], { file, key: "No" })), /Row 2: "Bill" is empty/);
    assert.deepEqual(await batches.list(), []);
  });

  await t.test("each row gets its own, beside those that all share", async () => {
    const config = home.file("agents.mjs", `export default ${JSON.stringify({ agents: { default: model.agent } })}`);
    const files = ["--file", home.file("terms.txt", "30 days"), "--file", "scans/{{bill}}.txt"];
    const flags = ["--id", "scans", "--url", site.url, "--config", config, ...files];
    const { code, stderr } = await home.run("batch", home.file("b.csv", "Bill\nA-1\nA-2"), INSTRUCTION, ...flags);
    assert.deepEqual([code, booked()], [0, ["the bill A-1", "the bill A-2"]], stderr);
    assert.deepEqual(offered.sort(), ["terms.txt,A-1.txt", "terms.txt,A-2.txt"]);
  });

  await t.test("a row that is done needs no file, and a retry has the one that was stored", async () => {
    await assert.rejects(batches.preview(optionsOf(["A-3"], { files: undefined })), /has files of its own/);
    writeFileSync(join(folder, "A-2.txt"), "next month's bill");
    await assert.rejects(batches.preview(optionsOf(["A-1", "A-2"])), /Row 3 \("A-2"\) has run with another file/);
    for (const bill of ["A-1", "A-2"]) rmSync(join(folder, `${bill}.txt`));
    isClosed = true;
    await batches.start(optionsOf(["A-1", "A-2", "A-3"]));
    assert.equal((await batches.result("scans")).failed, 1);
    rmSync(folder, { recursive: true });
    isClosed = false;
    await batches.resume("scans", { retryFailed: true });
    assert.equal((await batches.result("scans")).succeeded, 3);
    assert.deepEqual(booked(), ["the bill A-1", "the bill A-2", "the bill A-3"]);
  });
});
