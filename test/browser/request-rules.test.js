// Requests that need approval, whatever causes them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { longTest } from "../support/long.js";
import { pixelsOf } from "../support/pixels.js";
import { FETCH_FORM, paymentRoutes, redirect } from "../support/site.js";
import { refIn } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const BEFORE_POST = { policy: { askBeforeRequest: ["POST /pay*"] } };

const bodies = (site) => site.writes.map(({ body }) => body);

test("a request rule holds what a script sends on a timer, and asks once however often that fires", async (t) => {
  const { site, browser } = await openSite(
    t,
    {
      "/": `<button onclick="setTimeout(() => setInterval(() => fetch('/pay', { method: 'POST', body: '{&quot;to&quot;:{&quot;iban&quot;:12345678901234567890},&quot;sum&quot;:5.10}' }).catch(() => fetch('/failed')), 400), 1500)">Arm</button>`,
      "POST /pay": "",
    },
    BEFORE_POST,
  );
  await browser.call(browser.click("Arm"));
  const failures = () => site.requests.filter(({ path }) => path === "/failed").length;
  await eventually(() => failures() >= 3, "the timer to fire again");
  await browser.look();
  assert.deepEqual(browser.proposal.request, {
    method: "POST",
    url: `${site.url}/pay`,
    fields: [
      { name: "to.iban", value: "12345678901234567890" },
      { name: "sum", value: "5.10" },
    ],
  });
  await browser.decide("no");
  const before = failures();
  await eventually(() => failures() >= before + 3, "the timer to fire after the refusal");
  await browser.look();
  assert.deepEqual([site.writes, browser.proposal, browser.data.entries.length], [[], undefined, 1]);
});

longTest("after an approval that was long in coming, the page's answer is still waited for", async (t) => {
  const late = `<script>onsubmit = () => setTimeout(() => (new Image().src = "/late"), 5500)</script>`;
  const routes = paymentRoutes(undefined, FETCH_FORM + late);
  const slowReceipt = () => new Promise((resolve) => setTimeout(resolve, 500, "<h1>Paid</h1>"));
  const { site, browser } = await openSite(t, { ...routes, "/receipt": slowReceipt }, BEFORE_POST);
  await browser.call(browser.click("Pay"));
  await eventually(() => site.requests.some(({ path }) => path === "/late"), "the usual wait to have run out");
  await browser.decide();
  assert.match(browser.page, /Paid/);
  assert.doesNotMatch(browser.notes, /still loading/);
});

test("a request rule catches what the journal skips, and any spelling of its path", async (t) => {
  const ways = {
    beacon: "navigator.sendBeacon('/pay', 'a')",
    safe: "fetch('/pay/search', { method: 'POST' })",
    query: "fetch('/pay/graph', { method: 'POST', body: JSON.stringify({ query: '{ a }' }) })",
    spelling: "fetch('/x/../%50AY', { method: 'POST' })",
    worker: "new Worker(window.URL.createObjectURL(new Blob([`fetch('${location.origin}/pay', { method: 'POST' })`])))",
    redirect: "fetch('/hop', { method: 'POST', body: 'a' })",
    image: "new Image().src = '/delete?id=7'",
  };
  const buttons = Object.entries(ways).map(([name, code]) => `<button onclick="${code}">${name}</button>`);
  const { site, browser } = await openSite(
    t,
    { "/": buttons.join(""), "POST /hop": (_, response) => redirect(response, "/pay", 307) },
    { policy: { askBeforeRequest: ["POST /pay*", "GET /delete"] }, safeToRepeat: ["POST /pay/search"] },
  );
  const received = () => site.requests.filter(({ path }) => /ay|delete/i.test(path)).length;
  for (const [index, name] of Object.keys(ways).entries()) {
    await browser.call(browser.click(`"${name}"`));
    await eventually(async () => browser.proposal ?? (await browser.look(), browser.proposal), `a proposal of ${name}`);
    assert.equal(received(), index, name);
    await browser.decide();
    await eventually(() => received() === index + 1, `${name} to arrive`);
  }
});

test("a request's grant binds its fields and files as shown, and not a token that is new with each page", async (t) => {
  let loads = 0;
  const { site, browser: first } = await openSite(
    t,
    {
      "/": () => `<form method="post" action="/pay" enctype="multipart/form-data" onsubmit="this.go.disabled = true">
        <input type="hidden" name="csrf_token" value="t${++loads}"><input type="hidden" name="to" value="${loads === 2 ? "mallory" : "acme"}">
        <input aria-label="Amount" name="amount"><input type="file" name="scan" aria-label="Scan"><button name="go">Pay</button></form>`,
      "POST /pay": "Paid",
    },
    { ...BEFORE_POST, files: [{ name: "a.txt", data: "Scan" }] },
  );
  const send = (browser) =>
    browser.call(
      ["browser_upload", { ref: refIn(browser.page, "Scan"), file: "a.txt" }],
      browser.click('button "Pay"'),
    );
  await first.call(first.fill("Amount", "100"));
  await send(first);
  assert.match(
    first.proposed.proposal.summary,
    /after button "Pay"\n.*\nIt would send:\n {2}csrf_token: …\n {2}to: acme\n {2}amount: 100\n {2}scan: a.txt \(4 bytes, SHA-256 \w{64}\)/,
  );
  assert.ok(pixelsOf(await first.artifacts.get(first.proposal.screenshot), "red").length > 100);
  const second = await first.recover();
  second.journal.decide(first.proposed, undefined);
  await send(second);
  assert.deepEqual([site.writes, second.proposal.request.fields[1].value], [[], "mallory"]);
  await send(await second.recover());
  assert.match(bodies(site).join(), /^[^]*t3[^]*acme[^]*100[^]*Scan[^]*$/);
  assert.equal(site.writes.length, 1);
});

