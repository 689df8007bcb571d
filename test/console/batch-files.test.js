// A sheet is uploaded again in each way that comes naturally, and no invoice is paid twice.
import assert from "node:assert/strict";
import { csvOf, giveUp, INSTRUCTION, openDesk } from "../office/desk.js";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { longTest } from "../support/long.js";
import { eventually } from "../support/waiting.js";

longTest("files for a batch in the console", async (t) => {
  const onPay = ({ form }, response) => form.amount === "504" && (response.writeHead(504).end("Timeout"), true);
  const quirk = ({ amount }, view) => (amount === "504" && view.shows("IN DOUBT") ? giveUp("No answer.") : undefined);
  const { site, model, paid } = await openDesk(t, { onPay, quirk });
  const { url, client, worker } = await openConsole(t, model.agent, { slots: 2 });
  const { open, complaints } = await personsBrowser(t);
  const page = await open(`${url}/batches#token=${ADMIN}`, { viewport: { width: 390, height: 800 } });
  const press = (name) => page.getByRole("button", { name }).click();
  const sees = (text) => page.getByText(text).first().waitFor();
  const choose = (rows, name = "bills.csv") =>
    page
      .getByLabel("File", { exact: true })
      .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(csvOf(...rows)) });
  async function uploadAnew(rows, { fileName, startUrl = site.url, name = "", askBefore = "" } = {}) {
    await page.goto(`${url}/new/batch`);
    await choose(rows, fileName);
    await page.getByLabel("What should be done?").fill(INSTRUCTION);
    await page.getByLabel("Start page").fill(startUrl);
    await page.getByLabel("Name", { exact: true }).fill(name);
    await page.getByLabel("Ask before").fill(askBefore);
    await press("Check the file");
  }
  const ROWS = ["A-1,10", "A-2,504", "A-3,504", "A-4,504"];
  const FIRST = ["A-1 10", "A-2 504", "A-3 504", "A-4 504"];

  await t.test("the preview proposes a key, and has every row and the total", async () => {
    await uploadAnew(Array.from({ length: 120 }, (_, row) => `P-${row + 1},10.50`));
    await sees("120 of 120 rows will run");
    await sees("They have a total of 1,260.00 under Amount.");
    assert.equal(await page.getByLabel("Key column").inputValue(), "Invoice");
    await press("Next rows");
    await page.getByRole("cell", { name: "P-120" }).waitFor();
    await assertAccessible(page);
  });

  await t.test("a row in doubt is marked, and can be settled as arrived", async () => {
    await uploadAnew(ROWS, { name: "bills" });
    await press("Start 4 rows");
    await sees("4 of 4 rows");
    await page
      .getByRole("row", { name: /Row 5 Failed in doubt/ })
      .getByText("Settle it")
      .click();
    await press("It arrived…");
    await press("Yes, it arrived");
    await sees("Settled: it arrived.");
    await page.goBack();
    await page.getByRole("row", { name: /Row 5 Arrived, not finished/ }).waitFor();
    await page.goto(`${url}/tasks`);
    await page.getByLabel("Result").selectOption("In doubt");
    await eventually(async () => (await page.getByRole("listitem").count()) === 2, "the two tasks in doubt");
    await assertAccessible(page);
    await page.getByLabel("Started up to").fill("2020-01-01");
    await sees("No task matches");
  });

  await t.test("a new batch with those rows does not start, and leads to the one that has them", async () => {
    for (const options of [{ name: "bills 2" }, { startUrl: `${site.url}/` }, { fileName: "bills (1).csv" }]) {
      await uploadAnew(["A-1,10", "A-2,20"], options);
      const refusal = await page.getByRole("alert").textContent();
      assert.match(refusal, /The batch bills has already sent 2 rows.*“Run rows that may have been sent before”/);
      assert.doesNotMatch(refusal, /--/);
      assert.equal(await page.getByRole("button", { name: /^Start/ }).count(), 0);
    }
    await assertAccessible(page);
    await page.getByRole("link", { name: "Go on with that batch" }).click();
    await sees("A file for bills");
    assert.deepEqual(paid(), FIRST);
  });

  await t.test("corrected rows in doubt are held, and run as corrected once a person says so", async () => {
    await choose(["A-2,20", "A-3,30"], "corrected.csv");
    await press("Check the file");
    await sees("If it runs again, it is told: Pay invoice A-2, for 20.");
    await assertAccessible(page);
    await press("Keep this file, and run nothing");
    await page.getByRole("row", { name: /Row 2 of the earlier bills.csv Done/ }).waitFor();
    assert.deepEqual(paid(), FIRST);
    await press("Retry failed rows");
    await sees("If it runs again, it is told: Pay invoice A-3, for 30.");
    await press("Run row 2 again");
    await press("Run row 3 again");
    await eventually(async () => (await client.batches.status("bills")).succeeded === 2, "both rows");
    await assertAccessible(page);
    assert.deepEqual(paid(), [...FIRST, "A-2 20", "A-3 30"].sort());
  });

  await t.test("a rule stays when its field is left empty", async () => {
    await uploadAnew(["B-1,10"], { name: "asked", askBefore: "Pay" });
    await press("Start 1 row");
    await sees("asks before Pay");
    await uploadAnew(["B-1,10", "B-2,20"], { name: "asked" });
    await press("Start 2 rows");
    await sees("Waiting for a person: 2 rows");
    await client.batches.stop("asked", { cancel: true });
    await client.batches.result("asked");
    assert.deepEqual(
      paid().filter((payment) => payment.startsWith("B")),
      [],
    );
  });

  await t.test("a schedule shows its settings, and can be edited", async () => {
    const policy = { askBefore: ["Pay"], blockedDomains: ["x.test"] };
    const options = { instruction: "Pay invoice S, for 5.", startUrl: site.url, timeZone: "UTC", cron: "0 6 * * MON" };
    await client.schedules.create({ name: "rent", ...options, policy });
    await client.schedules.pause("rent");
    await page.goto(`${url}/schedules`);
    for (const text of ["Every Monday at 06:00", site.url, "asks before Pay"]) await sees(text);
    await page.getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("When").selectOption("Every Friday");
    await page.getByLabel("Time zone").fill("asia/kolkata");
    await assertAccessible(page);
    await press("Save schedule");
    await sees("Every Friday at 06:00");
    const edited = await client.schedules.status("rent");
    assert.deepEqual([edited.timeZone, edited.startUrl, edited.policy], ["Asia/Kolkata", site.url, policy]);
  });

  await t.test("a form outlasts its worker, and says that an id has been used", async () => {
    const [{ id }] = await client.batches.rows("bills");
    await page.goto(`${url}/new`);
    await page.getByLabel("What should be done?").fill("Pay invoice N, for 1.");
    await page.getByLabel("Id", { exact: true }).fill(id);
    await worker.stop();
    await sees("Nothing moves while no worker is up. Start one with perdure worker.");
    await page.waitForResponse("**/api/agents");
    await press("Start task");
    await sees("Nothing was started");
    await assertAccessible(page);
    await page.goto(`${url}/tasks?page=9`);
    await page.getByRole("listitem").first().waitFor();
  });

  assert.deepEqual(complaints, []);
});
