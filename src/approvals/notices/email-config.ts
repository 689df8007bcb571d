import ipaddr from "ipaddr.js";
import { z } from "zod";
import { clip } from "../../base/text.js";
import { WEBHOOK_EVENTS, type WebhookEventType } from "../../loop/webhook-events.js";

const MAX_RECIPIENTS = 20;

/** An entry of an agent's `webhooks` that sends e-mail. */
export interface EmailConfig {
  format: "email";
  /** The mail server: `smtp://host` (port 587, STARTTLS) or `smtps://host` (port 465), with a port if it has another. */
  url: string;
  /** The sender: an address, or `Name <address>`. */
  from: string;
  /** Up to 20 addresses. Each gets a message of its own. */
  to: string | string[];
  /** The name with which to sign in to the mail server. @default no login */
  user?: string;
  /** Required with `user`. */
  password?: string;
  /** Whether to encrypt the connection and check the server's certificate. @default true, except for `smtp://` on loopback */
  tls?: boolean;
  /** What to send. @default ["task.waiting", "task.expiring"] */
  events?: WebhookEventType[];
}

export const eventsSchema = z.array(z.enum(WEBHOOK_EVENTS)).min(1, "must name at least one event").optional();

const isAddress = (text: string) => text.length <= 254 && z.regexes.html5Email.test(text);
const quoted = (input: unknown) => JSON.stringify(clip(String(input), 100));

export function senderOf(from: string): { name: string; address: string } {
  const [, name = "", address = from] = /^([^<>\p{Cc}]*)<(.*)>$/u.exec(from) ?? [];
  return { name: name.trim().replace(/^"(.*)"$/, "$1"), address };
}

/** Where to connect, and whether TLS begins at once, after STARTTLS or never. */
export function serverOf({ url, tls }: Pick<EmailConfig, "url" | "tls">) {
  const { protocol, hostname, port } = new URL(url);
  const name = hostname.replace(/^\[|\]$/g, "").toLowerCase();
  const isLoopback = ipaddr.isValid(name) ? ipaddr.process(name).range() === "loopback" : name === "localhost";
  const encryption = protocol === "smtps:" ? "tls" : (tls ?? !isLoopback) ? "starttls" : "none";
  // With no certificate to check, a wrong answer from DNS for localhost would take the password off this machine.
  const host = name === "localhost" && encryption === "none" ? "127.0.0.1" : name;
  return { host, port: Number(port) || (encryption === "tls" ? 465 : 587), encryption, isLoopback } as const;
}

const address = z.string().refine(isAddress, {
  error: ({ input }) => `must be one e-mail address, such as ann@example.com, not ${quoted(input)}`,
});

export const emailSchema = z
  .strictObject({
    format: z.literal("email"),
    // A mistaken address may hold the password, so no message quotes it.
    url: z
      .string()
      .refine((url) => /^smtps?:\/\/([\w.-]+|\[[\da-f:.]+\])(:[1-9]\d*)?\/?$/i.test(url) && URL.canParse(url), {
        error:
          "must be smtp://host:port or smtps://host:port, with no login or path; give user and password separately",
        abort: true,
      }),
    from: z.string().refine((from) => isAddress(senderOf(from).address), {
      error: ({ input }) => `must be an e-mail address, or a name and <address>, not ${quoted(input)}`,
    }),
    to: z.preprocess(
      (given) => (typeof given === "string" ? [given] : given),
      z
        .array(address, "must be an e-mail address, or a list of them")
        .min(1, "must have at least one address")
        .max(MAX_RECIPIENTS, `takes up to ${MAX_RECIPIENTS} addresses; for more, use a mailing list`),
    ),
    user: z.string().min(1, "is empty").optional(),
    password: z.string().min(1, "is empty").optional(),
    tls: z.boolean().optional(),
    events: eventsSchema,
  })
  .superRefine(({ url, user, password, tls }, context) => {
    const refuse = (option: string, message: string) => context.addIssue({ code: "custom", path: [option], message });
    const { encryption, isLoopback } = serverOf({ url, tls });
    if (user && password === undefined) refuse("password", "is needed with user");
    if (password && user === undefined) refuse("user", "is needed with password");
    if (tls === false && encryption === "tls") refuse("tls", "cannot be false for an smtps:// address");
    if (password && encryption === "none" && !isLoopback)
      refuse("tls", "cannot be false with a login, as the password would cross the network unencrypted");
  });
