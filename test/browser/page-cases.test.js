// Kinds of control and page that back offices have. Each is judged by what the site received.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toolsets } from "perdure";
import { openSite } from "../support/browser.js";
import { FETCH_FORM, paymentRoutes } from "../support/site.js";
import { press, refIn } from "../support/view.js";
import { COMBOBOX, form, sending, VIRTUAL_LIST } from "../support/widgets.js";

const bodies = (site) => site.writes.map(({ body }) => body);

test("Enter in a form that submits by fetch sends one POST", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(undefined, FETCH_FORM));
  await browser.call(browser.fill("Invoice", "A-1"), press("Enter"));
  assert.deepEqual(bodies(site), ["invoice=A-1&amount="]);
  assert.match(browser.page, /Paid A-1/);
});

const SELECT = form(`<select aria-label="Account" name="account" required
    style="position:absolute;left:100px;top:100px;width:200px;height:30px;appearance:none">
  <option value="" disabled selected>Choose<option value="op">Operating<option value="pr">Payroll</select>`);

test("a required select is chosen by its label, and its placeholder is no option", async (t) => {
  const { site, browser } = await openSite(t, SELECT);
  const refused = await browser.call(browser.fill("Account", "Choose"), browser.click("Send"));
  assert.deepEqual([refused.ok, refused.ran], [false, 1]);
  assert.match(refused.text, /no option "Choose". It has "Operating", "Payroll"/);
  await browser.call(browser.fill("Account", "Payroll"), browser.click("Send"));
  assert.deepEqual(bodies(site), ["account=pr"]);
});

test("a select's list is drawn in the screenshot, where it is chosen from by coordinates", async (t) => {
  const { site, browser } = await openSite(t, SELECT, { tools: toolsets.mixed() });
  const below = () => browser.call(["browser_screenshot", { region: [100, 140, 300, 220] }]);
  const closed = await below();
  await browser.call(["computer_click", { x: 200, y: 115 }]);
  assert.notDeepEqual((await below()).images, closed.images);
  assert.match((await browser.call(["computer_click", { x: 200, y: 190 }])).text, /option "Payroll"/);
  await browser.call(["computer_click", { x: 25, y: 18 }]);
  assert.deepEqual(bodies(site), ["account=pr"]);
});

test("a select that was opened by a click can still be filled", async (t) => {
  const { site, browser } = await openSite(t, SELECT);
  await browser.call(browser.click("Account"));
  await browser.call(browser.fill("Account", "Operating"), browser.click("Send"));
  assert.deepEqual(bodies(site), ["account=op"]);
});

test("a combobox whose options mount elsewhere takes an exact label, and otherwise shows its options", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": COMBOBOX,
    "POST /pay": (_, response) => void response.writeHead(204).end(),
  });
  assert.match((await browser.call(browser.fill("Country", "Sweden"), browser.click("Send"))).text, /Clicked/);
  assert.match((await browser.call(browser.fill("Country", "Sw"))).text, /no option is chosen yet/);
  await browser.call(browser.click('option "Switzerland"'), browser.click("Send"));
  assert.deepEqual(bodies(site), ["country=SE", "country=CH"]);
});

test("an option of a 500-row virtual list is reached by fill, and by scrolling the pane", async (t) => {
  const { site, browser } = await openSite(t, { "/": VIRTUAL_LIST, "POST /pay": "" });
  assert.match((await browser.call(browser.fill("Vendor", "Vendor 437"))).text, /Chose option "Vendor 437"/);
  await browser.call(browser.click('combobox "Vendor"'));
  assert.match(browser.page, /listbox \[scrolls="14700 px below"\]/);
  const scrolled = await browser.call([
    "browser_scroll",
    { ref: refIn(browser.page, "listbox"), direction: "down", amount: 50 },
  ]);
  assert.equal(scrolled.text, "Scrolled down by 6000 pixels.");
  await browser.call(browser.click('option "Vendor 203"'));
  const missing = await browser.call(browser.fill("Vendor", "Vendor 49x"));
  assert.match(missing.text, /has no option "Vendor 49x". It has "Vendor 0"/);
  assert.deepEqual(bodies(site), ["437", "203"]);
});

