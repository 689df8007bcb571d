// The demo's worker. It is a process of its own so that the demo can kill it.
import { createWorker } from "../../worker/index.js";

export interface DemoSettings {
  agent: string;
  site: string;
  model: string;
  baseURL?: string;
}

const { agent, site, model, baseURL } = JSON.parse(process.argv[2] ?? "") as DemoSettings;

// Without the list of payments, the model would be asked to look, and then a person.
const policy = { receipts: [`${site}payments`] };

const starting = createWorker({ agents: { [agent]: { model, baseURL, policy } }, slots: 1 });
for (const event of ["SIGTERM", "disconnect"]) {
  process.once(event, () => void starting.then((worker) => worker.stop()).then(() => process.exit()));
}
const { stopped } = await starting;
await stopped;
