import { existsSync } from "node:fs";
import { join } from "node:path";
import { makeHome } from "../support/home.js";
import { eventually } from "../support/waiting.js";
import { csvOf, INSTRUCTION, openDesk, readCsv } from "./desk.js";

const PATIENCE_MS = 30 * 60_000;

/**
 * Runs `perdure batch`, and kills it at evenly spaced payments, each as the site receives it and before it answers.
 * Every second kill takes the Temporal server too. The same command is then run again, on the rows in another order.
 * A repeat is settled as a person would, by looking at what the site has.
 */
export async function runKilledBatch(scope, { rows, kills, slots }) {
  const home = makeHome(scope);
  const invoices = Array.from({ length: rows }, (_, index) => [String(index + 1).padStart(4, "0"), `${index + 10}.50`]);
  const out = join(home.folder, "out.csv");
  const facts = { kills: 0, asked: 0, outReads: 0, badOutReads: 0 };
  let command;
  const { site, flags, paid } = await openDesk(scope, {
    onPay() {
      const due = facts.kills < kills && site.writes.length >= Math.ceil(((facts.kills + 1) * rows) / (kills + 1));
      if (!due || command.killed) return false;
      command.kill("SIGKILL");
      if (++facts.kills % 2 === 0) process.kill(home.server().pid, "SIGKILL");
      return true;
    },
  });
  const client = await home.client();
  const settled = new Set();
  const attend = async () => {
    if (existsSync(out)) {
      facts.outReads++;
      if (readCsv(out).length !== rows) facts.badOutReads++;
    }
    for (const { id, key } of await client.batches.rows("bills", { status: "waiting" }).catch(() => [])) {
      const [request] = (await client.status(id).catch(() => undefined))?.pending ?? [];
      if (!request || settled.has(request.id + id)) continue;
      const answer = site.writes.some(({ form }) => form.invoice === key) ? "arrived" : "resend";
      const [done] = await Promise.allSettled([client.settle(id, answer, { request: request.id })]);
      if (done.status === "fulfilled") facts.asked = settled.add(request.id + id).size;
    }
  };

  let ended;
  do {
    const file = home.file("bills.csv", csvOf(...invoices.reverse().map((row) => row.join())));
    const own = ["--id", "bills", "--key", "Invoice", "--out", out, "--concurrency", String(slots)];
    command = home.start(["batch", file, INSTRUCTION, ...own, ...flags]);
    ended = undefined;
    void command.done.then((done) => (ended = done));
    await eventually(async () => ended ?? void (await attend()), "the command to end", PATIENCE_MS);
  } while (command.killed);

  const lines = readCsv(out);
  const isRight = (line, [invoice, amount]) =>
    [line.Invoice, line.Amount, line.status, line.result, line["output.receipt"]].join() ===
    [invoice, amount, "success", `Paid ${invoice}.`, `R-${invoice}`].join();
  const payments = paid();
  return {
    ...facts,
    code: ended.code,
    stderr: ended.stderr,
    payments: payments.length,
    paidOnce: invoices.filter((row) => payments.filter((each) => each === row.join(" ")).length === 1).length,
    lines: lines.length,
    rightLines: lines.filter((line, index) => isRight(line, invoices[index])).length,
  };
}
