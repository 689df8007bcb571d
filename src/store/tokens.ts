import { randomBytes } from "node:crypto";
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import type { Person } from "../loop/policy/controls.js";
import { inBatches, type Store } from "./store.js";

/** Each role may do all that the roles before it may. */
export const ROLES = ["viewer", "approver", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** The name that PERDURE_TOKEN, or the token that is made in its place, acts under. */
export const OWNER = "admin";

export const GROUP_NAME = /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} _.-]{0,62}[\p{L}\p{M}\p{N}])?$/u;
const MAX_GROUPS = 20;

export interface Token {
  name: string;
  role: Role;
  /** The groups of approvers that its holder belongs to. */
  groups?: string[];
  digest: string;
  createdAt: string;
  /** Kept only for the token that `serve` makes, so that its link can be printed again. */
  value?: string;
}

/** The access tokens for the console and the HTTP API. Each has a name and a role. */
export class Tokens {
  /** @internal */
  constructor(private readonly store: Store) {}

  /** @internal */
  digest(value: string): string {
    return this.store.cipher.digest(`token ${value}`);
  }

  /** Returns the token's value, which is not stored. */
  async create(name: string, role: Role, { groups = [] }: { groups?: string[] } = {}): Promise<string> {
    if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.@'-]{0,63}$/u.test(name) || name.endsWith(" "))
      throw new UsageError(
        `${JSON.stringify(clip(name, 100))} is not a token's name. Use up to 64 letters, digits, spaces and _.@'-`,
      );
    if (!ROLES.includes(role)) throw new UsageError(`A token's role is one of ${ROLES.join(", ")}.`);
    if (name.toLowerCase() === OWNER)
      throw new UsageError(`The name "${OWNER}" is that of PERDURE_TOKEN. Use a person's own.`);
    if (groups.length > MAX_GROUPS || !groups.every((group) => GROUP_NAME.test(group)))
      throw new UsageError(`A token has up to ${MAX_GROUPS} groups, each of up to 64 letters, digits, spaces and _.-`);
    if (groups.length > 0 && role === "viewer") throw new UsageError("A viewer cannot approve, and so has no groups.");
    const { value = "", ...token } = { ...this.make(name, role), ...(groups.length > 0 && { groups }) };
    const existing = await this.store.writeOnce(this.key(name), token);
    if (existing.digest === token.digest) return value;
    throw new UsageError(`There is a token "${existing.name}" already. Revoke it first, or use another name.`);
  }

  /** @internal The admin's token of a console that was given none. It is made once, and lasts until it is revoked. */
  async owners(): Promise<string> {
    return (await this.store.writeOnce(this.key(OWNER), this.make(OWNER, "admin"))).value ?? "";
  }

  async list(): Promise<Pick<Token, "name" | "role" | "groups" | "createdAt">[]> {
    const tokens = await this.records();
    return tokens.map(({ name, role, groups, createdAt }) => ({ name, role, ...(groups && { groups }), createdAt }));
  }

  /** @internal */
  async approvers(): Promise<Person[]> {
    return (await this.records()).flatMap((token) => personOf(token) ?? []);
  }

  /** @internal @throws UsageError unless this is the token of a person who may approve */
  async holderOf(value: string): Promise<Person> {
    const token = (await this.records()).find(({ digest }) => digest === this.digest(value.trim()));
    const person = token && personOf(token);
    if (person) return person;
    const why = !token
      ? "is not known, and may have been revoked"
      : token.name === OWNER
        ? "is nobody's own"
        : "is a viewer's";
    throw new UsageError(`The person's token ${why}. It comes from the option token, or from PERDURE_USER_TOKEN.`);
  }

  /** @internal */
  async records(): Promise<Token[]> {
    const tokens = await inBatches(await this.store.backend.list("tokens"), (key) => this.store.read<Token>(key));
    return tokens.filter((token) => token !== undefined).sort((a, b) => a.name.localeCompare(b.name));
  }

  async revoke(name: string): Promise<void> {
    if (!(await this.store.read(this.key(name)))) throw new UsageError(`There is no token "${clip(name, 100)}".`);
    await this.store.backend.delete(this.key(name));
  }

  private make(name: string, role: Role): Token {
    const value = `pdr_${randomBytes(24).toString("base64url")}`;
    return { name, role, digest: this.digest(value), createdAt: new Date().toISOString(), value };
  }

  private key(name: string): string {
    return `tokens/${this.store.cipher.digest(name.normalize().toLowerCase())}`;
  }
}

/** Undefined for a viewer, and for the owner's token, which several people may know. */
export function personOf({ name, role, groups = [] }: Pick<Token, "name" | "role" | "groups">): Person | undefined {
  return role === "viewer" || name === OWNER ? undefined : { name, groups };
}

/** The token is after the #, which a browser sends to no server and so to no log. */
export function signInLink(address: string, token: string): string {
  return `${address}/#token=${encodeURIComponent(token)}`;
}
