import assert from "node:assert/strict";
import { test } from "node:test";
import { tools, toolsets } from "perdure";
import { openBrowser, openSite } from "../support/browser.js";
import { longTest } from "../support/long.js";
import { paymentRoutes } from "../support/site.js";

const options = { tools: [...toolsets.browser(), tools.playwright()] };
const run = (browser, code, timeout_sec) => browser.call(["playwright_execute", { code, timeout_sec }]);

test("a script drives the active tab, through the gate, and returns its value and logs", async (t) => {
  const { site, browser } = await openSite(t, paymentRoutes(), options);
  await browser.call(["browser_new_tab"], ["browser_navigate", { url: `${site.url}/?second` }]);
  const { text } = await run(
    browser,
    `console.log(page.url().split("?")[1], context.pages().length);
    await page.getByLabel("Invoice").fill("A-1");
    await page.getByRole("button", { name: "Pay" }).click();
    await (await context.newPage()).close();
    return { heading: await page.locator("h1").textContent() };`,
  );
  assert.equal(text, '<page_content>\nresult: {"heading":"Paid A-1"}\nstdout: second 2\n\n</page_content>');
  assert.deepEqual(
    site.writes.map(({ body }) => body),
    ["invoice=A-1&amount="],
  );
  assert.deepEqual(browser.outcomes(), ["blocked null", "answered 303"]);
  assert.match((await browser.call(["browser_evaluate", { code: "innerWidth + ' ' + innerHeight" }])).text, /1280 720/);
  assert.equal((await browser.call(browser.click("Another"))).ok, true);
});

test("a script sees no other task, and has no way round its pages", async (t) => {
  const { site, browser } = await openSite(
    t,
    { "/": '<input type="file">', "/other": "<script>document.cookie = 'other=1'</script>" },
    options,
  );
  await openBrowser(t, `${site.url}/other`);
  const { text } = await run(
    browser,
    `const attempts = [
      () => browser.newContext(),
      () => page.goto("file://${import.meta.filename}"),
      () => page.setInputFiles("input", "${import.meta.filename}"),
      () => page.request.post("${site.url}/pay"),
      async () => (await context.newCDPSession(page)).send("Target.getTargets"),
    ];
    const worked = [];
    for (const attempt of attempts) worked.push(await attempt().then(() => true, () => false));
    return [browser.contexts().flatMap((each) => each.pages()).length, await context.cookies(), typeof process, worked];`,
  );
  assert.match(text, /result: \[1,\[\],"undefined",\[false,false,false,false,false\]\]/);
  assert.deepEqual(site.writes, []);
});

longTest("a script that throws or overruns is an error, and the page is still usable", async (t) => {
  const { browser } = await openSite(t, "<h1>Ledger</h1>", options);
  assert.match((await run(browser, "throw new Error('No such row')")).text, /error: No such row/);
  for (const code of ["for (;;);", "await page.evaluate(() => { for (;;); })"]) {
    const { ok, text } = await run(browser, `console.log("began"); await page.title(); ${code}`, 2);
    assert.equal(ok, false);
    assert.match(text, /stdout: began[^]*stopped after 2 seconds/);
    assert.match(browser.page, /Ledger/);
  }
});
