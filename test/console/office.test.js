// Batches and schedules, by the API and in a person's browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createWorker } from "perdure/worker";
import { csvOf, giveUp, INSTRUCTION, openDesk } from "../office/desk.js";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { longTest } from "../support/long.js";
import { finish } from "../support/view.js";

const MARKUP = "<b>=bold</b>";

longTest("batches and schedules in the console", async (t) => {
  const quirk = ({ invoice }, view) =>
    invoice.startsWith("2") ? [finish()] : invoice === "B-2" && view.shows("Paid") ? giveUp(MARKUP) : undefined;
  const { site, model, paid } = await openDesk(t, { quirk });
  const { url, api, client, home } = await openConsole(t, model.agent);
  const { open, complaints } = await personsBrowser(t);
  const page = await open(`${url}/batches#token=${ADMIN}`, { viewport: { width: 375, height: 700 } });
  const press = (name) => page.getByRole("button", { name }).click();

  await t.test("an upload that is wrong is refused, and starts nothing", async () => {
    const upload = async (data, options) => {
      const body = new FormData();
      body.set("options", JSON.stringify({ instruction: INSTRUCTION, ...options }));
      if (data) body.set("file", new Blob([data]), "bills.csv");
      const headers = { authorization: `Bearer ${ADMIN}` };
      const response = await fetch(`${url}/api/batches`, { method: "POST", headers, body });
      return `${response.status} ${(await response.json()).error}`;
    };
    assert.match(await upload(), /^400 file: There is none/);
    assert.match(await upload(csvOf("1,2", "1,3"), { key: "Invoice" }), /^400 Rows 2 and 3 have the same key/);
    assert.match(await upload(csvOf("1,2"), { files: ["bills.csv"] }), /^400 files: Unrecognized key/);
    assert.match(await upload(csvOf("1,2"), { agent: "nobody" }), /^400 agent: Give an agent that a worker serves/);
    assert.match(await upload(Buffer.alloc(20 * 2 ** 20 + 1)), /^413 The file may have 20 MB/);
    assert.match((await api("/api/batches", { body: { instruction: "x" } })).json.error, /Upload it as multipart/);
    assert.deepEqual((await api("/api/batches/none")).json, { error: "There is no such batch." });
    assert.deepEqual((await api("/api/batches")).json, []);
  });

  await t.test(
    "a file that is not UTF-8 shows how it would read, and the encoding that is chosen is used",
    async () => {
      await page.getByRole("link", { name: "New batch" }).click();
      const buffer = Buffer.from(csvOf("\xa3\xf3d\x9f,10"), "latin1");
      await page.getByLabel("File", { exact: true }).setInputFiles({ name: "pl.csv", mimeType: "text/csv", buffer });
      await page.getByLabel("What should be done?").fill(INSTRUCTION);
      await press("Check the file");
      await page.getByText("it is not text in UTF-8. Choose its encoding.").waitFor();
      await assertAccessible(page);
      await page.getByRole("radio", { name: /£ódŸ Western European/ }).check();
      await page.getByText("Pay invoice £ódŸ, for 10.").waitFor();
      await page.getByRole("radio", { name: /Łódź Central European/ }).check();
      await page.getByText("Pay invoice Łódź, for 10.").waitFor();
      await page.getByRole("button", { name: "Start 1 row" }).waitFor();
      await page.goBack();
    },
  );

  await t.test("a person uploads a file, sees what will run, follows it and takes the results", async () => {
    await page.getByRole("link", { name: "New batch" }).click();
    const buffer = Buffer.from(csvOf("B-1,10", "B-2,20"));
    await page.getByLabel("File", { exact: true }).setInputFiles({ name: "bills.csv", mimeType: "text/csv", buffer });
    await page.getByLabel("What should be done?").fill("Pay invoice {{Invoice}}, for {{Sum}}.");
    await page.getByLabel("Start page").fill(site.url);
    await page.getByLabel("Name", { exact: true }).fill("may/bills");
    await press("Check the file");
    await page.getByText('It has no column "Sum"').waitFor();
    await page.getByLabel("What should be done?").fill(INSTRUCTION);
    await press("Check the file");
    await page.getByText("Pay invoice B-2, for 20.").waitFor();
    await assertAccessible(page);
    assert.deepEqual(await client.list(), []);

    await press("Start 2 rows");
    await page.getByRole("cell", { name: MARKUP }).waitFor();
    await page.getByText("2 of 2 rows").waitFor();
    await press("Retry failed rows");
    await page.getByText("Not retried: 1 row that may have taken effect").waitFor();
    await assertAccessible(page);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Results as CSV").click()]);
    assert.match(
      readFileSync(await download.path(), "utf8"),
      /^Invoice,Amount,status,.*\nB-1,10,success,.*\nB-2,20,failure,/,
    );
    assert.deepEqual(paid(), ["B-1 10", "B-2 20"]);
    const failed = await api("/api/batches/may%2Fbills/rows?status=failure");
    assert.deepEqual([failed.headers.get("x-total-count"), failed.json[0].cells], ["1", ["B-2", "20"]]);
    assert.equal((await client.audit(failed.json[0].id))[0].by, "admin");
  });

  await t.test("a person makes a schedule, pauses it, runs it and deletes it", async () => {
    await page.goto(`${url}/new/schedule`);
    await page.getByLabel("Name", { exact: true }).fill("rent");
    await page.getByLabel("When").selectOption("On the first of the month");
    await page.getByLabel("What should be done?").fill("Pay invoice {{plannedDate}}, for 5.");
    await press("Create schedule");
    await press("Pause");
    await page.getByText("Paused by admin.").waitFor();
    await assertAccessible(page);
    await press("Run now…");
    await press("Yes, run it");
    await page.getByRole("heading", { name: "Result" }).waitFor();
    const { cron, last } = (await api("/api/schedules/rent")).json;
    assert.deepEqual(
      [cron, last.map(({ status, triggered }) => [status, triggered])],
      ["0 6 1 * *", [["success", true]]],
    );
    await page.goBack();
    await press("Delete…");
    await press("Yes, delete it");
    await page.getByText("No schedules yet").waitFor();
  });

  await t.test("a task, a batch and a schedule say that no worker serves them, until one does", async () => {
    const [agent, instruction] = ["night", "Pay invoice 2-N, for 1."];
    await client.start({ id: "lone", agent, instruction });
    const file = { name: "bills.csv", data: csvOf("2-M,1") };
    await client.batches.start({ name: "lonely", agent, instruction: INSTRUCTION, file });
    await client.schedules.create({ name: "yearly", agent, instruction, cron: "0 6 1 1 *" });
    const notice = page.getByText("No worker is serving its agent");
    for (const path of ["tasks/lone", "batches/lonely", "schedules"]) {
      await page.goto(`${url}/${path}`);
      await notice.waitFor();
    }
    home.closing(await createWorker({ agents: { night: model.agent }, env: home.env }));
    await notice.waitFor({ state: "detached" });
    await Promise.all([client.result("lone"), client.batches.result("lonely")]);
  });

  assert.deepEqual(complaints, []);
});
