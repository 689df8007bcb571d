// The effect of each tool that no other file tries.
import assert from "node:assert/strict";
import { test } from "node:test";
import { coordinates, tools, toolsets } from "perdure";
import { openSite } from "../support/browser.js";
import { refIn } from "../support/view.js";
import { form, sending } from "../support/widgets.js";

const bodies = (site) => site.writes.map(({ body }) => body);
const mixed = { tools: [...toolsets.mixed(), tools.computer.zoom()] };
const at = (left, top, width, height) =>
  `position:absolute;box-sizing:border-box;left:${left}px;top:${top}px;width:${width}px;height:${height}px`;

function sizeOf(jpeg) {
  const frame = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
  return [jpeg.readUInt16BE(frame + 7), jpeg.readUInt16BE(frame + 5)];
}

const ORDER = `<form method="post" action="/pay">
  <input aria-label="Payee" name="payee" value="Old" style="${at(100, 100, 300, 30)}">
  <select aria-label="Account" name="account" style="${at(100, 200, 300, 30)}"><option>Operating<option>Payroll</select>
  <input type="checkbox" aria-label="Urgent" name="urgent" style="${at(1200, 650, 12, 12)};margin:0">
  <button style="${at(100, 1000, 100, 30)}">Send</button></form>`;

const byPoints = (scale) => {
  const click = (x, y) => ["computer_click", scale(x, y)];
  return [
    ...[click(250, 115), ["computer_keypress", { keys: ["ctrl", "a"] }], ["computer_type", { text: "O'Brien & Sons" }]],
    ...[click(250, 215), click(250, 268), click(1206, 656)],
    ...[["computer_scroll", { ...scale(600, 400), scroll_y: 2000 }], click(150, 705)],
  ];
};
const WAYS = {
  refs: [
    toolsets.browser(),
    async (browser) => {
      const send = refIn((await browser.call(["browser_snapshot"])).text, "Send");
      return [
        browser.fill("Payee", "O'Brien & Sons"),
        browser.fill("Account", "Payroll"),
        browser.fill("Urgent", true),
        ["browser_click", { ref: send }],
      ];
    },
  ],
  pixels: [toolsets.computer(), () => byPoints((x, y) => ({ x, y }))],
  "normalized coordinates": [
    toolsets.computer({ coordinates: coordinates.normalized([0, 1000]) }),
    () => byPoints((x, y) => ({ x: Math.round(x / 1.28), y: Math.round(y / 0.72) })),
  ],
};
for (const [way, [tools, callsOf]] of Object.entries(WAYS)) {
  test(`one form is completed by ${way} alone`, async (t) => {
    const { site, browser } = await openSite(t, ORDER, { tools });
    const { ok, text } = await browser.call(...(await callsOf(browser)));
    assert.ok(ok, text);
    assert.deepEqual(
      site.writes.map((write) => write.form),
      [{ payee: "O'Brien & Sons", account: "Payroll", urgent: "on" }],
    );
  });
}

/** A page that lists the mouse and key events it gets. */
const PAD = `<div style="height:3000px;width:3000px"></div><script>
  const seen = [];
  for (const type of ["mousedown", "mouseup", "dblclick", "contextmenu"]) {
    addEventListener(type, (e) => seen.push([type, e.clientX, e.clientY, e.button, e.shiftKey ? "shift" : ""].join(" ").trim()));
  }
  addEventListener("mousemove", (e) => e.buttons && (window.path = [...(window.path ?? []), e.clientX + " " + e.clientY]));
  for (const type of ["keydown", "keyup"]) addEventListener(type, (e) => seen.push(type + " " + e.key));
  </script>`;
const valueOf = async (browser, code) =>
  JSON.parse((await browser.call(["browser_evaluate", { code }])).text.split("\n")[1]);

