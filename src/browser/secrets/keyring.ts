import { clip } from "../../base/text.js";
import type { AuditEntry } from "../../loop/audit.js";
import type { HostAndPort } from "../../loop/policy/domains.js";
import { SealingKey } from "../../store/sealing-key.js";
import { PageError } from "../cdp/errors.js";
import { Redactor, type Hidden } from "./redactor.js";
import type { SecretHosts } from "./secret-hosts.js";
import { Codes } from "./totp.js";

const PLACEHOLDER = /\{\{\s*(secret|totp)\s*:\s*([^{}]{0,100}?)\s*\}\}/g;
/** A shorter password that nobody declared could be a word of the page, or only half typed. */
const SHORTEST_LEARNT = 6;
const MAX_LEARNT = 20;
/** A longer request is searched for the usual encodings of a secret, and not for every spelling. */
const MAX_SEARCHED_BYTES = 2 ** 20;

export interface Secret {
  name: string;
  value: string;
  hosts: SecretHosts;
  /** It is also this user's password for HTTP authentication. */
  httpUser?: string;
}

export type SecretUse = Pick<Extract<AuditEntry, { type: "secret" }>, "name" | "use" | "host" | "at">;

export function placeholdersIn(text: string): { kind: string; name: string }[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, kind = "", name = ""]) => ({ kind, name }));
}

/** The secrets of the task that holds a browser. Gives each only to its own hosts, and redacts it from output. */
export class Keyring {
  /** Replaced whenever there is something more to hide. */
  redactor = new Redactor([]);
  /** For what a person types, which may be a password and must pass through history unreadable. */
  readonly sealingKey = new SealingKey();
  /** Awaited before a page is given a secret, with the hosts that it may be passed on to. */
  beforeGiving: (hosts: SecretHosts) => Promise<void> = async () => undefined;
  /** Told when a host turns an HTTP login down. */
  onLoginRefused: (name: string, host: string) => Promise<unknown> = async () => undefined;
  private secrets: (Secret & { codes: Codes | undefined })[] = [];
  private hidden: Hidden[] = [];
  private learnt: Hidden[] = [];
  private unsent: Hidden[] = [];
  /** The values that pages have been given, each with a redactor that finds it in requests. */
  private readonly given = new Map<string, { name: string; hosts: SecretHosts; finder: Redactor }>();
  private readonly typedByModel = new Set<string>();
  /** What the model has typed in password fields. It is no secret from the model, but is one from an approver. */
  readonly modelsPasswords = new Set<string>();
  private record: (use: SecretUse) => Promise<void> = async () => undefined;

  /** @param record if it throws, the secret is not used */
  open(secrets: readonly Secret[], record: (use: SecretUse) => Promise<void>): void {
    this.secrets = secrets.map((secret) => ({ ...secret, codes: Codes.of(secret.value) }));
    this.record = record;
    for (const { name, value, codes } of this.secrets) {
      for (const form of [value, codes?.seed ?? value]) this.hide(form, `{{secret:${name}}}`);
    }
  }

  get hidesAnything(): boolean {
    return this.hidden.length + this.learnt.length > 0;
  }

  get hasSecrets(): boolean {
    return this.secrets.length > 0;
  }

  get hasLogins(): boolean {
    return this.secrets.some(({ httpUser }) => httpUser !== undefined);
  }

  readonly redact = (text: string): string => this.redactor.redact(text);

  /** Registers a secret that was typed in an earlier browser, since the site's pages may still show it. */
  recall({ name, use, at }: SecretUse): void {
    const secret = this.secrets.find((each) => each.name === name);
    if (!secret || use === "basic") return;
    const code = use === "totp" ? secret.codes?.at(Date.parse(at)) : undefined;
    if (code) this.hide(code, `{{totp:${name}}}`);
    this.noteGiven(secret, code ?? secret.value);
  }

  /** The model knows what it has typed itself, so there is no use in hiding that from it. */
  noteTyped(text: string): void {
    if (text.length <= 200) this.typedByModel.add(text);
  }

  /** Hides a password that was entered by other means, such as by a person at the browser. */
  learn(value: string): void {
    if (this.typedByModel.has(value)) return void this.modelsPasswords.add(value);
    if (value.length < SHORTEST_LEARNT || value.length > 200 || /^(.)\1*$/.test(value)) return;
    if (this.redactor.find(value).some(({ start, end }) => end - start === value.length)) return;
    this.learnt = [...this.learnt.slice(1 - MAX_LEARNT), { value, label: "••••••" }];
    this.renewRedactor();
  }

  /** Hides the password that a person is typing. `before` is the part that they had already typed. */
  expect(value: string, before: string): void {
    const longer = value.startsWith(before) && before.length < SHORTEST_LEARNT;
    const kept = this.learnt.filter((each) => !longer || each.value !== before).slice(1 - MAX_LEARNT);
    this.learnt = [...kept, { value, label: "••••••" }];
    this.renewRedactor();
  }

  /** Hides the characters of a code that has one field for each. For any longer, that would hide a quantity of 1 too. */
  hideUntilSent(characters: string[]): void {
    this.unsent = characters.map((value) => ({ value, label: "••••••" }));
    this.renewRedactor();
  }

