import type { RemoteBrowserOptions } from "../src/browser/remote/choose-browser.js";
import { UsageError } from "../src/loop/errors.js";

/** These flags of `run` make an agent, so they do not go with one from a config file. */
export const AGENT_FLAGS = [
  "model",
  "baseUrl",
  "fallbackModel",
  "safeToRepeat",
  "toolset",
  "browser",
  "browserSession",
] as const;

/** What `--browser` and `--browser-session` name. An address that may hold a credential goes into the environment. */
export function browserFrom(
  given: string | undefined,
  sessionId: string | undefined,
): RemoteBrowserOptions | undefined {
  if (given === "browserbase" || given === "kernel") return { type: given, sessionId };
  if (sessionId !== undefined)
    throw new UsageError("--browser-session needs --browser browserbase or --browser kernel.");
  if (given === undefined || given === "local") return undefined;
  if (given === "cdp") return { type: "cdp" };
  const url = /^(ws|http)s?:/.test(given) ? URL.parse(given) : null;
  if (!url)
    throw new UsageError(
      "--browser takes local, browserbase, kernel, cdp, or the ws:// or http:// address of a browser.",
    );
  // The agent's settings are saved in the clear.
  const plain = url.href === url.origin + url.pathname && /^\/(devtools\/browser\/[\w-]+)?$/.test(url.pathname);
  if (!plain) process.env.PERDURE_CDP_URL = given;
  return { type: "cdp", ...(plain && { url: given }) };
}
