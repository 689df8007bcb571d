import type { AuditEntry } from "../../loop/audit.js";
import { placeOf, type Domains } from "../../loop/domains.js";
import { clip } from "../../loop/text.js";
import { Letterbox } from "../../store/envelope.js";
import { PageError } from "../errors.js";
import { Redactor, type Hidden } from "./redactor.js";
import { Codes } from "./totp.js";

const PLACEHOLDER = /\{\{\s*(secret|totp)\s*:\s*([^{}]{0,100}?)\s*\}\}/g;
/** A shorter password that nobody declared could be a word of the page, or only half typed. */
const SHORTEST_LEARNT = 6;
const MAX_LEARNT = 20;

export interface Secret {
  name: string;
  value: string;
  hosts: Domains;
  /** It is also this user's password for HTTP authentication. */
  httpUser?: string;
}

export type SecretUse = Pick<Extract<AuditEntry, { type: "secret" }>, "name" | "use" | "host" | "at">;

export function placeholdersIn(text: string): { kind: string; name: string }[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, kind = "", name = ""]) => ({ kind, name }));
}

/** The secrets of the task that holds a browser: it gives each to its own hosts, and takes them out of all that leaves. */
export class Keyring {
  /** Replaced whenever there is something more to hide. */
  redactor = new Redactor([]);
  /** For what a person types, which may be a password and must pass through history unreadable. */
  readonly letterbox = new Letterbox();
  private secrets: (Secret & { codes: Codes | undefined })[] = [];
  private hidden: Hidden[] = [];
  private learnt: Hidden[] = [];
  /** What has been given to a page, by the secret's name. */
  private readonly given = new Map<string, Redactor>();
  private readonly typedByModel = new Set<string>();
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

  get hasLogins(): boolean {
    return this.secrets.some(({ httpUser }) => httpUser !== undefined);
  }

  readonly redact = (text: string): string => this.redactor.redact(text);

  /** A code that was typed in an earlier browser may still be on the page. */
  recall({ name, use, at }: SecretUse): void {
    const code = use === "totp" && this.secrets.find((each) => each.name === name)?.codes?.at(Date.parse(at));
    if (code) this.hide(code, `{{totp:${name}}}`);
  }

  /** The model knows what it has typed itself, so there is no use in hiding that from it. */
  noteTyped(text: string): void {
    if (text.length <= 200) this.typedByModel.add(text);
  }

  /** Takes in a password that was entered by other means, as by a person at the browser. */
  learn(value: string): void {
    if (value.length < SHORTEST_LEARNT || value.length > 200 || /^(.)\1*$/.test(value)) return;
    if (
      this.typedByModel.has(value) ||
      this.redactor.find(value).some(({ start, end }) => end - start === value.length)
    )
      return;
    this.learnt = [...this.learnt.slice(1 - MAX_LEARNT), { value, label: "••••••" }];
    this.redactor = new Redactor([...this.hidden, ...this.learnt]);
  }

  /** A person is about to have typed this password. It replaces what they had typed of it before. */
  expect(value: string, before: string): void {
    const longer = value.startsWith(before) && before.length < SHORTEST_LEARNT;
    const kept = this.learnt.filter((each) => !longer || each.value !== before).slice(1 - MAX_LEARNT);
    this.learnt = [...kept, { value, label: "••••••" }];
    this.redactor = new Redactor([...this.hidden, ...this.learnt]);
  }

  /** @throws PageError unless each secret in `template` belongs to all of these addresses */
  check(template: string, ...addresses: string[]): void {
    for (const { kind, name } of placeholdersIn(template)) {
      const secret = this.named(name);
      const strange = addresses.find((address) => !isWeb(address) || !secret.hosts.has(placeOf(new URL(address))));
      if (strange !== undefined) {
        const where = isWeb(strange) ? new URL(strange).host : "a page that has no host";
        throw new PageError(
          `Not typed: ${name} is only for ${secret.hosts.patterns.join(", ")}, and this would give it to ${where}.`,
        );
      }
      if (kind === "totp" && !secret.codes) throw new PageError(`${name} is not a seed for one-time codes.`);
    }
  }

  /**
   * `template` with its secrets filled in, for the document at `address`.
   * @param page tells that document from the next
   */
  async fillIn(template: string, address: string, page: string): Promise<string> {
    this.check(template, address);
    const values: string[] = [];
    for (const { kind, name } of placeholdersIn(template)) {
      const { value: own, codes } = this.named(name);
      const time = kind === "totp" ? await codes?.freshTime(page) : undefined;
      const value = codes && time !== undefined ? codes.at(time) : own;
      const use = time === undefined ? "typed" : "totp";
      await this.record({ name, use, host: new URL(address).host, at: new Date(time ?? Date.now()).toISOString() });
      this.hide(value, `{{${kind}:${name}}}`);
      this.noteGiven(name, value);
      values.push(value);
    }
    return template.replace(PLACEHOLDER, () => values.shift() ?? "");
  }

  async loginFor(origin: URL): Promise<{ username: string; password: string } | undefined> {
    const secret = this.secrets.find(({ httpUser, hosts }) => httpUser !== undefined && hosts.has(placeOf(origin)));
    if (secret?.httpUser === undefined) return undefined;
    await this.record({ name: secret.name, use: "basic", host: origin.host, at: new Date().toISOString() });
    return { username: secret.httpUser, password: secret.value };
  }

  /** The name of a secret that a page was given, and that this request would carry to another host. */
  strayIn(url: URL, body: string): string | undefined {
    return this.secrets.find(({ name, hosts }) => {
      const redactor = hosts.has(placeOf(url)) ? undefined : this.given.get(name);
      return redactor !== undefined && redactor.find(`${url.href} ${body.slice(0, 1 << 20)}`).length > 0;
    })?.name;
  }

  private noteGiven(name: string, value: string): void {
    // A short one would be found by chance, in some number that has nothing to do with it.
    if (value.length < SHORTEST_LEARNT || /^\d{1,8}$/.test(value)) return;
    this.given.set(name, new Redactor([{ value, label: name }]));
  }

  private hide(value: string, label: string): void {
    if (this.hidden.some((each) => each.value === value)) return;
    this.hidden.push({ value, label });
    this.redactor = new Redactor([...this.hidden, ...this.learnt]);
  }

  private named(name: string): Keyring["secrets"][number] {
    const secret = this.secrets.find((each) => each.name === name);
    if (secret) return secret;
    const names = this.secrets.map((each) => each.name).join(", ") || "none";
    throw new PageError(`There is no secret ${JSON.stringify(clip(name, 100))}. The task has ${names}.`);
  }
}

const isWeb = (address: string) => /^https?:/.test(address) && URL.canParse(address);