for (const [locale, typed] of [
  ["en-US", "03042027"],
  ["de-DE", "04032027"],
]) {
  test(`dates and times are posted right in ${locale}`, async (t) => {
    const fields = `<input type="date" aria-label="Due" name="due" max="2030-01-01"><input type="date" aria-label="Keyed" name="keyed" id="keyed">
      <input type="time" aria-label="At" name="at"><input type="datetime-local" aria-label="When" name="when">`;
    const { site, browser } = await openSite(t, form(fields), {
      args: [`--lang=${locale}`],
      env: { LANGUAGE: locale.slice(0, 2) },
    });
    assert.match((await browser.call(browser.fill("Due", "04.03.2027"))).text, /takes YYYY-MM-DD/);
    assert.match((await browser.call(browser.fill("Due", "2031-03-04"))).text, /does not take "2031-03-04"/);
    await browser.call(browser.fill("Due", "2027-03-04"), press("Tab"), [
      "browser_evaluate",
      { code: "keyed.focus()" },
    ]);
    await browser.call(
      ["browser_type", { text: typed }],
      browser.fill('"At"', "17:30"),
      browser.fill("When", "2027-03-04T09:05"),
      browser.click("Send"),
    );
    assert.deepEqual(site.writes[0].form, {
      due: "2027-03-04",
      keyed: "2027-03-04",
      at: "17:30",
      when: "2027-03-04T09:05",
    });
  });
}

test("a read-only date says that it was not filled, and its calendar works", async (t) => {
  const calendar = `<input readonly aria-label="Due" name="due" id="due" onclick="days.hidden = false">
    <table id="days" hidden onclick="due.value = '2027-03-0' + event.target.textContent; hidden = true">
    <tr><td style="cursor:pointer">3<td style="cursor:pointer">4</table>`;
  const { site, browser } = await openSite(t, form(calendar));
  const refused = await browser.call(browser.fill("Due", "2027-03-04"), browser.click("Send"));
  assert.deepEqual([refused.ok, refused.ran], [false, 1]);
  assert.match(refused.text, /read-only, so it was not filled. Click it/);
  await browser.call(browser.click("Due"));
  await browser.call(browser.click("]: 4"), browser.click("Send"));
  assert.deepEqual(bodies(site), ["due=2027-03-04"]);
});

test("a date, a select or a checkbox that the page puts back is a failed fill", async (t) => {
  const { browser } = await openSite(
    t,
    form(`<input type="date" aria-label="Due" onchange="value = '2020-01-01'"><input type="checkbox" aria-label="Urgent" onclick="return false">
      <select aria-label="Terms" onchange="selectedIndex = 0"><option>Net 30<option>Net 60</select>`),
  );
  assert.match((await browser.call(browser.fill("Due", "2027-03-04"))).text, /now holds "2020-01-01"/);
  assert.match((await browser.call(browser.fill("Urgent", true))).text, /did not change/);
  assert.match((await browser.call(browser.fill("Terms", "Net 60"))).text, /changed it again/);
});

test("a link 3,000 pixels down is announced, scrolled to and clicked", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": '<h2 style="margin-top:3000px">Statements</h2><a href="/march">March</a>',
    "/march": "",
  });
  assert.match(browser.page, /Out of view: \d{4} pixels below, with "Statements"/);
  const found = await browser.call(["browser_find", { query: "March" }]);
  await browser.call(["browser_click", { ref: refIn(found.text, "March") }]);
  assert.ok(site.requests.some(({ path }) => path === "/march"));
});

test("a disabled button is not clicked, by ref or by point", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<div ${sending("outer")}><button aria-disabled="true" ${sending("pay")}>Pay</button></div>`,
  );
  assert.match((await browser.call(browser.click('button "Pay"'))).text, /button "Pay" is disabled/);
  assert.match((await browser.call(["browser_click", { x: 20, y: 18 }])).text, /button "Pay" is disabled/);
  assert.deepEqual(site.writes, []);
});

test("a click whose target is replaced under the pointer reaches nothing", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button onmouseenter="other.hidden = false" ${sending("keep")}>Keep</button>
    <button id="other" hidden style="position:absolute;left:0;top:0;width:200px;height:60px" ${sending("delete")}>Delete</button>`,
  );
  const { ok, text } = await browser.call(browser.click("Keep"));
  assert.equal(ok, false);
  assert.match(text, /button "Delete" came in the way of button "Keep", so nothing was clicked/);
  await browser.call(browser.click("Delete"));
  assert.deepEqual(bodies(site), ["delete"]);
});

