import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readCsv } from "../office/desk.js";
import { CLOSE, FETCH, FIND, openProcess, PAY } from "../office/process-desk.js";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { finish } from "../support/view.js";
import { latch, never } from "../support/waiting.js";

longTest("processes on the command line", async (t) => {
  const paying = latch();
  let isKilled = false;
  function quirk(task) {
    if (task === "Check it.") return [finish("It is paid.", { outcome: "already_paid" })];
    if (task.startsWith("Pay") && !isKilled) return (paying.open(), never());
  }
  const { tickets, desk, bank, model, paid, closed } = await openProcess(t, { quirk });
  const home = makeHome(t);
  const stages = { pay: { instruction: PAY, agent: "bank", startUrl: bank.url } };
  home.file(
    "perdure.config.mjs",
    `export default ${JSON.stringify({ agents: { default: model.agent, bank: model.agent }, stages })}`,
  );
  await home.client();
  tickets.set("1", "10").set("2", "=20");

  await t.test("run --out writes the task's table, and says so if it has none", async () => {
    const copied = await home.run(
      "run",
      "Extract the open tickets.",
      "--url",
      desk.url,
      "--out",
      "open.json",
      "--schema",
      home.file("s.json", '{"type":"object"}'),
    );
    assert.equal(copied.code, 0, copied.stderr);
    assert.deepEqual(JSON.parse(readFileSync(join(home.folder, "open.json"))), [
      { Ticket: "1", Amount: "10" },
      { Ticket: "2", Amount: "=20" },
    ]);
    const { code, stderr } = await home.run("run", "Check it.", "--outcome", "already_paid", "--out", "none.csv");
    assert.equal(code, 1);
    assert.match(stderr, /Success \(already_paid\)[^]*The task has no table/);
  });

  await t.test("a command that is killed goes on with the stages of all its agents", async () => {
    tickets.set("2", "20");
    const args = [
      "batch",
      "--find",
      FIND,
      FETCH,
      "--then",
      "@pay",
      "--then",
      CLOSE,
      "--key",
      "Ticket",
      "--url",
      desk.url,
      "--out",
      "done.csv",
    ];
    const first = home.start(args);
    await Promise.race([paying.opened, first.done.then(({ stderr }) => assert.fail(stderr))]);
    first.kill("SIGKILL");
    isKilled = true;
    const { code, stdout, stderr } = await home.run(...args);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /2 of 2 rows succeeded/);
    assert.deepEqual(
      [paid(), closed()],
      [
        ["INV-1 10", "INV-2 20"],
        ["1 INV-1", "2 INV-2"],
      ],
    );
    assert.deepEqual(
      readCsv(join(home.folder, "done.csv")).map(({ stage }) => stage),
      ["3", "3"],
    );
    const empty = await home.run(...args);
    assert.deepEqual([empty.code, /it has no rows/.test(empty.stdout)], [0, true], empty.stderr);
    assert.match((await home.run("batch", "a.csv", FETCH, "--then", "@book")).stderr, /no stage "book".*It has: pay/);
  });

  await t.test("a limit is set, listed and taken away", async () => {
    await home.run("limit", "set", "site", "https://www.ERP.example/x", "2");
    assert.deepEqual((await home.run("limit", "list", "--json")).json.limits, [
      { kind: "site", name: "erp.example", max: 2, running: 0, waiting: 0 },
    ]);
    assert.equal((await home.run("limit", "remove", "site", "erp.example")).code, 0);
    assert.match((await home.run("limit", "resume", "KEY")).stderr, /No login with the secret "KEY" is paused/);
  });
});
