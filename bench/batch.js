// `perdure batch --out` on 1,000 rows, then 10,000, then 1,000 again, with one server, store and worker.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { workflowIdOf } from "../dist/src/batches/batch-records.js";
import { csvOf, INSTRUCTION, readCsv } from "../test/office/desk.js";
import { makeHome } from "../test/support/home.js";
import { eventually } from "../test/support/waiting.js";
import { timed } from "./timing.js";

const SMALL = Number(process.env.BATCH_ROWS ?? 10_000) / 10;
const here = (file) => fileURLToPath(new URL(file, import.meta.url));

/** In milliseconds, with that of the children that it has waited for. */
function cpuOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * 10, 0);
}

/** Undefined once it has begun to exit. */
function peakMbOf(pid) {
  const kb = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return kb && kb / 1024;
}

export default async function batch(scope) {
  const home = makeHome(scope);
  const client = await home.client();
  const { workflow } = (await client.services.temporal()).client;
  const worker = home.node(["--expose-gc", "--import", here("heap-probe.js"), here("batch-worker.js")]);
  await worker.says("Serving");
  // The command would serve the agent itself if the stand-in were slow to answer, and it has no Chromium to do so with.
  const config = home.file(
    "agents.mjs",
    'export default { agents: { default: { model: "x", baseURL: "http://127.0.0.1:1" } } }',
  );
  const env = { PERDURE_CHROME_PATH: "/none" };
  const cpu = () => [process.pid, worker.pid, home.server().pid].reduce((sum, pid) => sum + cpuOf(pid), 0);
  const liveMb = async () => {
    const before = worker.output.stderr.length;
    worker.kill("SIGUSR2");
    return Number((await eventually(() => /live (\S+)\n/.exec(worker.output.stderr.slice(before)), "the heap"))[1]);
  };

  async function measure(name, rows) {
    const file = home.file(
      `${name}.csv`,
      csvOf(...Array.from({ length: rows }, (_, row) => `${name}-${row},${row}.50`)),
    );
    const out = join(home.folder, `${name}-out.csv`);
    const flags = ["--id", name, "--key", "Invoice", "--out", out, "--concurrency", "16", "--config", config];
    const before = cpu();
    const command = home.start(["batch", file, INSTRUCTION, ...flags], { env });
    let commandMb = 0;
    const watch = setInterval(() => (commandMb = peakMbOf(command.pid) ?? commandMb), 500);
    command.on("exit", () => clearInterval(watch));
    const { ms, value } = await timed(() => command.done);
    const cpuMs = cpu() - before;
    if (value.code !== 0 || readCsv(out).filter(({ status }) => status === "success").length !== rows)
      throw new Error(`The batch ${name} did not succeed: ${value.stderr.slice(-2000)}`);
    const [events, bytes] = [[], []];
    const query = `WorkflowId = '${workflowIdOf(await client.batches.runOf(name))}'`;
    for await (const { workflowId, runId } of workflow.list({ query })) {
      const { historyLength, historySize } = await workflow.getHandle(workflowId, runId).describe();
      events.push(historyLength);
      bytes.push(historySize);
    }
    const history = { events: Math.max(...events), kb: Math.max(...bytes) / 1024 };
    return { ms: ms / rows, cpuMs: cpuMs / rows, ...history, commandMb, liveMb: await liveMb() };
  }

  await measure("warm", Math.ceil(SMALL / 5));
  const first = await measure("first", SMALL);
  const large = await measure("large", SMALL * 10);
  const last = await measure("last", SMALL);
  const small = (what) => (first[what] + last[what]) / 2;
  const all = (what) => [first, large, last].map((each) => each[what].toFixed(1)).join(", ");
  return [
    { what: `ms a row, for ${SMALL} rows, ${SMALL * 10}, and ${SMALL} again`, value: all("ms") },
    { what: "the large batch's over the mean of the small ones'", value: large.ms / small("ms"), limit: 1.2 },
    { what: "ms of CPU a row, in the command, the worker and the server", value: all("cpuMs") },
    { what: "the large batch's over the mean of the small ones'", value: large.cpuMs / small("cpuMs"), limit: 1.2 },
    { what: "events in the longest history of the small batch", value: first.events },
    { what: "and of the large one", value: large.events, limit: 700 },
    { what: "KB in the largest history", value: all("kb") },
    { what: "MB resident in the command at its peak", value: all("commandMb") },
    { what: "MB live in the worker's main thread afterwards", value: all("liveMb") },
    { what: "MB that the large batch added to that", value: large.liveMb - first.liveMb, limit: 16 },
  ];
}
