// One task of 1,000 steps with an instant model, on a page that every step changes. Every tenth step sends a write.
import { megabytesOf } from "../dist/worker/memory.js";
import { serve } from "../test/support/console.js";
import { makeHome } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { startSite } from "../test/support/site.js";
import { finish } from "../test/support/view.js";
import { median, timeToShow } from "./timing.js";

const STEPS = 1000;
const WINDOW = 100;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export default async function longTask(scope) {
  const rows = Array.from(
    { length: 15 },
    (_, row) => `<tr><td>INV-${row}<td>Supplier ${row}<td><a href="#${row}">Open</a>`,
  );
  const site = await startSite(scope, {
    "/": `<form onsubmit="fetch('/save', { method: 'POST', body: note.value }); return false">
      <input aria-label="Note" id="note"><button>Save</button></form><table>${rows.join("")}</table>`,
    "POST /save": "",
  });
  const times = [];
  const memory = [];
  const model = await startModel(scope, async (view) => {
    if (view.tools.length === 0) return "Notes were entered and saved.";
    const step = times.push(performance.now());
    memory.push(await megabytesOf(worker.pid));
    if (step % WINDOW === 50) worker.kill("SIGUSR2");
    if (step > STEPS) return [finish()];
    return [step % 10 === 0 ? view.click("Save") : view.fill("Note", `n${step}`)];
  });
  const home = makeHome(scope);
  const env = { NODE_OPTIONS: `--expose-gc --import ${new URL("heap-probe.js", import.meta.url)}` };
  const [client, worker] = await Promise.all([home.client(), home.worker(model.agent, { env })]);
  const { id } = await client.start({ instruction: "Keep notes", startUrl: site.url, maxSteps: STEPS + 1 });
  const { status, recoveries, writes } = await client.result(id);
  if (status !== "success" || recoveries > 0 || writes.length !== STEPS / 10)
    throw new Error("The task did not run cleanly.");

  const { workflow } = (await client.services.temporal()).client;
  const sizes = [];
  for (let { runId } = await workflow.getHandle(id).describe(); runId;) {
    const run = workflow.getHandle(id, runId);
    sizes.push((await run.describe()).historySize);
    runId = (await run.fetchHistory()).events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  const shown = await timeToShow(scope, (await serve(home)).url, `/tasks/${id}`, ".step img");
  const stepMs = (from) => (times[from + WINDOW] - times[from]) / WINDOW;
  const megabytes = (from) => mean(memory.slice(from, from + WINDOW));
  const windows = Array.from({ length: STEPS / WINDOW }, (_, index) => index * WINDOW);
  return [
    {
      what: `KB of history a step, over ${sizes.length} runs`,
      value: (mean(sizes) * sizes.length) / STEPS / 1000,
      limit: 6,
    },
    { what: "ms a step, by hundreds", value: windows.map((from) => Math.round(stepMs(from))).join(" ") },
    { what: "time of the last 100 steps over the first 100", value: stepMs(STEPS - WINDOW) / stepMs(0), limit: 1.2 },
    { what: "the worker's MB, by hundreds", value: windows.map((from) => Math.round(megabytes(from))).join(" ") },
    { what: "of which live JavaScript objects", value: worker.output.stderr.match(/(?<=live )\d+/g).join(" ") },
    // By then the caches are full and the heap has found its size.
    {
      what: "memory in the last 100 steps over steps 400 to 500",
      value: megabytes(STEPS - WINDOW) / megabytes(400),
      limit: 1.1,
    },
    {
      what: "seconds until the console shows the task, with its first screenshot, median of 5",
      value: median(shown),
      limit: 1,
    },
    { what: "the first of those, from a console that has just started", value: shown[0] },
  ];
}
