import { messageOf } from "../../base/errors.js";
import { clip, oneLine } from "../../base/text.js";
import { BrowserError } from "../cdp/errors.js";

export interface RemoteSession {
  /** It often holds a credential. */
  wsUrl: string;
  sessionId?: string;
  /** Where a person can watch. */
  liveViewUrl?: string;
}

/** Where an agent's browsers come from, if not from the worker's own Chromium. */
export interface BrowserProvider {
  /** Whether each task gets a session of its own. Otherwise all use one that we were given, and never end. */
  readonly creates: boolean;
  /** The session that has this tag, made if there is none. So a call that is made again makes no second one. */
  open(tag: string): Promise<RemoteSession>;
  /** Ends every session that was made with this tag. */
  release(tag: string): Promise<void>;
}

/** A session for a caller who connects by itself. */
export interface CloudBrowser extends RemoteSession {
  /** Ends the session, unless it was given by its id. */
  release(): Promise<void>;
}

export async function openAlone(provider: BrowserProvider): Promise<CloudBrowser> {
  const tag = `perdure-${crypto.randomUUID()}`;
  return { ...(await provider.open(tag)), release: () => provider.release(tag) };
}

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

/** Runs calls of a provider's SDK, and turns what goes wrong into a `ProviderError` that does not hold the key. */
export async function asking<T>(provider: string, apiKey: string, calls: () => Promise<T>): Promise<T> {
  try {
    return await calls();
  } catch (error) {
    if (error instanceof ProviderError) throw error;
    const status = statusOf(error);
    const transient = status === undefined || status >= 500 || [408, 409, 429].includes(status);
    throw new ProviderError(
      `${provider} failed: ${clip(oneLine(messageOf(error).replaceAll(apiKey, "…")), 300)}`,
      transient,
    );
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
