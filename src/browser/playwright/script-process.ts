// Runs one Playwright script. All that it knows of the browser comes from its parent, by messages.
import fs from "node:fs";
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { format } from "node:util";
import { runInNewContext } from "node:vm";
import type { BrowserContext, BrowserType, ConnectOverCDPTransport, Page } from "playwright-core";
import type { FromScript, ToScript } from "./run-script.js";

type Job = Extract<ToScript, { job: unknown }>["job"];

const tell = (message: FromScript) => void process.send?.(message);
const transport: ConnectOverCDPTransport = { send: (cdp) => tell({ cdp }), close: () => undefined };

// `page.request` would send from here, past the gate and the proxy.
Socket.prototype.connect = () => {
  throw new Error("A script reaches the network only through its pages.");
};

// Playwright probes the file system as it loads, and would fail on a permission error.
const { existsSync } = fs;
fs.existsSync = (path) => process.permission.has("fs.read", String(path)) && existsSync(path);

async function run({ code, library, activeTab }: Job): Promise<unknown> {
  const { chromium } = createRequire(`${library}/`)(library) as { chromium: BrowserType };
  // No file is ever written there, but without a folder Playwright would try to make one.
  const browser = await chromium.connectOverCDP(transport, { noDefaults: true, artifactsDir: library });
  const context = browser.contexts()[0] as BrowserContext;
  const page: Page | undefined = context.pages()[order.indexOf(activeTab)];
  // With no listener, Playwright would answer a dialog in the model's place.
  context.on("dialog", () => undefined);
  const logTo =
    (stream: "stdout" | "stderr") =>
    (...values: unknown[]) => {
      const text = `${format(...values)}\n`;
      tell(stream === "stdout" ? { stdout: text } : { stderr: text });
    };
  const console = { log: logTo("stdout"), info: logTo("stdout"), warn: logTo("stderr"), error: logTo("stderr") };
  tell({ started: true });
  return runInNewContext(`(async () => {\n${code}\n})()`, {
    page,
    context,
    browser,
    console,
    setTimeout,
    clearTimeout,
    URL,
    Buffer,
  });
}

/** Playwright lists its pages in the order in which they were announced. */
const order: string[] = [];

function fail(error: unknown): void {
  tell({ done: { error: String((error as Partial<Error> | null)?.message ?? error) } });
}

process.on("uncaughtException", fail);
process.on("message", (message: ToScript) => {
  if ("cdp" in message) {
    const { method, sessionId, params } = message.cdp;
    if (method === "Target.attachedToTarget" && !sessionId)
      order.push((params?.targetInfo as { targetId: string }).targetId);
    return transport.onmessage?.(message.cdp);
  }
  run(message.job)
    .then((value) => tell({ done: { result: JSON.stringify(value) } }))
    .catch(fail);
});
