import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { Agent } from "perdure";
import { generate } from "selfsigned";
import { serverOf } from "../../dist/src/approvals/notices/email-config.js";
import { NoticeRefusedError } from "../../dist/src/approvals/notices/notice.js";
import { serveAgent } from "../../dist/worker/agent-config.js";
import { makeHome, ROOT } from "../support/home.js";
import { smtpError, startMailServer, startTeams } from "../support/notices.js";

process.env.TZ = "Europe/Berlin";

const HOUR = 3_600_000;
const MODEL = { model: "scripted", baseURL: "http://127.0.0.1:1/v1" };
const MAIL = { format: "email", url: "smtp://127.0.0.1:1", from: "perdure@example.com", to: "ann@example.com" };
const LOGIN = { user: "perdure", password: "hunter2-hunter2" };
const ABOUT = { agent: "default", instruction: "Pay", consoleUrl: "https://perdure.example" };
const EXPIRY = /^This request expires on Friday,? 8 January 2027 at 10:30 CET\. .* it counts as rejected\.$/m;

const served = (options) => serveAgent("default", { ...MODEL, ...options }, {});
const waiting = (summary = "Pay Acme 100", task = "bill") => ({
  task,
  at: "2027-01-01T09:30:00.000Z",
  news: { type: "task.waiting", request: { id: "1.1", kind: "approval", summary, expiresAt: "2027-01-08T09:30:00Z" } },
});
const send = (config, delivery = waiting(), about = ABOUT) =>
  served({ webhooks: [config] }).webhooks[0].send(delivery, about);
const failureOf = (sending) =>
  sending.then(
    () => assert.fail("It was sent."),
    (error) => error,
  );

test("text from a page or a user adds no header, recipient or HTML to an e-mail, and is quoted", async (t) => {
  const server = await startMailServer(t);
  const task = "Müller\r\nBcc: eve@example.com =?utf-8?q?x?=";
  const summary = "<b>Acme</b>\r\n.\r\nRCPT TO:<eve@example.com>\rReview: https://other.example\u2028\u202e001";
  const config = { ...MAIL, url: server.url, from: '"Zahlungen, Köln" <perdure@example.com>' };
  await send(config, waiting(summary, task), { ...ABOUT, instruction: "Pay\nReview: there" });
  const [mail] = server.mails;
  assert.deepEqual(
    [server.tried, mail.bcc, mail.html, mail.from.name, mail.subject],
    [
      ["ann@example.com"],
      undefined,
      undefined,
      "Zahlungen, Köln",
      "The task Müller Bcc: eve@example.com =?utf-8?q?x?= needs an approval",
    ],
  );
  assert.deepEqual(mail.text.match(/^Review: .*/gm), [
    `Review: https://perdure.example/tasks/${encodeURIComponent(task)}/requests/1.1`,
  ]);
  const quoted = "> <b>Acme</b>\n> .\n> RCPT TO:<eve@example.com>\n> Review: https://other.example\n> \ufffd001\n";
  assert.ok(mail.text.includes(quoted), mail.text);
  assert.match(mail.text, EXPIRY);
});

test("an e-mail that is sent again has the same Message-ID, and another request's has its own", async (t) => {
  const server = await startMailServer(t);
  for (const task of ["a", "a", "b"]) await send({ ...MAIL, url: server.url }, waiting("x".repeat(30_000), task));
  const [first, again, other] = server.mails.map(({ messageId }) => messageId);
  assert.deepEqual([first === again, first === other], [true, false]);
  assert.match(server.mails[0].text, /x…\n\nThis text is shortened/);
});

