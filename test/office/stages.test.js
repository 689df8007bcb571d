import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";
import { giveUp } from "./desk.js";
import { CLOSE, FETCH, openProcess, PAY } from "./process-desk.js";

async function openStages(t, settings) {
  const process = await openProcess(t, settings);
  const { client } = await openOffice(t, process.model.agent);
  const { batches } = client;
  const optionsOf = (name, rows, more) => ({
    ...process.options,
    name,
    file: { name: "t.csv", data: ["Ticket,Amount", ...rows].join("\n") },
    ...more,
  });
  const run = async (...args) => (
    await batches.start(optionsOf(...args)),
    await batches.result(args[0]),
    batches.rows(args[0])
  );
  return { ...process, client, batches, optionsOf, run };
}

const standings = (rows) => rows.map(({ key, status, stage }) => `${key} ${status} ${stage}`);

test("each stage gets the output and the files before it, and a failed stage never repeats an earlier one", async (t) => {
  let isShut = true;
  const files = [];
  function quirk(task, view) {
    if (task.startsWith("Pay")) files.push(`${task} ${/files: (.*)/.exec(view.page)[1]}`);
    return isShut && task.startsWith("Close ticket 2") ? giveUp("The desk is shut.") : undefined;
  }
  const { run, paid, closed, batches } = await openStages(t, { quirk });
  assert.deepEqual(standings(await run("b", ["1,10", "2,20"])), ["1 success 3", "2 failure 3"]);
  assert.deepEqual([...new Set(files)].sort(), [
    'Pay invoice INV-1, for 10. "1.txt"',
    'Pay invoice INV-2, for 20. "2.txt"',
  ]);
  isShut = false;
  await assert.rejects(run("b", ["1,10", "2,25"], { retryFailed: true }), /Row 3 .* has changed since it ran.*for 25/);
  assert.deepEqual(standings(await run("b", ["1,10", "2,20"], { retryFailed: true, then: undefined })), [
    "1 success 3",
    "2 success 3",
  ]);
  assert.deepEqual(
    [paid(), closed()],
    [
      ["INV-1 10", "INV-2 20"],
      ["1 INV-1", "2 INV-2"],
    ],
  );
  const [, row] = parse(await batches.export("b"), { columns: true });
  assert.deepEqual([row["output.invoice"], row.writes, row.stage, row.result], ["INV-2", "2", "3", "Closed 2."]);
  assert.match(row.files, /2\.txt$/);
});

