// The process of docs/jobs/run-a-process.md, by its own commands and config file, on a real Gitea and a real LedgerSMB.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { readCsv } from "../office/desk.js";
import { taskIn } from "../office/process-desk.js";
import { CLI, makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { pdfOf } from "../support/pdf.js";
import { eventually } from "../support/waiting.js";
import { startGitea } from "./gitea.js";
import { clerk } from "./ledgersmb-clerk.js";
import { POST } from "./ledgersmb-rig.js";
import { startLedgerSmb, VENDORS } from "./ledgersmb.js";
import { WAIT, withHabits } from "./models.js";
import { closer, finder, reader } from "./nightly-clerks.js";
import { startRelay } from "./relay.js";

const [CREATE, TRY] = [
  ...readFileSync(join(ROOT, "docs/jobs/run-a-process.md"), "utf8").matchAll(/^```sh\n([^]*?)^```/gm),
].map(([, code]) => code);
const PATIENCE_MS = 480_000;

test("over three nights, with kills in the search and in each stage, each bill is booked once and each ticket is closed", async (t) => {
  const [ticketsRelay, ledger] = [await startRelay(t), await startLedgerSmb(t)];
  const [gitea, ledgerRelay] = [await startGitea(t, { publicUrl: ticketsRelay.url }), await startRelay(t, ledger.url)];
  ticketsRelay.target = gitea.url;
  await gitea.api("POST", "/user/repos", { name: "bills" });
  const repository = (method, path, body) => gitea.api(method, `/repos/clerk/bills${path}`, body);
  const bills = [];
  async function receive(number, vendor, total) {
    const file = { name: `${number}.pdf`, data: await pdfOf(`Invoice ${number} from ${vendor}, total ${total}`) };
    const form = new FormData();
    form.set("attachment", new Blob([file.data]), file.name);
    await repository(
      "POST",
      `/issues/${(await repository("POST", "/issues", { title: `A bill from ${vendor}` })).number}/assets`,
      form,
    );
    bills.push({ vendor, number, total, lines: [{ amount: total, memo: "Bill" }], files: [file] });
  }

  let [worker, kills] = [undefined, []];
  function dies(moment, text) {
    const at = kills.findIndex((kill) => kill[moment]?.test(text));
    if (at < 0) return false;
    kills.splice(at, 1);
    worker = worker.then((running) => (running.kill("SIGKILL"), startWorker()));
    return true;
  }
  ticketsRelay.intercept = ledgerRelay.intercept = dies;

  const clerks = new Map();
  function clerkFor(task, { page }) {
    const [, number, vendor, amount] = /^Book invoice (\S+) from (.+), for ([\d.]+)\. /.exec(task) ?? [];
    if (!number)
      return task.startsWith("List")
        ? finder()
        : task.startsWith("Close")
          ? closer(/comment: (.*)/.exec(task)[1])
          : reader();
    const file = { name: /files: "(.+?)"/.exec(page)[1] };
    return clerk(
      { ...ledger, password: "{{secret:LEDGER_PASSWORD}}" },
      { vendor, number, file, lines: [{ amount: +amount, memo: "Bill" }] },
    );
  }
  const model = await startModel(t, (view) => {
    const [task, conversation] = [taskIn(view), view.turns[0].text];
    if (dies("shown", `${task}\n${view.page}`)) return [WAIT];
    if (!clerks.has(conversation)) clerks.set(conversation, withHabits(clerkFor(task, view)));
    const calls = clerks.get(conversation)(view);
    if (process.env.VIEWS)
      appendFileSync(
        process.env.VIEWS,
        `${task}\n${view.results.map(({ text }) => text).join("\n")}\n${view.page}\n>>> ${JSON.stringify(calls)}\n\n`,
      );
    return calls;
  });

  const home = makeHome(t, {
    ...{ PERDURE_MODEL: model.agent.model, PERDURE_BASE_URL: model.baseURL },
    ...{ TICKETS_URL: `${ticketsRelay.url}/clerk/bills`, TICKETS_PASSWORD: gitea.password },
    ...{ LEDGER_URL: ledgerRelay.url, LEDGER_PASSWORD: ledger.password },
  });
  home.file("perdure.config.mjs", readFileSync(join(ROOT, "examples/bills.config.js")));
  const shell = (code) =>
    promisify(execFile)("bash", ["-ec", `perdure() { "${process.execPath}" "${CLI}" "$@"; }\n${code}`], {
      env: home.env,
      cwd: home.folder,
    });
  async function startWorker() {
    const started = home.start(["worker"]);
    return started.says("Serving").then(() => started);
  }
  const client = await home.client();
  await (worker = startWorker());
  await shell(`${CREATE}\nperdure limit set login LEDGER_PASSWORD 1`);

  const asked = [];
  /** A person who is asked about a booking looks in the ledger, and says what they find. */
  async function night(planned) {
    kills = planned;
    await shell("perdure schedule trigger bills");
    const lastRun = async () => (await client.schedules.status("bills")).last[0];
    const next = async () => (await client.reader.requests())[0] ?? (await lastRun()).status !== "running";
    for (let waiting; (waiting = await eventually(next, "a request, or the end", PATIENCE_MS)).task;) {
      const { instruction } = (await client.claimOf(waiting.task)).task;
      asked.push(instruction);
      assert.match(instruction, /^Book/, waiting.request.summary);
      const isBooked = (await ledger.invoices()).some(({ number }) => instruction.includes(` ${number} `));
      await client.settle(waiting.task, isBooked ? "arrived" : "resend");
    }
    const { status, result } = await lastRun();
    assert.deepEqual(
      [status, kills],
      ["success", []],
      JSON.stringify([result, await client.batches.rows("bills"), model.refusals]),
    );
    return result;
  }

  await receive("HP-101", VENDORS[0], 120.5);
  await receive("RF-7", VENDORS[1], 88);
  const first = [
    { shown: /^List[^]*link "#2"/ },
    { shown: /^Download[^]*files: "HP-101/ },
    { answered: POST },
    { answered: /issues\/\d\/comments/ },
  ];
  assert.equal(await night(first), "2 rows: 2 succeeded.");
  assert.equal(await night([{ shown: /^List/ }]), "There were no rows.");
  await receive("BF-33", VENDORS[2], 1310.25);
  assert.equal(await night([{ sent: POST }, { shown: /^Close[^]*\]: Booked/ }]), "1 row: 1 succeeded.");
  assert.deepEqual(await repository("GET", "/issues?state=open"), []);
  await repository("PATCH", "/issues/1", { state: "open" });
  await shell(TRY);

  const byNumber = (a, b) => a.number.localeCompare(b.number);
  assert.deepEqual((await ledger.invoices()).sort(byNumber), bills.toSorted(byNumber));
  for (const [at, { number }] of bills.entries()) {
    assert.deepEqual(
      (await repository("GET", `/issues/${at + 1}/comments`)).map(({ body }) => body),
      [`Booked as ${number}.`],
    );
  }
  assert.deepEqual(
    readCsv(join(home.folder, "bills.csv")).map(({ status }) => status),
    ["success", "success", "success"],
  );
  t.diagnostic(`7 kills, ${asked.length} requests to a person`);
});
