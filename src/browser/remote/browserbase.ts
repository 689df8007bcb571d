import type Browserbase from "@browserbasehq/sdk";
import { UsageError } from "../../base/errors.js";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { withOwnVariables } from "../../system/sdk-variables.js";
import {
  callProvider,
  openStandalone,
  ProviderError,
  statusOf,
  type BrowserProvider,
  type CloudBrowser,
  type RemoteSession,
} from "./provider.js";

const BROWSERBASE = { prefix: "BROWSERBASE_", origin: "https://api.browserbase.com" };

export interface BrowserbaseOptions {
  /** @default BROWSERBASE_API_KEY */
  apiKey?: string;
  /** @default BROWSERBASE_PROJECT_ID, else the key's own project */
  projectId?: string;
  /** A running session to use in place of a new one. It is never released. @default none */
  sessionId?: string;
  /** How long a session may live. A task that outlives it continues in a new session. @default 3600 */
  timeoutSeconds?: number;
  /** @default BROWSERBASE_BASE_URL, else Browserbase's own */
  baseURL?: string;
  /** More fields for Browserbase's own call that creates a session, such as `region` or `proxies`. @default none */
  session?: Record<string, unknown>;
}

export class BrowserbaseProvider implements BrowserProvider {
  readonly creates: boolean;
  readonly #options: BrowserbaseOptions & { apiKey: string };
  #client: Promise<Browserbase> | undefined;

  constructor(options: BrowserbaseOptions, env: NodeJS.ProcessEnv) {
    const apiKey = options.apiKey || env.BROWSERBASE_API_KEY?.trim();
    if (!apiKey) throw new UsageError("Browserbase needs a key. Set BROWSERBASE_API_KEY.");
    const projectId = options.projectId || env.BROWSERBASE_PROJECT_ID || undefined;
    const baseURL = options.baseURL ?? (env.BROWSERBASE_BASE_URL || undefined);
    this.#options = { ...options, apiKey, projectId, baseURL };
    this.creates = options.sessionId === undefined;
  }

  open(tag: string): Promise<RemoteSession> {
    return this.withClient(async (client) => {
      const { apiKey, sessionId: given } = this.#options;
      const existing = given ?? (await this.tagged(client, tag))[0];
      const { id, status, connectUrl } = existing
        ? await client.sessions.retrieve(existing)
        : await this.create(client, tag);
      if (!isLive(status)) throw new ProviderError(`The Browserbase session ${id} is ${status}.`, given === undefined);
      // The task can do without a live view.
      const view = await ignoreErrors(client.sessions.debug(id));
      const wsUrl =
        connectUrl ?? `wss://connect.browserbase.com?${new URLSearchParams({ apiKey, sessionId: id }).toString()}`;
      return { wsUrl, sessionId: id, liveViewUrl: view?.debuggerFullscreenUrl };
    });
  }

  async release(tag: string): Promise<void> {
    if (!this.creates) return;
    const { projectId } = this.#options;
    await this.withClient(async (client) => {
      for (const id of await this.tagged(client, tag))
        await client.sessions.update(id, { status: "REQUEST_RELEASE", projectId });
    });
  }

  private async tagged(client: Browserbase, tag: string): Promise<string[]> {
    const sessions = await client.sessions.list({ q: `user_metadata['perdure']:'${tag}'` });
    return sessions
      .filter(({ status, userMetadata }) => isLive(status) && userMetadata?.perdure === tag)
      .map(({ id }) => id);
  }

  private async create(client: Browserbase, tag: string): Promise<Browserbase.SessionCreateResponse> {
    const { projectId, timeoutSeconds = 3600, session = {} } = this.#options;
    const userMetadata = { ...(session.userMetadata as object | undefined), perdure: tag };
    const wanted = { projectId, api_timeout: timeoutSeconds, ...session, userMetadata };
    try {
      return await client.sessions.create({ keepAlive: true, ...wanted });
    } catch (error) {
      // Only a paid plan keeps a session whose client has gone. Without that, a crash costs the page but not the task.
      if (![400, 402, 403].includes(statusOf(error) ?? 0) || !/keep.?alive/i.test(String(error))) throw error;
      return client.sessions.create(wanted);
    }
  }

  private async withClient<T>(calls: (client: Browserbase) => Promise<T>): Promise<T> {
    const { apiKey, baseURL } = this.#options;
    // The SDK's own retry of a create would make a second session.
    this.#client ??= import("@browserbasehq/sdk").then(({ Browserbase: Client }) =>
      withOwnVariables(BROWSERBASE, baseURL, () => new Client({ apiKey, baseURL, maxRetries: 0 })),
    );
    const client = await this.#client;
    return callProvider("Browserbase", apiKey, () => calls(client));
  }
}

const isLive = (status: string) => status === "RUNNING" || status === "PENDING";

/** Creates a Browserbase session, or finds the one in `sessionId`. Pass its `wsUrl` to `CdpConnection.connect`. */
export async function connectBrowserbase(options: BrowserbaseOptions = {}): Promise<CloudBrowser> {
  // A caller who only closes the connection must not be left paying for a session.
  const session = { keepAlive: false, ...options.session };
  return openStandalone(new BrowserbaseProvider({ ...options, session }, process.env));
}
