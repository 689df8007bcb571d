import assert from "node:assert/strict";
import { test } from "node:test";
import { labelOf } from "../../dist/src/loop/journal/writes.js";
import { WebSocketServer } from "ws";
import { openSite } from "../support/browser.js";
import { FETCH_FORM, PAY_FORM, paymentRoutes, redirect, startSite } from "../support/site.js";
import { navigate, press, refIn } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const post = (path, body = "x", more = "") =>
  `fetch('${path}', {method: 'POST', body: ${JSON.stringify(body).replaceAll('"', "&quot;")}, ${more}})`;
const button = (script, name = "Go") => `<button onclick="${script}">${name}</button>`;
const pay = (browser, invoice = "A-1") => [browser.fill('"Invoice"', invoice), browser.click('button "Pay"')];
const firstFails = (status) => {
  let seen = 0;
  return (_, response) => ++seen === 1 && Boolean(response.writeHead(status).end("Failed"));
};

test("a write is recorded before the site gets it", async (t) => {
  const received = [];
  const { site, browser } = await openSite(t, paymentRoutes(), {
    admit: async ({ writes }) => {
      if (writes.length === 0) return [];
      await fetch(`${site.url}/a-round-trip`);
      received.push(site.writes.length);
      return [{ do: "send" }];
    },
  });
  await browser.call(...pay(browser));
  assert.deepEqual([received, site.writes.length], [[0], 1]);
});

for (const [name, admit] of Object.entries({
  "is refused": async () => [{ do: "drop", why: "it is not allowed" }],
  "cannot be recorded": () => Promise.reject(new Error("no server")),
})) {
  test(`a write that ${name} is not sent, and the form stays`, async (t) => {
    const { site, browser } = await openSite(t, paymentRoutes(), { admit });
    const result = await browser.call(...pay(browser));
    assert.deepEqual([result.ok, site.writes], [false, []]);
    assert.match(result.text, /was not sent/);
    assert.match(browser.page, /"Invoice".*: A-1/);
  });
}

test("writes from a cross-site frame, a pop-up and every kind of worker are journaled", async (t) => {
  const script = (source) => (_, response) =>
    void response.writeHead(200, { "content-type": "text/javascript" }).end(source);
  const other = await startSite(t, { "/": `<script>fetch("/frame", {method: "POST"})</script>` });
  const { site, browser } = await openSite(t, {
    "/": `<iframe src="${other.url.replace("127.0.0.1", "other.localhost")}"></iframe>
      <form method="post" action="/popup" target="_blank"><button>Open</button></form>
      <script>new Worker("/worker.js"); new SharedWorker("/shared.js"); navigator.serviceWorker.register("/service.js");
      fetch("/keepalive", {method: "PUT", keepalive: true}); const xhr = new XMLHttpRequest(); xhr.open("DELETE", "/xhr"); xhr.send();</script>`,
    ...Object.fromEntries(
      ["worker", "shared", "service"].map((kind) => [`/${kind}.js`, script(`fetch("/${kind}", {method: "POST"})`)]),
    ),
  });
  await browser.call(browser.click("Open"));
  await eventually(() => site.writes.length + other.writes.length === 7, "all seven writes");
  const journaled = browser.data.entries.map(({ url }) => new URL(url).pathname).sort();
  assert.deepEqual(journaled, ["/frame", "/keepalive", "/popup", "/service", "/shared", "/worker", "/xhr"]);
});

test("beacons to other sites, GraphQL queries and safe patterns pass unjournaled, and nothing else does", async (t) => {
  const graphql = (query) => post("/graphql", JSON.stringify({ query }));
  const rpc = (method) => post("/rpc", JSON.stringify({ method, params: [] }));
  const all = [
    `navigator.sendBeacon('//localhost:' + location.port + '/beacon', 'x')`,
    post("/search/all"),
    graphql("{ bills { id } }"),
    rpc("model.bill.read"),
  ];
  all.push(graphql("mutation Q { payBill(id: 1) }"), rpc("model.bill.write"), post("/get-report?token=hush&page=2"));
  const { site, browser } = await openSite(t, button(all.join(";")), {
    safeToRepeat: ["POST /search*", "POST /rpc model.*.read"],
  });
  await browser.call(browser.click("Go"));
  await eventually(() => site.writes.length === 7, "all seven requests");
  const journaled = browser.data.entries.map((write) => labelOf(write).replace(`POST ${site.url}`, "")).sort();
  assert.deepEqual(journaled, ["/get-report?token=…&page=2", "/graphql (payBill)", "/rpc (model.bill.write)"]);
});

