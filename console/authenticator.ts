import { getConnInfo } from "@hono/node-server/conninfo";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { LRUCache } from "lru-cache";
import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { ignoredErrors } from "../src/base/ignore-errors.js";
import type { Cipher } from "../src/store/cipher.js";
import { OWNER, ROLES, type Role, type Token, type Tokens } from "../src/store/tokens.js";
import { CALLER_HEADER } from "./paths.js";
import { Refusal } from "./refusal.js";
import type { SignIn, SignOuts } from "../src/store/sign-outs.js";

const SESSION_SECONDS = 14 * 24 * 3600;
/** How long a token that has been revoked may still be taken. */
const TOKENS_FRESH_MS = 2000;

/** The most that are allowed in one minute. */
export const RATES = { requests: 1200, starts: 120, failures: 30 };

/** `signIn` is present for a caller who is known by a cookie. */
export type Caller = Pick<Token, "name" | "role" | "groups" | "digest"> & { signIn?: SignIn };

/** Tells who is calling, by a token or by the cookie that a token was exchanged for, and keeps each caller within its rate. */
export class Authenticator {
  private readonly limiters = {
    requests: new RateLimiterMemory({ points: RATES.requests, duration: 60 }),
    starts: new RateLimiterMemory({ points: RATES.starts, duration: 60 }),
    failures: new RateLimiterMemory({ points: RATES.failures, duration: 60 }),
  };
  /** Tokens that have worked. Behind a proxy all callers share one address, so one who guesses must not lock these out. */
  private readonly proven = new LRUCache<string, true>({ max: 10_000 });
  private known: { at: number; callers: Promise<Caller[]> } | undefined;

  /** @param ownersToken an admin's token, which replaces the owner's stored token */
  constructor(
    private readonly tokens: Tokens,
    private readonly cipher: Cipher,
    private readonly signOuts: SignOuts,
    private readonly ownersToken: string | undefined,
  ) {}

  /** @throws Refusal */
  async admit(context: Context, needed: Role): Promise<Caller> {
    const header = context.req.header("authorization");
    const caller =
      header === undefined
        ? await this.byCookie(context)
        : await this.byToken(context, /^Bearer +(.+)$/i.exec(header)?.[1] ?? "");
    await this.spend("requests", caller.name);
    if (ROLES.indexOf(caller.role) >= ROLES.indexOf(needed)) return caller;
    throw new Refusal(403, `That needs the role ${needed}, and ${caller.name} has the role ${caller.role}.`);
  }

  async signIn(context: Context, token: string): Promise<Caller> {
    const caller = await this.byToken(context, token);
    const session = JSON.stringify({ digest: caller.digest, until: Date.now() + SESSION_SECONDS * 1000 });
    const secure = context.req.header("origin")?.startsWith("https:") === true;
    const options = { httpOnly: true, sameSite: "Strict", path: "/api", maxAge: SESSION_SECONDS, secure } as const;
    setCookie(context, this.cookie, this.cipher.seal(Buffer.from(session), "session").toString("base64url"), options);
    return caller;
  }

  async signOut(context: Context, { signIn }: Caller): Promise<void> {
    if (signIn) await this.signOuts.add(signIn);
    deleteCookie(context, this.cookie, { path: "/api" });
  }

  async isStillKnown({ digest, signIn }: Caller): Promise<boolean> {
    return (await this.find(digest)) !== undefined && !(signIn && (await this.signOuts.has(signIn)));
  }

  async spend(rate: keyof typeof RATES, key: string): Promise<void> {
    try {
      await this.limiters[rate].consume(key);
    } catch (refused) {
      throw refused instanceof RateLimiterRes ? tooMany(rate, refused) : refused;
    }
  }

  /** A browser gives a host's cookies to all its ports, so the consoles of two stores need two names. */
  private get cookie(): string {
    return `perdure-${this.cipher.digest("cookie").slice(0, 8)}`;
  }

  private async byToken(context: Context, token: string): Promise<Caller> {
    const [digest, address = ""] = [this.tokens.digest(token.trim()), getConnInfo(context).remote.address];
    const failed = this.proven.has(digest) ? null : await this.limiters.failures.get(address);
    if (failed && failed.remainingPoints === 0) throw tooMany("failures", failed);
    const caller = await this.find(digest, { fresh: true });
    if (caller) return (this.proven.set(digest, true), caller);
    await this.spend("failures", address);
    throw new Refusal(401, "That token is not known. It may have been revoked.");
  }

  private async byCookie(context: Context): Promise<Caller> {
    const sealed = Buffer.from(getCookie(context, this.cookie) ?? "", "base64url");
    const { digest = "", until = 0 } = this.opened(sealed);
    const signIn = { id: this.cipher.digest(sealed), until };
    const caller = until > Date.now() && !(await this.signOuts.has(signIn)) ? await this.find(digest) : undefined;
    if (!caller) throw new Refusal(401, "Sign in, or give a token as Authorization: Bearer.");
    // A browser sends Origin with every write, and `checkNames` has checked its value.
    if (context.req.method !== "GET" && !context.req.header("origin"))
      throw new Refusal(403, "A write by cookie needs an Origin header.");
    checkName(context, caller);
    return { ...caller, signIn };
  }

  private opened(sealed: Buffer): { digest?: string; until?: number } {
    try {
      return JSON.parse(this.cipher.open(sealed, "session").toString()) as object;
    } catch (error) {
      // The cookie is missing, or was not made by us.
      ignoredErrors.show(error);
      return {};
    }
  }

  /** @param fresh look again before saying no, since the token may have been made a moment ago */
  private async find(digest: string, { fresh = false } = {}): Promise<Caller | undefined> {
    const stale = !this.known || performance.now() - this.known.at > TOKENS_FRESH_MS;
    if (stale) this.known = { at: performance.now(), callers: this.callers() };
    const caller = (await this.known?.callers)?.find((each) => each.digest === digest);
    if (caller || stale || !fresh) return caller;
    this.known = undefined;
    return this.find(digest);
  }

  private async callers(): Promise<Caller[]> {
    const { ownersToken: given, tokens } = this;
    const stored = (await tokens.records()).filter(({ name }) => given === undefined || name !== OWNER);
    const owner: Caller[] = given === undefined ? [] : [{ name: OWNER, role: "admin", digest: tokens.digest(given) }];
    return [...owner, ...stored.map(({ name, role, groups, digest }) => ({ name, role, groups, digest }))];
  }
}

/** All the tabs of a browser share one cookie, so a page may still show the name of whoever had signed in before. */
function checkName(context: Context, { name }: Caller): void {
  const [shown, actual] = [context.req.header(CALLER_HEADER), encodeURIComponent(name)];
  context.header(CALLER_HEADER, actual);
  if (context.req.method !== "GET" && shown !== undefined && shown !== actual)
    throw new Refusal(409, `Nothing was done, because ${name} has signed in to this browser in another tab.`);
}

function tooMany(rate: keyof typeof RATES, { msBeforeNext: retryAfterMs }: RateLimiterRes): Refusal {
  const what = { requests: "requests", starts: "new tasks", failures: "wrong tokens" }[rate];
  return new Refusal(429, `That is over the limit of ${RATES[rate]} ${what} a minute.`, { retryAfterMs });
}
