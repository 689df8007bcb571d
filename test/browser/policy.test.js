import assert from "node:assert/strict";
import { test } from "node:test";
import { CdpConnection, CDPTab, launchChrome, Session } from "perdure";
import { chooseModel } from "../../dist/src/models/choose-model.js";
import { openBrowser, openSite } from "../support/browser.js";
import { startEscapes } from "../support/escapes.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { redirect } from "../support/site.js";
import { finish, navigate } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const TOLD = /kept from reaching localhost: the policy (allows only 127.0.0.1|blocks localhost)/;

test("by no way does an allowed site reach a forbidden one, and the model is told each time", async (t) => {
  const { site, forbidden, to, ways } = await startEscapes(t);
  const browser = await openBrowser(t, site.url, { policy: { allowedDomains: ["127.0.0.1"] } });
  for (const way of ways) {
    const { ok } = await browser.call(browser.click(`"${way}"`));
    await eventually(async () => TOLD.test(browser.notes) || void (await browser.look()), `word of ${way}`, 10_000);
    if (["link", "redirect", "script"].includes(way))
      assert.deepEqual([ok, browser.shows('link "link"')], [false, true], way);
    await browser.call(["browser_switch_tab", { tab_id: "t1" }]);
  }
  assert.match((await browser.call(navigate(to))).text, /Not run: the policy allows only 127.0.0.1/);
  assert.match((await browser.call(navigate(`${site.url}/hop`))).text, TOLD);
  assert.deepEqual([forbidden.requests, browser.data.entries], [[], []]);
});

longTest("without a policy each of those ways does reach it", async (t) => {
  const { site, forbidden, ways } = await startEscapes(t);
  const browser = await openBrowser(t, site.url);
  for (const way of ways) {
    const before = forbidden.requests.length;
    await browser.call(browser.click(`"${way}"`));
    await eventually(() => forbidden.requests.length > before, way, 10_000);
    await browser.call(navigate(site.url));
  }
});

for (const policy of [{ blockedDomains: ["*.localhost"] }, { allowedDomains: ["127.0.0.1"] }])
  test(`a browser that has no proxy of ours is held to ${Object.keys(policy)} too`, async (t) => {
    const { site, forbidden, ways } = await startEscapes(t);
    const chrome = await launchChrome();
    t.after(() => chrome.kill());
    const connection = await CdpConnection.connect(chrome.wsUrl);
    t.after(() => connection.close());
    const [left, untold] = [[...ways], []];
    let tried;
    const model = await startModel(t, (view) => {
      if (tried && !TOLD.test(view.page)) untold.push(tried);
      if (!view.shows('link "link"')) return ((tried = undefined), [["browser_switch_tab", { tab_id: "t1" }]]);
      tried = left.shift();
      return tried ? [view.click(`"${tried}"`)] : [finish()];
    });
    const adapter = chooseModel(model.agent, {});
    const session = new Session({
      tab: new CDPTab(connection.mainSession()),
      adapter,
      policy,
    });
    const { status } = await session.run({ instruction: "Try each", startUrl: site.url });
    assert.deepEqual(
      [status, forbidden.requests.map(({ path }) => path), untold.filter((way) => way !== "worker")],
      ["success", [], []],
    );
    assert.ok(site.sockets > 0, "a socket to the allowed site gets through");
  });

test("a local file is out of reach, by address, link or redirect", async (t) => {
  const file = import.meta.url;
  const { site, browser } = await openSite(t, {
    "/": `<a href="${file}">Link</a><iframe src="${file}"></iframe>`,
    "/hop": (_, response) => redirect(response, file),
  });
  for (const call of [
    browser.click("Link"),
    navigate(file),
    navigate(`view-source:${file}`),
    navigate(`${site.url}/hop`),
  ]) {
    await browser.call(call);
    assert.ok(!browser.shows("node:assert") && !browser.shows("URL: file:"), browser.page);
  }
});
