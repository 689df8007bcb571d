// Eight invoices, booked by the commands of docs/jobs/run-a-sheet.md.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { giveUp, orderIn, readCsv } from "../office/desk.js";
import { latest } from "../support/clerks.js";
import { browserGivenBack, CLI, makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { eventually } from "../support/waiting.js";
import { clerk } from "./ledgersmb-clerk.js";
import { startLedgerSmb } from "./ledgersmb.js";
import { withHabits } from "./models.js";

const PAGE = readFileSync(join(ROOT, "docs/jobs/run-a-sheet.md"), "utf8");
const [PAY] = /^pay\(\) \{[^]*?^\}/m.exec(PAGE);
const [SAFE] = /--safe-to-repeat "[^"]*"/.exec(PAGE);
export const BILLS = Array.from({ length: 8 }, (_, at) => [`HP-${at + 1}`, 110.5 + at * 25]);
const PATIENCE_MS = 900_000;

/** @param slips by invoice, the amount that the model enters in place of the right one */
export async function openSheet(t, slips = {}) {
  const [ledger, home] = [await startLedgerSmb(t), makeHome(t)];
  const clerks = new Map();
  const model = await startModel(t, (view) => {
    const { invoice: number, amount } = orderIn(view);
    if (latest(view).includes("did not approve")) return giveUp("It was rejected.");
    const invoice = { vendor: "Harbour Paper", number, lines: [{ amount: slips[number] ?? +amount, memo: "Paper" }] };
    if (!clerks.has(number))
      clerks.set(number, withHabits(clerk({ ...ledger, password: "{{secret:ERP_PASSWORD}}" }, invoice)));
    return clerks.get(number)(view);
  });
  home.file("bills.csv", ["Invoice,Amount", ...BILLS].join("\n"));
  const site = { ERP_URL: `${ledger.url}/login.pl`, ERP_HOST: new URL(ledger.url).host, ERP_PASSWORD: ledger.password };
  const env = { ...home.env, ...site, PERDURE_MODEL: model.agent.model, PERDURE_BASE_URL: model.agent.baseURL };
  const shell = (line) =>
    promisify(execFile)("bash", ["-ec", `perdure() { "${process.execPath}" "${CLI}" "$@"; }\n${PAY}\n${line}`], {
      env,
      cwd: home.folder,
    });
  const client = await home.client();
  const asked = [];
  return {
    asked,
    booked: async () => (await ledger.invoices()).map(({ number, total }) => [number, total]).sort(),
    /** Each request is answered after its browser has been given back, by the command that `commandFor` gives. */
    async run(flags, commandFor) {
      await shell(`pay --dry-run\npay --detach ${SAFE} --max-steps 60 --concurrency 2 --hold-browser 1s ${flags}`);
      const next = async () => (await client.reader.requests())[0] ?? (await client.batches.status("bills")).endedAt;
      for (let waiting; (waiting = await eventually(next, "a request, or the end", PATIENCE_MS)).task;) {
        asked.push(waiting.request);
        assert.doesNotMatch(waiting.request.summary, /What has changed/);
        await browserGivenBack(client, waiting.task);
        await shell(`perdure ${commandFor(waiting.request)} "${waiting.task}"`);
      }
      await shell("perdure attach bills --out paid.csv || true");
      return readCsv(join(home.folder, "paid.csv"));
    },
  };
}
