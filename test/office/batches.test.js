import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createWorker } from "perdure/worker";
import { draftBatch } from "../../dist/client/batches/batch-draft.js";
import { nextRequest } from "../support/home.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";
import { csvOf, giveUp, INSTRUCTION, openDesk, readCsv } from "./desk.js";
import { runKilledBatch } from "./killed-batch.js";

test("a batch that is killed as a payment arrives, and run again, pays each row once", async (t) => {
  const { code, stderr, kills, badOutReads, payments, paidOnce, lines, rightLines } = await runKilledBatch(t, {
    rows: 3,
    kills: 1,
    slots: 2,
  });
  assert.deepEqual([code, kills, badOutReads, payments, paidOnce, lines, rightLines], [0, 1, 0, 3, 3, 3, 3], stderr);
});

test("batches", async (t) => {
  let quirk;
  const { site, model, paid } = await openDesk(t, { quirk: (...args) => quirk?.(...args) });
  const { home, client } = await openOffice(t, model.agent, { slots: 2 });
  const { batches } = client;
  const start = (name, rows, options) => {
    const file = { name: "bills.csv", data: csvOf(...rows) };
    return batches.start({ name, file, instruction: INSTRUCTION, startUrl: site.url, key: "Invoice", ...options });
  };
  const statuses = async (name) => (await batches.rows(name)).map(({ status }) => status);
  const until = (name, wanted) => eventually(async () => (await statuses(name)).join() === wanted, wanted);
  const paidOf = (letter) => paid().filter((payment) => payment.startsWith(letter));

  await t.test("run again, a batch does only what is not done, and asks before it repeats a write", async () => {
    quirk = ({ invoice, amount }, view) =>
      (amount === "x" && giveUp("=No such amount")) ||
      (invoice === "A-3" && view.shows("Paid A-3") && paidOf("A-3").length < 3 && giveUp("No receipt.")) ||
      undefined;
    await start("again", ["A-1,10", "A-2,x", "A-3,30"]);
    assert.equal((await batches.result("again")).failed, 2);

    for (const [rows, complaint, options] of [
      [["A-1,11"], /Row 2 \("A-1"\) has changed since it ran. It was .*10.*is now .*11/],
      [["A-1,11"], /has changed since it ran/, { retryFailed: true }],
      [["A-2,20"], /It failed, so --retry-failed runs it/],
      [["a-01,10"], /the key "a-01", and "A-1" has run and is gone/],
      [["A-1,10"], /tells its rows apart by "invoice", not by "amount"/, { key: "Amount" }],
    ]) {
      await assert.rejects(start("again", rows, options), complaint);
    }

    const config = home.file("agents.mjs", `export default ${JSON.stringify({ agents: { default: model.agent } })}`);
    const file = home.file("bills.csv", csvOf("A-3,30", "A-2,20", "A-1,10"));
    const flags = ["--id", "again", "--key", "invoice", "--url", site.url, "--config", config, "--out", "out.csv"];
    const { code, stdout, stderr } = await home.run("batch", file, INSTRUCTION, ...flags, "--retry-failed");
    assert.match(stderr, /Row 2 \("A-3"\) failed, but may have taken effect[^]*POST[^]*--resend=again-\w+\n/);
    assert.deepEqual([code, stdout], [1, "The batch again is finished: 2 of 3 rows succeeded, 1 failed.\n"]);
    assert.deepEqual(paidOf("A"), ["A-1 10", "A-2 20", "A-3 30"]);
    const [third, second] = readCsv(join(home.folder, "out.csv"));
    assert.deepEqual(
      [third.status, third.reason, third.result, third.writes],
      ["failure", "gave_up", "No receipt.", "1"],
    );
    assert.deepEqual([second.Amount, second.status, second["output.receipt"]], ["20", "success", "R-A-2"]);

    await batches.resume("again", { resend: ["A-3"] });
    assert.equal((await batches.result("again")).failed, 1);
    const { toRun, held } = await batches.resume("again", { resend: ["A-3"] });
    assert.deepEqual([toRun, held.length], [0, 1]);
    await batches.resume("again", { resend: [held[0].id] });
    assert.equal((await batches.result("again")).succeeded, 3);
    assert.equal((await batches.resume("again", { retryFailed: true, resend: ["A-3"] })).toRun, 0);
    assert.deepEqual(paidOf("A"), ["A-1 10", "A-2 20", "A-3 30", "A-3 30", "A-3 30"]);
  });

  await t.test("no row's text is in the clear, in Temporal or the store", async () => {
    const { workflow } = (await client.services.temporal()).client;
    const kept = readdirSync(join(home.env.PERDURE_HOME, "store"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
      .map(({ parentPath, name }) => name + readFileSync(join(parentPath, name), "latin1"));
    const executions = [];
    for await (const each of workflow.list()) executions.push(each);
    for (const { workflowId, runId } of executions) {
      const history = await workflow.getHandle(workflowId, runId).fetchHistory();
      const asText = (_, value) => (value?.type === "Buffer" ? Buffer.from(value.data).toString("latin1") : value);
      kept.push(
        JSON.stringify(
          history.events.map((event) => ({ ...event })),
          asText,
        ),
      );
      assert.doesNotMatch(workflowId, /A-\d/);
    }
    assert.ok(executions.some(({ type }) => type === "perdureBatch"));
    assert.doesNotMatch(kept.join("\n"), /"A-\d"|invoice A-\d|bills\.csv/);
  });

  await t.test("rows that wait for a person give up their slots, and the rest go on", async () => {
    quirk = ({ invoice }, { turns }) => [
      invoice === "W-3" || turns.length > 1 ? finish() : ["ask_human", { question: "Sure?" }],
    ];
    const rows = ["W-1,1", "W-2,2", "W-3,3"];
    await start("waits", rows, { concurrency: 2, holdBrowserMs: 1 });
    await until("waits", "waiting,waiting,success");
    await assert.rejects(start("waits", rows.slice(1)), /The row "W-1" is under way, and is gone from the file/);
    await assert.rejects(start("waits", rows, { policy: { askBefore: ["Pay"] } }), /under way with other rules/);
    const [first] = await batches.rows("waits");
    await nextRequest(client, first.id);
    await client.answer(first.id, "Yes.");
    await until("waits", "success,waiting,success");
    const { code, stderr } = await home.run("cancel", "waits");
    assert.match(stderr, /2 of 3 rows succeeded, 1 failed/);
    assert.deepEqual([code, (await batches.rows("waits"))[1].result.reason], [0, "cancelled"]);
  });

  await t.test("new rules are refused if the last run starts a row while they are being checked", async () => {
    const [started, refused] = [latch(), latch()];
    quirk = async () => {
      started.open();
      await refused.opened;
      return [finish()];
    };
    const file = { name: "bills.csv", data: csvOf("R-1,1") };
    const options = { name: "race", file, instruction: INSTRUCTION, agent: "late" };
    await batches.start(options);
    const stricter = await draftBatch(client.services, { ...options, policy: { askBefore: ["Pay"] } });
    const worker = await createWorker({ agents: { late: model.agent }, env: home.env });
    try {
      await started.opened;
      await assert.rejects(stricter.publish(), /Row 2 .* is under way with other rules/);
    } finally {
      refused.open();
      await client.result((await batches.rows("race"))[0].id);
      await worker.stop();
    }
  });

  await t.test("it stops when too many rows fail in a row, and takes them one by one until one succeeds", async () => {
    const [asked, both] = [new Set(), latch()];
    quirk = async ({ invoice, amount }) => {
      if (asked.add(invoice).size === 5) both.open();
      if (amount === "pair") await both.opened;
      return amount === "x" ? giveUp("No.") : [finish()];
    };
    const options = { firstAlone: true, maxFailures: 2, maxSteps: 7, files: [{ name: "terms.txt", data: "30 days" }] };
    await start("failing", ["F-1,x", "F-2,x", "F-3,3", "F-4,pair", "F-5,pair"], options);
    const { state, reason, pending } = await batches.result("failing");
    assert.deepEqual(
      [state, reason, pending, [...asked]],
      ["stopped", "2 rows failed one after another.", 3, ["F-1", "F-2"]],
    );

    await batches.resume("failing");
    assert.equal((await batches.result("failing")).succeeded, 3);
    const [, , third, ...pair] = await batches.rows("failing");
    const { finishedAt } = await client.services.records.readConclusion(third.id);
    for (const { id } of pair) {
      const { createdAt, task } = await client.claimOf(id);
      assert.deepEqual([createdAt >= finishedAt, task.maxSteps, task.files[0].name], [true, 7, "terms.txt"]);
    }
  });

  await t.test("a rate holds the next row back, and a stop needs no waiting for it", async () => {
    quirk = () => [finish()];
    await start("slow", ["S-1,1", "S-2,2"], { perMinute: 1 / 60 });
    await until("slow", "success,pending");
    await batches.stop("slow", { by: "Ann" });
    const { state, reason } = await batches.result("slow");
    assert.deepEqual(
      [state, reason, await statuses("slow")],
      ["stopped", "It was stopped by Ann.", ["success", "pending"]],
    );
  });
});
