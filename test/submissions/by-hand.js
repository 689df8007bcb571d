// Works on a site one call at a time, with no model, and the parts that such sites share.
import assert from "node:assert/strict";
import { openSite } from "../support/browser.js";
import { refIn } from "../support/view.js";

/** `send` sends JSON, and shows the answer. */
export const SEND_JSON = `<p id="out"></p><script>
  async function send(url, body, { method = "POST", headers } = {}) {
    headers = { "content-type": "application/json", ...headers };
    const answer = fetch(url, { method, headers, body: JSON.stringify(body) });
    out.textContent = await answer.then((response) => response.text(), () => "Network error");
  }</script>`;

export const field = (label, name) => `<label>${label} <input name="${name}"></label>`;

/** Each row is a list of the HTML of its cells. */
export function table(...rows) {
  const rowOf = (cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`;
  return `<table><tbody>${rows.map(rowOf).join("")}</tbody></table>`;
}

/** Two bills, and in the last cell of each what `controls` gives for its number. */
export const bills = (controls) => table(["INV-7001", "Acme", controls(7001)], ["INV-7002", "Globex", controls(7002)]);

/** Runs `handler` with the index of the button that is clicked, so that the markup does not show what it sends. */
export const onEach = (selector, handler) => `<script>
  document.querySelectorAll("${selector}").forEach((button, index) => (button.onclick = () => (${handler})(index, button)));
</script>`;

export const jsonSent = (site) => site.writes.map(({ body }) => JSON.parse(body));

/**
 * Opens a site, with a clerk whose `click`, `fill` and `call` fail the test if they are refused or held for a person.
 * `clickIsRefused` fails it unless the click is refused as a repeat. `nth` chooses among controls of one name.
 */
export async function openDesk(t, routes) {
  const { site, browser } = await openSite(t, routes);
  const refOf = (control, nth = 0) => {
    const { page } = clerk.browser;
    const lines = page.split("\n").filter((line) => line.includes(control) && line.includes("[ref="));
    assert.ok(lines[nth], `The page has too few of ${control}:\n${page}`);
    return refIn(lines[nth], control);
  };
  const attempt = async (call) => {
    const result = await clerk.browser.call(call);
    assert.equal(clerk.browser.held, undefined, "Nobody should be asked.");
    return result;
  };
  const clerk = {
    browser,
    async call(call) {
      const { ok, text } = await attempt(call);
      assert.ok(ok, text);
    },
    click: (control, nth) => clerk.call(["browser_click", { ref: refOf(control, nth) }]),
    async fill(values) {
      for (const [label, value] of Object.entries(values)) await clerk.call(clerk.browser.fill(`"${label}"`, value));
    },
    async clickIsRefused(control, nth) {
      const { ok, text } = await attempt(["browser_click", { ref: refOf(control, nth) }]);
      assert.match(text, /send_again/);
      assert.equal(ok, false);
    },
    async recover() {
      clerk.browser = await clerk.browser.recover();
    },
  };
  return { site, clerk };
}