  /** For when a submission has been let go. */
  noteSent(): void {
    if (this.unsent.length > 0) this.hideUntilSent([]);
  }

  /** @throws PageError unless each secret in `template` belongs to all of these addresses */
  check(template: string, ...addresses: string[]): void {
    for (const { kind, name } of placeholdersIn(template)) {
      const secret = this.named(name);
      const strange = addresses.find((address) => !isWeb(address) || !secret.hosts.has(new URL(address)));
      if (strange !== undefined) throw new PageError(`Not typed: ${whyNotFor(secret, strange)}`);
      if (kind === "totp" && !secret.codes) throw new PageError(`${name} is not a seed for one-time codes.`);
    }
  }

  /**
   * Returns `template` with its secrets filled in, for the document at `address`.
   * @param page identifies the document, so that no two documents get the same one-time code
   */
  async fillIn(template: string, address: string, page: string): Promise<string> {
    this.check(template, address);
    const values: string[] = [];
    for (const { kind, name } of placeholdersIn(template)) {
      const secret = this.named(name);
      const { value: own, codes } = secret;
      const time = kind === "totp" ? await codes?.freshTime(page) : undefined;
      const value = codes && time !== undefined ? codes.at(time) : own;
      const use = time === undefined ? "typed" : "totp";
      await this.record({ name, use, host: new URL(address).host, at: new Date(time ?? Date.now()).toISOString() });
      this.hide(value, `{{${kind}:${name}}}`);
      this.noteGiven(secret, value);
      await this.beforeGiving(secret.hosts);
      values.push(value);
    }
    return template.replace(PLACEHOLDER, () => values.shift() ?? "");
  }

  /** @throws PageError if the host has a login, but the login would cross the network unencrypted */
  async loginFor(origin: URL): Promise<{ username: string; password: string } | undefined> {
    const logins = this.secrets.filter(({ httpUser }) => httpUser !== undefined);
    const secret = logins.find(({ hosts }) => hosts.has(origin));
    const withheld = secret ? undefined : logins.find(({ hosts }) => hosts.lacksHttps(origin));
    if (withheld) throw new PageError(`The HTTP sign-in was not answered: ${whyNotFor(withheld, origin.href)}`);
    if (secret?.httpUser === undefined) return undefined;
    await this.record({ name: secret.name, use: "basic", host: origin.host, at: new Date().toISOString() });
    return { username: secret.httpUser, password: secret.value };
  }

  async noteLoginRefused(origin: URL): Promise<void> {
    const secret = this.secrets.find(({ httpUser, hosts }) => httpUser !== undefined && hosts.has(origin));
    if (secret) await this.onLoginRefused(secret.name, origin.host);
  }

  /** Whether a page has been given a secret that may not go to `url`. */
  guardsAgainst(url: URL): boolean {
    return [...this.given.values()].some(({ hosts }) => !hosts.has(url));
  }

  /** Like `guardsAgainst`, for a connection whose scheme is not known. */
  guardsAgainstPlace(place: HostAndPort): boolean {
    return [...this.given.values()].some(({ hosts }) => !hosts.domains.has(place));
  }

  /** The name of a secret that a page was given, that is in one of `contents`, and that may not go to `url`. */
  strayIn(url: URL, ...contents: (string | Buffer)[]): string | undefined {
    const holds = (finder: Redactor, content: string | Buffer) =>
      finder.find(content.slice(0, MAX_SEARCHED_BYTES).toString()).length > 0 ||
      (typeof content !== "string" && finder.occursIn(content));
    return [...this.given.values()].find(
      ({ hosts, finder }) => !hosts.has(url) && contents.some((content) => holds(finder, content)),
    )?.name;
  }

  private noteGiven({ name, hosts }: Secret, value: string): void {
    // A PIN or a one-time code would be found by chance inside longer numbers.
    const finder = new Redactor([{ value, label: name, wholeNumber: /^\d{1,8}$/.test(value) }]);
    this.given.set(`${name} ${value}`, { name, hosts, finder });
  }

  private hide(value: string, label: string): void {
    if (this.hidden.some((each) => each.value === value)) return;
    this.hidden.push({ value, label });
    this.renewRedactor();
  }

  private renewRedactor(): void {
    this.redactor = new Redactor([...this.hidden, ...this.learnt, ...this.unsent]);
  }

  private named(name: string): Keyring["secrets"][number] {
    const secret = this.secrets.find((each) => each.name === name);
    if (secret) return secret;
    const names = this.secrets.map((each) => each.name).join(", ") || "none";
    throw new PageError(`There is no secret ${JSON.stringify(clip(name, 100))}. The task has ${names}.`);
  }
}

const isWeb = (address: string) => /^https?:/.test(address) && URL.canParse(address);

function whyNotFor({ name, hosts }: Secret, address: string): string {
  const url = isWeb(address) ? new URL(address) : undefined;
  if (url && hosts.lacksHttps(url))
    return (
      `${name} is given only over HTTPS, and ${url.origin} is not encrypted. Use the site's https address. ` +
      `If it has none, the secret's owner must name its host as ${url.origin}.`
    );
  return `${name} is only for ${hosts.patterns.join(", ")}, and this would give it to ${url?.host ?? "a page that has no host"}.`;
}
