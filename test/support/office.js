import { createWorker } from "perdure/worker";
import { makeHome } from "./home.js";

/** A client, and a worker in this process for one agent named "default". */
export async function openOffice(t, agent, { env, ...settings } = {}) {
  const home = makeHome(t, env);
  const client = await home.client();
  const worker = home.closing(await createWorker({ agents: { default: agent }, env: home.env, ...settings }));
  const start = async (options) => (await client.start({ instruction: "Work", ...options })).id;
  return { home, client, worker, start, run: async (options) => client.result(await start(options)) };
}
