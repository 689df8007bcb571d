import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { makeHome, processesNaming, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { startS3 } from "../support/s3.js";
import { PAY_FORM, paymentRoutes, redirect, startSite } from "../support/site.js";
import { finish, navigate, press, stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

/** Starts a task on one worker. `replace` kills that worker and starts another. */
async function begin(t, site, model, { signal = "SIGKILL" } = {}) {
  const home = makeHome(t);
  const client = await home.client();
  const first = await home.worker(model.agent);
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  return {
    home,
    client,
    id,
    first,
    replace: () => (first.kill(signal), home.worker(model.agent)),
    result: () =>
      client.result(id, { onStatus: ({ pending }) => pending.length > 0 && assert.fail(pending[0].summary) }),
  };
}

test("killed between a payment's POST and its answer: one payment, and no process or profile is left", async (t) => {
  const site = await startSite(t, paymentRoutes(never));
  const model = await startModel(t, stubbornPayer(site));
  const { client, id, first, replace } = await begin(t, site, model);
  await eventually(() => site.writes.length === 1, "the payment");
  assert.ok(processesNaming(first.temporary).length > 0);
  await replace();
  await waitForState(client, id, "waiting");
  assert.match(model.requests.at(-1).page, /browser was lost[^]*POST \S+\/pay \(step 2\): IN DOUBT/);
  await client.settle(id, "stop");
  const { reason, writes, recoveries } = await client.result(id);
  assert.deepEqual(
    [reason, recoveries, writes.map(({ outcome }) => outcome), site.writes.length],
    ["in_doubt", 1, ["in_doubt", "blocked"], 1],
  );
  await eventually(
    () => processesNaming(first.temporary).length + readdirSync(first.temporary).length === 0,
    "its browser to be gone",
  );
});

test("killed with a half-filled form behind a login, a task goes on with both", async (t) => {
  const guarded = (page) => (request, response) =>
    request.headers.cookie === "session=ok" ? page(request, response) : redirect(response, "/login");
  const routes = paymentRoutes();
  const site = await startSite(t, {
    "/": guarded(() => PAY_FORM),
    "POST /pay": guarded(routes["POST /pay"]),
    "/receipt": routes["/receipt"],
    "/login":
      '<form method="post"><input name="user"><input type="password" name="password"><button>Sign in</button></form>',
    "POST /login": (_, response) => redirect(response.setHeader("set-cookie", "session=ok; HttpOnly"), "/"),
  });
  const model = await startModel(t, (view) => {
    if (view.number === 3) return never();
    if (view.shows("Sign in")) return [view.fill('"user"', "ann"), view.fill('"password"', "pw"), press("Enter")];
    if (view.shows("Paid")) return [finish()];
    return view.shows("]: A-1")
      ? [view.fill('"Amount"', "100"), view.click('button "Pay"')]
      : [view.fill('"Invoice"', "A-1")];
  });
  const { replace, result } = await begin(t, site, model);
  await eventually(() => model.requests.length === 3, "the half-filled form");
  await replace();
  assert.equal((await result()).status, "success");
  assert.deepEqual(
    site.writes.map(({ body }) => body),
    ["user=ann&password=pw", "invoice=A-1&amount=100"],
  );
  const restored = model.requests.find(({ page }) => page.includes("browser was lost"));
  assert.match(restored.results[0].text, /Not run: the browser was replaced/);
  assert.match(restored.page, /"Invoice".*: A-1/);
});

longTest("a crash during a click that sends no write asks nobody", async (t) => {
  let visits = 0;
  const site = await startSite(t, {
    ...paymentRoutes(),
    "/": '<a href="/form">Form</a>',
    "/form": () => (++visits === 1 ? never() : PAY_FORM),
  });
  const model = await startModel(t, (view) =>
    view.shows('link "Form"') ? [view.click('link "Form"')] : stubbornPayer(site)(view),
  );
  const { replace, result } = await begin(t, site, model);
  await eventually(() => visits === 1, "the click");
  await replace();
  assert.deepEqual([(await result()).recoveries, site.writes.length], [1, 1]);
});

longTest("a crash between one invoice and the next, through the same form, asks nobody", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => {
    if (view.number === 3) return never();
    return stubbornPayer(site, view.turns.some(({ text }) => text.includes("Paid A-1")) ? "A-2" : "A-1")(view);
  });
  const { replace, result } = await begin(t, site, model);
  await eventually(() => model.requests.length === 3, "the first receipt");
  await replace();
  assert.equal((await result()).recoveries, 1);
  assert.deepEqual(
    site.writes.map(({ form }) => form.invoice),
    ["A-1", "A-2"],
  );
});

longTest("SIGTERM lets a write finish and moves the task, which is not cancelled", async (t) => {
  const stopping = latch();
  const site = await startSite(
    t,
    paymentRoutes(() => stopping.opened),
  );
  const model = await startModel(t, (view) =>
    view.shows("Paid") && !view.shows("browser was lost") ? [navigate("reload")] : stubbornPayer(site)(view),
  );
  const { first, replace, result } = await begin(t, site, model, { signal: "SIGTERM" });
  await eventually(() => site.writes.length === 1, "the payment");
  const second = replace();
  await first.says("Handing tasks over");
  stopping.open(false);
  await second;
  const { status, writes, recoveries } = await result();
  assert.deepEqual(
    [status, recoveries, writes.map(({ outcome }) => outcome), (await first.done).code],
    ["success", 1, ["answered"], 0],
  );
});

longTest("workflow and browser workers run apart, and a task is queued until it has a browser", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const [client, thinker] = await Promise.all([
    home.client(),
    home.worker(model.agent, { flags: ["--role", "workflows"] }),
  ]);
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  await eventually(() => client.services.records.hasBegun(id), "the task to begin");
  assert.deepEqual([(await client.status(id)).state, processesNaming(thinker.temporary)], ["queued", []]);
  await home.worker({ model: "never-called", baseURL: site.url }, { flags: ["--role", "browsers"] });
  assert.deepEqual([(await client.result(id)).status, site.writes.length], ["success", 1]);
});

longTest("two workers that share only Temporal, S3 and the key take over each other's task", async (t) => {
  const server = makeHome(t);
  const { target } = await (await server.client()).services.temporal();
  const shared = { ...(await startS3(t)), TEMPORAL_ADDRESS: target.address, PERDURE_ENCRYPTION_KEY: "c0".repeat(32) };
  const homes = [makeHome(t, shared), makeHome(t, shared)];
  const site = await startSite(t, paymentRoutes());
  let stalled = 0;
  const model = await startModel(t, (view) => {
    const filled = ["]: A-1", "]: 100"].filter((value) => view.shows(value)).length;
    if (filled > stalled) return (stalled++, never());
    return filled === 0 && view.shows("textbox")
      ? [view.fill('"Invoice"', "A-1")]
      : filled === 1
        ? [view.fill('"Amount"', "100")]
        : stubbornPayer(site)(view);
  });
  const client = await makeHome(t, shared).client();
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  for (const [index, home] of homes.entries()) {
    const worker = await home.worker(model.agent);
    await eventually(() => stalled > index, "a field to be filled");
    worker.kill("SIGKILL");
  }
  await homes[0].worker(model.agent);
  const { status, recoveries } = await client.result(id);
  assert.deepEqual(
    [status, recoveries, site.writes.map(({ body }) => body)],
    ["success", 2, ["invoice=A-1&amount=100"]],
  );
  for (const { folder } of homes) assert.ok(!readdirSync(folder).includes("home"));
  assert.ok((await client.prune({ olderThanMs: 0 })).artifacts > 10);
  await client.close();
});
