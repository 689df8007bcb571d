import assert from "node:assert/strict";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { navigate, press, refIn } from "../support/view.js";

const AWKWARD = "O'Brien & Sons (UK) $1,250.00\n請求書 第3号 ثمن 👩‍👩‍👧 é\u0301 <b>\\";
const form = (fields) => `<form method="post" action="/pay">${fields}<button>Send</button></form>`;

for (const how of ["fill", "type"]) {
  test(`${how} delivers any Unicode text exactly`, async (t) => {
    const { site, browser } = await openSite(t, form('<textarea aria-label="Note" name="note"></textarea>'));
    const enter =
      how === "fill" ? [browser.fill("Note", AWKWARD)] : [browser.click("Note"), ["browser_type", { text: AWKWARD }]];
    await browser.call(...enter, browser.click("Send"));
    assert.deepEqual(
      site.writes.map(({ form }) => form.note.replace("\r\n", "\n")),
      [AWKWARD],
    );
  });
}

test("text arrives as trusted key events, and a click as trusted mouse events", async (t) => {
  const { site, browser } = await openSite(
    t,
    `${form('<input aria-label="Code"><input type="hidden" name="log">')}<script>
    for (const type of ["keydown", "mousedown"]) addEventListener(type, (event) => {
      document.forms[0].log.value += [event.isTrusted, event.key ?? event.type, event.code, event.shiftKey].join(":") + " ";
    });</script>`,
  );
  await browser.call(browser.fill("Code", "a$語"), browser.click("Send"));
  assert.equal(site.writes[0].form.log, "true:a:KeyA:false true:$:Digit4:true true:語::false true:mousedown::false ");
});

test("fill replaces what was there, in every kind of control", async (t) => {
  const long = "line of text\n".repeat(40);
  const { site, browser } = await openSite(
    t,
    form(`<input aria-label="Name" name="name" value="old"><input aria-label="Gone" name="gone" value="old">
      <textarea aria-label="Long" name="long">old</textarea><input aria-label="Count" name="count" type="number" value="1">
      <select aria-label="Account" name="account" required><option disabled selected value="">Choose<option value="7">Main</select>
      <input aria-label="Due" name="due" type="date"><label><input type="checkbox" name="urgent" style="display:none"> Urgent</label>
      <label><input type="checkbox" name="copy" checked> Copy</label><label><input type="radio" name="way" value="wire"> Wire</label>`),
  );
  const values = {
    Name: "new",
    Gone: "",
    Long: long,
    Count: 42,
    Account: "main",
    Due: "2027-02-03",
    Urgent: true,
    Copy: false,
    Wire: true,
  };
  const result = await browser.call(
    ...Object.entries(values).map(([name, value]) => browser.fill(`"${name}"`, value)),
    browser.click("Send"),
  );
  assert.equal(result.ok, true, result.text);
  const expected = {
    name: "new",
    gone: "",
    long: long.replaceAll("\n", "\r\n"),
    count: "42",
    account: "7",
    due: "2027-02-03",
    urgent: "on",
    way: "wire",
  };
  assert.deepEqual(site.writes[0].form, expected);
});

test("a fill that does not take says so, and the calls after it do not run", async (t) => {
  const { site, browser } = await openSite(
    t,
    form(`<input aria-label="Short" maxlength="3"><select aria-label="Account"><option>Main</select>
      <input aria-label="Due" type="date"><input aria-label="Fixed" readonly><input aria-label="Off" disabled>
      <input aria-label="Whole" oninput="value = value.replace('.', '')">`),
  );
  for (const [name, value, complaint] of [
    ["Short", "12345", /now holds "123"/],
    ["Whole", "12.50", /now holds "1250"/],
    ["Short", "a\nb", /holds one line/],
    ["Account", "Other", /no option "Other". It has "Main"/],
    ["Due", "3/2/2027", /takes YYYY-MM-DD/],
    ["Fixed", "x", /read-only/],
    ["Off", "x", /is disabled/],
    ["Send", "x", /cannot be filled/],
  ]) {
    const result = await browser.call(browser.fill(`"${name}"`, value), browser.click("Send"));
    assert.match(result.text, complaint);
    assert.deepEqual([result.ok, result.ran], [false, 1]);
  }
  assert.deepEqual(site.writes, []);
});