test("a request that follows a confirm is bound to the page that it came from", async (t) => {
  let total = 100;
  const page = () =>
    `<p>Total ${total}</p><form method="post" action="/pay" onsubmit="return confirm('Sure?')"><button>Order</button></form>`;
  const { site, browser: first } = await openSite(t, { "/": page }, BEFORE_POST);
  const order = (browser) => browser.call(browser.click("Order"), ["browser_dialog", { accept: true }]);
  await order(first);
  assert.match(first.proposal.text, /Total 100/);
  total = 9000;
  const second = await first.recover();
  second.journal.decide(first.proposed, undefined);
  await order(second);
  assert.deepEqual([site.writes, /Total 9000/.test(second.proposal.text)], [[], true]);
});

test("what a page sends as it loads is not asked about again once it is refused, in a new browser either", async (t) => {
  const { site, browser: first } = await openSite(
    t,
    `<h1>Home</h1><script>fetch("/pay", { method: "POST", body: Date.now() })</script>`,
    BEFORE_POST,
  );
  first.journal.decide(first.proposed, "no");
  const second = await first.recover();
  assert.deepEqual([second.proposal, second.shows("Home"), site.writes], [undefined, true, []]);
});

test("a beacon under a rule is not let go once the task has parted from its browser", async (t) => {
  const { site, browser } = await openSite(t, "<h1>Home</h1>", BEFORE_POST);
  await browser.steps.part();
  const { tab } = await browser.context.tabs.active();
  await tab.send("Runtime.evaluate", { expression: "navigator.sendBeacon('/pay')" });
  await eventually(() => browser.context.tabs.gate.endedSince(0).length + site.writes.length > 0, "the beacon");
  assert.deepEqual(site.writes, []);
});

const EVERY_WRITE = { policy: { askBeforeRequest: ["writes"] } };

for (const [name, control] of Object.entries({
  "a beacon": `<button onclick="navigator.sendBeacon('/pay', 'sum=5')">Go</button>`,
  "a beacon to another site": `<button onclick="navigator.sendBeacon('//localhost:' + location.port + '/pay', 'sum=5')">Go</button>`,
  "a link's ping": `<a href="#paid" ping="/pay">Go</a>`,
}))
  test(`the rule "writes" asks before ${name}, which is then sent once and listed`, async (t) => {
    const { site, browser } = await openSite(t, { "/": control, "POST /pay": "" }, EVERY_WRITE);
    await browser.call(browser.click("Go"));
    await eventually(
      async () => site.writes.length || browser.proposal || (await browser.look(), false),
      "the request",
    );
    assert.deepEqual([site.writes.length, browser.proposal.request.url.endsWith("/pay")], [0, true]);
    await browser.decide();
    assert.deepEqual([site.writes.length, browser.outcomes()], [1, ["answered 200"]]);
  });

test('the rule "writes" lets one request sign in, and asks about the next, even to a sign-in address', async (t) => {
  const { site, browser } = await openSite(
    t,
    {
      "/": `<form onsubmit="fetch('/login', { method: 'POST' }).then(() => fetch('/auth', { method: 'POST', body: 'sum=5' })); return false">
        <input name="user"><input type="password"><button>Go</button></form>`,
      "POST /login": "",
    },
    EVERY_WRITE,
  );
  await browser.call(browser.click("Go"));
  assert.deepEqual(
    [site.writes.map(({ path }) => path), browser.proposal?.request.url],
    [["/login"], `${site.url}/auth`],
  );
});

for (const [name, isShown] of Object.entries({
  annonce: true,
  énonce: true,
  idempotency_note: true,
  season_pass: true,
  old_password: false,
}))
  test(`a field named ${name} is bound by an approval${isShown ? ", and shown" : ""}`, async (t) => {
    let loads = 0;
    const hidden = (field, value) => `<input type="hidden" name="${field}" value="${value}">`;
    const tokens = () =>
      ["_wpnonce", "formNonce", "__RequestVerificationToken", "idempotency_key"].map((each) =>
        hidden(each, `t${loads}`),
      );
    const { site, browser: first } = await openSite(
      t,
      {
        "/": () => `<form method="post" action="/pay">${hidden(name, ++loads === 2 ? "other-47" : "first-11")}${tokens().join("")}
          <input name="nonce" aria-label="Reference" value="R-1"><button>Pay</button></form>`,
        "POST /pay": "",
      },
      EVERY_WRITE,
    );
    await first.call(first.click("Pay"));
    assert.deepEqual(
      first.proposal.request.fields.map(({ value }) => value),
      [isShown ? "first-11" : "••••••", "…", "…", "…", "…", "R-1"],
    );
    const second = await first.recover();
    second.journal.decide(first.proposed, undefined);
    await second.call(second.click("Pay"));
    assert.deepEqual([site.writes, Boolean(second.proposal)], [[], true]);
    const third = await second.recover();
    await third.call(third.click("Pay"));
    assert.equal(site.writes[0].form[name], "first-11");
  });

for (const [name, body] of Object.entries({
  "an id beside a method and params": `JSON.stringify({ id: 4711, method: 'sepa', params: { urgent: true } })`,
  "a body that is not UTF-8": `Uint8Array.from('to=Müller; amount=4711', (letter) => letter.charCodeAt())`,
}))
  test(`the approver is shown ${name}`, async (t) => {
    const page = `<button onclick="fetch('/pay', { method: 'POST', body: ${body} })">Pay</button>`;
    const { browser } = await openSite(t, { "/": page }, EVERY_WRITE);
    await browser.call(browser.click("Pay"));
    assert.match(JSON.stringify(browser.proposal.request.fields), /4711/);
  });
