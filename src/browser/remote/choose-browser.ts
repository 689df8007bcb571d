import { unescape } from "node:querystring";
import { z } from "zod";
import { messageOf, UsageError } from "../../base/errors.js";
import { BrowserbaseProvider, type BrowserbaseOptions } from "./browserbase.js";
import { KernelProvider, type KernelOptions } from "./kernel.js";
import { ProviderError, type BrowserProvider, type RemoteSession } from "./provider.js";

export interface CdpOptions {
  /** The browser's `ws:` or `wss:` URL, or the `http:` URL of its debugging port. @default PERDURE_CDP_URL */
  url?: string;
}

export type RemoteBrowserOptions =
  | ({ type: "cdp" } & CdpOptions)
  | ({ type: "browserbase" } & BrowserbaseOptions)
  | ({ type: "kernel" } & KernelOptions);

const text = z.string().min(1).optional();
const cloud = {
  apiKey: z.string().optional(),
  sessionId: text,
  baseURL: z.url().optional(),
  session: z.record(z.string(), z.unknown()).optional(),
};
const seconds = (least: number, most: number) => z.int().min(least).max(most).optional();

export const remoteBrowserSchemas = [
  z.strictObject({ type: z.literal("cdp"), url: text }),
  z.strictObject({
    type: z.literal("browserbase"),
    ...cloud,
    projectId: z.string().optional(),
    timeoutSeconds: seconds(60, 21_600),
  }),
  z.strictObject({ type: z.literal("kernel"), ...cloud, timeoutSeconds: seconds(10, 259_200) }),
] as const;

/** Checks the key or the address at once, and loads no SDK until the first call. @throws UsageError */
export function chooseBrowser(options: RemoteBrowserOptions, env: NodeJS.ProcessEnv): BrowserProvider {
  if (options.type === "browserbase") return new BrowserbaseProvider(options, env);
  if (options.type === "kernel") return new KernelProvider(options, env);
  const url = options.url ?? env.PERDURE_CDP_URL;
  if (!url) throw new UsageError("A cdp browser needs its address. Give it, or set PERDURE_CDP_URL.");
  if (!/^(ws|http)s?:\/\//.test(url) || !URL.canParse(url) || url.includes("/devtools/page/")) {
    throw new UsageError(
      "A cdp browser's address is that of the whole browser, and starts with ws://, wss:// or http://.",
    );
  }
  return { creates: false, open: () => socketOf(new URL(url)), release: async () => undefined };
}

async function socketOf(url: URL): Promise<RemoteSession> {
  if (url.protocol.startsWith("ws")) return { wsUrl: url.href };
  const version = new URL(url);
  version.pathname = `${url.pathname.replace(/\/$/, "")}/json/version`;
  const login =
    url.username || url.password ? Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64") : "";
  version.username = version.password = "";
  try {
    const response = await fetch(version, {
      headers: login ? { authorization: `Basic ${login}` } : {},
      signal: AbortSignal.timeout(20_000),
    });
    const { webSocketDebuggerUrl: wsUrl } = (await response.json()) as { webSocketDebuggerUrl?: string };
    if (!wsUrl) throw new Error("it names no WebSocket");
    const socket = new URL(wsUrl);
    if (socket.host === url.host) Object.assign(socket, { username: url.username, password: url.password });
    return { wsUrl: socket.href };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    // The rest of such a URL is often a credential.
    const reason = messageOf(cause).replaceAll(version.href, "…");
    throw new ProviderError(`There is no browser at ${url.host}: ${reason}`, false);
  }
}
