// Twenty steps with a screenshot after each: on bare CDP, on playwright-core, and as a task of a worker as it is shipped.
import assert from "node:assert/strict";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { CdpConnection, launchChrome } from "perdure";
import { chromium } from "playwright-core";
import { makeHome } from "../test/support/home.js";
import { listen } from "../test/support/site.js";
import { refIn } from "../test/support/view.js";
import { MEMO, PAID, startStepsSite, STEPS } from "./steps-site.js";
import { median, timed } from "./timing.js";

const ROUNDS = Number(process.env.ROUNDS ?? 9);
const WARM_UPS = 2;
const SIZE = { width: 1280, height: 720 };
const MIDDLE = { x: 640, y: 400 };

export default async function steps(scope) {
  const site = await startStepsSite(scope);
  const [bare, playwright, perdure] = [await onBareCdp(scope), await onPlaywright(scope), await onPerdure(scope)];
  const rounds = [];
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    const times = { bare: await bare(site.url), playwright: await playwright(site.url), ...(await perdure(site.url)) };
    rounds.push({ ...times, withReceipts: (await perdure(site.url, ["/payments"])).toResult });
  }
  assert.deepEqual(
    site.writes.map(({ body }) => body.replace(/\+R-\d+$/, "")),
    Array(rounds.length * 4).fill(PAID),
  );
  const of = (pick) => median(rounds.slice(WARM_UPS).map(pick));
  return [
    {
      what: `Perdure over bare CDP, median of ${ROUNDS} rounds`,
      value: of((round) => round.perdure / round.bare),
      limit: 2,
    },
    {
      what: "Perdure with a receipts page over Perdure with none, up to the result",
      value: of((round) => round.withReceipts / round.toResult),
      limit: 1.1,
    },
    { what: "playwright-core over bare CDP", value: of((round) => round.playwright / round.bare) },
    ...["bare", "playwright", "perdure"].map((name) => ({
      what: `${name} (ms a step)`,
      value: of((round) => round[name]) / STEPS.length,
    })),
    ...Object.keys(rounds[0].parts).map((part) => ({
      what: `  of which ${part}`,
      value: of(({ parts }) => parts[part]) / STEPS.length,
    })),
  ];
}

/** The floor: input is pipelined, and nothing is waited for but loads, paints and the page's own request. */
async function onBareCdp(scope) {
  const { wsUrl, kill } = await launchChrome();
  scope.after(kill);
  const connection = await CdpConnection.connect(wsUrl);
  return async (url) => {
    const { browserContextId } = await connection.root.send("Target.createBrowserContext");
    const { targetId } = await connection.root.send("Target.createTarget", { url: "about:blank", browserContextId });
    const page = await connection.attach(targetId);
    const next = (event) =>
      new Promise((resolve) => {
        const stop = page.on(event, () => resolve(stop()));
      });
    const shoot = () => page.send("Page.captureScreenshot", { format: "jpeg", quality: 70, optimizeForSpeed: true });
    const mouse = (event) => page.send("Input.dispatchMouseEvent", event);
    const key = (event) => page.send("Input.dispatchKeyEvent", event);
    await page.send("Emulation.setDeviceMetricsOverride", { ...SIZE, deviceScaleFactor: 1, mobile: false });
    await Promise.all([page.send("Page.enable"), page.send("Network.enable")]);
    await Promise.all([next("Page.loadEventFired"), page.send("Page.navigate", { url })]);
    await shoot();
    const { ms } = await timed(async () => {
      for (const { x, y, type, scroll, waits } of STEPS) {
        const effect = waits && next(waits === "load" ? "Page.loadEventFired" : "Network.loadingFinished");
        const press = { x, y, button: "left", clickCount: 1 };
        if (type)
          await Promise.all(
            [...type].flatMap((text) => [key({ type: "keyDown", key: text, text }), key({ type: "keyUp", key: text })]),
          );
        else if (scroll) await mouse({ type: "mouseWheel", ...MIDDLE, deltaX: 0, deltaY: scroll * 120 });
        else
          await Promise.all([
            mouse({ type: "mouseMoved", x, y }),
            mouse({ type: "mousePressed", ...press }),
            mouse({ type: "mouseReleased", ...press }),
          ]);
        await effect;
        // A wheel event is answered before the page has scrolled, and a page that has just loaded cannot be pictured yet.
        if (scroll || waits)
          await page.send("Runtime.evaluate", { expression: "new Promise(requestAnimationFrame)", awaitPromise: true });
        await shoot();
      }
    });
    await connection.root.send("Target.disposeBrowserContext", { browserContextId });
    return ms;
  };
}

