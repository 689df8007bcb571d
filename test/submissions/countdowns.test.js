// A press with no values posts its form when a countdown ends.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { eventually } from "../support/waiting.js";

const refuse = (_, response) => void response.writeHead(422).end("Not released");
const pageWith = ({ before = "", target = "_self", press = "setTimeout(post, 600_000)" }) =>
  `<h1>Payroll</h1><form method="post" action="/release" target="${target}"></form><iframe name="frame"></iframe>
  <div role="tablist"><span role="tab" tabindex="0">History</span></div>
  <button onclick="${before}; ${press}">Release</button><script>const post = () => document.forms[0].submit()</script>`;

/** Does what the timer would, and waits for the form's outcome. */
async function endCountdown(browser, count = 1) {
  const { tab } = await browser.context.tabs.active();
  await tab.send("Runtime.evaluate", { expression: "post()", userGesture: true });
  const forms = () => browser.data.entries.filter(({ url, state }) => url.endsWith("/release") && state !== "sent");
  await eventually(async () => (await browser.look(), forms().length >= count), "the form");
}

for (const [name, page] of Object.entries({
  "by itself": {},
  "in a new tab": { target: "_blank" },
  "after a count of clicks": { before: "fetch('/events', { method: 'POST' })" },
  "by an interval": { press: "setInterval(post, 600_000)" },
}))
  test(`a form that is posted ${name} and refused stands in the way of success`, async (t) => {
    const { browser } = await openSite(t, { "/": pageWith(page), "POST /release": refuse, "POST /events": "" });
    await browser.call(browser.click("Release"), browser.click('tab "History"'));
    await endCountdown(browser);
    assert.deepEqual(
      browser.journal.unmet().map(({ submission }) => submission.control),
      ['button "Release"'],
    );
  });

test("a second press during the countdown posts nothing more", async (t) => {
  const { site, browser } = await openSite(t, { "/": pageWith({ target: "frame" }), "POST /release": "Released" });
  await browser.call(browser.click("Release"), browser.click("Release"));
  for (const count of [1, 2]) await endCountdown(browser, count);
  assert.equal(site.writes.length, 1);
});

test("a form that the page posts by itself does not belong to a press that set no timer", async (t) => {
  const { browser } = await openSite(t, { "/": pageWith({ target: "frame", press: "" }), "POST /release": refuse });
  await browser.call(browser.click("Release"));
  await endCountdown(browser);
  assert.deepEqual(browser.journal.unmet(), []);
});
