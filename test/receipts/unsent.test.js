import assert from "node:assert/strict";
import dns from "node:dns";
import { once } from "node:events";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { generate } from "selfsigned";
import { BrowserError } from "../../dist/src/browser/cdp/errors.js";
import { LeaseProxy } from "../../dist/src/browser/proxy/lease-proxy.js";
import { openSite } from "../support/browser.js";
import { makeHome, processesNaming } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { FETCH_FORM, listen, PAY_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { never } from "../support/waiting.js";

const { private: key, cert } = await generate([{ name: "commonName", value: "localhost" }], { keySize: 2048 });
const pay = (browser) => browser.call(browser.fill('"Invoice"', "A-1001"), browser.click('button "Pay"'));
const postingTo = (url) => FETCH_FORM.replace('action="/pay"', `action="${url}/pay"`);

async function stop({ server }) {
  server.close().closeAllConnections();
  await once(server, "close");
}

for (const [name, form] of Object.entries({ form: PAY_FORM, fetch: FETCH_FORM }))
  test(`a ${name} whose connection is refused is blocked, and may be sent when the site is back`, async (t) => {
    const routes = paymentRoutes(undefined, form);
    routes["/"] = (_, response) => (response.setHeader("connection", "close"), form);
    const { site, browser } = await openSite(t, routes);
    await stop(site);
    const { text } = await pay(browser);
    assert.deepEqual(browser.outcomes(), ["blocked null"]);
    assert.match(text, /was not sent: the connection was refused/);
    await once(site.server.listen(new URL(site.url).port, "127.0.0.1"), "listening");
    await browser.call(["browser_navigate", { url: site.url }]);
    await pay(browser);
    assert.deepEqual([site.writes.length, browser.outcomes().at(-1)], [1, "answered 303"]);
  });

test("a write to a name that is not found is blocked", async (t) => {
  const { browser } = await openSite(t, postingTo("http://bank.test"));
  const { env } = process;
  process.env = {};
  const lookup = t.mock.method(dns, "lookup", (_name, _options, done) =>
    process.nextTick(done, Object.assign(new Error("No such name"), { code: "ENOTFOUND" })),
  );
  syncBuiltinESMExports();
  t.after(() => ((process.env = env), lookup.mock.restore(), syncBuiltinESMExports()));
  assert.match((await pay(browser)).text, /was not sent: the host name was not found/);
  assert.deepEqual(browser.outcomes(), ["blocked null"]);
});

test("a write whose TLS handshake the site breaks off is blocked", async (t) => {
  const server = createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end()));
  const { browser } = await openSite(t, postingTo(await listen(t, server, "https")));
  await pay(browser);
  assert.deepEqual(browser.outcomes(), ["blocked null"]);
});

for (const maxVersion of ["TLSv1.2", "TLSv1.3"])
  test(`${maxVersion}: a write to a site whose certificate is not trusted is blocked`, async (t) => {
    const bank = await startSite(t, {}, { server: https.createServer({ key, cert, maxVersion }), scheme: "https" });
    const { browser } = await openSite(t, postingTo(bank.url), { trusting: false });
    await pay(browser);
    assert.deepEqual([bank.requests.length, browser.outcomes()], [0, ["blocked null"]]);
  });

test("a write that the site took before it went down stays in doubt", async (t) => {
  const { site, browser } = await openSite(
    t,
    paymentRoutes(() => stop(site).then(never)),
  );
  await pay(browser);
  assert.deepEqual([site.writes.length, browser.outcomes()], [1, ["in_doubt null"]]);
});

test("a write that a 307 carries on to a site that is down stays in doubt", async (t) => {
  const down = await startSite(t, {});
  await stop(down);
  const onward = (_, response) => (response.writeHead(307, { location: `${down.url}/pay` }).end(), true);
  const { browser } = await openSite(t, paymentRoutes(onward));
  await pay(browser);
  assert.deepEqual(browser.outcomes(), ["in_doubt 307"]);
});

/** Kills a Chromium of the test's own when `arrange` says, and gives the journal what a lease would. */
async function killedDuringPayment(t, arrange) {
  const routes = paymentRoutes(undefined, FETCH_FORM);
  const { site, browser } = await openSite(t, routes, { env: { FOR_TEST: t.name } });
  const { root } = browser.context.tabs.connection;
  const { processInfo } = await root.send("SystemInfo.getProcessInfo");
  arrange(
    { routes, root },
    () => (process.kill(processInfo.find(({ type }) => type === "browser").id, "SIGKILL"), never()),
  );
  await assert.rejects(pay(browser), BrowserError);
  browser.journal.closeEpoch(await browser.steps.part(0));
  return [site.writes.length, browser.outcomes()];
}

test("a write that was let go as Chromium was killed, and never reached the proxy, is blocked", async (t) => {
  const outcome = await killedDuringPayment(t, ({ root }, kill) => {
    const send = root.send.bind(root);
    root.send = (method, params, options) =>
      method === "Fetch.continueRequest" && params.interceptResponse ? kill() : send(method, params, options);
  });
  assert.deepEqual(outcome, [0, ["blocked null"]]);
});

test("a write that the site had when Chromium was killed stays in doubt", async (t) => {
  const outcome = await killedDuringPayment(t, ({ routes }, kill) => (routes["POST /pay"] = kill));
  assert.deepEqual(outcome, [1, ["in_doubt null"]]);
});

longTest("a worker whose Chromium dies during a write's handshake tells the journal that it never left", async (t) => {
  const bank = createServer((socket) => socket.on("error", () => {}));
  const greeted = once(bank, "connection").then(([socket]) => once(socket, "data"));
  const site = await startSite(t, { "/": postingTo(await listen(t, bank, "https")) });
  const steps = (view) => [view.fill('"Invoice"', "A-1001"), view.click('button "Pay"')];
  const model = await startModel(t, inTurn(steps, [finish("Not sent.", { status: "failure" })]));
  const home = makeHome(t);
  const client = await home.client();
  const worker = await home.worker(model.agent);
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  await greeted;
  const chromium = processesNaming(worker.temporary).filter(
    ({ command }) => command.includes("--user-data-dir") && !command.includes("--type="),
  );
  for (const { pid } of chromium) process.kill(pid, "SIGKILL");
  const { writes, recoveries } = await client.result(id);
  assert.deepEqual([writes.map(({ outcome }) => outcome), recoveries], [["blocked"], 1]);
});

test("a connection in use prevents the proof until the proxy is closed, and what it then held never leaves", async (t) => {
  const received = [];
  const server = createServer((socket) =>
    socket.on("error", () => {}).on("data", (data) => (received.push(`${data}`), socket.write("ok"))),
  );
  const [url, proxy] = [new URL(await listen(t, server)), await LeaseProxy.start()];
  t.after(() => proxy.close());
  const accepted = once(server, "connection");
  const client = connect(Number(/:(\d+);/.exec(proxy.rules)[1]), "127.0.0.1").on("error", () => {});
  const destination = Buffer.from([5, 1, 0, 3, 9, ...Buffer.from(url.hostname), url.port >> 8, url.port & 255]);
  for (const bytes of [Buffer.of(5, 1, 0), destination, "GET"]) {
    client.write(bytes);
    await once(client, "data");
  }
  const [far] = await accepted;
  const { proveUnsent } = proxy.watchWrite(url);
  client.write("POST");
  assert.equal(proveUnsent(), undefined);
  proxy.close();
  assert.ok(proveUnsent());
  await once(far, "close");
  assert.deepEqual(received, ["GET"]);
});
