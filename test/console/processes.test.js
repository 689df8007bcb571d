import assert from "node:assert/strict";
import { PausedLogins } from "../../dist/src/limits/paused-logins.js";
import { CLOSE, FETCH, FIND, openProcess, PAY, taskIn } from "../office/process-desk.js";
import { ADMIN, assertAccessible, personsBrowser, serve } from "../support/console.js";
import { longTest } from "../support/long.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";

const fileOf = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

longTest("processes in the console", async (t) => {
  const quirk = (task, { page }) =>
    task.startsWith("Read") ? [finish(/files: (.*)/.exec(page)[1], { outcome: "on hold" })] : undefined;
  const { tickets, desk, bank, model, paid } = await openProcess(t, { quirk });
  const { home, client } = await openOffice(t, model.agent);
  const { url, api } = await serve(home, { flags: ["--files", home.temporary] });
  const { open, complaints } = await personsBrowser(t);
  const page = await open(`${url}/new#token=${ADMIN}`, { viewport: { width: 390, height: 800 } });
  const press = (name) => page.getByRole("button", { name }).click();
  const sees = (text) => page.getByText(text).first().waitFor();
  const field = (label, within = page) => within.getByLabel(label, { exact: true });
  const group = (name) => page.getByRole("group", { name });
  const shoot = (name) =>
    process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${name}.png`, fullPage: true });
  async function describeProcess() {
    await field("Instruction", group("Finding the rows")).fill(FIND);
    await field("What should be done?").fill(FETCH);
    await field("Start page").fill(desk.url);
    await field("Key column").fill("Ticket");
    for (let times = 0; times < 3; times++) await press("Add a stage");
    await press("Remove stage 2");
    await field("Instruction", group("Stage 2")).fill(PAY);
    await field("Its own first page", group("Stage 2")).fill(bank.url);
    await field("Instruction", group("Stage 3")).fill(CLOSE);
  }

  await t.test("a task is given a document, and shows its outcome", async () => {
    await field("What should be done?").fill("Read it.");
    await field("Other outcomes").fill("on hold, paid");
    await field("Documents").setInputFiles([fileOf("a.txt", "A"), fileOf("b.txt", "B")]);
    await press("Start task");
    await sees('"a.txt", "b.txt"');
    await page.locator(".state").getByText("on hold").waitFor();
  });

  await t.test("each row of an upload gets its own document, and a missing one is named", async () => {
    await page.goto(`${url}/new/batch`);
    await field("File").setInputFiles(fileOf("bills.csv", "Invoice,Amount\nU-1,1\nU-2,2"));
    await field("What should be done?").fill("Pay invoice {{Invoice}}, for {{Amount}}.");
    await page.getByText("A document for each row").click();
    await field("What each row's document is called").fill("{{Invoice}}.txt");
    await field("The rows' documents").setInputFiles([fileOf("U-1.txt", "1")]);
    await press("Check the file");
    await sees('Row 3: There is no file "U-2.txt" among those that were uploaded.');
    await field("The rows' documents").setInputFiles([fileOf("U-1.txt", "1"), fileOf("U-2.txt", "2")]);
    await press("Check the file");
    await press("Start 2 rows");
    await sees("Paid U-2.");
    assert.match(model.requests.findLast((view) => taskIn(view).includes("U-2")).page, /files: "U-2.txt"\n/);
  });

  await t.test("a batch finds its rows, runs its stages, and reports a row that has changed", async () => {
    tickets.set("1", "10");
    await page.goto(`${url}/new/batch`);
    await field("The rows come from").selectOption("find");
    await describeProcess();
    await assertAccessible(page);
    await shoot("find-form");
    await press("Find the rows, and start them");
    await sees("Closed 1.");
    tickets.set("1", "15");
    await press("Look for new rows");
    await sees('"Amount" was "10", and is now "15"');
    await assertAccessible(page);
    await shoot("found-batch");
  });

  await t.test("a schedule runs a batch, and keeps its stages when it is edited", async () => {
    tickets.clear();
    tickets.set("2", "20");
    await page.goto(`${url}/new/schedule`);
    await field("Name").fill("nightly");
    await field("Each run is").selectOption("find");
    await describeProcess();
    await press("Create schedule");
    await page.getByRole("link", { name: "Edit" }).click();
    await field("Instruction", group("Finding the rows")).fill(`${FIND} All of them.`);
    await assertAccessible(page);
    await press("Save schedule");
    await press("Run now…");
    await press("Yes, run it");
    await sees("Closed 2.");
    await page.goto(`${url}/schedules`);
    await sees("1 row: 1 succeeded.");
    await assertAccessible(page);
    await shoot("scheduled-batch");
    assert.deepEqual(
      paid().filter((each) => each.startsWith("INV")),
      ["INV-1 10", "INV-2 20"],
    );
  });

  await t.test("a request may name no path outside the console's folder", async () => {
    const body = { name: "sheet", everyMs: 86_400_000, instruction: "Pay {{Invoice}}", key: "Invoice", from: "in.csv" };
    for (const more of [
      { from: "../home/key" },
      { from: "/etc/passwd" },
      { from: "{{up}}/key", inputs: { up: ".." } },
      { rowFiles: ["../{{Invoice}}"] },
    ])
      assert.match((await api("/api/schedules", { body: { ...body, ...more } })).json.error, /folder for files/);
    assert.equal((await api("/api/schedules", { body: { ...body, rowFiles: ["pdf/{{Invoice}}.pdf"] } })).status, 201);
    assert.equal((await api("/api/schedules/sheet/update", { body: { from: "../in.csv" } })).status, 400);
    const finding = { instruction: "Pay {{Invoice}}", key: "Invoice", find: FIND };
    assert.equal((await api("/api/batches", { body: { ...finding, rowFiles: ["/etc/{{Invoice}}"] } })).status, 400);
    assert.match(
      (await api("/api/batches", { body: { ...finding, then: [{ instruction: "Go on.", agent: "other" }] } })).json
        .error,
      /Give an agent/,
    );
  });

  await t.test("a limit is set, and a paused login is resumed", async () => {
    const pause = { name: "ERP", host: "erp.example", task: "gone", at: new Date().toISOString() };
    await new PausedLogins(client.services.store).pause("login", pause);
    await page.goto(`${url}/workers`);
    await field("Which").fill("erp.example");
    await press("Set limit");
    await sees("at most 1 task");
    await assertAccessible(page);
    await shoot("limits");
    await press("Resume ERP");
    await page.getByText("refused a sign-in").waitFor({ state: "detached" });
    assert.deepEqual([await client.limits.paused(), (await client.limits.list()).length, complaints], [[], 1, []]);
  });
});