test("a chain of redirects is one write, with its first status and its last outcome", async (t) => {
  const { browser } = await openSite(t, {
    "/": button(post("/one")) + button(post("/two"), "Fail"),
    "POST /one": (_, response) => redirect(response, "/done", 307),
    "POST /two": (_, response) => redirect(response, "/broken", 308),
    "POST /done": "",
    "POST /broken": (_, response) => void response.writeHead(502).end(),
  });
  await browser.call(browser.click("Go"), browser.click("Fail"));
  assert.deepEqual(browser.outcomes(), ["answered 307", "in_doubt 308"]);
});

for (const [status, outcome] of [
  [422, "answered"],
  [501, "answered"],
  [500, "in_doubt"],
  [504, "in_doubt"],
]) {
  test(`a ${status} leaves a write ${outcome}`, async (t) => {
    const { browser } = await openSite(t, paymentRoutes(firstFails(status), FETCH_FORM));
    const result = await browser.call(...pay(browser));
    assert.deepEqual([browser.outcomes(), result.ok], [[`${outcome} ${status}`], outcome === "answered"]);
  });
}

test("a write that the page aborts is in doubt", async (t) => {
  const received = latch();
  const { browser } = await openSite(t, {
    "/": button(
      `const c = new AbortController(); ${post("/pay", "x", "signal: c.signal")}; fetch('/received').then(() => c.abort())`,
    ),
    "POST /pay": () => (received.open(""), never()),
    "/received": () => received.opened,
  });
  await browser.call(browser.click("Go"));
  assert.deepEqual(browser.outcomes(), ["in_doubt null"]);
});

test("a write in doubt holds its repeat, by button or by Enter, until a person answers", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(firstFails(504), FETCH_FORM));
  await browser.call(...pay(browser));
  await browser.call(browser.click('"Amount"'), press("Enter"));
  assert.equal(browser.held.earlier.entry.status, 504);
  assert.match((await browser.settle("arrived")).text, /was not sent/);
  await browser.call(browser.click('button "Pay"'));
  assert.equal(browser.held, undefined);
  browser.sendAgain();
  await browser.call(browser.click('button "Pay"'));
  assert.equal(site.writes.length, 1);
  assert.equal((await browser.settle("resend")).ok, true);
  assert.equal(site.writes.length, 2);
  assert.match(browser.page, /Paid A-1/);
});

test("reloading the result of a POST sends nothing", async (t) => {
  const { site, browser } = await openSite(t, PAY_FORM);
  await browser.call(...pay(browser));
  assert.match((await browser.call(navigate("reload"))).text, /would send its form again/);
  assert.equal(site.writes.length, 1);
  assert.match(browser.page, /Sent/);
});

test("reloading the error page of a POST in doubt is held, and goes if a person says that it is absent", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(firstFails(504)));
  await browser.call(...pay(browser));
  await browser.call(navigate("reload"));
  assert.equal(site.writes.length, 1);
  await browser.settle("resend");
  assert.equal(site.writes.length, 2);
});

test("after a recovery the same payment is not sent, and the next invoice is", async (t) => {
  const { site, browser: first } = await openSite(t, paymentRoutes());
  await first.call(...pay(first));
  await first.call(first.click("Another"));
  const browser = await first.recover();
  await browser.call(...pay(browser, "A-2"));
  await browser.call(browser.click("Another"));
  assert.match((await browser.call(...pay(browser, "A-1"))).text, /send_again/);
  assert.deepEqual(
    site.writes.map(({ form }) => form.invoice),
    ["A-1", "A-2"],
  );
});

test("after a recovery the next row of a table is no repeat, though its form looks the same", async (t) => {
  const row = (id) =>
    `<tr><td>${id}<td><form method="post" action="/pay"><input type="hidden" name="id" value="${id}"><button title="${id}" aria-label="Pay ${id}">Pay</button></form>`;
  const { site, browser: first } = await openSite(t, {
    "/": `<table>${row("A-1")}${row("A-2")}</table>`,
    "POST /pay": (_, response) => redirect(response, "/"),
  });
  await first.call(first.click("Pay A-1"));
  await first.call(press("Tab"));
  const browser = await first.recover();
  await browser.call(browser.click("Pay A-2"));
  const { ok } = await browser.call(browser.click("Pay A-1"));
  assert.deepEqual([site.writes.map(({ form }) => form.id), ok], [["A-1", "A-2"], false]);
});