longTest("stages, outcomes and faults", async (t) => {
  const [tries, reached, held] = [new Map(), latch(), latch()];
  async function quirk(task, view) {
    const count = (tries.get(task) ?? 0) + Number(view.turns.length === 1);
    tries.set(task, count);
    const broken = { status: 400, message: "The model is broken." };
    if (/^Pay invoice INV-(flaky|dead)/.test(task) && (count < 3 || task.includes("dead"))) return broken;
    if (task.startsWith("Pay invoice INV-sent") && view.shows("Paid INV-sent")) return broken;
    if (task.startsWith("Pay invoice INV-hold")) return [finish("It is on hold.", { outcome: "on_hold" })];
    if (task.startsWith("Pay invoice INV-twice") && view.shows("REFUSED"))
      return [finish("Paid before.", { outcome: "already_paid" })];
    if (task.startsWith("Fetch ticket none")) return [finish("No bill.", { outcome: "on_hold" })];
    if (task.startsWith("Fetch ticket slow") && view.results.at(-1)?.text.includes("INV-slow"))
      await (reached.open(), held.opened);
  }
  const onPay = ({ form }, response) =>
    form.invoice === "INV-twice" && (response.writeHead(409).end("Paid before"), true);
  const { run, paid, closed, batches, optionsOf, options, client, bank } = await openStages(t, { quirk, onPay });

  await t.test("a named outcome is no failure, and ends the row unless the next stage runs after it", async () => {
    const then = [options.then[0], { instruction: CLOSE, afterOutcomes: ["already_paid"] }];
    const rows = await run("outcomes", ["hold,1", "twice,2"], { outcomes: ["on_hold", "already_paid"], then });
    assert.deepEqual([standings(rows), rows[0].result.outcome], [["hold success 2", "twice success 3"], "on_hold"]);
    assert.deepEqual(
      parse(await batches.export("outcomes"), { columns: true }).map(({ outcome }) => outcome),
      ["on_hold", "already_paid"],
    );
    assert.deepEqual([closed(), (await batches.status("outcomes")).failed], [["twice INV-twice"], 0]);
  });

  await t.test("a stage whose output is lacking fails with the cause, and sends nothing", async () => {
    const then = [{ ...options.then[0], afterOutcomes: ["on_hold"] }];
    const [{ result }] = await run("lacking", ["none,1"], { outcomes: ["on_hold"], then });
    assert.deepEqual([result.reason, result.result], ["setup_error", "No earlier stage gave {{output.invoice}}."]);
  });

  await t.test("a fault is tried again twice, but not once something has been sent", async () => {
    const rows = await run("faults", ["flaky,1", "dead,2", "sent,3"]);
    assert.deepEqual(standings(rows), ["flaky success 3", "dead failure 2", "sent failure 2"]);
    await run("faults", ["flaky,1", "dead,2", "sent,3"]);
    const counts = ["flaky, for 1.", "dead, for 2.", "sent, for 3."].map((end) => tries.get(`Pay invoice INV-${end}`));
    assert.deepEqual([counts, tries.get("Fetch ticket dead.")], [[3, 3, 1], 1]);
    assert.deepEqual(
      paid().filter((each) => /flaky|dead|sent/.test(each)),
      ["INV-flaky 1", "INV-sent 3"],
    );
  });

  await t.test("a row that has ended gets no stage that is added later", async () => {
    const before = paid();
    const plan = await batches.preview(optionsOf("faults", ["flaky,1"], { then: [...options.then, PAY] }));
    assert.deepEqual([plan.toRun, paid()], [0, before]);
    await assert.rejects(run("faults", ["flaky,1"], { then: [CLOSE, ...options.then] }), /has changed since it ran/);
  });

  await t.test("a batch that is cancelled begins no further stage, and goes on from there", async () => {
    await batches.start(optionsOf("cancelled", ["slow,7"]));
    await reached.opened;
    await batches.records.cancel((await batches.runOf("cancelled")).run);
    held.open();
    await batches.result("cancelled");
    const [{ result, stage }] = await batches.rows("cancelled");
    assert.deepEqual([stage, result.reason, paid().includes("INV-slow 7")], [2, "cancelled", false]);
    assert.deepEqual(standings(await run("cancelled", ["slow,7"], { retryFailed: true })), ["slow success 3"]);
    assert.equal(tries.get("Fetch ticket slow."), 1);
  });

  await t.test("one approval of a sheet covers a later stage of its other rows", async () => {
    const then = [
      {
        instruction: "Pay invoice {{Ticket}}, for {{Amount}}.",
        startUrl: bank.url,
        policy: { askBeforeRequest: ["writes"] },
      },
    ];
    await batches.start(
      optionsOf("once", ["R-1,11", "R-2,12", "R-3,13"], { then, approveOnce: true, policy: { askBefore: ["Delete"] } }),
    );
    const [{ id }] = await eventually(
      async () => (await batches.rows("once", { status: "waiting" })).length > 0 && batches.rows("once"),
      "a request",
    );
    assert.equal((await nextRequest(client, id)).proposal.sheet.rows.length, 3);
    await client.approve(id, { strike: [3] });
    await batches.result("once");
    assert.deepEqual(
      paid().filter((each) => each.startsWith("R-")),
      ["R-1 11", "R-3 13"],
    );
  });

  await t.test("a stage records a routine of its own, and later rows replay it", async () => {
    const then = [{ ...options.then[0], routine: "paying" }];
    const rows = await run("replayed", ["R-one,311", "R-two,422"], { then, concurrency: 1 });
    const calls = await Promise.all(rows.map(async ({ result }) => JSON.stringify(await client.events(result.id))));
    assert.deepEqual(
      [
        standings(rows),
        paid().filter((each) => each.startsWith("INV-R-")),
        calls.map((each) => each.includes('"routine"')),
      ],
      [
        ["R-one success 2", "R-two success 2"],
        ["INV-R-one 311", "INV-R-two 422"],
        [false, true],
      ],
    );
  });

  await t.test("wrong stages are refused before anything starts", async () => {
    const schema = { type: "object", properties: { total: { type: "string" } } };
    for (const [more, message] of [
      [{ then: ["Pay {{Payee}}."] }, /no column "Payee"/],
      [{ then: ["Pay {{Amount}."] }, /a brace is missing/],
      [{ then: [""] }, /then.0/],
      [{ then: [{ instruction: PAY, url: "x" }] }, /then.0/],
      [{ then: [{ instruction: PAY, startUrl: "bank" }] }, /whole http/],
      [{ then: [{ instruction: PAY, afterOutcomes: ["paid"] }] }, /"paid", which is no outcome of stage 1/],
      [{ outputSchema: schema }, /Stage 2 names \{\{output.invoice\}\}, which no earlier stage's schema has/],
      [{ then: Array(10).fill(FETCH) }, /then: Too big/],
    ])
      await assert.rejects(batches.preview(optionsOf("wrong", ["9,1"], more)), message);
  });

  await t.test("a command that would lose the rules of its batch is refused", async () => {
    const ruled = { ...optionsOf(undefined, ["U-1,1"], { then: [], policy: { askBefore: ["Pay"] } }) };
    await batches.result((await batches.start(ruled)).name);
    const bare = { ...ruled, policy: undefined, key: undefined, file: { name: "t.csv", data: "Ticket\nU-2" } };
    await assert.rejects(batches.preview(bare), /does this work under rules, and this would have none/);
    assert.equal((await batches.preview({ ...bare, resetSettings: true })).toRun, 1);
  });

  await t.test("a key that is respelled beside its old spelling is refused only if nothing else differs", async () => {
    const then = [options.then[0]];
    await run("spelt", ["007,5"], { then });
    await assert.rejects(
      batches.preview(optionsOf("spelt", ["007,5", "7,5.00"], { then })),
      /only in how its key is written/,
    );
    assert.equal((await batches.preview(optionsOf("spelt", ["007,5", "7,6"], { then }))).toRun, 1);
  });
});
