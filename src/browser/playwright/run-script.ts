import { fork } from "node:child_process";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { within } from "../../system/change-notifier.js";
import { cleanUpAfter } from "../../system/clean-up.js";
import { requirePackages } from "../../system/optional-packages.js";
import type { TabGroup } from "../context/tab-group.js";
import { CdpBridge, type CdpMessage } from "./bridge.js";

const STARTUP_TIMEOUT_MS = 30_000;
const MAX_OUTPUT = 20_000;

export interface ScriptReport {
  result?: string;
  stdout?: string;
  stderr?: string;
  error?: string;
}

export type ToScript = { job: { code: string; library: string; activeTab: string } } | { cdp: CdpMessage };
export type FromScript =
  { cdp: CdpMessage } | { started: true } | { stdout: string } | { stderr: string } | { done: ScriptReport };

/** The folder of playwright-core. @throws UsageError if it is not installed */
export function requirePlaywright(): string {
  requirePackages("tools.playwright()", "playwright-core");
  return dirname(createRequire(import.meta.url).resolve("playwright-core/package.json"));
}

/** Runs the code in a process that has none of our variables, may not touch our files, and is killed at the deadline. */
export async function runPlaywright(code: string, tabs: TabGroup, timeoutMs: number): Promise<ScriptReport> {
  const library = requirePlaywright();
  const program = fileURLToPath(new URL("script-process.js", import.meta.url));
  const { targetId: activeTab, tab } = await tabs.active();
  const permission = process.allowedNodeEnvironmentFlags.has("--permission")
    ? "--permission"
    : "--experimental-permission";
  const child = fork(program, {
    detached: true,
    env: {},
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    execArgv: [
      permission,
      `--allow-fs-read=${program}`,
      `--allow-fs-read=${library}/*`,
      "--no-warnings",
      "--max-old-space-size=512",
    ],
  });
  const kill = cleanUpAfter(child);
  // A message to a process that has died is lost, which its exit reports.
  const send = (message: ToScript) => void child.send(message, () => undefined);
  const bridge = new CdpBridge(tabs, (cdp) => send({ cdp }));
  const logs = { stdout: "", stderr: "" };
  const log = (stream: keyof typeof logs, text: string) => (logs[stream] = (logs[stream] + text).slice(0, MAX_OUTPUT));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => log("stderr", text));
  let onStart: (value?: unknown) => void;
  const started = new Promise((resolve) => (onStart = resolve));
  const done = new Promise<ScriptReport>((resolve) => {
    child.on("error", ({ message }) => resolve({ error: message }));
    child.on("close", () => resolve({ error: "The script's process ended." }));
    child.on("message", (message: FromScript) => {
      if ("cdp" in message) void bridge.receive(message.cdp);
      else if ("started" in message) onStart();
      else if ("stdout" in message) log("stdout", message.stdout);
      else if ("stderr" in message) log("stderr", message.stderr);
      else resolve(message.done);
    });
  });
  try {
    send({ job: { code, library, activeTab } });
    await within(STARTUP_TIMEOUT_MS, Promise.race([started, done]));
    const report = await within(timeoutMs, done);
    if (!report) await tab.interrupt();
    return {
      ...logs,
      ...(report ?? {
        error: `The script was stopped after ${timeoutMs / 1000} seconds. What it had done stays done.`,
      }),
    };
  } finally {
    await Promise.all([kill(), bridge.close()]);
  }
}
