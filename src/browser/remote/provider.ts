import { messageOf } from "../../base/errors.js";
import { clip, oneLine } from "../../base/text.js";
import { BrowserError } from "../cdp/errors.js";

export interface RemoteSession {
  /** The browser's CDP URL, which often contains a credential. */
  wsUrl: string;
  sessionId?: string;
  liveViewUrl?: string;
}

/** Where an agent's browsers come from, if not from the worker's own Chromium. */
export interface BrowserProvider {
  /** Whether each task gets its own session. Otherwise all tasks share a given session, which we never end. */
  readonly creates: boolean;
  /** Finds or creates the session with this tag, so a retry never creates a second session. */
  open(tag: string): Promise<RemoteSession>;
  /** Ends every session that was made with this tag. */
  release(tag: string): Promise<void>;
}

/** A cloud browser session that the caller connects to and releases. */
export interface CloudBrowser extends RemoteSession {
  /** Ends the session, unless it was given by its id. */
  release(): Promise<void>;
}

export async function openStandalone(provider: BrowserProvider): Promise<CloudBrowser> {
  const tag = `perdure-${crypto.randomUUID()}`;
  return { ...(await provider.open(tag)), release: () => provider.release(tag) };
}

/** A remote browser could not be opened or reached, or a call to its provider, such as Browserbase, failed. */
export class ProviderError extends BrowserError {
  constructor(
    message: string,
    /** The provider is busy or down, or the account is at its limit of sessions. */
    readonly transient: boolean,
  ) {
    super(message);
  }
}

export function statusOf(error: unknown): number | undefined {
  const status = (error as { status?: unknown } | null)?.status;
  return typeof status === "number" ? status : undefined;
}

/** Turns an error of a provider's SDK into a `ProviderError` that does not contain the key. */
export async function callProvider<T>(provider: string, apiKey: string, calls: () => Promise<T>): Promise<T> {
  try {
    return await calls();
  } catch (error) {
    if (error instanceof ProviderError) throw error;
    const status = statusOf(error);
    const transient = status === undefined || status >= 500 || [408, 409, 429].includes(status);
    const reason = clip(oneLine(messageOf(error).replaceAll(apiKey, "…")), 300);
    throw new ProviderError(`${provider} failed: ${reason}`, transient);
  }
}

export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}