test("what a page sends as it loads goes again in a new browser, unless it is in doubt", async (t) => {
  const { site, browser: first } = await openSite(t, {
    "/": `<script>fetch("/hello", {method: "POST"}).then(() => fetch("/pay", {method: "POST"}))</script>`,
    "POST /hello": "",
    "POST /pay": (_, response) => void response.writeHead(504).end(),
  });
  const browser = await first.recover();
  const paths = () => site.writes.map(({ path }) => path);
  assert.deepEqual([paths(), browser.held], [["/hello", "/pay", "/hello"], undefined]);
  browser.sendAgain();
  await browser.call(navigate("reload"));
  assert.deepEqual(paths().slice(3), ["/hello", "/pay"]);
});

test("signing in is never a repeat, but a payment that asks for a password is", async (t) => {
  const form = (action, fields) => `<form method="post" action="${action}">${fields}<button>Send</button></form>`;
  const { site, browser: first } = await openSite(t, {
    "/": form("/login", '<input name="user"><input type="password" name="password">'),
    "POST /login": form("/code", '<input name="otp" autocomplete="one-time-code">'),
    "POST /code": form("/pay", '<input name="amount"><input type="password" name="password">'),
    "POST /pay": "Paid",
  });
  const goThrough = async (browser) => {
    await browser.call(navigate(site.url));
    for (let page = 0; page < 3; page++) await browser.call(browser.click("Send"));
    return browser;
  };
  await goThrough(await (await goThrough(first)).recover());
  assert.deepEqual(
    site.writes.map(({ path }) => path),
    ["/login", "/code", "/pay", "/login", "/code"],
  );
});

test("with a WebSocket open, an action that was cut off is in doubt, and is not done again unasked", async (t) => {
  const messages = [];
  const sent = latch();
  const { site, browser: first } = await openSite(t, {
    "/": `<a href="/live">Live</a>`,
    "/live": `<form onsubmit="socket.send('pay'); fetch('/never'); return false"><input aria-label="Sum"><button>Pay</button></form>
      <script>const socket = new WebSocket("ws://" + location.host); socket.onopen = () => document.body.append("Connected")</script>`,
    "/never": never,
  });
  new WebSocketServer({ server: site.server }).on("connection", (socket) =>
    socket.on("message", (data) => sent.open(messages.push(String(data)))),
  );
  await first.call(first.click("Live"));
  await eventually(async () => (await first.look(), first.shows("Connected")), "the socket");
  await first.call(first.fill("Sum", "5"));
  const cutOff = assert.rejects(first.call(first.click('button "Pay"')));
  await sent.opened;
  const browser = await first.recover();
  await cutOff;
  await browser.call(browser.fill("Sum", "5"), press("Enter"));
  assert.equal(browser.held.earlier.entry.state, "in_doubt");
  assert.match((await browser.settle("arrived")).text, /Nothing was done/);
  assert.deepEqual(messages, ["pay"]);
});

test("a pattern tells one button of a form from another, also when the form has a file", async (t) => {
  const form = `<form method="post" action="/ap.pl" enctype="multipart/form-data" target="result">
    <input type="file" name="scan" aria-label="Scan">
    <button name="action" value="update">Update</button><button name="action" value="post">Post</button>
    <button type="button" onclick="fetch('/stage', {method: 'POST', body: new FormData(form)})">Stage</button>
    </form><iframe name="result"></iframe>`;
  const { site, browser } = await openSite(t, form, {
    files: [{ name: "scan.pdf", data: Buffer.alloc(3 << 20, "x") }],
    safeToRepeat: ["POST /ap.pl action=update", "POST /stage"],
  });
  await browser.call(["browser_upload", { ref: refIn(browser.page, "Scan"), file: "scan.pdf" }]);
  for (const name of ["Update", "Stage", "Post"]) await browser.call(browser.click(`button "${name}"`));
  await eventually(() => site.writes.length === 3, "all three requests");
  assert.ok(site.writes.every(({ bytes }) => bytes.length > 3 << 20));
  assert.deepEqual(browser.data.entries.map(labelOf), [`POST ${site.url}/ap.pl (action=post)`]);
});
