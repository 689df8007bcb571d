// Every way to a control that needs approval, and what a grant is good for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { providers, tools, toolsets } from "perdure";
import { openSite } from "../support/browser.js";
import { pixelsOf } from "../support/pixels.js";
import { FETCH_FORM, PAY_FORM, paymentRoutes, startSite } from "../support/site.js";
import { navigate, press, refIn } from "../support/view.js";
import { sending } from "../support/widgets.js";

const PLACED = "<style>button { position: absolute; left: 600px; top: 300px; width: 100px; height: 40px }</style>";
const BEFORE_PAY = { policy: { askBefore: ["PAY"] } };
const ALL_TOOLS = [
  ...toolsets.mixed(),
  tools.browser.act(),
  tools.browser.batch({ actions: ["fill", "click", "evaluate"] }),
  ...[providers.anthropic.tools.computer()].flat(),
];

const bodies = (site) => site.writes.map(({ body }) => body);
const entries = (browser, amount = "100") => [browser.fill('"Invoice"', "A-1"), browser.fill('"Amount"', amount)];
const inPage = async (browser, expression) =>
  (await browser.context.tabs.active()).tab.session.send("Runtime.evaluate", { expression });

const PATHS = {
  "a ref": ({ click }) => [click('button "Pay"')],
  coordinates: () => [["browser_click", { x: 650, y: 320 }]],
  "Enter in a field": () => [press("Enter")],
  "a newline in typed text": () => [["browser_type", { text: "\n" }]],
  "Tab and Space": () => [press("Tab"), press("Space")],
  "a batch": ({ page }) => [["browser_batch", { actions: [{ action: "click", ref: refIn(page, 'button "Pay"') }] }]],
  browser_act: ({ page }) => [["browser_act", { steps: [{ type: "click", ref: refIn(page, 'button "Pay"') }] }]],
  "a native tool": () => [["computer", { action: "left_click", coordinate: [650, 320] }]],
};

for (const [path, calls] of Object.entries(PATHS)) {
  test(`by ${path}, nothing is sent until it is approved, and then once`, async (t) => {
    const { site, browser } = await openSite(t, paymentRoutes(undefined, PLACED + PAY_FORM), {
      ...BEFORE_PAY,
      tools: ALL_TOOLS,
    });
    await browser.call(...entries(browser), ...calls(browser));
    const { action, url, leadsTo, values } = browser.proposal;
    assert.deepEqual(
      { action, url, leadsTo, values },
      {
        action: 'Press button "Pay"',
        url: `${site.url}/`,
        leadsTo: `POST ${site.url}/pay`,
        values: [
          { name: "Invoice", value: "A-1" },
          { name: "Amount", value: "100" },
        ],
      },
    );
    assert.match((await browser.decide("a person did not approve it. Too much")).text, /Not done: .* Too much\./);
    await browser.call(calls(browser).at(-1));
    assert.deepEqual(site.writes, []);
    await browser.decide();
    assert.deepEqual([bodies(site), browser.shows("Paid A-1")], [["invoice=A-1&amount=100"], true]);
  });
}

test("the screenshot marks the control, also in a frame of another site", async (t) => {
  const inner = await startSite(t, paymentRoutes(undefined, PLACED + PAY_FORM));
  const frame = `<iframe src="${inner.url.replace("127.0.0.1", "localhost")}" style="position:absolute;left:100px;top:50px;border:0" width=900 height=500></iframe>`;
  const { browser } = await openSite(t, frame, BEFORE_PAY);
  await browser.call(browser.click('button "Pay"'));
  const red = pixelsOf(await browser.artifacts.get(browser.proposal.screenshot), "red");
  assert.ok(red.length > 500);
  assert.ok(red.every(([x, y]) => x > 685 && x < 815 && y > 335 && y < 405));
  await browser.decide();
  assert.equal(inner.writes.length, 1);
});

