import assert from "node:assert/strict";
import { test } from "node:test";
import { openBrowser, openSite } from "../support/browser.js";
import { longTest } from "../support/long.js";
import { PAY_FORM, startSite } from "../support/site.js";
import { press, refIn } from "../support/view.js";
import { sending } from "../support/widgets.js";

const bodies = (site) => site.writes.map(({ body }) => body);
/** Another site, which gets a process of its own. The same host on another port is only another origin. */
const elsewhere = ({ url }, name = "bank") => url.replace("127.0.0.1", `${name}.localhost`);

test("closed shadow roots are in the snapshot and usable: scripted, declared, nested and late", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<pay-box><span>Slotted</span></pay-box>
    <div><template shadowrootmode="closed"><button ${sending("declared")}>Declared</button></template></div>
    <div id="late">Waiting</div><button id="more">More</button><script>
    const close = (host, html) => Object.assign(host.attachShadow({ mode: "closed" }), { innerHTML: html });
    const outer = close(document.querySelector("pay-box"), "<slot></slot><p></p>");
    const inner = close(outer.lastChild, '<label>Amount <input></label>');
    inner.querySelector("input").onkeydown = ({ key, target }) => key === "Enter" && fetch("/pay", { method: "POST", body: target.value }) || undefined;
    more.onclick = () => close(late, \`<button ${sending("late")}>Late</button>\`);</script>`,
  );
  assert.match(browser.page, /Slotted/);
  await browser.call(browser.fill("Amount", "12.50"), press("Enter"), browser.click("Declared"), browser.click("More"));
  await browser.call(browser.click('button "Late"'));
  assert.deepEqual(bodies(site), ["12.50", "declared", "late"]);
  assert.match((await browser.call(["browser_text"])).text, /Amount[^]*Declared/);
});

for (const [kind, addressOf] of [
  ["site", elsewhere],
  ["origin", ({ url }) => url],
]) {
  test(`a frame of another ${kind} that loads late is in the snapshot, and is filled, searched and read`, async (t) => {
    const bank = await startSite(t, {
      "/": PAY_FORM.replace(
        "<button>",
        "<select aria-label='From' name='from'><option>One<option>Two</select><button>",
      ),
      "POST /pay": "<h1>Sent</h1>",
    });
    const { browser } = await openSite(
      t,
      `<button onclick="setTimeout(() => (bank.src = '${addressOf(bank)}'), 300)">Open</button>
      <iframe id="bank" title="Bank" style="margin:70px;padding:9px;border:5px solid;width:700px"></iframe>`,
    );
    await browser.call(browser.click("Open"));
    assert.match(browser.page, /- iframe "Bank" \[ref=e\d+\]:\n {2}- form[^]* {4}- textbox "Invoice"/);
    assert.match((await browser.call(["browser_text"])).text, /Open[^]*Invoice/);
    const found = await browser.call(["browser_find", { query: "Amount" }]);
    const old = browser.click('button "Pay"');
    await browser.call(
      browser.fill("Invoice", "A-1"),
      browser.fill("From", "Two"),
      ["browser_click", { ref: refIn(found.text, "textbox") }],
      ["browser_type", { text: "5\n" }],
    );
    assert.deepEqual(bodies(bank), ["invoice=A-1&amount=5&from=Two"]);
    assert.equal(browser.journal.carrying()[0].submission.control, 'button "Pay"');
    assert.match(browser.page, /heading "Sent"/);
    assert.match((await browser.call(old)).text, /There is no element/);
    assert.equal((await browser.call(browser.click("Open"))).ok, true);
  });
}

test("a button deep in scaled, scrolled frames of three sites is hit, and not while something covers its frame", async (t) => {
  const inner = await startSite(t, {
    "/": `<div style="height:900px"></div><button ${sending("wrong")}>Other</button><br><button ${sending("deep")}>Deep</button>`,
    "POST /pay": "",
  });
  const middle = await startSite(t, {
    "/": `<div style="height:700px"></div><iframe src="${elsewhere(inner, "inner")}"></iframe>`,
  });
  const { browser } = await openSite(
    t,
    `<div style="height:2000px"></div><iframe src="${elsewhere(middle)}" style="width:600px;height:400px;transform:scale(.6)"></iframe>
    <div id="banner" role="dialog" aria-label="Cookies" style="position:fixed;inset:0;background:#0008" onclick="this.remove()">Accept</div>`,
  );
  const deep = [
    "browser_click",
    { ref: refIn((await browser.call(["browser_find", { query: "Deep" }])).text, "Deep") },
  ];
  assert.match((await browser.call(deep)).text, /button "Deep" is covered by dialog "Cookies"/);
  assert.deepEqual(inner.writes, []);
  assert.equal((await browser.call(["browser_click", { x: 5, y: 5 }], deep)).ok, true);
  assert.deepEqual(bodies(inner), ["deep"]);
});

test("a point in another site's frame is named by the control there, and that frame's timers are waited for", async (t) => {
  const bank = await startSite(t, {
    "/": `<button onclick="setTimeout(() => (textContent = 'Confirmed'), 600)">Confirm</button>`,
  });
  const { browser } = await openSite(
    t,
    `<iframe src="${elsewhere(bank)}" style="position:absolute;left:300px;top:200px;border:0"></iframe>`,
  );
  assert.equal((await browser.call(["browser_click", { x: 320, y: 218 }])).text, 'Clicked button "Confirm".');
  assert.match(browser.page, /Confirmed/);
});

longTest("a frame that hangs does not keep the page around it from being used", async (t) => {
  const advert = await startSite(t, { "/": "<p>Buy</p><script>onmessage = () => { for (;;); }</script>" });
  const { site, browser } = await openSite(
    t,
    `<button onclick="frames[0].postMessage(1, '*')">Hang</button><button ${sending("paid")}>Pay</button><iframe src="${elsewhere(advert)}"></iframe>`,
  );
  await browser.call(browser.click("Hang"));
  assert.match(browser.page, /It cannot be read now/);
  await browser.call(browser.click("Pay"));
  assert.deepEqual(bodies(site), ["paid"]);
});

test("after a recovery the model is told that another site's frame has lost its values", async (t) => {
  const bank = await startSite(t, { "/": PAY_FORM });
  const site = await startSite(t, { "/": `<iframe src="${elsewhere(bank)}"></iframe>` });
  const browser = await openBrowser(t, site.url);
  await browser.call(browser.fill("Invoice", "A-1"));
  assert.match((await browser.recover()).notes, /did not come back: anything entered in a frame of another site/);
});
