import type { Protocol } from "devtools-protocol";
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import type { Store } from "./store.js";

const PROFILE_FORMAT = 1;
/** A reader may have chosen a version just before the next was written. */
const KEPT_VERSIONS = 5;

/** What keeps a browser signed in. */
export interface Login {
  cookies: Protocol.Network.Cookie[];
  /** localStorage, by origin. */
  local: Record<string, [key: string, value: string][]>;
  /** Items that held a secret were left out, so a missing item does not mean that the site removed it. */
  partial?: true;
}

export interface Profile extends Login {
  format: typeof PROFILE_FORMAT;
  name: string;
  /** When a person last signed in. A task that began earlier does not update the profile. */
  signedInAt: string;
  /** The hosts and cookie domains that the profile was made for. A task adds nothing from other sites. */
  sites: string[];
}

export function checkProfileName(name: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.@-]{0,99}$/u.test(name)) return name;
  throw new UsageError(
    `${JSON.stringify(clip(name, 100))} is not a profile's name. Use up to 100 letters, digits, dots, hyphens and underscores.`,
  );
}

/** Saved logins. Each change makes a new numbered version, so that two changes at once are both kept. */
export class Profiles {
  constructor(private readonly store: Store) {}

  /** @throws UsageError if there is no such profile */
  async read(name: string): Promise<Profile> {
    const { profile } = await this.latest(name);
    if (profile) return profile;
    throw new UsageError(`There is no saved login "${name}". Make it with: perdure login ${name} --url ADDRESS`);
  }

  save(name: string, login: Login): Promise<void> {
    const sites = [
      ...login.cookies.map(({ domain }) => domain),
      ...Object.keys(login.local).map((origin) => new URL(origin).hostname),
    ];
    const signedInAt = new Date().toISOString();
    return this.change(name, () => ({
      format: PROFILE_FORMAT,
      name,
      signedInAt,
      sites: [...new Set(sites.map(bare))],
      cookies: login.cookies,
      local: login.local,
    }));
  }

  /** Applies a task's changes: the difference between the profile that it got (`base`) and the login that it left. */
  refresh(base: Profile, given: Login): Promise<void> {
    const left = completed(given, base);
    const isOwn = (host: string) =>
      base.sites.some((site) => `.${bare(host)}`.endsWith(`.${site}`) || site.endsWith(`.${bare(host)}`));
    const own: Login = {
      cookies: left.cookies.filter(({ domain }) => isOwn(domain)),
      local: Object.fromEntries(Object.entries(left.local).filter(([origin]) => isOwn(new URL(origin).hostname))),
    };
    return this.change(base.name, (now) =>
      now?.signedInAt === base.signedInAt ? { ...now, ...merge(base, own, now) } : now,
    );
  }

  /** Returns whether the profile existed. */
  async delete(name: string): Promise<boolean> {
    const versions = await this.versions(name);
    for (const version of versions) await this.store.backend.delete(this.key(name, version));
    return versions.length > 0;
  }

  private async change(name: string, edit: (now: Profile | undefined) => Profile | undefined): Promise<void> {
    for (;;) {
      const { profile, versions } = await this.latest(name);
      const next = edit(profile);
      if (JSON.stringify(next) === JSON.stringify(profile)) return;
      const key = this.key(name, (versions.at(-1) ?? 0) + 1);
      if (JSON.stringify(await this.store.writeOnce(key, next)) !== JSON.stringify(next)) continue;
      for (const old of versions.slice(0, 1 - KEPT_VERSIONS)) await this.store.backend.delete(this.key(name, old));
      return;
    }
  }

  private async latest(name: string): Promise<{ profile?: Profile; versions: number[] }> {
    const versions = await this.versions(name);
    const last = versions.at(-1);
    if (last === undefined) return { versions };
    const profile = await this.store.read<Profile>(this.key(name, last));
    if (!profile) return this.latest(name);
    if (profile.format === PROFILE_FORMAT) return { profile, versions };
    throw new UsageError(`The saved login "${name}" needs a newer Perdure.`);
  }

  private async versions(name: string): Promise<number[]> {
    const keys = await this.store.backend.list(this.folder(name));
    return keys
      .map((key) => Number(key.split("/").at(-1)))
      .filter(Number.isInteger)
      .sort((a, b) => a - b);
  }

  private folder(name: string): string {
    return `profiles/${this.store.cipher.digest(name)}`;
  }

  private key(name: string, version: number): string {
    return `${this.folder(name)}/${version}`;
  }
}

/** `login`, with the items that were left out of it taken from `base`. */
export function completed(login: Login, base: Login): Login {
  return login.partial ? merge({ cookies: [], local: {} }, login, base) : login;
}

/** `theirs`, with what `ours` has changed since `base`. A removal does not undo a newer value of theirs. */
export function merge(base: Login, ours: Login, theirs: Login): Login {
  const origins = new Set([...Object.keys(ours.local), ...Object.keys(theirs.local)]);
  const itemsAt = (origin: string) =>
    mergeLists(
      [base, ours, theirs].map(({ local }) => local[origin] ?? []),
      ([key]) => key,
      ([, value]) => value,
    );
  return {
    cookies: mergeLists(
      [base, ours, theirs].map(({ cookies }) => cookies),
      ({ name, domain, path, partitionKey }) => JSON.stringify([name, domain, path, partitionKey?.topLevelSite]),
      ({ value }) => value,
      (cookie, other) => cookie.expires > other.expires,
    ),
    local: Object.fromEntries([...origins].map((origin) => [origin, itemsAt(origin)])),
  };
}

function mergeLists<T>(
  lists: T[][],
  keyOf: (item: T) => string,
  valueOf: (item: T) => string,
  outlasts?: (item: T, other: T) => boolean,
): T[] {
  const [base = new Map<string, T>(), ours = base, theirs = base] = lists.map(
    (list) => new Map(list.map((item) => [keyOf(item), item])),
  );
  const same = (a: T | undefined, b: T | undefined) => a !== undefined && b !== undefined && valueOf(a) === valueOf(b);
  for (const [key, item] of ours) {
    const other = theirs.get(key);
    if (!same(item, base.get(key)) || (other && same(item, other) && outlasts?.(item, other))) theirs.set(key, item);
  }
  for (const [key, item] of base) if (!ours.has(key) && same(item, theirs.get(key))) theirs.delete(key);
  return [...theirs.values()];
}

const bare = (domain: string) => domain.replace(/^\./, "");
