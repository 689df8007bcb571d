// Ways in which an action could reach the wrong thing, or be reported as more than it was.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { refIn } from "../support/view.js";
import { form, sending } from "../support/widgets.js";
import { latch } from "../support/waiting.js";

const bodies = (site) => site.writes.map(({ body }) => body);
const refsOf = ({ page }, control) =>
  [...page.matchAll(new RegExp(`${control}.*\\[ref=(e\\d+)`, "g"))].map(([, ref]) => ["browser_click", { ref }]);

test("a ref does not pass to the next record's form, nor stay with a row that shows another record", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<button onclick="show('B-2')">Next</button><table id="queue"></table>
    <table id="list">${["A", "B", "C"].map((name) => `<tr><td>${name}<td><button onclick="drop(this)">Delete</button>`).join("")}</table><script>
    const show = (id) => (queue.innerHTML = \`<tr><td>\${id}<td><form method="post" action="/approve/\${id}"><button>Approve</button></form>\`);
    show("A-1");
    function drop(button) {
      const cells = [...list.rows].map((row) => row.cells[0]);
      const name = button.closest("tr").cells[0].textContent;
      fetch("/pay", { method: "POST", body: name });
      const rest = cells.map((cell) => cell.textContent).filter((each) => each !== name);
      cells.forEach((cell, index) => (index < rest.length ? (cell.textContent = rest[index]) : cell.parentNode.remove()));
    }</script>`,
  );
  assert.match((await browser.call(browser.click("Next"), browser.click("Approve"))).text, /There is no element/);
  assert.match((await browser.call(...refsOf(browser, "Delete").slice(0, 2))).text, /has changed since you saw it/);
  assert.deepEqual(bodies(site), ["A"]);
});

test("a card is clicked beside its own button, and a component's button through its slot", async (t) => {
  const component = (mode, content) =>
    `<x-button><template shadowrootmode="${mode}"><button ${sending(mode)}><slot></slot></button></template>${content}</x-button>`;
  const { site, browser } = await openSite(
    t,
    `<div role="button" aria-label="Order 7" style="width:400px;padding:30px;text-align:center" ${sending("card")}><button ${sending("cancel")}>Cancel</button></div>
    ${component("open", "Save")}${component("closed", "<span>Send</span>")}`,
  );
  await browser.call(...["Order 7", 'button "Save"', 'button "Send"'].map(browser.click));
  assert.deepEqual(bodies(site), ["card", "open", "closed"]);
});

test("a click whose button moves away under it says so", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<input aria-label="Sum" onblur="after.hidden = false"><p id="after" hidden style="height:80px">Checked</p><p><button ${sending("pay")}>Pay</button>`,
  );
  assert.match(
    (await browser.call(browser.fill("Sum", "5"), browser.click("Pay"))).text,
    /check that the click counted/,
  );
  assert.deepEqual(site.writes, []);
});

test("an upload sends no form, and reading a handler does not run it", async (t) => {
  const html = `${form('<input type="file" name="scan">')}<button id="pay" ${sending("pay")}>Pay</button>`;
  const { site, browser } = await openSite(t, html, { files: [{ name: "a.txt", data: "a" }] });
  assert.match(
    (await browser.call(["browser_upload", { ref: refIn(browser.page, "Send"), file: "a.txt" }])).text,
    /sends its form, which was stopped/,
  );
  assert.match((await browser.call(["browser_evaluate", { code: "pay.onclick" }])).text, /function onclick/);
  assert.deepEqual(site.writes, []);
});

test("fill takes no other control's list, undoes no choice, and replaces those of a multiple select", async (t) => {
  const { site, browser } = await openSite(t, {
    "/": `<input role="combobox" aria-label="Search"><ul role="listbox" aria-label="People" aria-multiselectable="true">
      <li role="option" aria-selected="true" ${sending("bob")}>Bob</ul>
      ${form('<select multiple name="role" aria-label="Roles"><option selected>Admin<option>Viewer<option>Payer</select>')}`,
  });
  await browser.call(
    browser.fill("Search", "Bob"),
    browser.fill("People", "Bob"),
    browser.fill("Roles", "Viewer\nPayer"),
    browser.click("Send"),
  );
  assert.deepEqual(bodies(site), ["role=Viewer&role=Payer"]);
});

test("a mask that drops a sign or a decimal comma fails the fill, and a floating label does not", async (t) => {
  const { browser } = await openSite(
    t,
    `<div style="position:relative"><input aria-label="Sum" oninput="value = value.replace(/\\D/g, '')"><span style="position:absolute;inset:0">Sum</span></div>`,
  );
  const filled = async (value) => (await browser.call(browser.fill('"Sum"', value))).ok;
  assert.deepEqual([await filled("12,50"), await filled("-5"), await filled("1,250")], [false, false, true]);
});

test("a page's own retry of what typing set off is dropped, though it is longer and overtakes the news of the abort", async (t) => {
  // The page reports the abort only when its script is done, while the retry leaves at once.
  const { site, browser } = await openSite(t, {
    "/": `<input aria-label="Code" oninput="value.length === 4 && pay(value)"><script>
      function pay(body) {
        const first = new AbortController();
        fetch("/pay", { method: "POST", body, signal: first.signal });
        fetch("/received").then(() => setTimeout(() => {
          first.abort();
          fetch("/pay", { method: "POST", body: body + " again" });
          for (const end = Date.now() + 200; Date.now() < end; );
        }, 400));
      }</script>`,
    "/received": () => received.opened,
    "POST /pay": () => void received.open(""),
  });
  const received = latch();
  await browser.call(browser.fill("Code", "1234"));
  assert.deepEqual([browser.outcomes(), bodies(site)], [["in_doubt null", "blocked null"], ["1234"]]);
});