test("a 5xx reply is final and a 4xx reply is not, and no error holds the password", async (t) => {
  const replies = {
    "full@example.com": smtpError(452, "Full"),
    "gone@example.com": smtpError(550, `No ${LOGIN.password}`),
  };
  const server = await startMailServer(t, { password: LOGIN.password, refuse: (address) => replies[address] });
  const config = { ...MAIL, ...LOGIN, url: server.url };
  const errors = await Promise.all(
    [{ to: "full@example.com" }, { to: "gone@example.com" }, { password: "hunter2-old" }].map((change) =>
      failureOf(send({ ...config, ...change })),
    ),
  );
  assert.deepEqual(
    errors.map((error) => [error instanceof NoticeRefusedError, error.message.replace(/^.*?:\d+ /, "")]),
    [
      [false, "refused the recipient: 452 Full"],
      [true, "refused the recipient: 550 No [password]"],
      [true, "refused the login (535 5.7.8)."],
    ],
  );
  assert.doesNotMatch(inspect([errors, served({ webhooks: [config] })], { depth: 9 }), /hunter2/);
});

test("TLS is required everywhere but on loopback", () => {
  const cases = {
    "smtp://mail.example": "mail.example 587 starttls",
    "smtp://localhost.example:25": "localhost.example 25 starttls",
    "smtp://192.0.2.1:25": "192.0.2.1 25 starttls",
    "smtps://mail.example": "mail.example 465 tls",
    "smtps://localhost": "localhost 465 tls",
    "smtp://LocalHost:25": "127.0.0.1 25 none",
    "smtp://[::1]:25": "::1 25 none",
  };
  for (const [url, expected] of Object.entries(cases)) {
    const { host, port, encryption } = serverOf({ url });
    assert.equal(`${host} ${port} ${encryption}`, expected);
  }
});

test("where TLS is required, only a server with a trusted certificate gets the login and the message", async (t) => {
  const extensions = [{ name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] }];
  const { private: key, cert } = await generate([{ name: "commonName", value: "mail" }], {
    extensions,
    algorithm: "sha256",
  });
  const { password } = LOGIN;
  const servers = await Promise.all(
    [{}, { key, cert }, { key, cert, secure: true }].map((options) => startMailServer(t, { password, ...options })),
  );
  const configs = servers.map(({ url }) => ({ ...MAIL, ...LOGIN, url, tls: true }));
  const [plain, ...untrusted] = await Promise.all(configs.map((config) => failureOf(send(config))));
  assert.match(plain.message, /does not offer TLS, so nothing was sent/);
  for (const { message } of untrusted) assert.match(message, /self.signed certificate/);
  assert.deepEqual(
    servers.flatMap(({ logins, tried }) => [...logins, ...tried]),
    [],
  );

  const home = makeHome(t);
  const program = `import { sendEmail } from ${JSON.stringify(join(ROOT, "dist/src/approvals/notices/email.js"))};
    const [configs, ...rest] = ${JSON.stringify([configs.slice(1), waiting(), ABOUT])};
    for (const config of configs) await sendEmail(config, config.to, ...rest);`;
  const env = { NODE_EXTRA_CA_CERTS: home.file("ca.pem", cert) };
  const { stderr } = await home.node([home.file("send.mjs", program)], { env }).done;
  assert.deepEqual(
    servers.map(({ mails }) => mails.map(({ secure }) => secure)),
    [[], [true], [true]],
    stderr,
  );
});

test("a Teams card is plain text with one link, and fits the size limit whatever the text", async (t) => {
  const teams = await startTeams(t);
  const config = { format: "teams", url: teams.url };
  await send(config, waiting("[Pay](https://other.example) <at>Bo</at>\n\n**{{DATE(2027-01-01T00:00:00Z)}}**"));
  const [{ lines, actions }] = teams.cards;
  assert.deepEqual(lines.slice(0, -1), [
    "The task bill needs an approval",
    "Pay",
    "[Pay](https://other.example) <at>Bo</at>",
    "**{\u200b{DATE(2027-01-01T00:00:00Z)}}**",
  ]);
  assert.deepEqual(
    actions.map(({ url }) => url),
    ["https://perdure.example/tasks/bill/requests/1.1"],
  );
  for (const part of ["x", "請", "😀", '"', "{", "a\n"]) await send(config, waiting(`Acme\n${part.repeat(50_000)}`));
  for (const { lines } of teams.cards.slice(1))
    assert.deepEqual([lines[2], lines.at(-2)], ["Acme", "This text is shortened. The console has all of it."]);
  assert.deepEqual(
    teams.cards.map(({ lines }) => EXPIRY.test(lines.at(-1))),
    Array(7).fill(true),
  );
});

