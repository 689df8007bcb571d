import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs, { readdirSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { CdpConnection, CDPTab, launchChrome } from "perdure";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { listen, paymentRoutes, startSite } from "../support/site.js";
import { finish, press, stubbornPayer } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";

const problemOf = (client, id, pattern) =>
  eventually(async () => pattern.test((await client.status(id)).problem ?? ""), `a problem like ${pattern}`);

longTest("a model that fails or stalls gets one request an attempt, while heartbeats keep the browser", async (t) => {
  const model = await startModel(
    t,
    inTurn({ status: 500 }, never, { status: 429, headers: { "retry-after": "1" } }, [press("Tab"), finish()]),
  );
  const { client, start } = await openOffice(t, { ...model.agent, modelTimeoutMs: 7000 });
  const id = await start();
  await problemOf(client, id, /The model scripted failed: 500/);
  const { status, recoveries } = await client.result(id);
  const { events } = await (await client.services.temporal()).client.workflow.getHandle(id).fetchHistory();
  const attempts = events.filter((event) => event.activityTaskScheduledEventAttributes?.activityType.name === "decide");
  assert.deepEqual([status, recoveries, model.requests.length, attempts.length], ["success", 0, 4, 4]);
});

/** The disk is full from the first click on Pay until the task has said so. @param brainFor gives the model for a site */
async function payOnFullDisk(t, brainFor) {
  let full = false;
  const { open } = fs.promises;
  const noSpace = () => Promise.reject(Object.assign(new Error("ENOSPC"), { code: "ENOSPC" }));
  t.mock.method(fs.promises, "open", (path, ...rest) =>
    full && path.includes("/store/") ? noSpace() : open(path, ...rest),
  );
  syncBuiltinESMExports();
  t.after(() => (t.mock.restoreAll(), syncBuiltinESMExports()));
  let clicks = 0;
  const form = `<script>addEventListener("click", () => { const xhr = new XMLHttpRequest(); xhr.open("GET", "/click", false); xhr.send() })</script>`;
  const routes = paymentRoutes();
  const site = await startSite(t, {
    ...routes,
    "/": form + routes["/"],
    "/click": () => ((full = ++clicks === 1), ""),
  });
  const model = await startModel(t, brainFor(site));
  const { client, start } = await openOffice(t, model.agent);
  const id = await start({ startUrl: site.url });
  await problemOf(client, id, /in the store at \S+: the disk is full/);
  assert.equal(site.writes.length, 0);
  full = false;
  return { site, model, ...(await client.result(id)) };
}

test("on a full disk the task says so and waits, and sends no write without its record", async (t) => {
  const { site, model, status, recoveries } = await payOnFullDisk(t, stubbornPayer);
  assert.deepEqual([status, recoveries, site.writes.length], ["success", 0, 1]);
  assert.match(model.requests[2].results[0].text, /was not sent: it could not be recorded first.*the disk is full/);
});

test("a payment that a full disk kept from leaving is no success, whatever the model says", async (t) => {
  const pays = (view) => [view.fill('"Invoice"', "A-1001"), view.click('button "Pay"')];
  const { site, reason, writes } = await payOnFullDisk(t, () => inTurn(pays, [finish("Paid.")]));
  assert.deepEqual([reason, writes.map(({ outcome }) => outcome), site.writes.length], ["refused", ["blocked"], 0]);
});

longTest("a damaged artifact fails the task by name, rather than let it go on without its record", async (t) => {
  const home = makeHome(t);
  const model = await startModel(t, inTurn([press("Tab")], never, [finish()]));
  const [client, worker] = await Promise.all([home.client(), home.worker(model.agent)]);
  const { id } = await client.start({ instruction: "Work" });
  await eventually(() => model.requests.length === 2, "the second request");
  worker.kill("SIGKILL");
  const folder = join(home.env.PERDURE_HOME, "store/artifacts");
  for (const file of readdirSync(folder, { recursive: true }).filter((name) => name.includes("/")))
    writeFileSync(join(folder, file), "scrambled");
  await home.worker(model.agent);
  const { reason, result } = await client.result(id);
  assert.deepEqual([reason, model.requests.length], ["store_error", 2]);
  assert.match(result, /The stored artifacts\/\w+\/\w+ is damaged/);
});

longTest("a screenshot over 2 MB is no trouble, since history holds a reference", async (t) => {
  const { screenshot } = CDPTab.prototype;
  t.mock.method(CDPTab.prototype, "screenshot", async function () {
    const shot = await screenshot.call(this);
    return { ...shot, data: Buffer.concat([shot.data, randomBytes(3e6)]) };
  });
  const model = await startModel(t, inTurn([press("Tab")], [finish()]));
  const { client, run } = await openOffice(t, model.agent);
  const { id, status } = await run();
  const { historySize } = await (await client.services.temporal()).client.workflow.getHandle(id).describe();
  assert.deepEqual([status, model.requests[1].images[0].length > 3e6, historySize < 50_000], ["success", true, true]);
});

test("a workflow that is terminated in Temporal still gets a result", async (t) => {
  const model = await startModel(t, never);
  const { client, start } = await openOffice(t, model.agent);
  const id = await start();
  await eventually(() => model.requests.length === 1, "the model to be asked");
  await (await client.services.temporal()).client.workflow.getHandle(id).terminate();
  assert.match((await client.result(id)).result, /TERMINATED outside Perdure/);
});

longTest("a browser that goes silent under a task is replaced, with the form intact", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => {
    const own =
      view.number === 2
        ? home.processes().filter(({ command }) => command.includes("debugging-pipe") && !command.includes("--type="))
        : [];
    for (const { pid } of own) process.kill(pid, "SIGSTOP");
    return stubbornPayer(site)(view);
  });
  const { home, run } = await openOffice(t, model.agent);
  const { status, recoveries } = await run({ startUrl: site.url });
  assert.deepEqual(
    [status, recoveries, site.writes.map(({ body }) => body)],
    ["success", 1, ["invoice=A-1&amount=100"]],
  );
});

test("every call over a socket has a deadline, and fails at once if the socket is reset", async (t) => {
  const { wsUrl, kill } = await launchChrome();
  t.after(kill);
  const links = [];
  const relay = createServer((near) => {
    const far = connect(new URL(wsUrl).port, "127.0.0.1").on("error", () => near.destroy());
    near
      .on("error", () => far.destroy())
      .pipe(far)
      .pipe(near);
    links.push({ near, far });
  });
  const connection = await CdpConnection.connect((await listen(t, relay, "ws")) + new URL(wsUrl).pathname);
  const tab = new CDPTab(connection.mainSession());
  assert.equal((await tab.screenshot()).width, 1280);
  links[0].far.pause();
  await assert.rejects(
    tab.session.send("Page.getFrameTree", undefined, { timeoutMs: 200 }),
    /did not answer Page.getFrameTree in 200 ms/,
  );
  const pending = tab.screenshot();
  links[0].near.resetAndDestroy();
  await assert.rejects(pending, /The browser is gone/);
});