test("a form that the browser's validation holds back is a failure, by button or by Enter", async (t) => {
  const { site, browser } = await openSite(t, form('<input aria-label="Name"><input aria-label="Sum" required>'));
  for (const calls of [[browser.click("Send")], [browser.click("Name"), press("Enter")]]) {
    const { ok, text } = await browser.call(...calls);
    assert.deepEqual(
      [ok, text],
      [false, 'The browser would not send the form. textbox "Sum": Please fill out this field.'],
    );
  }
  assert.equal((await browser.call(browser.fill("Sum", "5"), browser.click("Send"))).ok, true);
  assert.equal(site.writes.length, 1);
});

test("fill follows a field that gives way to an editor when it gets the focus, and to no other field", async (t) => {
  const { site, browser } = await openSite(
    t,
    form(`<p><input aria-label="Price" value="1.00" onfocus="hidden = true; price.hidden = false; setTimeout(() => price.focus())"
        ><input name="price" type="number" step="any" value="1" hidden>
      <p><input aria-label="Note" onfocus="const next = document.createElement('textarea'); next.name = 'note';
        next.value = 'old'; this.replaceWith(next); next.focus()">
      <p><input aria-label="Due" name="due" onfocus="type = 'date'">
      <p><input aria-label="Shy" onfocus="hidden = true; neighbour.focus()"><input name="neighbour" value="kept">
      <p><input aria-label="Opener" onfocus="distant.hidden = false; distant.focus()">
      <p><input name="distant" value="kept" hidden>`),
  );
  for (const name of ["Shy", "Opener"])
    assert.match((await browser.call(browser.fill(name, "x"))).text, /would not take the focus/);
  const values = { Price: "35.5", Note: "new", Due: "2027-02-03" };
  const fills = Object.entries(values).map(([name, value]) => browser.fill(name, value));
  const { ok, text } = await browser.call(...fills, browser.click("Send"));
  assert.ok(ok, text);
  assert.deepEqual(
    site.writes.map(({ form }) => form),
    [{ price: "35.5", note: "new", due: "2027-02-03", neighbour: "kept", distant: "kept" }],
  );
});

test("a mask that only formats an amount is no failure", async (t) => {
  const { browser } = await openSite(t, `<input aria-label="Sum" oninput="if (value === '1250') value = '$1,250.00'">`);
  assert.deepEqual(await browser.call(browser.fill("Sum", "1250")), {
    ok: true,
    ran: 1,
    text: 'Filled textbox "Sum". The page formatted it as "$1,250.00".',
  });
});

test("keys edit, move the focus and submit", async (t) => {
  const { site, browser } = await openSite(t, form('<input aria-label="A" name="a" value="old"><input name="b">'));
  const type = (text) => ["browser_type", { text }];
  const twice = ["browser_key", { text: "backspace", repeat: 2 }];
  await browser.call(
    browser.click('"A"'),
    press("ctrl+a"),
    type("newer"),
    twice,
    press("Shift+x"),
    press("Tab"),
    press("+"),
    press("Return"),
  );
  assert.deepEqual(
    site.writes.map(({ form }) => form),
    [{ a: "newX", b: "+" }],
  );
});

test("an unknown key, typing with no focus and a point off the page are explained", async (t) => {
  const { browser } = await openSite(t, "<p>Nothing</p>");
  assert.match((await browser.call(press("Hyper+q"))).text, /"Hyper" is not a key/);
  assert.match((await browser.call(["browser_type", { text: "x" }])).text, /No field has the focus/);
  assert.match(
    (await browser.call(["browser_click", { x: 5000, y: 1 }])).text,
    /5000 is off the page, which runs from 0 to 1280/,
  );
});

