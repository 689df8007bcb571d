import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { placeholdersIn, type Secret } from "../browser/secrets/keyring.js";
import { SecretHosts } from "../browser/secrets/secret-hosts.js";
import { Codes } from "../browser/secrets/totp.js";
import type { Task } from "../loop/task.js";
import { within } from "../system/change-notifier.js";

const MAX_SECRETS = 50;
const MAX_LENGTH = 1000;
const VAULT_TIMEOUT_MS = 30_000;

/** One of an agent's `secrets`: where its value comes from, and which hosts may get it. */
export interface SecretConfig {
  /**
   * The only hosts that get the secret: `bank.example`, `*.bank.example`, `localhost:3000`. They must use HTTPS, except
   * on loopback or where the pattern says `http://`.
   */
  hosts: string[];
  /** Gives the secret, as a task begins and whenever it gets a browser. @default the worker's variable of that name */
  value?: () => string | undefined | Promise<string | undefined>;
  /** The user name to send with the secret when one of the hosts asks for HTTP authentication. @default none */
  httpUser?: string;
}

export const secretsSchema = z
  .record(
    z.string(),
    z.strictObject({
      hosts: z.array(z.string()).min(1, "must name a host"),
      value: z.custom((value) => typeof value === "function", "must be a function that gives the secret").optional(),
      httpUser: z
        .string()
        .regex(/^[^:\p{C}]*$/u, "must be a name without a colon")
        .optional(),
    }),
  )
  .refine((secrets) => Object.keys(secrets).length <= MAX_SECRETS, `may have ${MAX_SECRETS} entries`);

/** An agent's secrets: their names, their hosts, and how to read their values. It keeps no value. */
export class SecretSources {
  readonly entries: (Omit<Secret, "value"> & { read: NonNullable<SecretConfig["value"]>; source: string })[];

  /** @throws UsageError for a bad name or host */
  constructor(configs: Record<string, SecretConfig> = {}, env: NodeJS.ProcessEnv = {}) {
    this.entries = Object.entries(configs).map(([name, { hosts, value, httpUser }]) => {
      if (!/^[a-z_]\w{0,99}$/i.test(name))
        throw new UsageError(
          "A secret's name is that of a variable, such as BANK_PASSWORD: letters, digits and underscores.",
        );
      const source = value ? "its function gave nothing" : `the variable ${name} is not set where the task runs`;
      return { name, hosts: new SecretHosts(hosts), httpUser, read: value ?? (() => env[name]), source };
    });
  }

  /** @throws UsageError that names the secret which cannot be had */
  read(): Promise<Secret[]> {
    return Promise.all(
      this.entries.map(async ({ read, source, ...secret }) => {
        const missing = (why: string) => new UsageError(`The secret ${secret.name} is missing: ${why}.`);
        const reading = (async () => ({ value: await read() }))().catch((error: unknown) => {
          throw missing(`its function failed with "${clip(messageOf(error), 300)}"`);
        });
        const answer = await within(VAULT_TIMEOUT_MS, reading);
        if (!answer) throw missing(`its function took over ${VAULT_TIMEOUT_MS / 1000} seconds`);
        // A secret that was read from a file often ends with that file's newline, which no field would take.
        const value = typeof answer.value === "string" ? answer.value.replace(/[\r\n]+$/, "") : "";
        if (value.trim() === "") throw missing(source);
        if (value.length > MAX_LENGTH)
          throw new UsageError(`The secret ${secret.name} has over ${MAX_LENGTH} characters.`);
        return { ...secret, value };
      }),
    );
  }

  /** @throws UsageError unless every secret can be had, and the task names no other */
  async check({ instruction, startUrl = "" }: Pick<Task, "instruction" | "startUrl">): Promise<void> {
    if (placeholdersIn(startUrl).length > 0) throw new UsageError("A secret cannot go in the start page's address.");
    const secrets = await this.read();
    for (const { kind, name } of placeholdersIn(instruction)) {
      const secret = secrets.find((each) => each.name === name);
      const known = secrets.map((each) => each.name).join(", ") || "none";
      if (!secret)
        throw new UsageError(`The instruction names the secret ${name}, which the agent lacks. It has ${known}.`);
      if (kind === "totp" && !Codes.of(secret.value))
        throw new UsageError(
          `The secret ${name} is no seed for one-time codes. Give it in base32, or as an otpauth://totp/ address.`,
        );
    }
  }
}
