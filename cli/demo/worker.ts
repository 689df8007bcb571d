// The demo's worker. It is a process of its own so that the demo can kill it.
import type { Reconcile } from "../../src/approvals/reconcile.js";
import { createWorker } from "../../worker/index.js";

export interface DemoSettings {
  agent: string;
  site: string;
  model: string;
  baseURL?: string;
}

const { agent, site, model, baseURL } = JSON.parse(process.argv[2] ?? "") as DemoSettings;

/** Without this hook, the task would wait for a person to run `perdure settle`. */
const reconcile: Reconcile = async ({ url }) => {
  if (!url.startsWith(site)) return undefined;
  const payments = (await (await fetch(url)).json()) as unknown[];
  return payments.length > 0 ? "arrived" : "resend";
};

const starting = createWorker({ agents: { [agent]: { model, baseURL, reconcile } }, slots: 1 });
for (const event of ["SIGTERM", "disconnect"]) {
  process.once(event, () => void starting.then((worker) => worker.stop()).then(() => process.exit()));
}
const { stopped } = await starting;
await stopped;
