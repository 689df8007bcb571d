import assert from "node:assert/strict";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { longTest } from "../support/long.js";
import { navigate } from "../support/view.js";
import { sending } from "../support/widgets.js";

const bodies = (site) => site.writes.map(({ body }) => body);
const answer = (accept, text) => ["browser_dialog", { accept, text }];

test("a prompt gets the model's text, and the calls queued behind it do not answer for it", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button onclick="fetch('/pay', { method: 'POST', body: prompt('Why?', 'No reason') ?? 'null' })">Void</button>`,
  );
  const queued = await browser.call(browser.click("Void"), browser.click("Void"));
  assert.deepEqual([queued.ok, site.writes], [false, []]);
  assert.match(browser.page, /A prompt dialog is open: "Why\?"/);
  await browser.call(answer(true, "Sent twice"));
  await browser.call(browser.click("Void"), answer(false));
  await browser.call(browser.click("Void"), answer(true));
  assert.deepEqual(bodies(site), ["Sent twice", "null", "No reason"]);
});

test("beforeunload lets the model stay or leave", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": '<input aria-label="Note"><a href="/next">Next</a><script>onbeforeunload = (event) => event.preventDefault()</script>',
    "/next": "Left",
  });
  await browser.call(browser.fill("Note", "Draft"), browser.click("Next"));
  assert.match(browser.page, /A beforeunload dialog is open/);
  await browser.call(answer(false));
  assert.match(browser.page, /Draft/);
  assert.equal(site.requests.filter(({ path }) => path === "/next").length, 0);
  assert.match((await browser.call(navigate(`${site.url}/next`))).text, /dialog/);
  await browser.call(answer(true));
  assert.match(browser.page, /Left/);
});

test("a window that opens half a second later is followed, and so is its closing itself", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<button onclick="setTimeout(() => window.open('/bank'), 500)">Authorise</button><script>onmessage = ({ data }) => document.body.append(data)</script>`,
    "/bank": `<button onclick="fetch('/pay', { method: 'POST', body: 'yes' }).then(() => (opener.postMessage('Authorised'), window.close()))">Allow</button>`,
    "POST /pay": "",
  });
  await browser.call(browser.click("Authorise"));
  assert.match(browser.notes, /opened tab t2, which is now the active one/);
  assert.equal((await browser.call(browser.click("Allow"))).ok, true);
  assert.match(browser.notes, /Tab t2 closed itself/);
  assert.match(browser.page, /Authorised/);
  assert.deepEqual(bodies(site), ["yes"]);
});

longTest("tabs are opened, listed and addressed by id, up to their limit", async (t) => {
  const { site, browser } = await openSite(t, `<title>Ledger</title><button ${sending("first")}>Pay</button>`);
  const [name, input] = browser.click("Pay");
  assert.match((await browser.call(["browser_new_tab"])).text, /Opened tab t2/);
  assert.match((await browser.call(["browser_list_tabs"])).text, /t1 "Ledger" http:.*\nt2 \(active\) "" about:blank/);
  await browser.call([name, { ...input, tab_id: "t1" }]);
  assert.deepEqual(bodies(site), ["first"]);
  const refused = await browser.call(...Array(20).fill(["browser_new_tab"]));
  assert.deepEqual([refused.ran, refused.text], [19, "20 tabs are open, which is the limit. Close one first."]);
});

test("a pop-up whose address answers with no page is closed, and the task stays where it was", async (t) => {
  const { browser } = await openSite(t, {
    "/": '<a href="/nothing" target="_blank">Refresh</a>',
    "/nothing": (_, response) => void response.writeHead(204).end(),
  });
  await browser.call(browser.click("Refresh"));
  assert.deepEqual([browser.shows('link "Refresh"'), browser.shows("Tabs:")], [true, false]);
});
