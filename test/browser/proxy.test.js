import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { connect } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "selfsigned";
import { fenceClock } from "../../dist/src/browser/proxy/fence-clock.js";
import { openBrowser, openSite } from "../support/browser.js";
import { FETCH_FORM, listen, PAY_FORM, paymentRoutes, startSite } from "../support/site.js";
import { navigate } from "../support/view.js";

const { private: key, cert } = await generate([{ name: "commonName", value: "localhost" }], { keySize: 2048 });
const SERVERS = {
  "HTTP/1.1": () => ({ server: http.createServer() }),
  TLS: () => ({ server: https.createServer({ key, cert }), scheme: "https" }),
  "TLS 1.2": () => ({ server: https.createServer({ key, cert, maxVersion: "TLSv1.2" }), scheme: "https" }),
  h2: () => ({ server: http2.createSecureServer({ key, cert }), scheme: "https" }),
};
const BUSY = `<script>setInterval(() => [1, 2, 3].forEach((n) => fetch("/poll?" + n)), 150)</script>`;
const pay = (browser) => browser.call(browser.fill('"Invoice"', "A-1"), browser.click('button "Pay"'));

/** A site that takes each payment and then hangs up without a word. */
async function droppingSite(t, protocol, form, hangUp) {
  const options = SERVERS[protocol]();
  const sockets = new Map();
  options.server.on(options.scheme ? "secureConnection" : "connection", (socket) =>
    sockets.set(socket.remotePort, socket),
  );
  const drop = ({ raw }) => (sockets.get(raw.socket.remotePort)[hangUp](), true);
  return openSite(t, { ...paymentRoutes(drop, form), "/poll": "" }, options);
}

for (const protocol of Object.keys(SERVERS)) {
  for (const [page, form, hangUp] of [
    ["a form", PAY_FORM, "destroy"],
    ["a fetch", FETCH_FORM, "end"],
    ["a busy page's fetch", FETCH_FORM + BUSY, "destroy"],
  ]) {
    test(`${protocol}: when the site takes ${page} and hangs up (${hangUp}), it gets one POST, which is in doubt`, async (t) => {
      const { site, browser } = await droppingSite(t, protocol, form, hangUp);
      await pay(browser);
      assert.deepEqual([site.writes.length, browser.outcomes()], [1, ["in_doubt null"]]);
    });
  }

  test(`${protocol}: a slow write is answered, while other connections to the site come and go`, async (t) => {
    const routes = { ...paymentRoutes(() => sleep(1500, false), FETCH_FORM + BUSY), "/poll": "" };
    if (protocol !== "h2")
      routes["/poll"] = (_, response) => void response.writeHead(200, { connection: "close" }).end();
    const { site, browser } = await openSite(t, routes, SERVERS[protocol]());
    await pay(browser);
    assert.deepEqual([site.writes.length, browser.outcomes()], [1, ["answered 303"]]);
  });
}

test("without the proxy's guard, Chromium sends that write again by itself", async (t) => {
  const { site, browser } = await droppingSite(t, "HTTP/1.1", PAY_FORM, "destroy");
  browser.context.proxy.watchWrite = () => ({ stop() {} });
  await pay(browser);
  assert.ok(site.writes.length > 1);
});

test("the site can be reached again once the dropped write has failed", async (t) => {
  const { site, browser } = await droppingSite(t, "TLS", PAY_FORM, "destroy");
  await pay(browser);
  await browser.call(navigate(site.url));
  assert.match(browser.page, /button "Pay"/);
});

test("past the fence nothing is forwarded, not even a write that was recorded", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(), {
    admit: async ({ writes }) => {
      // The machine is suspended for a minute, which the monotonic clock does not notice.
      browser.context.proxy.openUntil = fenceClock() + 30_000;
      const { now } = Date;
      t.mock.method(Date, "now", () => now() + 60_000);
      return writes.map(() => ({ do: "send" }));
    },
  });
  const before = site.requests.length;
  await pay(browser);
  assert.equal(site.requests.length, before);
});

test("it goes through the user's own proxy, with its login, but not for local sites", async (t) => {
  const site = await startSite(t, { "/": "<h1>Reached</h1>" });
  const asked = [];
  const upstream = http.createServer().on("connect", async (request, client) => {
    asked.push(`${request.url} ${atob(request.headers["proxy-authorization"].split(" ")[1])}`);
    const socket = connect(new URL(site.url).port, "127.0.0.1");
    await once(socket, "connect");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("error", () => socket.destroy())
      .pipe(socket.on("error", () => client.destroy()))
      .pipe(client);
  });
  const { env } = process;
  const proxy = (await listen(t, upstream)).replace("//", "//ann:p%40ss@");
  process.env = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy };
  t.after(() => (process.env = env));
  const browser = await openBrowser(t, "http://erp.test/");
  assert.match(browser.page, /Reached/);
  await browser.call(navigate(site.url));
  assert.match(browser.page, /Reached/);
  assert.deepEqual([...new Set(asked.filter((line) => /erp|127/.test(line)))], ["erp.test:80 ann:p@ss"]);
});
