// 1,000 tasks that each stop before a Pay button, in a real browser, and then give that browser back.
import { serve } from "../test/support/console.js";
import { makeHome } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { paymentRoutes, startSite } from "../test/support/site.js";
import { eventually } from "../test/support/waiting.js";
import { median, timed, timeToShow } from "./timing.js";

const TASKS = Number(process.env.WAITING_TASKS ?? 1000);
const AT_ONCE = 6;

export default async function waiting(scope) {
  const site = await startSite(scope, paymentRoutes());
  const model = await startModel(scope, (view) => [
    view.fill("Invoice", /A-\d+/.exec(view.page)[0]),
    view.click("Pay"),
  ]);
  const home = makeHome(scope);
  const agent = { ...model.agent, policy: { askBefore: ["Pay"] }, holdBrowserMs: 1, leaseTimeoutMs: 20_000 };
  const [client, worker] = await Promise.all([home.client(), home.worker(agent)]);
  const { workflow } = (await client.services.temporal()).client;
  const ids = Array.from({ length: TASKS }, (_, index) => `A-${index}`);
  const rests = async (id) => {
    const { memo, raw } = await workflow.getHandle(id).describe();
    return memo?.perdure?.state === "waiting" && raw.pendingActivities.length === 0;
  };
  const left = [...ids];
  const lane = async () => {
    for (let id; (id = left.shift());) {
      await client.start({ id, instruction: `Pay ${id}`, startUrl: site.url });
      await eventually(() => rests(id), `${id} to wait`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));

  let holding = 0;
  for (const id of ids) if (!(await rests(id))) holding++;
  const pages = home
    .processes()
    .filter(({ command }) => command.includes(worker.temporary) && command.includes("--type=renderer"));
  const seconds = [];
  for (let round = 0; round < 5; round++) {
    const { ms, value } = await timed(() => home.run("list"));
    if (value.stdout.match(/ waiting /g).length !== TASKS || site.writes.length > 0)
      throw new Error("Not all are waiting.");
    seconds.push(ms / 1000);
  }
  const start = await timed(() => home.run("status", ids[0], "--json"));
  const { url } = await serve(home);
  const shown = await timeToShow(scope, url, "/", "article :is(img, image)");
  return [
    { what: `of ${TASKS} waiting tasks, those that hold a browser`, value: holding, limit: 0 },
    { what: "Chromium's processes for pages", value: pages.length },
    { what: "seconds for the list command, median of 5", value: median(seconds), limit: 2 },
    { what: "that over the status command for one task", value: (median(seconds) * 1000) / start.ms },
    { what: "seconds until the inbox shows, with its first screenshot, median of 5", value: median(shown), limit: 1 },
    { what: "the first of those, from a console that has just started", value: shown[0] },
  ];
}
