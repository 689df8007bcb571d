// What one worker and its browser hold with 1 task and with 20, and whether that grows over 500.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome, processesNaming } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { paymentRoutes, startSite } from "../test/support/site.js";
import { stubbornPayer } from "../test/support/view.js";
import { eventually, latch } from "../test/support/waiting.js";

const [SLOTS, TASKS] = [20, 500];
/** Caches fill and code is compiled during these. */
const WARM_UP = 200;

const pssOf = (pid) => Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]) / 1024;

export default async function load(scope) {
  const site = await startSite(scope, paymentRoutes());
  const gate = latch();
  let held = 0;
  const model = await startModel(scope, async (view) => {
    if (view.shows("Step 2 is")) await (held++, gate.opened);
    return stubbornPayer(site)(view);
  });
  const home = makeHome(scope);
  const client = await home.client();
  const worker = await home.worker(
    { ...model.agent, leaseTimeoutMs: 30_000 },
    { flags: ["--slots", String(SLOTS), "--log-level", "silent"] },
  );
  const start = async () => (await client.start({ instruction: "Pay A-1", startUrl: site.url })).id;
  const finish = async (id) => {
    const { status, result } = await (await client.services.temporal()).client.workflow.getHandle(id).result();
    if (status !== "success") throw new Error(result);
  };
  const measure = async () => {
    await sleep(3000);
    const pids = new Set([worker.pid, ...processesNaming(worker.temporary).map(({ pid }) => pid)]);
    const sum = (of) => [...pids].reduce((total, pid) => total + of(pid), 0);
    return { all: sum(pssOf), own: pssOf(worker.pid), files: sum((pid) => readdirSync(`/proc/${pid}/fd`).length) };
  };

  const [open, measures] = [[], []];
  for (const count of [1, SLOTS]) {
    while (open.length < count) open.push(await start());
    await eventually(() => held === count, `${count} tasks with a page open`);
    measures.push(await measure());
  }
  gate.open();
  await Promise.all(open.map(finish));
  let begun = SLOTS;
  for (const upTo of [WARM_UP, TASKS]) {
    const lane = async () => {
      while (begun < upTo) await finish(await (begun++, start()));
    };
    await Promise.all(Array.from({ length: 4 }, lane));
    measures.push(await measure());
  }
  if (site.writes.length !== TASKS) throw new Error(`The site had ${site.writes.length} payments.`);
  const [one, full, warm, last] = measures;
  return [
    {
      what: `MB (PSS) for each task added, up to ${SLOTS} at once`,
      value: (full.all - one.all) / (SLOTS - 1),
      limit: 100,
    },
    { what: "MB with one task", value: one.all },
    {
      what: `memory at rest after ${TASKS} tasks, over that after ${WARM_UP}`,
      value: last.all / warm.all,
      limit: 1.15,
    },
    { what: "the same for the worker without its browser", value: last.own / warm.own },
    { what: "the same for open files", value: last.files / warm.files, limit: 1.1 },
    { what: `MB and open files after ${TASKS}`, value: `${Math.round(last.all)}, ${last.files}` },
  ];
}
