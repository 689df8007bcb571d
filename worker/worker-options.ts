import { z } from "zod";
import type { RemoteBrowserOptions } from "../src/browser/remote/choose-browser.js";
import type { OptionsOf } from "../src/config/option-shapes.js";

const localBrowserSchema = z.strictObject({
  /** Says that Perdure launches Chromium on this machine. */
  type: z.literal("local", "must be local here; a remote browser is an agent's own option"),
  /** Runs Chromium without a window. @default true */
  headless: z.boolean().optional(),
  /** The path of the Chromium program. @default PERDURE_CHROME_PATH, else an installed or cached Chromium */
  executablePath: z.string().optional(),
  /** More command-line flags for Chromium. @default none */
  args: z.array(z.string()).optional(),
});

/** A local browser that one agent has to itself. */
export const ownBrowserSchema = z.strictObject({
  ...localBrowserSchema.shape,
  /** A debugging port on loopback, through which you can inspect the browser. @default none */
  port: z.int().min(0).max(65_535).optional(),
  /** A Chromium profile folder to work in, with its logins. It keeps what the runs change. @default a temporary folder */
  userDataDir: z.string().min(1).optional(),
});

export const workerShape = {
  /** How many tasks may hold a browser on this worker at once. Other tasks wait. @default 4 */
  slots: z.int().min(1).max(500).default(4),
  /** Which half of the work to do: `workflows` runs the loop and model calls, `browsers` the browsers. @default "all" */
  role: z.enum(["all", "workflows", "browsers"]).default("all"),
  /** The local browser, for the agents that name no remote one. @default a headless Chromium */
  browser: localBrowserSchema.optional(),
  /** Chromium is restarted between tasks once its shared processes use this many megabytes. @default 1024 */
  maxBrowserMb: z.number().positive().default(1024),
  /** A page that uses more megabytes than this is killed, and its task goes on from its checkpoint. @default 2048 */
  maxPageMb: z.number().positive().default(2048),
  /** How much the worker logs to stdout, as lines of JSON. @default "silent"; "info" for `perdure worker` and `serve` */
  logLevel: z.enum(["debug", "info", "warn", "silent"]).default("silent"),
  /** Where to serve `/metrics`, `/healthz` and `/readyz`. The host is 127.0.0.1 unless it is given. @default nowhere */
  metrics: z.strictObject({ port: z.int().min(1).max(65_535), host: z.string().min(1).optional() }).optional(),
};

export const WORKER_DEFAULTS = z.object(workerShape).parse({});

/** A worker's options apart from its agents. In a config file they go under `worker`. */
export type WorkerSettings = OptionsOf<typeof workerShape>;
export type OwnBrowserOptions = z.input<typeof ownBrowserSchema>;
export type BrowserOptions = OwnBrowserOptions | RemoteBrowserOptions;
