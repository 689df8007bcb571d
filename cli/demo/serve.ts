import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, UsageError } from "../../src/base/errors.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";
import { Ledger, money, type Payment } from "./ledger.js";
import { startSite } from "./site.js";

/** The site is slow to confirm a payment of this invoice, which leaves time to kill the process that sent it. */
const SLOW_INVOICE = "INV-2044";

/** Serves the sample site and the scripted model until Ctrl-C. */
export async function serveDemo(port: number): Promise<void> {
  const report = async ({ invoice, cents }: Payment) => {
    say(`Received ${money(cents)} for ${invoice}.`);
    if (invoice === SLOW_INVOICE) await sleep(10_000, undefined, { ref: false });
  };
  const site = await startSite(new Ledger(7), report, port).catch((error: unknown) => {
    throw hasCode(error, "EADDRINUSE") ? new UsageError(`Port ${port} is in use. Give another: --serve PORT.`) : error;
  });
  say(`The sample site is at ${site.url}. Press Ctrl-C to stop it.`);
  say(`For its scripted model, set PERDURE_MODEL=scripted and PERDURE_BASE_URL=${site.url}v1`);
  await once(interruption(), "abort");
  site.close();
}
