// What the tests of batches and schedules share.
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";

export const INSTRUCTION = "Pay invoice {{Invoice}}, for {{Amount}}.";

export const giveUp = (result) => [["finish", { status: "failure", result }]];

/** The invoice and the amount that the model has been told to pay. */
export function orderIn({ system, turns }) {
  const told = [JSON.stringify(system), ...turns.map(({ text }) => text)].join("\n");
  const [, invoice, amount] = /Pay invoice (\S+), for (\S+)\./.exec(told);
  return { invoice, amount };
}

/** A site that takes payments, and a model that pays what it is told to. `quirk` may answer in the model's place. */
export async function openDesk(t, { onPay, quirk } = {}) {
  const site = await startSite(t, paymentRoutes(onPay));
  const model = await startModel(t, async (view) => {
    const order = orderIn(view);
    const calls = stubbornPayer(site, order.invoice, order.amount)(view);
    const done = [finish(`Paid ${order.invoice}.`, { output: { receipt: `R-${order.invoice}` } })];
    return (await quirk?.(order, view)) ?? (calls[0][0] === "finish" ? done : calls);
  });
  const paid = () => site.writes.map(({ form }) => `${form.invoice} ${form.amount}`).sort();
  return { site, model, paid, flags: ["--url", site.url, ...model.flags] };
}

export const csvOf = (...rows) => ["Invoice,Amount", ...rows].join("\n");

export const readCsv = (file) => parse(readFileSync(file), { columns: true, bom: true });