/** What a plain agent with no durability does. */
async function onPlaywright(scope) {
  const { wsUrl, kill } = await launchChrome();
  scope.after(kill);
  const browser = await chromium.connectOverCDP(wsUrl);
  return async (url) => {
    const page = await browser.newPage({ viewport: SIZE });
    const shoot = () => page.screenshot({ type: "jpeg", quality: 70 });
    await page.goto(url);
    await shoot();
    const { ms } = await timed(async () => {
      for (const { click, type, scroll, waits } of STEPS) {
        const effect = waits && (waits === "load" ? page.waitForEvent("load") : page.waitForResponse("**/slow"));
        if (type) await page.keyboard.type(type);
        else if (scroll) await page.mouse.wheel(0, scroll * 120);
        else await page.locator(`.bar > [aria-label="${click}"], .bar > :text-is("${click}")`).click();
        await effect;
        await shoot();
      }
    });
    await page.close();
    return ms;
  };
}

/** Timed from the model's first request to its last. The worker's own log says where the time between them went. */
async function onPerdure(scope) {
  let asked = [];
  let runs = 100;
  // A receipt says nothing of whose it is if another task has just paid the very same.
  const own = (text) => (text === MEMO ? `${text} R-${++runs}` : text);
  const model = http.createServer(async (request, response) => {
    const body = await buffer(request);
    const { click, type, scroll } = STEPS[asked.push(Date.now()) - 1] ?? {};
    // To parse the screenshots too would not be instant.
    const outline = body.toString("utf8", body.lastIndexOf("<page_content>"), body.lastIndexOf("</page_content>"));
    const page = JSON.parse(`"${outline}"`);
    const [name, input] =
      (click && ["browser_click", { ref: refIn(page, `"${click}"`) }]) ??
      (type && ["browser_type", { text: own(type) }]) ??
      (scroll
        ? ["browser_scroll", { ...MIDDLE, direction: scroll > 0 ? "down" : "up", amount: Math.abs(scroll) }]
        : ["finish", { status: "success", result: page }]);
    const call = { id: `call_${asked.length}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({
        choices: [{ message: { tool_calls: [call] } }],
        usage: { prompt_tokens: 1000, completion_tokens: 20 },
      }),
    );
  });
  const home = makeHome(scope);
  const client = await home.client();
  const worker = await home.worker(
    { model: "instant", baseURL: await listen(scope, model) },
    { flags: ["--log-level", "debug"] },
  );
  return async (startUrl, receipts) => {
    asked = [];
    const { id } = await client.start({ instruction: "Pay the March rent.", startUrl, policy: { receipts } });
    const { result, verified } = await (await client.services.temporal()).client.workflow.getHandle(id).result();
    const toResult = Date.now() - asked[0];
    assert.match(result, /Filed/);
    assert.deepEqual([asked.length, verified], [STEPS.length + 1, receipts !== undefined]);
    const lines = worker.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    // Of the first decision only the end counts, and of the last only the beginning, which together make one.
    const spent = (is) =>
      lines
        .filter((line) => line.task === id && line.step <= STEPS.length && is(line))
        .reduce((sum, { ms }) => sum + ms, 0);
    const [acting, deciding, calling] = [
      ({ name }) => name === "act",
      ({ name }) => name === "decide",
      ({ event }) => event === "model",
    ].map(spent);
    const perdure = asked.at(-1) - asked[0];
    const parts = {
      "in the browser: aiming, input, waiting, looking, storing": acting,
      "the model's SDK and its instant answer": calling,
      "the transcript: storing it and making the request": deciding - calling,
      "Temporal: two activities and two workflow tasks": perdure - acting - deciding,
    };
    return { perdure, toResult, parts };
  };
}
