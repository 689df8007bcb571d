import { z } from "zod";
import type { RemoteBrowserOptions } from "../src/browser/remote/choose-browser.js";

export type WorkerRole = "all" | "workflows" | "browsers";

export type BrowserOptions = OwnBrowserOptions | RemoteBrowserOptions;

export interface LocalBrowserOptions {
  type: "local";
  /** @default true */
  headless?: boolean;
  /** @default PERDURE_CHROME_PATH, else an installed or cached Chromium */
  executablePath?: string;
  /** More flags for Chromium. @default none */
  args?: string[];
}

/** A local browser that one agent has to itself. */
export interface OwnBrowserOptions extends LocalBrowserOptions {
  /** A debugging port on loopback, for you to look in by. @default none */
  port?: number;
  /** A Chromium profile to work in, with its logins, which keeps what the runs change. @default a temporary one */
  userDataDir?: string;
}

export interface WorkerSettings {
  /** How many tasks hold a browser here at once. Others wait. @default 4 */
  slots?: number;
  /** `workflows` runs the loop and the model calls, `browsers` the pool. @default "all" */
  role?: WorkerRole;
  /** For the agents that name no remote browser. @default a headless Chromium */
  browser?: LocalBrowserOptions;
  /** Chromium is replaced, between tasks, once its shared processes hold this much. @default 1024 */
  maxBrowserMb?: number;
  /** A page that holds more is killed, and its task goes on from its checkpoint. @default 2048 */
  maxPageMb?: number;
  /** Of the lines of JSON that it writes to stdout. @default "silent"; "info" for the commands `worker` and `serve` */
  logLevel?: "debug" | "info" | "warn" | "silent";
  /** Where to serve `/metrics`, `/healthz` and `/readyz`. The host is 127.0.0.1 unless it is given. @default nowhere */
  metrics?: { port: number; host?: string };
}

const browserSchema = z.strictObject({
  type: z.literal("local", "must be local here; a remote browser is an agent's own option"),
  headless: z.boolean().optional(),
  executablePath: z.string().optional(),
  args: z.array(z.string()).optional(),
});

export const ownBrowserSchema = browserSchema.extend({
  port: z.int().min(0).max(65_535).optional(),
  userDataDir: z.string().min(1).optional(),
});

export const workerShape = {
  slots: z.int().min(1).max(500).optional(),
  role: z.enum(["all", "workflows", "browsers"]).optional(),
  browser: browserSchema.optional(),
  maxBrowserMb: z.number().positive().optional(),
  maxPageMb: z.number().positive().optional(),
  logLevel: z.enum(["debug", "info", "warn", "silent"]).optional(),
  metrics: z.strictObject({ port: z.int().min(1).max(65_535), host: z.string().min(1).optional() }).optional(),
};
