import type Kernel from "@onkernel/sdk";
import { UsageError } from "../../base/errors.js";
import { requirePackages } from "../../system/optional-packages.js";
import { withOwnVariables } from "../../system/sdk-variables.js";
import {
  callProvider,
  openStandalone,
  ProviderError,
  unlessMissing,
  type BrowserProvider,
  type CloudBrowser,
  type RemoteSession,
} from "./provider.js";

const KERNEL = { prefix: "KERNEL_", origin: "https://api.onkernel.com" };

export interface KernelOptions {
  /** @default KERNEL_API_KEY */
  apiKey?: string;
  /** A running session to use in place of a new one. It is never deleted. @default none */
  sessionId?: string;
  /** How long a session may go with no client before Kernel deletes it. @default 600 */
  timeoutSeconds?: number;
  /** @default KERNEL_BASE_URL, else Kernel's own */
  baseURL?: string;
  /** More fields for Kernel's own call that creates a browser, such as `stealth` or `profile`. @default none */
  session?: Record<string, unknown>;
}

export class KernelProvider implements BrowserProvider {
  readonly creates: boolean;
  readonly #options: KernelOptions & { apiKey: string };
  #client: Promise<Kernel> | undefined;

  constructor(options: KernelOptions, env: NodeJS.ProcessEnv) {
    requirePackages("A Kernel browser", "@onkernel/sdk");
    const apiKey = options.apiKey || env.KERNEL_API_KEY?.trim();
    if (!apiKey) throw new UsageError("Kernel needs a key. Set KERNEL_API_KEY.");
    this.#options = { ...options, apiKey, baseURL: options.baseURL ?? (env.KERNEL_BASE_URL || undefined) };
    this.creates = options.sessionId === undefined;
  }

  /** The tag is the session's name. Kernel allows one session with a given name at a time. */
  open(tag: string): Promise<RemoteSession> {
    const { sessionId: given, timeoutSeconds = 600, session } = this.#options;
    return this.withClient(async ({ browsers }) => {
      const found = await unlessMissing(browsers.retrieve(given ?? tag));
      const existing = found?.deleted_at ? undefined : found;
      if (given && !existing) throw new ProviderError(`Kernel has no running session ${given}.`, false);
      const browser = existing ?? (await browsers.create({ timeout_seconds: timeoutSeconds, ...session, name: tag }));
      return { wsUrl: browser.cdp_ws_url, sessionId: browser.session_id, liveViewUrl: browser.browser_live_view_url };
    });
  }

  async release(tag: string): Promise<void> {
    if (!this.creates) return;
    await this.withClient(async ({ browsers }) => {
      const found = await unlessMissing(browsers.retrieve(tag));
      if (found) await unlessMissing(browsers.deleteByID(found.session_id));
    });
  }

  private async withClient<T>(calls: (client: Kernel) => Promise<T>): Promise<T> {
    const { apiKey, baseURL } = this.#options;
    this.#client ??= import("@onkernel/sdk").then(({ Kernel: Client }) =>
      withOwnVariables(KERNEL, baseURL, () => new Client({ apiKey, baseURL, maxRetries: 0 })),
    );
    const client = await this.#client;
    return callProvider("Kernel", apiKey, () => calls(client));
  }
}

/** Creates a Kernel browser, or finds the one in `sessionId`. Pass its `wsUrl` to `CdpConnection.connect`. */
export async function connectKernel(options: KernelOptions = {}): Promise<CloudBrowser> {
  return openStandalone(new KernelProvider(options, process.env));
}