test("no side way works a control that needs approval", async (t) => {
  const pay = `fetch('/pay', { method: 'POST' })`;
  const { site, browser } = await openSite(
    t,
    {
      "/": `<form method="post" action="/pay"><input aria-label="Amount" id="amount"><button id="go">Pay</button></form>
        <label for="go" style="position:absolute;left:0;top:200px;width:90px">Go on</label>
        <p><input aria-label="Code" oninput="next.focus()"><button id="next" type="button" onclick="${pay}" aria-label="Send">Pay</button></p>
        <div onclick="${pay}" style="position:absolute;left:0;top:300px"><i style="display:inline-block;width:50px;height:20px"></i>P\u200bay now</div>
        <section><input aria-label="Loose" onkeydown="event.key === 'Enter' && ${pay}"><button onclick="${pay}">Pay it</button></section>
        <script>onkeydown = ({ key }) => ({ F2: () => go.click(), F4: () => go.form.requestSubmit() })[key]?.()</script>`,
      "POST /pay": "",
    },
    BEFORE_PAY,
  );
  const unfocus = ["browser_click", { x: 900, y: 600 }];
  for (const calls of [
    [unfocus, press("F2")],
    [unfocus, press("F4")],
    [browser.click("Amount"), press("Tab+Enter")],
    [browser.click("Amount"), ["browser_type", { text: "1\t " }]],
    [browser.click("Code"), ["browser_type", { text: "1 " }]],
    [browser.click("Loose"), press("Enter")],
    [["browser_click", { x: 20, y: 208 }]],
    [["browser_click", { x: 20, y: 310 }]],
    [browser.click('"Send"')],
  ]) {
    const result = (await browser.call(...calls)) ?? (await browser.decide("no"));
    assert.deepEqual([result.ok, site.writes], [false, []], JSON.stringify(calls));
    assert.match(result.text, /Not done: no|needs a person's approval/);
  }
});

test("one approval is for one press, and scripts are off", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(undefined, FETCH_FORM), {
    ...BEFORE_PAY,
    tools: ALL_TOOLS,
  });
  const script = { action: "evaluate", code: "document.forms[0].submit()" };
  assert.match((await browser.call(["browser_batch", { actions: [script] }])).text, /may not run scripts/);
  await browser.call(...entries(browser), ["browser_key", { text: "Enter", repeat: 3 }]);
  await browser.decide();
  assert.deepEqual([site.writes.length, browser.proposal.action], [1, 'Press button "Pay"']);
});

test("what changes while a person thinks voids their approval, and a running clock does not", async (t) => {
  const { site, browser } = await openSite(
    t,
    {
      "/": `<p id="clock">Signed out in 50:00</p><p id="sum">Total 100, due at 10:30</p><form method="post" action="/pay"><label><input type="checkbox"> Agreed</label><button>Pay</button></form>
        <script>let left = 3000; setInterval(() => (clock.textContent = "Signed out in " + Math.floor(--left / 60) + ":" + String(left % 60).padStart(2, "0")), 300)</script>`,
      "POST /pay": "Paid",
    },
    BEFORE_PAY,
  );
  await browser.call(browser.click('button "Pay"'));
  assert.match(browser.proposal.text, /Total 100, due at 10:30/);
  await inPage(browser, "sum.textContent = 'Total 900, due at 10:30'");
  assert.match((await browser.decide()).text, /the page has changed since a person was shown it/);
  await browser.call(browser.click('button "Pay"'));
  assert.deepEqual([site.writes, /Total 900/.test(browser.proposal.text)], [[], true]);
  await browser.decide();
  assert.deepEqual([site.writes.length, browser.journal.news().map(({ method }) => method)], [1, ["POST"]]);
});

test("in a new browser a grant holds for the same values and attachments, once", async (t) => {
  const page = `<h1>Fee 12.50</h1><form method="post" action="/pay" enctype="multipart/form-data"><input type="hidden" name="fee" value="12.50">
    <input aria-label="Amount" name="amount"><input type="file" name="scan" aria-label="Scan"><button>Pay</button></form>`;
  const files = ["a.txt", "b.txt"].map((name) => ({ name, data: `Scan ${name}` }));
  const { site, browser: first } = await openSite(t, { "/": page, "POST /pay": page }, { ...BEFORE_PAY, files });
  const attach = (browser, file) => ["browser_upload", { ref: refIn(browser.page, "Scan"), file }];
  await first.call(first.fill("Amount", "100"), attach(first, "a.txt"), first.click('button "Pay"'));
  assert.match(
    first.proposed.proposal.summary,
    /Amount: 100\nOn the page:\n {2}Fee 12.50\nAttached:\n {2}a.txt: 10 bytes/,
  );
  const approved = first.proposed;
  const tryIn = async (...calls) => {
    const browser = await (last = last.recover());
    last = browser;
    await browser.call(...calls.map((call) => call(browser)), browser.click('button "Pay"'));
    return browser;
  };
  let last = first;
  first.journal.decide(approved, undefined);
  assert.ok((await tryIn()).proposal, "without the attachment");
  assert.ok((await tryIn((browser) => attach(browser, "b.txt"))).proposal, "with another");
  assert.ok(
    (
      await tryIn(
        (browser) => attach(browser, "a.txt"),
        ({ fill }) => fill("Amount", "900"),
      )
    ).proposal,
  );
  assert.deepEqual(site.writes, []);
  const browser = await tryIn(
    (each) => attach(each, "b.txt"),
    (each) => attach(each, "a.txt"),
    ({ fill }) => fill("Amount", "100"),
  );
  assert.match(bodies(site).join(), /name="amount"\r\n\r\n100\r\n[^]*Scan a.txt/);
  await browser.call(browser.fill("Amount", "100"), attach(browser, "a.txt"), browser.click('button "Pay"'));
  assert.deepEqual([site.writes.length, browser.proposal.action], [1, 'Press button "Pay"']);
});

