// Receipts and refusals as people set them and see them. The results are stored by the test, so each case is exact.
import assert from "node:assert/strict";
import { writeFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { obstacles } from "../../dist/cli/output.js";
import { idOf, send } from "../../dist/src/approvals/webhooks.js";
import { receiptsPagesOf } from "../../dist/src/config/receipts-pages.js";
import { finishedLoopOf, initialState } from "../../dist/src/loop/state.js";
import { AuditLog } from "../../dist/src/store/audit-log.js";
import { Settlements } from "../../dist/src/store/submissions/settlements.js";
import { resultOf } from "../../dist/src/transcript/conclusion.js";
import { finishedEvent } from "../../dist/workflows/webhooks.js";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";

const at = "2026-03-02T09:00:00.000Z";
const RECEIPT = {
  by: "page",
  url: "https://erp.example/paid?q=A-1",
  text: "2 Mar 2026 A-1 <b>Acme</b> 100.00 {{secret:PIN}}",
};
const ERROR = '=HYPERLINK("x") The period is closed.';
const write = (more) => ({
  id: "1.1",
  step: 2,
  at,
  method: "POST",
  url: "https://erp.example/pay",
  status: 200,
  outcome: "answered",
  ...more,
});
const REFUSED = write({ status: 422, refused: true, error: ERROR });
const failure = (reason) => ({ status: "failure", reason, result: "Not paid." });
/** By the invoice: how its task ended, its writes, and whether it was verified. */
const FATES = {
  "A-1": [{ status: "success", result: "Paid." }, [write({ receipt: RECEIPT })], true],
  "A-2": [{ status: "success", result: "Paid." }, [write()]],
  "A-3": [failure("refused"), [REFUSED, write({ id: "1.2", background: true })]],
  "A-4": [failure("refused"), [write({ id: "1.0" }), REFUSED]],
  "A-5": [failure("in_doubt"), [write({ status: 504, outcome: "in_doubt", why: "the site answered 504" })]],
};

function conclusionOf(id, invoice) {
  const [ending, writes, verified] = FATES[invoice];
  const result = resultOf(id, { ...finishedLoopOf(initialState(), ending), verified }, writes);
  return { step: 2, url: null, transcript: null, finishedAt: at, mayLackWrites: false, writes, result };
}

const shown = {
  action: "POST https://erp.example/pay",
  values: [
    { name: "Invoice", value: "A-5" },
    { name: "Amount", value: "100.00" },
  ],
  text: "",
};
const AT_FINISH = {
  ...{ ...shown, reason: "", url: "https://erp.example/pay", attachments: [], atFinish: true },
  earlier: { ...shown, at, step: 2, outcome: "in_doubt" },
  looked: [
    {
      by: "page",
      url: `https://erp.example/paid?q=${"A-5".repeat(30)}`,
      found: "It shows no record with these values.",
    },
    { by: "model", found: "The model found <i>nothing</i> in 4 steps." },
  ],
};

test("a webhook is told of receipts and refusals, and Slack gets them as plain text", async (t) => {
  const bodies = [];
  t.mock.method(globalThis, "fetch", async (_, { body }) => (bodies.push(JSON.parse(body)), new Response()));
  for (const [invoice, format] of [
    ["A-1", "json"],
    ["A-1", "slack"],
    ["A-3", "slack"],
  ]) {
    const webhook = { url: "https://hooks.example/", format };
    const news = finishedEvent(conclusionOf("bill", invoice).result);
    await send(webhook, { task: "bill", webhook: idOf(webhook), at, news }, { agent: "default", instruction: "Pay" });
  }
  const [json, verified, refused] = bodies;
  assert.deepEqual(json.data.result, {
    ...FATES["A-1"][0],
    writesInDoubt: 0,
    verified: true,
    receipts: [RECEIPT],
    errors: [],
  });
  assert.match(verified.blocks.at(-1).text.text, /^Verified.*\nReceipt seen on the site at .*Acme/);
  assert.deepEqual(refused.blocks.at(-1).text, {
    type: "plain_text",
    text: `A write was refused by the site: "${ERROR}"`,
    emoji: false,
  });
});

test("the terminal says what each answer does when a doubt is asked about at the finish", () => {
  const pending = [{ id: "1.1", kind: "repeat", summary: "Did it arrive?", proposal: AT_FINISH }];
  const text = obstacles({ id: "bill", state: "waiting", pending }).join("\n");
  assert.match(text, /bill arrived +# .*finishes\n.*bill absent +# .*do it again\n.*bill stop/);
  assert.doesNotMatch(text, /held/);
});

longTest("receipts in the commands and the console", async (t) => {
  const site = await startSite(t, { "/": "<h1>Bills</h1>" });
  const model = await startModel(t, () => [finish("Done.")]);
  const { url, api, home, client, tokenFor } = await openConsole(t, model.agent);
  const { records, store } = client.services;
  const { open, complaints } = await personsBrowser(t);
  const page = await open(`${url}/#token=${ADMIN}`, { viewport: { width: 390, height: 800 } });
  const [file, out] = ["bills.csv", "out.csv"].map((name) => join(home.env.PERDURE_HOME, name));
  const options = { file, name: "bills", instruction: "Pay {{Invoice}}", startUrl: site.url };
  const batch = (from, ...flags) =>
    home.run("batch", from, options.instruction, "--id", "bills", "--url", site.url, ...model.flags, ...flags);
  const ids = {};

  await t.test("--receipts may name any column, and a bad one starts nothing", async () => {
    writeFileSync(file, ["Invoice,Ref (bank)", ...Object.keys(FATES).map((key) => `${key},R/${key}`)].join("\n"));
    const bad = await batch(file, "--receipts", "/paid?q={{Nothing}}");
    assert.deepEqual([bad.code, await client.list()], [2, []]);
    assert.match(bad.stderr, /Nothing/);
    assert.equal((await batch(file, "--receipts", "/paid?q={{ref (bank)}}", "--resend-if-absent", "2m")).code, 0);
    for (const { key, id } of await client.batches.rows("bills")) ids[key] = id;
    assert.deepEqual(Object.keys(ids), Object.keys(FATES));
    const { task } = await client.claimOf(ids["A-1"]);
    assert.deepEqual(receiptsPagesOf({ receipts: ["/all?n={{Invoice}}"] }, task), [
      `${site.url}/paid?q=R%2FA-1`,
      `${site.url}/all?n=A-1`,
    ]);
    for (const [key, id] of Object.entries(ids))
      await store.write(`results/${store.cipher.digest(id)}`, conclusionOf(id, key));
  });

  await t.test("other receipts pages run no row again, and the results file can be fed back", async () => {
    const asked = model.requests.length;
    const { stdout } = await batch(file, "--receipts", "/other", "--out", out);
    assert.match(stdout, /2 of 5 rows succeeded \(1 verified\), 3 failed/);
    const [paid, plain, refused] = parse(readFileSync(out), { columns: true });
    assert.deepEqual(
      [paid.verified, plain.verified, refused.reason, refused.errors],
      ["true", "false", "refused", `'${ERROR}`],
    );
    assert.ok(paid.receipts.includes(RECEIPT.text));
    const again = await batch(out, "--out", `${out}.json`);
    assert.deepEqual([again.stdout, model.requests.length], [stdout, asked], again.stderr);
    assert.deepEqual(JSON.parse(readFileSync(`${out}.json`))[0].receipts_2, [RECEIPT]);
  });

  await t.test("a row is retried unasked only if every submission of it was refused", async () => {
    const { first, held } = await client.batches.preview({ ...options, retryFailed: true });
    assert.deepEqual(
      [first, held].map((rows) => rows.map(({ key }) => key)),
      [["A-3"], ["A-4", "A-5"]],
    );
  });

  await t.test("the commands, the audit trail and the report show receipts and errors", async () => {
    assert.match(
      (await home.run("attach", ids["A-1"])).stderr,
      /1 write sent, verified.*\nReceipt seen on the site at .*Acme/,
    );
    assert.match(
      (await home.run("show", ids["A-3"])).stdout,
      /Failure \(refused\).* 1 refused.*\n.*The period is closed/,
    );
    assert.match(
      (await api(`/api/tasks/${ids["A-3"]}/audit`)).json[0].words,
      /refused by the site: .*period is closed/,
    );
    await home.run("show", ids["A-1"], "--html", out);
    assert.match(readFileSync(out, "utf8"), /Verified[^]*&lt;b>Acme/);
  });

  await t.test(
    "a doubt that a person settles later has that person's receipt, in rows that were read before too",
    async () => {
      const row = async () => (await api("/api/batches/bills/rows")).json.at(-1).result.writes[0];
      assert.equal((await row()).outcome, "in_doubt");
      await new Settlements(store).add(ids["A-5"], { write: "1.1", answer: "arrived", by: "Ann", at });
      const { outcome, receipt } = await row();
      assert.deepEqual([outcome, receipt], ["answered", { by: "person" }]);
      assert.deepEqual((await client.audit(ids["A-5"])).find(({ type }) => type === "write").receipt, receipt);
    },
  );

  await t.test("a result with no word on it is not verified", async () => {
    const old = conclusionOf("old", "A-2");
    delete old.result.verified;
    await store.write(`results/${store.cipher.digest("old")}`, old);
    assert.equal((await records.readConclusion("old")).result.verified, false);
  });

  await t.test("the console's pages show them", async () => {
    for (const [path, text] of [
      [`/tasks/${ids["A-1"]}`, RECEIPT.text],
      [`/tasks/${ids["A-2"]}`, "Not verified"],
      [`/tasks/${ids["A-3"]}`, ERROR],
      ["/tasks", "verified ·"],
      ["/batches/bills", `Refused: ${ERROR}`],
    ]) {
      await page.goto(url + path);
      await page.getByText(text).first().waitFor();
      await assertAccessible(page);
    }
  });

  await t.test("a request says where Perdure looked, and a late answer is told of the receipt", async () => {
    const [id, request] = [ids["A-5"], { request: "1.9", summary: "Did it arrive?", at }];
    const log = new AuditLog(store, id);
    await log.add({ type: "asked", kind: "repeat", proposal: AT_FINISH, ...request });
    await log.add({ type: "withdrawn", receipt: RECEIPT, ...request });
    const { outcome, ...item } = (await api(`/api/tasks/${id}/requests/1.9`)).json;
    assert.equal(outcome.decision, "receipt");
    // The page still has the request as open, as it does in the moment before its next poll.
    await page.route("**/api/tasks/*/requests/1.9", (route) => route.fulfill({ json: item }));
    await page.goto(`${url}/tasks/${id}/requests/1.9`);
    for (const text of ["Did this arrive?", "Nothing is held", ...AT_FINISH.looked.map(({ found }) => found)])
      await page.getByText(text).waitFor();
    await assertAccessible(page);
    await page.getByRole("button", { name: "It is not there: do it again" }).click();
    await page
      .getByRole("alert")
      .getByText(/withdrawn.*had arrived: a receipt was seen on the site/)
      .waitFor();
    await page.unrouteAll();
    await page.getByText("Withdrawn, because its receipt turned up").waitFor();
  });

  await t.test("a person names a receipts page in a task's form, and as a site rule", async () => {
    await page.goto(`${url}/new`);
    await page.getByLabel("What should be done?").fill("Pay");
    await page.getByLabel("Receipts pages").fill("/paid\n\n/drafts");
    await page.getByLabel("Id", { exact: true }).fill("form");
    await page.getByRole("button", { name: "Start task" }).click();
    await page.locator("#receipts[aria-invalid=true]").waitFor();
    await page.getByLabel("Start page").fill(site.url);
    await page.getByRole("button", { name: "Start task" }).click();
    await page.waitForURL("**/tasks/form");
    assert.deepEqual((await client.claimOf("form")).task.policy, { receipts: ["/paid", "/drafts"] });

    const body = { url: "https://erp.example/paid?q={{Invoice}}" };
    assert.equal((await api("/api/receipts-pages", { body, token: await tokenFor("Ann", "approver") })).status, 403);
    await page.goto(`${url}/sites`);
    await page.getByRole("button", { name: "Add a receipts page" }).click();
    await page.getByLabel("Address").fill(body.url);
    await assertAccessible(page);
    await page.getByRole("button", { name: "Add", exact: true }).click();
    await page.getByText(body.url, { exact: true }).waitFor();
    await home.run("site", "receipts", "https://erp.example/all", "--control", 'button "Pay"', "--by", "Bob");
    const { stdout } = await home.run("site", "show", "erp.example");
    assert.match(stdout, /\{\{Invoice\}\}'\n.*Every submission.*\n.*by admin[^]*What button "Pay" submits.*\n.*by Bob/);
  });

  assert.deepEqual(complaints, []);
});