for (const scale of [1, 1.5, 2]) {
  test(`10-pixel targets are hit at device scale ${scale}`, async (t) => {
    const cells = Array.from({ length: 9 }, (_, n) => {
      const place = `left:${901 + (n % 3) * 10}px;top:${603 + Math.floor(n / 3) * 10}px`;
      return `<div role="button" aria-label="Cell ${n}" style="position:absolute;${place};width:10px;height:10px" ${sending(n)}></div>`;
    });
    const { site, browser } = await openSite(t, cells.join(""), { args: [`--force-device-scale-factor=${scale}`] });
    await browser.call(
      browser.click("Cell 4"),
      ["browser_click", { x: 929, y: 631 }],
      ["browser_click", { x: 902, y: 604 }],
    );
    assert.deepEqual(bodies(site), ["4", "8", "0"]);
    const jpeg = await browser.artifacts.get(browser.screenshot);
    const frame = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
    assert.deepEqual([jpeg.readUInt16BE(frame + 7), jpeg.readUInt16BE(frame + 5)], [1280, 720]);
  });
}

test("controls that look alike are told apart by their card, in the view and by find", async (t) => {
  const card = (name) =>
    `<div><div><b>${name}</b><p>Due today</p></div><div><button ${sending(name)}>Pay</button></div></div>`;
  const { site, browser } = await openSite(t, `<main>${["Acme", "Globex", "Initech"].map(card).join("")}</main>`);
  const { text } = await browser.call(["browser_snapshot", { filter: "interactive" }]);
  await browser.call(["browser_click", { ref: refIn(text, 'button "Pay" [in="Globex Due today"]') }]);
  const found = await browser.call(["browser_find", { query: "Pay Initech" }]);
  await browser.call(["browser_click", { ref: refIn(found.text, 'button "Pay"') }]);
  assert.deepEqual(bodies(site), ["Globex", "Initech"]);
});

test("a ref follows its control when the page draws it anew, and never goes to another row's", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button onclick="draw(['C', 'B'])">Refresh</button><table id="list"></table><script>
    const draw = (rows) => (list.innerHTML = rows.map((row) => \`<tr><td>\${row}<td><button onclick="fetch('/pay', { method: 'POST', body: '\${row}' })">Pay</button>\`).join(""));
    draw(["A", "B"]);</script>`,
  );
  const [a, b] = [...browser.page.matchAll(/button "Pay" \[ref=(e\d+)/g)].map(([, ref]) => ["browser_click", { ref }]);
  const stale = await browser.call(browser.click("Refresh"), b, a, b);
  assert.deepEqual([stale.ran, bodies(site)], [3, ["B"]]);
  assert.match(stale.text, /There is no element e\d+ on the page now. Use a ref from the latest snapshot/);
});

test("a search box that gives up its POSTs as more is typed asks nobody", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<input aria-label="Search" id="box"><p id="out"></p><script>let last;
      const ask = async (text) => {
        last?.abort();
        const { signal } = (last = new AbortController());
        out.textContent = await (await fetch("/search", { method: "POST", body: text, signal })).text();
      };
      box.oninput = () => ask(box.value);</script>`,
    "POST /search": ({ body }) => (/me$|ex$/.test(body) ? `Found ${body}` : undefined),
  });
  const slowly = (text) => ["browser_fill", { ref: refIn(browser.page, "Search"), value: text.padStart(40, "x") }];
  for (const text of ["Acme", "Globex"]) {
    const result = await browser.call(slowly(text));
    assert.ok(result.ok, result.text);
    assert.match(browser.page, new RegExp(`Found x+${text}`));
  }
  assert.equal(browser.held, undefined);
  assert.ok(site.writes.length > 2 || browser.outcomes().includes("blocked null"));
});

test("a payment that the page gives up by itself is still held, though typing led to it", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<input aria-label="Code" oninput="value.length === 4 && fetch('/pay', { method: 'POST', body: value, signal: AbortSignal.timeout(900) })">`,
    "POST /pay": () => undefined,
  });
  assert.match((await browser.call(browser.fill("Code", "1234"))).text, /is in doubt/);
  await browser.call(browser.fill("Code", "1234"));
  assert.deepEqual([browser.held.write.entry.url, bodies(site)], [`${site.url}/pay`, ["1234"]]);
});
