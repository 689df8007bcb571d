import assert from "node:assert/strict";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { startSite } from "../support/site.js";
import { tableHtml } from "../support/tables.js";
import { finish, refIn } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { taskIn } from "./process-desk.js";

longTest("what a batch does by itself", async (t) => {
  const site = await startSite(t, {
    "/": '<a href="/release?id=7">Release</a> <a href="/bills">Bills</a>',
    "/release": "<h1>Reached</h1>",
    "/bills": "<h1>Reached</h1>",
    "/pay": '<form method="post"><input type="hidden" name="bill" value="77"><button>Pay</button></form>',
    "POST /pay": (_, response) => void response.writeHead(502).end("Bad gateway"),
    "/list": `${tableHtml(
      [
        ["T-1", "11"],
        ["T-2", "27"],
      ],
      ["Ticket", "Amount"],
    )}<p>1–2 of 40</p>`,
  });
  const model = await startModel(t, (view) => {
    const [verb, link] = taskIn(view).split(" ");
    if (verb === "Press")
      return view.shows("Reached") ? { status: 400, message: "The model is broken." } : [view.click(`link "${link}"`)];
    if (verb === "Pay")
      return view.turns.length === 1 ? [view.click('button "Pay"')] : [finish("On hold.", { outcome: "on_hold" })];
    if (verb !== "List") return [finish()];
    if (view.results.length > 0) return [finish("Copied.", { output: { file: "open.csv" } })];
    return [["browser_extract", { ref: refIn(view.page, "- table"), name: "open" }]];
  });
  const { client, start } = await openOffice(t, model.agent);
  const { batches, schedules } = client;

  await t.test("a named outcome does not end a task whose payment is in doubt", async () => {
    const id = await start({ instruction: "Pay it.", startUrl: `${site.url}/pay`, outcomes: ["on_hold"] });
    const rests = async () => /waiting|finished/.exec((await client.status(id)).state)?.[0];
    assert.deepEqual([await eventually(rests, "a request, or the end"), site.writes.length], ["waiting", 1]);
    await client.cancel(id);
  });

  await t.test("a row that has followed a link to a record is not tried again after a fault", async () => {
    const file = { name: "links.csv", data: "Link\nRelease\nBills\n" };
    await batches.start({ name: "links", file, instruction: "Press {{Link}} now.", startUrl: site.url, retries: 1 });
    await batches.result("links");
    const visits = (wanted) => site.requests.filter(({ path }) => path === wanted).length;
    assert.deepEqual([visits("/release"), visits("/bills")], [1, 2]);
  });

  await t.test("a night whose search could not reach the end runs its rows, and is no success", async () => {
    const search = { find: "List them.", findUrl: `${site.url}/list`, key: "Ticket" };
    await schedules.create({ name: "short", cron: "0 2 1 1 *", instruction: "Read {{Ticket}}.", ...search });
    await schedules.trigger("short");
    const lastRun = async () => (await schedules.status("short")).last.find(({ status }) => status !== "running");
    const { status } = await eventually(lastRun, "the run");
    const { succeeded, mayLackRows } = await batches.status("short");
    assert.deepEqual([status, succeeded, mayLackRows], ["failure", 2, true]);
  });
});
