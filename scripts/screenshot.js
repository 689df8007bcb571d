// Makes docs/inbox.png: the real console's inbox, with a payment on the demo's site that waits for approval.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, setUp } from "./set-up.js";

await setUp();
const { chromium } = await import("playwright-core");
const { TaskClient } = await import("perdure");
const { createWorker } = await import("perdure/worker");
const { Ledger } = await import("../dist/cli/demo/ledger.js");
const { startSite } = await import("../dist/cli/demo/site.js");
const { startConsole } = await import("../dist/console/server.js");
const { chromiumProgram } = await import("../dist/src/browser/launch/chromium-program.js");
const { signInLink } = await import("../dist/src/store/tokens.js");
const { findProgram } = await import("../dist/src/system/program-cache.js");

const home = mkdtempSync(join(tmpdir(), "perdure-"));
// None of the user's own settings, which could name a real store or Temporal server.
const inherited = Object.entries(process.env).filter(
  ([name]) => name.endsWith("_PATH") || !/^(PERDURE|TEMPORAL)_/.test(name),
);
const env = { ...Object.fromEntries(inherited), PERDURE_HOME: home };
const token = crypto.randomUUID();

const site = await startSite(new Ledger(), async () => {});
const worker = await createWorker({ agents: { payables: { model: "scripted", baseURL: `${site.url}v1` } }, env });
const client = await TaskClient.connect({ env });
const server = await startConsole(client, { host: "127.0.0.1", port: 0, agents: ["payables"], token });
const browser = await chromium.launch({ executablePath: await findProgram(chromiumProgram(env), env) });
try {
  await client.start({
    id: "pay-2041",
    agent: "payables",
    instruction: "Pay invoice INV-2041.",
    startUrl: site.url,
    policy: { askBefore: ["Send payment"] },
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.goto(signInLink(server.url, token));
  const request = page.getByRole("article");
  await request.locator("img, image").evaluate((image) => image.decode(), undefined, { timeout: 90_000 });
  const { y, height } = await request.boundingBox();
  await page.screenshot({
    path: join(root, "docs/inbox.png"),
    clip: { x: 0, y: 0, width: 1280, height: y + height + 24 },
  });
} finally {
  await browser.close();
  await server.stop();
  await worker.stop();
  await client.close();
  site.close();
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
