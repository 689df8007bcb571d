import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { messageOf } from "../../base/errors.js";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { ChangeNotifier, within } from "../../system/change-notifier.js";
import { cleanUpAfter } from "../../system/clean-up.js";
import { ensureProgram } from "../../system/program-cache.js";
import { CdpConnection } from "../cdp/cdp-connection.js";
import { BrowserError } from "../cdp/errors.js";
import { pipeTransport } from "../cdp/transport.js";
import { chromiumProgram } from "./chromium-program.js";

const STARTUP_TIMEOUT_MS = 60_000;
const QUIT_WAIT_MS = 10_000;

/** Chromium heeds only the last `--disable-features`, so these make one flag. */
const DISABLED_FEATURES = [
  // Each of these would let a request or a page out of sight of the gate and the proxy.
  "Prerender2,HttpsUpgrades,Translate,OptimizationHints,MediaRouter,AutofillServerCommunication",
  // Every window, even a headless one, would load its address bar's pop-ups as web pages, for a second of CPU.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
];

const FLAGS = [
  "--remote-debugging-pipe",
  "--no-first-run",
  "--no-default-browser-check",
  "--no-startup-window",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-default-apps",
  "--disable-extensions",
  "--disable-sync",
  "--allow-browser-signin=false",
  "--disable-breakpad",
  "--disable-dev-shm-usage",
  "--disable-popup-blocking",
  "--disable-smooth-scrolling",
  "--password-store=basic",
  "--use-mock-keychain",
  "--mute-audio",
  // Tabs that are not in front must keep their timers and frames, or a wait for them would stall.
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
  // Each of these would let a request or a page out of sight of the gate and the proxy.
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-auto-reload",
  "--disable-back-forward-cache",
  `--disable-features=${DISABLED_FEATURES.join()}`,
];

export interface LaunchOptions {
  /** @default true */
  headless?: boolean;
  /** The debugging port, on loopback. @default any free one */
  port?: number;
  /** @default a temporary profile, deleted when the browser ends */
  userDataDir?: string;
  /** @default PERDURE_CHROME_PATH, else an installed or cached Chromium */
  executablePath?: string;
  /** More flags for Chromium. @default none */
  args?: string[];
}

export interface ChromiumProcess {
  pid: number;
  connection: CdpConnection;
  /** A folder that is deleted when the browser ends. */
  scratch: string;
  /** The end of Chromium's stderr. */
  log(): string;
  logged: ChangeNotifier;
  /** Resolves once no process and no temporary file is left. */
  kill(): Promise<void>;
}

/** Starts Chromium on a pipe, so that it cannot outlive this process. */
export async function startChromium(options: LaunchOptions, env = process.env): Promise<ChromiumProcess> {
  const executable = options.executablePath ?? (await ensureProgram(chromiumProgram(env), env));
  const scratch = await mkdtemp(join(env.TMPDIR || tmpdir(), "perdure-"));
  const flags = [
    ...FLAGS,
    `--user-data-dir=${options.userDataDir ?? (await newProfile(join(scratch, "profile")))}`,
    ...(options.headless === false ? [] : ["--headless"]),
    // Chromium's sandbox refuses to run as root.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...(options.args ?? []),
  ];
  // Its own process group keeps a terminal's Ctrl-C from killing it in the middle of a write.
  const child = spawn(executable, flags, {
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
    env: { ...env, TMPDIR: scratch },
  });
  const cleanUp = cleanUpAfter(child, scratch);
  const logged = new ChangeNotifier();
  let log = "";
  const note = (text: string) => {
    log = (log + text).slice(-4000);
    logged.notify();
  };
  child.stderr?.setEncoding("utf8").on("data", note);
  const connection = new CdpConnection(pipeTransport(child.stdio[3] as Writable, child.stdio[4] as Readable));
  child.on("error", (error) => connection.close(error.message));
  child.on("exit", (code, signal) => connection.close(`it exited with ${signal ?? `status ${code}`}`));
  let quitting: Promise<unknown> | undefined;
  connection.root.onClose(() => void (quitting ?? cleanUp()));
  const quit = () =>
    within(QUIT_WAIT_MS, Promise.all([once(child, "exit"), connection.root.send("Browser.close")].map(ignoreErrors)));
  const kill = async () => {
    // A profile's cookies are written to disk only when the browser shuts down cleanly.
    if (options.userDataDir !== undefined && !connection.root.closedBy) quitting ??= quit();
    await quitting;
    connection.close();
    return cleanUp();
  };
  try {
    await connection.root.send("Browser.getVersion", undefined, { timeoutMs: STARTUP_TIMEOUT_MS });
  } catch (error) {
    await kill();
    throw new BrowserError(`${executable} did not start. ${messageOf(error)} ${log.slice(-600)}`.trim());
  }
  return { pid: child.pid ?? 0, connection, scratch, log: () => log, logged, kill };
}

/** A PDF that a page makes in memory passes no network, so only this setting keeps it out of the viewer. */
async function newProfile(folder: string): Promise<string> {
  await mkdir(join(folder, "Default"), { recursive: true });
  const preferences = { plugins: { always_open_pdf_externally: true } };
  await writeFile(join(folder, "Default/Preferences"), JSON.stringify(preferences));
  return folder;
}

/** Starts a local Chromium for any CDP client to use. It runs until `kill` is called or this process exits. */
export async function launchChrome(options: LaunchOptions = {}): Promise<{ wsUrl: string; kill: () => Promise<void> }> {
  const args = [...(options.args ?? []), `--remote-debugging-port=${options.port ?? 0}`];
  const chromium = await startChromium({ ...options, args });
  const announced = () => /DevTools listening on (ws:\S+)\s/.exec(chromium.log())?.[1];
  await chromium.logged.until(() => announced() !== undefined, 5000);
  const wsUrl = announced();
  if (wsUrl) return { wsUrl, kill: () => chromium.kill() };
  await chromium.kill();
  throw new BrowserError(`Chromium could not listen on port ${options.port ?? 0}. ${chromium.log().slice(-600)}`);
}