test("the computer's buttons, held keys, drags and wheel reach the page as such", async (t) => {
  const { browser } = await openSite(t, PAD, mixed);
  const events = async (...calls) => (await browser.call(...calls), valueOf(browser, "seen.splice(0)"));
  assert.deepEqual(await events(["computer_click", { x: 10, y: 20, button: "right", hold_keys: ["shift"] }]), [
    "mousedown 10 20 2 shift",
    "contextmenu 10 20 2 shift",
    "mouseup 10 20 2 shift",
  ]);
  assert.equal((await events(["computer_double_click", { x: 30, y: 40 }])).at(-1), "dblclick 30 40 0");
  assert.deepEqual(
    await events(["computer_move", { x: 50, y: 60 }], ["computer_mouse_down"], ["computer_mouse_up", { x: 70, y: 80 }]),
    ["mousedown 50 60 0", "mouseup 70 80 0"],
  );
  assert.equal((await browser.call(["computer_cursor_position"])).text, "The pointer is at x 70, y 80.");
  const path = [
    { x: 100, y: 100 },
    { x: 300, y: 100 },
    { x: 300, y: 300 },
  ];
  assert.deepEqual(await events(["computer_drag", { path }]), ["mousedown 100 100 0", "mouseup 300 300 0"]);
  assert.ok((await valueOf(browser, "path")).includes("300 100"));
  assert.deepEqual(await events(["computer_keypress", { keys: ["Shift", "Tab"], duration: 50 }]), [
    "keydown Shift",
    "keydown Tab",
    "keyup Tab",
    "keyup Shift",
  ]);
  await browser.call(["computer_scroll", { scroll_x: 150, scroll_y: 400 }]);
  assert.deepEqual(await valueOf(browser, "[scrollX, scrollY]"), [150, 400]);
  assert.match(
    (await browser.call(["computer_scroll", { scroll_y: -500 }], ["computer_scroll", { scroll_y: -1 }])).text,
    /no pane scrolled/,
  );
  assert.match(
    (await browser.call(["computer_click", { x: 1, y: 1, hold_keys: ["a"] }])).text,
    /Use Alt, Control, Meta or Shift/,
  );
});

test("normalized points are refused outside their range, and reported in it", async (t) => {
  const { browser } = await openSite(t, PAD, {
    tools: toolsets.mixed({ coordinates: coordinates.normalized([0, 1]) }),
  });
  assert.match(
    (await browser.call(["computer_click", { x: 640, y: 0.5 }])).text,
    /x: 640 is off the page, which runs from 0 to 1\./,
  );
  assert.equal(
    (await browser.call(["browser_click", { x: 0.25, y: 0.5 }], ["computer_cursor_position"])).text,
    "The pointer is at x 0.25, y 0.5.",
  );
  assert.deepEqual(await valueOf(browser, "seen"), ["mousedown 320 360 0", "mouseup 320 360 0"]);
});

test("the computer's goto, back, forward, url and wait", async (t) => {
  const { site, browser } = await openSite(
    t,
    { "/": "One", "/two": "<script>setTimeout(() => document.write('Ready'), 1200)</script>" },
    mixed,
  );
  await browser.call(["computer_goto", { url: `${site.url}/two` }], ["computer_wait", { ms: 1300 }]);
  assert.match(browser.page, /Ready/);
  assert.equal((await browser.call(["computer_back"], ["computer_url"])).text, `${site.url}/`);
  assert.equal((await browser.call(["computer_forward"], ["computer_url"])).text, `${site.url}/two`);
});

