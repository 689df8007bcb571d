import type { NodemailerError } from "nodemailer";
import { clip, oneLine, printable } from "../../base/text.js";
import type { WebhookDelivery, WebhookEventType } from "../../loop/webhook-events.js";
import { senderOf, serverOf, type EmailConfig } from "./email-config.js";
import { digest, NoticeRefusedError, noticeOf, pathOf, SHORTENED, type Notice, type WebhookTask } from "./notice.js";

const MAX_TEXT = 20_000;
/** A server may scan a message before it accepts it, and giving up meanwhile would send a copy. */
const TIMEOUTS = { dnsTimeout: 15_000, connectionTimeout: 15_000, greetingTimeout: 30_000, socketTimeout: 60_000 };

/** @throws NoticeRefusedError for a 5xx reply, and any other error if the message should be sent again */
export async function sendEmail(
  config: EmailConfig,
  to: string,
  delivery: WebhookDelivery,
  about: WebhookTask,
  signal?: AbortSignal,
): Promise<void> {
  const { createTransport } = await import("nodemailer");
  const { host, port, encryption } = serverOf(config);
  const transport = createTransport({
    host,
    port,
    secure: encryption === "tls",
    requireTLS: encryption === "starttls",
    ignoreTLS: encryption === "none",
    auth: config.user ? { user: config.user, pass: config.password } : undefined,
    ...TIMEOUTS,
  });
  const from = senderOf(config.from);
  const notice = noticeOf(delivery, about);
  const { news, at } = delivery;
  const idOf = (type: WebhookEventType) => {
    const facts = [type, pathOf(delivery), "request" in news ? news.request.expiresAt : at, to.toLowerCase()];
    return `<${digest(JSON.stringify(facts)).slice(0, 32)}@${from.address.split("@")[1]}>`;
  };
  const first = news.type === "task.expiring" ? idOf("task.waiting") : undefined;
  try {
    await transport.sendMail({
      from,
      to: { name: "", address: to },
      // Mail programs keep a thread together only if its subject stays the same.
      subject: `${first ? "Re: " : ""}${notice.topic}`,
      text: textOf(notice),
      date: new Date(at),
      messageId: idOf(news.type),
      inReplyTo: first,
      references: first,
      // Exchange reads the second header. Both keep out-of-office replies away.
      headers: { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "OOF, AutoReply" },
      signal,
    });
  } catch (error) {
    throw failureOf(error as NodemailerError, config);
  } finally {
    transport.close();
  }
}

/** Perdure's own lines come first. Every line from elsewhere is quoted, so that none can pass for Perdure's link. */
function textOf({ headline, instruction, text, remarks, expiry, link }: Notice): string {
  const quoted = (part: string) => part.replace(/^/gm, "> ");
  const advice = link
    ? "You answer on that page, after signing in. Opening it approves nothing, and neither does a reply to this e-mail."
    : 'Answer in the console or with the "perdure" command. A reply to this e-mail approves nothing.';
  const paragraphs = [
    `${headline}.`,
    expiry,
    link && `${link.label}: ${link.url}`,
    expiry && advice,
    instruction && `The instruction:\n${quoted(instruction)}`,
    `The ${expiry ? "request" : "result"}, which may quote the site:\n${quoted(clip(text, MAX_TEXT))}`,
    text.length > MAX_TEXT && SHORTENED,
    remarks.length > 0 && `What was sent:\n${quoted(remarks.join("\n"))}`,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

/** A new error with no `cause`, since the library's error may hold whatever the server has echoed. */
function failureOf(error: NodemailerError, config: EmailConfig): Error {
  const { host, port } = serverOf(config);
  const Failure = error.permanent ? NoticeRefusedError : Error;
  return new Failure(`The mail server at ${host}:${port} ${causeOf(error, config)}`);
}

function causeOf({ code, command, response, message }: NodemailerError, config: EmailConfig): string {
  // A reply to a login may repeat the password in any encoding, so only its status codes are kept.
  if (code === "EAUTH")
    return `refused the login (${/^\d{3}([ -]\d\.\d+\.\d+)?/.exec(response ?? "")?.[0] ?? "no code"}).`;
  const said = clip(printable(oneLine(withoutPassword(response ?? message, config))), 300);
  if (command === "STARTTLS" && response) return `does not offer TLS, so nothing was sent: ${said}`;
  if (!response) return `could not be used: ${said}`;
  return `refused the ${{ "MAIL FROM": "sender", "RCPT TO": "recipient" }[command ?? ""] ?? "message"}: ${said}`;
}

function withoutPassword(text: string, { user, password }: EmailConfig): string {
  if (!password) return text;
  const encoded = [`\0${user}\0${password}`, password].map((each) => Buffer.from(each).toString("base64"));
  return [...encoded, password].reduce((rest, form) => rest.replaceAll(form, "[password]"), text);
}
