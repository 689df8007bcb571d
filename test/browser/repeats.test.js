// The ways in which a second copy of a write can look unlike the first, and a new write like an old one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { WebSocketServer } from "ws";
import { openSite } from "../support/browser.js";
import { redirect } from "../support/site.js";
import { navigate } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const timeout = (_, response) => void response.writeHead(504).end();
/** Each request has a body of its own, and each failure adds to the page's text. */
const SEND = `<script>
  const send = (signal) => fetch("/pay", { method: "POST", body: Math.random(), signal });
  const pay = (where, signal) => send(signal).then((r) => r.status, String).then((outcome) => where.append(" " + outcome));
</script>`;
const FORM = `${SEND}<form onsubmit="pay(this); return false"><input aria-label="Sum" value="5"><button>Pay</button></form>`;
const clickPay = (browser) => browser.call(browser.click('button "Pay"'));

test("a page's own retry after a 504 is dropped, and nobody is asked", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `${SEND}<button onclick="send().then(() => send())">Pay</button>`,
    "POST /pay": timeout,
  });
  await clickPay(browser);
  assert.deepEqual(
    [site.writes.length, browser.held, browser.outcomes()],
    [1, undefined, ["in_doubt 504", "blocked null"]],
  );
});

for (const [name, page] of Object.entries({
  "a form": FORM,
  "a bare button": `${SEND}<button onclick="pay(document.body)">Pay</button>`,
})) {
  test(`once it has arrived, ${name} stays guarded, though its text and its request have changed`, async (t) => {
    const { site, browser } = await openSite(t, { "/": page, "POST /pay": timeout });
    await clickPay(browser);
    await clickPay(browser);
    await browser.settle("arrived");
    assert.match((await clickPay(browser)).text, /already arrived/);
    assert.deepEqual([site.writes.length, browser.held], [1, undefined]);
  });
}

test("a login box elsewhere on the page does not make a payment a sign-in", async (t) => {
  const login = '<input type="email"><input type="password"><button>Sign in</button>';
  for (const box of [`<form>${login}</form>`, `<div>${login}</div>`]) {
    const { site, browser } = await openSite(t, {
      "/": `${SEND}<main>${box}<button onclick="send()">Pay</button></main>`,
      "POST /pay": timeout,
    });
    await clickPay(browser);
    await clickPay(browser);
    assert.deepEqual([site.writes.length, Boolean(browser.held)], [1, true]);
  }
});

test("a second press waits while the site is still working on the first, and is then not sent", async (t) => {
  const answer = latch();
  const { site, browser } = await openSite(t, { "/": FORM, "POST /pay": () => answer.opened });
  await clickPay(browser);
  const second = clickPay(browser);
  const { gate } = browser.context.tabs;
  await eventually(() => gate.openSince(0).some(({ waiting }) => waiting), "the second to wait");
  answer.open("");
  assert.match((await second).text, /which was answered/);
  assert.deepEqual([site.writes.length, browser.held], [1, undefined]);
});

test("reloading a result that a 307 led to sends nothing", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": '<form method="post" action="/first"><button>Pay</button></form>',
    "POST /first": (_, response) => redirect(response, "/second", 307),
    "POST /second": "Paid",
  });
  await clickPay(browser);
  assert.match((await browser.call(navigate("reload"))).text, /would send its form again/);
  assert.deepEqual(
    site.writes.map(({ path }) => path),
    ["/first", "/second"],
  );
});

for (const [name, leave] of Object.entries({
  closes: "window.close()",
  "goes to another site": "location = `http://other.localhost:${location.port}/away`",
})) {
  test(`a write whose tab ${name} before the answer ends in doubt`, async (t) => {
    const received = latch();
    const { browser } = await openSite(t, {
      "/": `<button onclick="window.open('/pop')">Pay</button>`,
      "/pop": `${SEND}<script>send(); fetch("/received").then(() => { ${leave} })</script>`,
      "POST /pay": () => (received.open(""), never()),
      "/received": () => received.opened,
    });
    await clickPay(browser);
    await eventually(
      async () => (await browser.look(), browser.outcomes()[0] === "in_doubt null"),
      "the doubt",
      40_000,
    );
  });
}

test("a resend holds even if the page gave the request up while the person was thinking", async (t) => {
  const thinking = latch();
  const { site, browser } = await openSite(t, {
    "/": `${SEND}<button onclick="pay(document.body, stop.signal)">Pay</button>
      <script>var stop = new AbortController(); new EventSource("/thinking").onerror = () => { stop.abort(); stop = new AbortController() }</script>`,
    "/thinking": () => thinking.opened,
    "POST /pay": timeout,
  });
  await clickPay(browser);
  await clickPay(browser);
  thinking.open("");
  await browser.context.tabs.changes.until(() => !browser.context.tabs.gate.holding);
  assert.match((await browser.settle("resend")).text, /the page gave it up/);
  await clickPay(browser);
  assert.equal(site.writes.length, 2);
});

