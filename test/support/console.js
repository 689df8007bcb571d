import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import { Tokens } from "../../dist/src/store/tokens.js";
import { chromiumProgram } from "../../dist/src/browser/launch/chromium-program.js";
import { findProgram } from "../../dist/src/system/program-cache.js";
import { openOffice } from "./office.js";

export const ADMIN = "an-admins-token-for-tests";
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** A `perdure serve` that has no worker of its own. */
export async function serve(home, { port = 0, flags = [], env = { PERDURE_TOKEN: ADMIN } } = {}) {
  const process = home.start(["serve", "--port", String(port), ...flags], { env });
  await process.says("The console is at");
  const url = /is at (\S+)/.exec(process.output.stderr)[1];
  /** With a body, it is a POST. */
  const api = async (path, { token = ADMIN, body, headers, method = body ? "POST" : "GET" } = {}) => {
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url + path, {
      method,
      headers: { ...authorization, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      json: /json/.test(response.headers.get("content-type")) ? JSON.parse(text) : undefined,
    };
  };
  return { process, url, api };
}

/** A console in one process, and the worker with the browsers in another. */
export async function openConsole(t, agent, settings) {
  const office = await openOffice(t, agent, settings);
  const tokens = new Tokens(office.client.services.store);
  return { ...office, ...(await serve(office.home)), tokenFor: (name, role) => tokens.create(name, role) };
}

/** A person's own browser. `complaints` has what its pages threw, and what their security policy stopped. */
export async function personsBrowser(t) {
  const browser = await chromium.launch({
    executablePath: await findProgram(chromiumProgram(process.env), process.env),
    args: ["--no-sandbox", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"],
  });
  t.after(() => browser.close());
  const complaints = [];
  const open = async (url, options) => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on(
      "console",
      (message) => /Content Security|Trusted/i.test(message.text()) && complaints.push(message.text()),
    );
    // Leaving the page before a sign-in link has been redeemed would cancel that.
    const isSignIn = (response) => response.url().endsWith("/api/session") && response.request().method() === "POST";
    await Promise.all([/#token=./.test(url) && page.waitForResponse(isSignIn), page.goto(url)]);
    return page;
  };
  return { open, complaints };
}

/** In light and in dark, axe finds nothing serious, and nothing is wider than the window. */
export async function assertAccessible(page) {
  await page.evaluate(AXE);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      [],
      `${page.url()} in ${colorScheme}`,
    );
  }
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${page.url()} is too wide`);
}
