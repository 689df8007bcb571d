import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { z } from "zod";
import { startSite } from "./site.js";

export const smtpError = (responseCode, message) => Object.assign(new Error(message), { responseCode });

/**
 * A real SMTP server. `mails` has what it accepted, `tried` each recipient that it was offered, and `logins` each login.
 * @param refuse may return an `smtpError` for a recipient
 * @param password the one that it demands, if any. It repeats a wrong one in its refusal.
 */
export async function startMailServer(t, { refuse = () => undefined, password, ...options } = {}) {
  const [mails, tried, logins] = [[], [], []];
  const server = new SMTPServer({
    disableReverseLookup: true,
    closeTimeout: 1,
    allowInsecureAuth: true,
    authOptional: !password,
    disabledCommands: options.key ? [] : ["STARTTLS"],
    onAuth(login, _, done) {
      logins.push(login.username);
      const wrong = smtpError(535, `5.7.8 ${login.password} is wrong`);
      done(login.password === password ? null : wrong, { user: login.username });
    },
    onRcptTo: ({ address }, _, done) => (tried.push(address), done(refuse(address))),
    async onData(stream, { envelope, secure }, done) {
      const raw = await buffer(stream);
      const recipients = envelope.rcptTo.map(({ address }) => address);
      mails.push({ ...(await PostalMime.parse(raw)), raw: raw.toString(), recipients, secure });
      done();
    },
    ...options,
  });
  // A client that distrusts the certificate hangs up, which the server reports as an error.
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => new Promise((resolve) => server.close(resolve)));
  const url = `${options.secure ? "smtps" : "smtp"}://127.0.0.1:${server.server.address().port}`;
  return { url, mails, tried, logins, to: (address) => mails.filter(({ recipients }) => recipients.includes(address)) };
}

const TEAMS_BYTES = 28 * 1024;

/** The parts of Adaptive Cards 1.2 that are plain text, or a link. */
const textRun = z.strictObject({
  type: z.literal("TextRun"),
  text: z.string().min(1),
  weight: z.enum(["Lighter", "Default", "Bolder"]).optional(),
  size: z.enum(["Small", "Default", "Medium", "Large", "ExtraLarge"]).optional(),
  isSubtle: z.boolean().optional(),
});
const card = z.strictObject({
  $schema: z.string(),
  type: z.literal("AdaptiveCard"),
  version: z.enum(["1.2", "1.3", "1.4", "1.5"]),
  body: z.array(
    z.strictObject({
      type: z.literal("RichTextBlock"),
      inlines: z.array(textRun).min(1),
      spacing: z.enum(["None", "Small", "Default"]).optional(),
    }),
  ),
  actions: z.array(z.strictObject({ type: z.literal("Action.OpenUrl"), title: z.string(), url: z.url() })),
  msteams: z.strictObject({ width: z.literal("Full") }).optional(),
});
const attachment = z.strictObject({
  contentType: z.literal("application/vnd.microsoft.card.adaptive"),
  contentUrl: z.null(),
  content: card,
});
const teamsMessage = z.strictObject({ type: z.literal("message"), attachments: z.array(attachment).min(1) });

/**
 * A Teams workflow with the trigger "When a Teams webhook request is received". `cards` has the lines and the actions of
 * each card that it took. Set `status` to have it answer with that instead.
 */
export async function startTeams(t) {
  const teams = { cards: [], status: undefined };
  const statusOf = ({ query, headers, body, bytes }) => {
    if (query.get("sig") !== "a-signature" || headers.authorization) return 401;
    if (Math.max(bytes.length, body.length * 2) > TEAMS_BYTES) return 413;
    const { data } = teamsMessage.safeParse(JSON.parse(body));
    if (!data || headers["content-type"] !== "application/json") return 400;
    for (const { content } of data.attachments)
      teams.cards.push({ lines: content.body.map(({ inlines }) => inlines[0].text), actions: content.actions });
    return 202;
  };
  const path = "/workflows/1/triggers/manual/paths/invoke";
  const site = await startSite(t, {
    [`POST ${path}`]: (request, response) => void response.writeHead(teams.status ?? statusOf(request)).end(),
  });
  return Object.assign(teams, { url: `${site.url}${path}?api-version=1&sig=a-signature` });
}