test("a hook sees each action with its control, inside a batch too, and may allow, deny, ask or fail", async (t) => {
  const seen = [];
  const preActionHook = (action, { control, subject }) => {
    seen.push(`${action.type} ${control}`);
    if (action.text === "bad") throw new Error("no database");
    if (action.text === "odd") return { decision: "perhaps" };
    if (action.text === "9999") return { decision: "deny", reason: "Over the limit." };
    return control === 'button "Pay"' && /Amount: 100/.test(subject)
      ? { decision: "ask", reason: "It is 100 or more." }
      : { decision: "allow" };
  };
  const { site, browser } = await openSite(t, paymentRoutes(), { preActionHook, tools: ALL_TOOLS });
  const ref = refIn(browser.page, "Amount");
  const refusalOf = async (value) =>
    (await browser.call(["browser_batch", { actions: [{ action: "fill", ref, value }] }])).text;
  assert.match(await refusalOf("9999"), /denied. Over the limit/);
  assert.match(await refusalOf("bad"), /denied. Its check failed: no database/);
  assert.match(await refusalOf("odd"), /denied. Its check answered none of/);
  assert.ok(!browser.shows("9999"));
  await browser.call(...entries(browser), press("Enter"));
  assert.deepEqual(
    [browser.proposal.reason, site.writes, seen.at(0), seen.at(-1)],
    ["It is 100 or more.", [], 'type textbox "Amount"', 'keyPress button "Pay"'],
  );
  await browser.decide();
  assert.deepEqual(bodies(site), ["invoice=A-1&amount=100"]);
});

test("to deny a type of action denies it by every tool", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(), {
    policy: { allowedActions: ["click"] },
    tools: ALL_TOOLS,
  });
  const ref = refIn(browser.page, "Amount");
  for (const call of [
    browser.fill("Amount", "1"),
    ["computer_type", { text: "1" }],
    ["browser_act", { steps: [{ type: "fill", ref, value: "1" }] }],
    navigate(site.url),
  ])
    assert.match((await browser.call(call)).text, /the policy does not allow actions of the type (type|goto)/);
  await browser.call(browser.click('button "Pay"'));
  assert.deepEqual(bodies(site), ["invoice=&amount="]);
});

test("an amount is shown and bound though the button is in a row or a dialog of its own", async (t) => {
  const [amount, pay] = [
    '<input aria-label="Amount" name="sum" value="100" id="sum">',
    `<input type="button" value="Pay" onclick="document.forms[0].submit()">`,
  ];
  for (const page of [
    `<form method="post" action="/pay"><table><tr><td>${amount}<tr><td>${pay}</table></form>`,
    `<form method="post" action="/pay"><table><tr><td>${amount}<tr><td>Check it, then<td>${pay}</table></form>`,
    `<form method="post" action="/pay">${amount}</form><div role="dialog">Are you sure? ${pay}</div>`,
  ]) {
    const { site, browser } = await openSite(t, page, BEFORE_PAY);
    await browser.call(browser.click('button "Pay"'));
    assert.deepEqual(browser.proposal.values, [{ name: "Amount", value: "100" }]);
    await inPage(browser, "sum.value = 9000");
    assert.deepEqual([(await browser.decide()).ok, site.writes], [false, []]);
  }
});

test("an approved control works whatever it is made of, and Enter that presses another button is not taken for it", async (t) => {
  const { site, browser } = await openSite(
    t,
    {
      "/": `<main><p id="age">Saved 1 minute ago</p><div ${sending("div")}><span>Pay by div</span></div>
        <p><label style="cursor:pointer"><input type="radio" style="display:none" ${sending("radio")}>Pay by radio</label></p></main>
        <form onsubmit="ask.showModal(); return false"><input aria-label="Note"><button>Review</button><button type="button">Pay</button></form>
        <dialog id="ask"><button ${sending("dialog")}>Pay at last</button></dialog>`,
      "POST /pay": "",
    },
    BEFORE_PAY,
  );
  for (const [index, control] of ["Pay by div", "Pay by radio"].entries()) {
    await browser.call(browser.click(control));
    await inPage(browser, `age.textContent = "Saved ${index + 2} minutes ago"`);
    assert.equal((await browser.decide()).ok, true, control);
  }
  const { ok } = await browser.call(browser.fill("Note", "a"), press("Enter"));
  assert.deepEqual([ok, browser.shows("Pay at last"), bodies(site)], [true, true, ["div", "radio"]]);
});

test("a hook is told of the control that a typed Tab leads to", async (t) => {
  const preActionHook = (_, { control }) =>
    control === 'button "Pay"' ? { decision: "deny", reason: "No." } : undefined;
  const { site, browser } = await openSite(t, paymentRoutes(), { preActionHook });
  for (const call of [["browser_type", { text: "100\t " }], press("Tab+Enter")])
    assert.deepEqual([(await browser.call(browser.click("Amount"), call)).ok, site.writes], [false, []]);
});
