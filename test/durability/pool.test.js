import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchChrome } from "perdure";
import { startChromium } from "../../dist/src/browser/launch/launch.js";
import { findProgram } from "../../dist/src/system/program-cache.js";
import { temporalProgram } from "../../dist/temporal/embedded/temporal-program.js";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, press, stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const browsers = (home) =>
  home.processes().filter(({ command }) => command.includes("debugging-pipe") && !command.includes("--type="));

test("a full pool queues tasks, and each gets cookies of its own", async (t) => {
  const site = await startSite(t, {
    "/": ({ headers }, response) => (response.setHeader("set-cookie", "seen=1"), `Cookie ${headers.cookie}`),
  });
  const full = latch();
  const model = await startModel(t, async ({ page }) => (await full.opened, [finish(/Cookie \S+/.exec(page)[0])]));
  const { client, start, home } = await openOffice(t, model.agent, { slots: 2 });
  const ids = await Promise.all([1, 2, 3].map(() => start({ startUrl: site.url })));
  await eventually(() => model.requests.length === 2, "two tasks to run");
  assert.deepEqual((await client.list()).map(({ state }) => state).sort(), ["queued", "running", "running"]);
  assert.equal(browsers(home).length, 1);
  full.open();
  for (const id of ids) assert.equal((await client.result(id)).result, "Cookie undefined");
});

longTest("a Chromium that has grown is replaced, but not under a task", async (t) => {
  const grown = latch();
  const model = await startModel(
    t,
    inTurn(() => grown.opened, [finish()]),
  );
  const { home, client, start, run } = await openOffice(t, model.agent, { maxBrowserMb: 1 });
  const id = await start();
  await eventually(() => model.requests.length === 1, "the first task");
  const [{ pid }] = browsers(home);
  const replaced = async () => (await run(), browsers(home).some((other) => other.pid !== pid));
  await eventually(replaced, "a second Chromium");
  grown.open([press("Tab"), finish()]);
  assert.equal((await client.result(id)).recoveries, 0);
  await eventually(() => browsers(home).every((other) => other.pid !== pid), "the first Chromium to end");
});

longTest("a page that allocates without end costs its own task a recovery, and its neighbour nothing", async (t) => {
  const hog = "const kept = []; setInterval(() => kept.push(new Uint8Array(8e6).fill(1)), 20); fetch('/never')";
  const site = await startSite(t, {
    ...paymentRoutes(),
    "/hog": `<button onclick="${hog}">Grow</button>`,
    "/never": never,
  });
  const recovered = latch();
  const model = await startModel(t, async (view) => {
    if (view.shows("browser was lost")) return (recovered.open(), [finish()]);
    if (view.shows("Grow")) return [view.click("Grow")];
    if (view.shows("]: A-1")) await recovered.opened;
    return stubbornPayer(site)(view);
  });
  const { run } = await openOffice(t, model.agent, { maxPageMb: 300 });
  const results = await Promise.all([run({ startUrl: `${site.url}/hog` }), run({ startUrl: site.url })]);
  assert.deepEqual(
    results.map(({ status, recoveries }) => [status, recoveries]),
    [
      ["success", 1],
      ["success", 0],
    ],
  );
});

longTest(
  "a browser that exits at once fails its task with the reason, and 20 tries leave nothing behind",
  async (t) => {
    const home = makeHome(t);
    const executablePath = home.file("broken", '#!/bin/sh\ntouch "$TMPDIR/litter"; echo "no libnss3" >&2; exit 1\n');
    chmodSync(executablePath, 0o755);
    for (let tries = 0; tries < 20; tries++)
      await assert.rejects(startChromium({ executablePath }, home.env), /did not start/);
    assert.deepEqual(readdirSync(home.temporary), []);
    await eventually(() => home.processes().length === 0, "the end of its processes", 10_000);

    const model = await startModel(t, () => [finish()]);
    const { reason, result } = await (
      await openOffice(t, model.agent, { browser: { type: "local", executablePath } })
    ).run();
    assert.equal(reason, "browser_error");
    assert.match(result, /5 times in a row.*no libnss3/);
  },
);

test("the sandbox is switched off only for root", async (t) => {
  const home = makeHome(t);
  const executablePath = join(home.folder, "echo");
  chmodSync(home.file("echo", '#!/bin/sh\necho "$@" | grep -c -e --no-sandbox | sed "s/^/unsandboxed=/" >&2\n'), 0o755);
  for (const [uid, expected] of [
    [0, /unsandboxed=1/],
    [1000, /unsandboxed=0/],
  ]) {
    t.mock.method(process, "getuid", () => uid);
    await assert.rejects(launchChrome({ executablePath }), expected);
  }
});

test("a server that loses a port to another program, and panics, is started again", async (t) => {
  const home = makeHome(t);
  const real = await findProgram(await temporalProgram(process.env), process.env);
  home.env.PERDURE_TEMPORAL_PATH = home.file(
    "temporal",
    `#!/bin/sh
    [ "$1" = server ] && mkdir "$0.failed" && { echo "bind: address already in use"; seq 1000; exit 2; } >&2
    exec "${real}" "$@"`,
  );
  chmodSync(home.env.PERDURE_TEMPORAL_PATH, 0o755);
  await (await home.client()).services.temporal();
  assert.ok(existsSync(join(home.folder, "temporal.failed")));
});