test("a click scrolls to its target, and works by coordinates too", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button style="position:fixed;left:0;top:0;width:20px;height:20px" onclick="fetch('/pay', {method: 'POST', body: 'corner'})"></button>
    <div style="height:3000px"></div><button onclick="fetch('/pay', {method: 'POST', body: 'far'})">Far away</button>`,
  );
  assert.match(browser.page, /Out of view: \d+ pixels below/);
  assert.doesNotMatch(browser.page, /Far away/);
  const found = await browser.call(["browser_find", { query: "far away" }]);
  await browser.call(["browser_click", { ref: refIn(found.text, "Far away") }], ["browser_click", { x: 10, y: 10 }]);
  assert.deepEqual(
    site.writes.map(({ body }) => body),
    ["far", "corner"],
  );
});

test("a covered button is not clicked, and its cover is named", async (t) => {
  const { site, browser } = await openSite(
    t,
    `${form("")}<div style="position:fixed;inset:0" onclick="fetch('/pay', {method: 'POST'})">We use cookies</div>`,
  );
  assert.match(
    (await browser.call(browser.click("Send"))).text,
    /button "Send" is covered by generic "We use cookies" \[ref=e\d+\]/,
  );
  assert.deepEqual(site.writes, []);
});

test("a ref from an earlier page never names an element of this one", async (t) => {
  const { site, browser } = await openSite(t, form(""));
  const old = browser.click("Send");
  await browser.call(navigate("reload"));
  assert.match((await browser.call(old)).text, /There is no element e\d+ on the page now/);
  assert.deepEqual(site.writes, []);
});

test("the wheel scrolls the page, or the pane under the pointer", async (t) => {
  const { browser } = await openSite(
    t,
    `<div style="height:100px;width:200px;overflow:auto"><p style="margin-top:300px">In the pane</p></div>
    <p style="margin:1000px 0">Below the fold</p>`,
  );
  assert.doesNotMatch(browser.page, /In the pane|Below the fold/);
  await browser.call(["browser_scroll", { direction: "down", x: 50, y: 50 }]);
  assert.match(browser.page, /In the pane/);
  await browser.call(["browser_scroll", { direction: "down", amount: 6 }]);
  assert.match(browser.page, /720 pixels above[^]*Below the fold/);
});

test("navigation goes to a URL, back and forward, and refuses all but the web", async (t) => {
  const { site, browser } = await openSite(t, { "/": "<h1>One</h1>", "/two": "<h1>Two</h1>" });
  assert.match((await browser.call(navigate("back"))).text, /no page to go back to/);
  for (const [where, heading] of [
    ["/two", "Two"],
    ["back", "One"],
    ["forward", "Two"],
    [site.url.replace("http://", ""), "One"],
  ]) {
    await browser.call(navigate(where));
    assert.ok(browser.shows(`heading "${heading}"`), browser.page);
  }
  for (const url of [
    "javascript:alert(1)",
    "file:///nothing",
    "chrome://version",
    "view-source:http://a.localhost",
    "data:text/html,x",
  ]) {
    assert.match((await browser.call(navigate(url))).text, /only http and https/);
  }
});

test("an alert is reported, and a confirm waits for the model's choice", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button onclick="alert('Hello')">Greet</button>
    <form method="post" action="/pay" onsubmit="return confirm('Really pay?')"><button>Send</button></form>`,
  );
  await browser.call(browser.click("Greet"));
  assert.match(browser.notes, /alert: "Hello"/);
  const send = browser.click("Send");
  await browser.call(send);
  assert.match(browser.page, /A confirm dialog is open: "Really pay\?"/);
  assert.match((await browser.call(send)).text, /Answer it with browser_dialog/);
  await browser.call(["browser_dialog", { accept: false }]);
  assert.equal(site.writes.length, 0);
  await browser.call(send, ["browser_dialog", { accept: true }]);
  assert.equal(site.writes.length, 1);
  assert.equal(browser.journal.carrying()[0].submission.control, 'button "Send"');
});

const BUSY_FRAMES = `<script>const work = (frames) => frames && requestAnimationFrame(() => {
  for (const until = performance.now() + 30; performance.now() < until; );
  work(frames - 1);
})</script>`;
const controlsOf = ({ journal }) => journal.carrying().map(({ submission }) => submission.control);

for (const [where, target] of Object.entries({ page: "_self", frame: "result" }))
  test(`a press waits for the form that a busy page is slow to send to a ${where}`, async (t) => {
    const { site, browser } = await openSite(
      t,
      `<form method="post" action="/pay" target="${target}" onsubmit="work(20)"><button>Send</button></form>
      ${where === "frame" ? '<iframe name="result"></iframe>' : ""}${BUSY_FRAMES}`,
    );
    await browser.call(browser.click("Send"));
    assert.deepEqual([site.writes.length, controlsOf(browser)], [1, ['button "Send"']]);
    assert.match(browser.page, /heading "Sent"/);
  });

test("a new tab is followed, and tabs can be switched and closed", async (t) => {
  const { browser } = await openSite(t, { "/": '<a href="/two" target="_blank">Open</a>', "/two": "<h1>Two</h1>" });
  await browser.call(browser.click("Open"));
  assert.match(browser.notes, /opened tab t2/);
  assert.match(browser.page, /t2 \(active\)[^]*heading "Two"/);
  await browser.call(["browser_switch_tab", { tab_id: "t1" }]);
  assert.match(browser.page, /link "Open"/);
  await browser.call(["browser_close_tab", { tab_id: "t1" }]);
  assert.match(browser.page, /heading "Two"/);
  assert.match((await browser.call(["browser_text", { tab_id: "t1" }])).text, /no tab "t1". The open tabs are t2/);
});
