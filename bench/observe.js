// What it costs to look at a table of 5,000 rows: snapshot, screenshot and checkpoint, stored and encrypted.
import { countTokens } from "gpt-tokenizer";
import { OwnedBrowser } from "../dist/src/browser/context/owned-browser.js";
import { startChromium } from "../dist/src/browser/launch/launch.js";
import { BrowserSteps } from "../dist/src/browser-steps/browser-steps.js";
import { openStore } from "../dist/src/store/open-store.js";
import { makeHome } from "../test/support/home.js";
import { startSite } from "../test/support/site.js";

const ROUNDS = 15;

const row = (
  n,
) => `<tr><td><input type="checkbox" aria-label="Select"><td><a href="/invoices/${n}">INV-${10_000 + n}</a>
  <td>Supplier ${n % 97} Trading Ltd<td>2027-0${1 + (n % 9)}-1${n % 10}<td>${((n * 7919) % 99_999) / 10}<td>Approved<td><button>Pay</button>`;
const table = (rows) => `<h1>Invoices</h1><table>${Array.from({ length: rows }, (_, n) => row(n)).join("")}</table>`;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export default async function observe(scope) {
  const site = await startSite(scope, { "/25": table(25), "/5000": table(5000) });
  const artifacts = (await openStore(makeHome(scope).env)).artifacts("observe");
  const chromium = await startChromium({});
  scope.after(chromium.kill);
  const host = await OwnedBrowser.own(chromium);
  const pages = [];
  for (const rows of [25, 5000]) {
    const context = await host.createContext();
    scope.after(context.close);
    const task = async () => ({ instruction: "Look", startUrl: `${site.url}/${rows}` });
    const steps = new BrowserSteps({
      context,
      artifacts,
      epoch: 1,
      task,
      safeToRepeat: () => false,
      receipts: { pagesOf: () => [] },
    });
    await steps.observe({ step: 0, checkpoint: null });
    pages.push({ steps, tab: (await context.tabs.active()).tab, times: [], tokens: [] });
  }
  for (let step = 1; step <= ROUNDS; step++) {
    for (const { steps, tab, times, tokens } of pages) {
      // Each look is at rows that have not been seen, after a change that must be checkpointed.
      const expression = `{ const box = document.querySelectorAll("input"); const one = box[Math.floor(box.length * ${step / (ROUNDS + 1)})];
        one.click(); one.scrollIntoView(); }`;
      await tab.send("Runtime.evaluate", { expression });
      await tab.settle();
      const began = performance.now();
      const { sight } = await steps.observe({ step, checkpoint: null });
      times.push(performance.now() - began);
      tokens.push(countTokens((await artifacts.getJson(sight.observation)).text));
    }
  }
  const [small, large] = pages;
  return [
    { what: "one look at 5,000 rows, median (ms)", value: median(large.times), limit: 300 },
    { what: "the slowest (ms)", value: Math.max(...large.times) },
    { what: "over one look at 25 rows", value: median(large.times) / median(small.times) },
    { what: "its largest snapshot (o200k tokens)", value: Math.max(...large.tokens), limit: 4000 },
  ];
}