test("screenshots are of the view, and a zoom is of its region on a scrolled page", async (t) => {
  const square = (top) => `<div style="${at(200, top, 100, 50)};background:#c00;color:#fff">12</div>`;
  const { browser } = await openSite(t, `<body style="height:3000px">${square(100)}${square(1300)}`, mixed);
  const image = async (...call) => (await browser.call(call)).images[0];
  assert.deepEqual(sizeOf(await image("computer_screenshot")), [1280, 720]);
  assert.deepEqual(sizeOf(await image("browser_screenshot")), [1280, 720]);
  const first = await image("computer_zoom", { region: [200, 100, 300, 150] });
  assert.deepEqual(sizeOf(first), [400, 200]);
  await browser.call(["computer_scroll", { scroll_y: 1000 }]);
  assert.deepEqual(await image("browser_screenshot", { region: [200, 300, 300, 350] }), first);
  assert.notDeepEqual(await image("computer_zoom", { region: [200, 100, 300, 150] }), first);
  assert.match((await browser.call(["computer_zoom", { region: [300, 100, 200, 150] }])).text, /in that order/);
});

test("hover opens a menu, scroll_to shows an element, and drag moves a card", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<style>nav:not(:hover) button { display: none }</style><nav><a href="#">Actions</a><button ${sending("export")}>Export</button></nav>
    <div draggable="true" style="${at(100, 100, 80, 80)}" ondragstart="event.dataTransfer.setData('text', 'card 7')">Card</div>
    <div style="${at(500, 100, 200, 200)}" ondragover="return false" ondrop="fetch('/pay', { method: 'POST', body: event.dataTransfer.getData('text') }); return false">Done</div>
    <button style="${at(0, 4000, 80, 30)}">Far</button>`,
  );
  await browser.call(["browser_hover", { ref: refIn(browser.page, "Actions") }]);
  await browser.call(browser.click("Export"), ["browser_drag", { from: { x: 140, y: 140 }, to: { x: 600, y: 200 } }]);
  assert.deepEqual(bodies(site), ["export", "card 7"]);
  await browser.call([
    "browser_scroll_to",
    { ref: refIn((await browser.call(["browser_find", { query: "Far" }])).text, "Far") },
  ]);
  assert.match(browser.page, /button "Far"/);
});

test("a snapshot takes a filter, an element and a depth, and an unchanged one is a notice", async (t) => {
  const { browser } = await openSite(
    t,
    `<p>Intro</p>${form("<ul><li><a href='#a'>Deep</a></ul>")}<table><tr><td>A<td>1</table>`,
  );
  const outline = async (input) => (await browser.call(["browser_snapshot", input])).text;
  assert.doesNotMatch(await outline({ filter: "interactive" }), /Intro/);
  assert.doesNotMatch(await outline({ depth: 2 }), /Deep/);
  assert.match(await outline({ ref: refIn(browser.page, "form") }), /^<page_content>\n- form[^]*Deep[^A]*$/);
  assert.match(await outline(), /Intro/);
  assert.match(await outline(), /Nothing has changed/);
  assert.match(await outline(), /Intro/);
  assert.equal(
    (await browser.call(["browser_text", { ref: refIn(browser.page, "table") }])).text,
    "<page_content>\nA\t1\n</page_content>",
  );
});

test("wait_for waits for each kind of expectation, and fails when it is not met", async (t) => {
  const { browser } = await openSite(
    t,
    `<input aria-label="Total" id="total"><p id="state">Working</p><script>setTimeout(() => {
      state.innerHTML = "<button>Download</button>"; total.value = 7; document.title = "Ready"; location.hash = "done" }, 2500)</script>`,
  );
  const met = async (expect, timeout_ms = 0) => (await browser.call(["browser_wait_for", { expect, timeout_ms }])).ok;
  assert.equal(await met({ type: "title", changed: true }, 20_000), true);
  const truths = [
    { type: "text", text: "WORKING", exists: false },
    { type: "role_name", role: "button", name: "Download" },
    { type: "ref", ref: refIn(browser.page, "Total"), value: "7" },
    { type: "url", contains: "#done" },
  ];
  const falsehood = { type: "role_name", name: "Down" };
  assert.deepEqual(
    [
      await met({ all: truths }),
      await met({ all: [...truths, falsehood] }),
      await met({ any: [falsehood, truths[0]] }),
    ],
    [true, false, true],
  );
  assert.match(
    (await browser.call(["browser_wait_for", { expect: { type: "text", name: "x" } }])).text,
    /type text cannot be made of name/,
  );
});

test("evaluate gives values and errors, its writes are journaled, and one that never ends is stopped", async (t) => {
  const { site, browser } = await openSite(t, "<b>Hi</b><script>const total = 5</script>");
  const codes = ["total + 1", "const a = await 6; return a", "() => 6", "Promise.resolve(6)", "const a = 6; a"];
  for (const code of codes) assert.equal(await valueOf(browser, code), 6, code);
  assert.deepEqual(await valueOf(browser, "document.querySelectorAll('b')"), ["<b>Hi</b>"]);
  assert.match(
    (await browser.call(["browser_evaluate", { code: "nothing()" }])).text,
    /threw:[^]*nothing is not defined/,
  );
  await valueOf(browser, "(await fetch('/pay', { method: 'POST', body: 'x' })).status");
  assert.deepEqual([bodies(site), browser.journal.carrying()[0].submission.control], [["x"], "a script"]);
  assert.match(
    (await browser.call(["browser_evaluate", { code: "await new Promise((go) => setTimeout(go)); for (;;);" }])).text,
    /not done after 10 seconds/,
  );
  assert.match(browser.page, /Hi/);
});

test("a batch runs what it allows, keeps its reads in order, and stops at the first failure", async (t) => {
  const batches = [
    tools.browser.batch({ actions: ["click", "fill", "text", "screenshot", "wait_for"] }),
    tools.computer.batch({ actions: ["click", "type", "screenshot"] }),
  ];
  const { site, browser } = await openSite(
    t,
    `<input aria-label="Note" id="note"><button onclick="fetch('/pay', { method: 'POST', body: note.value })">Save</button>`,
    { tools: batches },
  );
  const [note, save] = ["Note", "Save"].map((name) => refIn(browser.page, name));
  const run = (name, ...actions) => browser.call([name, { actions }]);
  const click = { action: "click", ref: save };
  const whole = await run(
    "browser_batch",
    { action: "fill", ref: note, value: "a" },
    click,
    { action: "text" },
    { action: "screenshot" },
  );
  assert.match(whole.text, /^0. Filled.*\n1. Clicked.*\n2. <page_content>\nSave\n/);
  assert.equal(whole.images.length, 1);
  const broken = await run(
    "browser_batch",
    { action: "screenshot" },
    { action: "wait_for", expect: { type: "text", text: "No" }, timeout_ms: 0 },
    click,
    click,
  );
  assert.deepEqual([broken.ok, broken.images], [false, undefined]);
  assert.match(broken.text, /image is left out[^]*index 1 failed, and 2 actions after it did not run/);
  assert.match(
    (await run("browser_batch", click, { action: "navigate", url: "back" })).text,
    /Nothing was run.* index 1. "navigate" is not allowed/,
  );
  await run("computer_batch", { action: "click", x: 150, y: 18 }, { action: "type", text: "b\t " });
  assert.deepEqual(bodies(site), ["a", "ab"]);
});

test("a repeat inside a batch is held, and the batch goes on from there once it is allowed", async (t) => {
  let failing = true;
  const { site, browser } = await openSite(
    t,
    {
      "/": `<button ${sending("pay")}>Pay</button>`,
      "POST /pay": (_, response) => (failing ? void response.writeHead(504).end() : ""),
    },
    { tools: [tools.browser.batch({ actions: ["click", "text"] })] },
  );
  const click = { action: "click", ref: refIn(browser.page, "Pay") };
  assert.match(
    (await browser.call(["browser_batch", { actions: [click, click] }])).text,
    /in doubt.\nThe action at index 0 failed/,
  );
  failing = false;
  assert.equal(await browser.call(["browser_batch", { actions: [click, { action: "text" }] }]), undefined);
  assert.equal(site.writes.length, 1);
  assert.match((await browser.settle("resend")).text, /1. <page_content>/);
  assert.equal(site.writes.length, 2);
});
