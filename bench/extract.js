// Copies a list of 200 pages and a virtual grid: by a playwright-core script, and as a task of a worker as it is shipped.
/* global document */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { launchChrome } from "perdure";
import { chromium } from "playwright-core";
import { makeHome } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { startSite } from "../test/support/site.js";
import { agGridRoutes, COLUMNS, invoices, pagedList } from "../test/support/tables.js";
import { finish, refIn } from "../test/support/view.js";
import { eventually } from "../test/support/waiting.js";
import { median, timed } from "./timing.js";

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const PAGE_ROWS = 50;

const LISTS = {
  "10,000 rows on 200 pages": {
    rows: 10_000,
    routes: (total) => ({ "/": pagedList({ total, size: PAGE_ROWS }) }),
    script: pagesByScript,
  },
  "5,000 rows of AG Grid": { rows: 5000, routes: (total) => agGridRoutes(invoices(total)), script: gridByScript },
};

export default async function extract(scope) {
  const [playwright, perdure] = [await onPlaywright(scope), await onPerdure(scope)];
  const figures = [];
  for (const [name, { rows, routes, script }] of Object.entries(LISTS)) {
    const [small, site] = [await startSite(scope, routes(rows / 10)), await startSite(scope, routes(rows))];
    await playwright(small.url, script);
    await perdure(small.url, rows / 10);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const theirs = await playwright(site.url, script);
      assert.deepEqual(theirs.value, invoices(rows));
      rounds.push({ theirs: theirs.ms, ...(await perdure(site.url, rows)) });
    }
    const [few, many] = [await perdure(small.url, rows / 10, true), await perdure(site.url, rows, true)];
    const of = (pick) => median(rounds.map(pick));
    figures.push(
      {
        what: `${name}: time over playwright-core's, median of ${ROUNDS}`,
        value: of((each) => each.ms / each.theirs),
        limit: 2,
      },
      {
        what: "  seconds for Perdure, and for the script",
        value: `${of(({ ms }) => ms / 1000).toFixed(1)}, ${of(({ theirs }) => theirs / 1000).toFixed(1)}`,
      },
      { what: "  model calls", value: Math.max(...rounds.map(({ calls }) => calls)), limit: 3 },
      {
        what: "  most live MB in the worker, with a tenth of the rows and with all",
        value: `${few.live.toFixed(1)}, ${many.live.toFixed(1)}`,
      },
      { what: "  their ratio", value: many.live / few.live, limit: 1.1 },
    );
  }
  return figures;
}

async function pagesByScript(page) {
  const rows = [];
  for (;;) {
    const { json, hasNext } = await page.evaluate(() => ({
      json: JSON.stringify(
        [...document.querySelector("tbody").rows].map(({ cells }) => [...cells].map((cell) => cell.textContent)),
      ),
      hasNext: document.querySelector("nav a") !== null,
    }));
    rows.push(...JSON.parse(json));
    if (!hasNext) return rows;
    await page.click("nav a");
    await page.waitForLoadState("domcontentloaded");
  }
}

/** It knows the grid's classes and how many rows there are. It scrolls as far as it can without passing a row. */
async function gridByScript(page) {
  const rows = [];
  const total = Number(await page.locator("[role=grid]:has(.ag-row)").getAttribute("aria-rowcount")) - 1;
  while (rows.length < total) {
    const fresh = await page.waitForFunction(
      ([from, width]) => {
        const found = [];
        let last;
        for (let row; (row = document.querySelector(`.ag-row[row-index="${from + found.length}"]`)); last = row) {
          const cells = [...row.querySelectorAll(".ag-cell")].sort((a, b) => a.ariaColIndex - b.ariaColIndex);
          if (cells.length < width) break;
          found.push(cells.map((cell) => cell.textContent));
        }
        const grid = document.querySelector("[role=grid]");
        if (last) grid.scrollTop += last.getBoundingClientRect().top - grid.getBoundingClientRect().top;
        return found.length > 0 && JSON.stringify(found);
      },
      [rows.length, COLUMNS.length],
    );
    rows.push(...JSON.parse(await fresh.jsonValue()));
  }
  return rows;
}

async function onPlaywright(scope) {
  const { wsUrl, kill } = await launchChrome();
  scope.after(kill);
  const browser = await chromium.connectOverCDP(wsUrl);
  return (url, script) =>
    timed(async () => {
      const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
      await page.goto(url);
      return script(page).finally(() => page.close());
    });
}

/** Timed from the start of the task to its result. With `probed`, the worker says twice a second what it keeps in memory. */
async function onPerdure(scope) {
  const model = await startModel(scope, ({ page, results, shows }) => {
    if (results.length > 0) return [finish(results[0].text.split("\n")[0])];
    const [ref, next] = [
      refIn(page, /- (table|grid)/.exec(page)[0]),
      shows('link "Next"') ? refIn(page, 'link "Next"') : undefined,
    ];
    return [["browser_extract", { ref, next, name: "invoices" }]];
  });
  const home = makeHome(scope);
  const env = { NODE_OPTIONS: `--expose-gc --import ${new URL("heap-probe.js", import.meta.url)}` };
  const [client, worker] = await Promise.all([home.client(), home.worker(model.agent, { env })]);
  const readings = () => (worker.output.stderr.match(/(?<=live )[\d.]+/g) ?? []).map(Number);
  return async (startUrl, rows, probed = false) => {
    const [calls, read] = [model.requests.length, readings().length];
    const probe = probed && setInterval(() => worker.kill("SIGUSR2"), 500);
    const { ms, value } = await timed(async () =>
      client.result((await client.start({ instruction: "Copy the invoices.", startUrl })).id),
    );
    clearInterval(probe);
    assert.match(value.result, /That is all/);
    assert.deepEqual(parse(readFileSync(value.files[0].path), { bom: true }), [COLUMNS, ...invoices(rows)]);
    if (probed) await eventually(() => readings().length > read, "a reading");
    return { ms, calls: model.requests.length - calls, live: Math.max(...readings().slice(read)) };
  };
}