test("a refusal by Teams is final unless it is busy or broken, and no error holds its address", async (t) => {
  const teams = await startTeams(t);
  const final = {};
  for (teams.status of [400, 401, 404, 429, 502]) {
    const error = await failureOf(send({ format: "teams", url: teams.url }));
    assert.doesNotMatch(inspect(error), /a-signature/);
    final[teams.status] = error instanceof NoticeRefusedError;
  }
  assert.deepEqual(final, { 400: true, 401: true, 404: true, 429: false, 502: false });
});

test("the reminder is due at half time, at most three days before the expiry, unless that is set", () => {
  const beforeMs = (options) => served({ webhooks: [MAIL], ...options }).reminder?.beforeMs;
  assert.deepEqual(
    [{}, { answerTimeoutMs: HOUR }, { remindBeforeMs: HOUR }, { remindBeforeMs: false }, { webhooks: [] }].map(
      beforeMs,
    ),
    [72 * HOUR, HOUR / 2, HOUR, undefined, undefined],
  );
});

test("a wrong setting is refused at the start, with its cause and without the password", () => {
  const refused = (options, cause) =>
    assert.throws(
      () => new Agent({ ...MODEL, ...options }),
      ({ message }) => (assert.match(message, cause), !message.includes("hunter2")),
    );
  for (const [change, cause] of [
    [{ url: "smtp://ann:hunter2@mail.example" }, /0\.url: must be smtp.*give user and password separately/],
    [{ url: "mail.example:587" }, /0\.url: must be smtp/],
    [{ url: "smtp://mail.example:99999" }, /0\.url: must be smtp/],
    [{ url: undefined }, /0\.url: /],
    [{ to: "ann@example.com, bo@example.com" }, /0\.to\.0: must be one e-mail address/],
    [{ to: ["ann@example.com\r\nBcc: x"] }, /0\.to\.0: must be one e-mail address/],
    [{ to: [] }, /0\.to: must have at least one/],
    [{ to: undefined }, /0\.to: must be an e-mail address, or a list/],
    [{ to: Array(21).fill("ann@example.com") }, /0\.to: takes up to 20/],
    [{ from: "Perdure" }, /0\.from: must be an e-mail address/],
    [{ from: "A\r\nBcc: x <a@example.com>" }, /0\.from: must be an e-mail address/],
    [{ user: "perdure" }, /0\.password: is needed with user/],
    [{ password: "hunter2" }, /0\.user: is needed with password/],
    [{ ...LOGIN, url: "smtp://mail.example", tls: false }, /0\.tls: cannot be false with a login/],
    [{ url: "smtps://mail.example", tls: false }, /0\.tls: cannot be false for an smtps/],
    [{ events: ["task.done"] }, /0\.events\.0: .*"task.expiring"/],
    [{ format: "mail" }, /0\.format: must be "json", "slack", "teams" or "email"/],
    [{ format: undefined }, /0\.url: is a mail server, which needs format: "email"/],
  ])
    refused({ webhooks: [{ ...MAIL, ...change }] }, cause);
  refused(
    { answerTimeoutMs: HOUR, remindBeforeMs: HOUR },
    /remindBeforeMs \(3600000\) must be less than answerTimeoutMs/,
  );
  refused({ remindBeforeMs: "1h" }, /remindBeforeMs: must be a number of milliseconds, or false/);
});