test("a second press in one reply is not sent, and goes once after send_again", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<button onclick="fetch('/add', {method: 'POST'})">Add</button>`,
    "POST /add": "",
  });
  assert.match((await browser.call(browser.click("Add"), browser.click("Add"))).text, /send_again/);
  assert.equal(site.writes.length, 1);
  browser.sendAgain();
  const { ran, ok } = await browser.call(browser.click("Add"), browser.click("Add"));
  assert.deepEqual([site.writes.length, ran, ok], [2, 2, false]);
});

test("with a WebSocket open, ordinary and refused actions ask nobody and leave no doubt", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": '<a href="/live">Live</a>',
    "/live":
      '<input aria-label="Sum"><input aria-label="Fixed" readonly><script>new WebSocket("ws://" + location.host)</script>',
  });
  new WebSocketServer({ server: site.server });
  await browser.call(browser.click("Live"));
  assert.equal(
    (await browser.call(browser.click("Sum"), ["browser_type", { text: "5" }], browser.fill("Fixed", "x"))).ran,
    3,
  );
  browser.journal.closeEpoch();
  assert.deepEqual(browser.journal.news(), []);
});

for (const [name, fields] of Object.entries({
  "a user name and a password": '<input name="user" aria-label="User"><input type="password" aria-label="Password">',
  "an e-mail address and a PIN": '<input type="email" aria-label="User"><input type="password" aria-label="PIN">',
}))
  test(`a payment that is confirmed with ${name} is held like any other`, async (t) => {
    const { site, browser } = await openSite(t, {
      "/": `${SEND}<form onsubmit="pay(this); return false">${fields}<button>Pay</button></form>`,
      "POST /pay": timeout,
    });
    await clickPay(browser);
    await clickPay(browser);
    assert.deepEqual([site.writes.length, browser.held?.earlier.entry.state], [1, "in_doubt"]);
  });

const LOGIN = (
  address,
  then = "",
) => `<form onsubmit="fetch('${address}', { method: 'POST' }).then(() => { ${then} }); return false">
  <input name="user" aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`;

test("what a page sends from its outbox after a sign-in is checked, and the sign-in itself is not", async (t) => {
  let expired = false;
  const { site, browser: first } = await openSite(t, {
    "/": () =>
      SEND +
      (expired
        ? LOGIN("/login", "if (localStorage.outbox) send()")
        : `<button onclick="localStorage.outbox = 1; send()">Pay</button>`),
    "POST /pay": timeout,
    "POST /login": timeout,
  });
  await clickPay(first);
  expired = true;
  const browser = await first.recover();
  await browser.call(browser.click("Sign in"));
  await browser.call(browser.click("Sign in"));
  assert.deepEqual(
    site.writes.map(({ path }) => path),
    ["/pay", "/login", "/login"],
  );
});

test("a payment that takes a name and a password is not sent again from a new browser", async (t) => {
  const { site, browser: first } = await openSite(t, { "/": LOGIN("/pay"), "POST /pay": "" });
  await first.call(first.click("Sign in"));
  await first.call(["browser_text"]);
  const browser = await first.recover();
  assert.match((await browser.call(browser.click("Sign in"))).text, /send_again/);
  assert.equal(site.writes.length, 1);
});

for (const [text, hidden, isSignIn] of [
  ["Pay Acme 1,250.00", "125000", false],
  ["Acme: 5 EUR", "", false],
  ["Zahlung über 1.250,50", "", false],
  ["Pay Acme 100", "100", false],
  ["Books v2.10, release 4.12.1", "2026", true],
])
  test(`a form of a name and a password after "${text}" is ${isSignIn ? "a" : "no"} sign-in`, async (t) => {
    const form = LOGIN("/api/v1/auth/login").replace("<button>", `<input type="hidden" value="${hidden}"><button>`);
    const page = `<p>${text}</p>${form}<p>© 2026. From $9 a month.</p>`;
    const { site, browser } = await openSite(t, { "/": page, "POST /api/v1/auth/login": timeout });
    await browser.call(browser.click("Sign in"));
    await browser.call(browser.click("Sign in"));
    assert.equal(site.writes.length, isSignIn ? 2 : 1);
  });

test("a code that confirms a payment straight after a sign-in is not sent again from a new browser", async (t) => {
  const { site, browser: first } = await openSite(t, {
    "/": LOGIN("/login", "location = '/confirm'"),
    "POST /login": "",
    "/confirm": `<p>Pay Acme 1,250.00</p><form method="post" action="/pay"><input name="otp"><button>Pay</button></form>`,
    "POST /pay": '<a href="/">Home</a>',
  });
  let browser = first;
  for (const control of ["Sign in", "Pay", "Home"]) await browser.call(browser.click(control));
  browser = await first.recover();
  await browser.call(["browser_navigate", { url: site.url }]);
  for (const control of ["Sign in", "Pay"]) await browser.call(browser.click(control));
  assert.deepEqual(
    site.writes.map(({ path }) => path),
    ["/login", "/pay", "/login"],
  );
});

test("a payment by beacon is a submission like any other", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<form onsubmit="navigator.sendBeacon('/pay', this.sum.value); return false"><input name="sum" aria-label="Sum"><button>Pay</button></form>`,
    "POST /pay": "",
  });
  for (const [index, sum] of ["5", "5", "6"].entries()) {
    await browser.call(browser.fill("Sum", sum), browser.click('button "Pay"'));
    await eventually(
      () => browser.data.entries.length > 0 && browser.context.tabs.gate.openSince(0).length === 0,
      `press ${index}`,
    );
  }
  await eventually(() => site.writes.length >= 2, "both payments");
  assert.deepEqual(
    site.writes.map(({ body }) => body),
    ["5", "6"],
  );
});
