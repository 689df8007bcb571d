import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { deliverNotice } from "../../dist/src/approvals/notices/deliver.js";
import { serveAgent } from "../../dist/worker/agent-config.js";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { ADMIN, personsBrowser, serve } from "../support/console.js";
import { makeHome, nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { smtpError, startMailServer, startTeams } from "../support/notices.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const HOUR = 3_600_000;
const PASSWORD = "hunter2-hunter2";
const secret = `whsec_${randomBytes(32).toString("base64")}`;

/** Waits for the task and for each delivery that it began. Gives their histories by workflow id, the task's first. */
async function deliveriesOf(client, id) {
  const { workflow } = (await client.services.temporal()).client;
  const historyOf = async (each) => {
    await workflow.getHandle(each).result();
    return [each, (await workflow.getHandle(each).fetchHistory()).events];
  };
  const task = await historyOf(id);
  const children = task[1].flatMap((event) => event.startChildWorkflowExecutionInitiatedEventAttributes ?? []);
  return new Map([task, ...(await Promise.all(children.map(({ workflowId }) => historyOf(workflowId))))]);
}

async function decrypted(client, value) {
  if (typeof value !== "object" || value === null) return String(value);
  if (!value.metadata?.encoding)
    return (await Promise.all(Object.values(value).map((each) => decrypted(client, each)))).join();
  const [codec] = (await client.services.temporal()).dataConverter.payloadCodecs;
  return Buffer.from((await codec.decode([value]))[0].data ?? []).toString();
}

test("each receiver is told of an approval and reminded once, and the link approves nothing", async (t) => {
  let isBoBusy = true;
  const refuse = (address) => {
    if (address === "gone@example.com") return smtpError(550, "5.1.1 No such user");
    if (address === "bo@example.com" && isBoBusy) return smtpError(451, "Try later");
  };
  const [mail, teams, site, hooks, port] = await Promise.all([
    startMailServer(t, { password: PASSWORD, refuse }),
    startTeams(t),
    startSite(t, paymentRoutes()),
    startSite(t, { "POST /slack": "", "POST /released": "", "POST /reminded": "" }),
    freePort(),
  ]);
  const model = await startModel(t, stubbornPayer(site));
  Object.assign(process.env, { SMTP_URL: mail.url, SMTP_PASSWORD: PASSWORD, TEAMS_URL: teams.url });
  const example = (await import("../../examples/notices.config.js")).default.agents.payables;
  const webhooks = [
    ...example.webhooks,
    { ...example.webhooks[0], to: ["gone@example.com", "ANN@example.com"] },
    { url: `${hooks.url}/slack`, format: "slack" },
    { url: `${hooks.url}/released`, secret },
    { url: `${hooks.url}/reminded`, secret, events: ["task.expiring"] },
  ];
  const agent = { ...example, ...model.agent, webhooks, answerTimeoutMs: HOUR, remindBeforeMs: HOUR - 1000 };
  const home = makeHome(t, { PERDURE_CONSOLE_URL: `http://127.0.0.1:${port}` });
  const [client, worker] = await Promise.all([home.client(), home.worker(agent), serve(home, { port })]);
  await client.start({ id: "bill", instruction: "Pay A-1", startUrl: site.url });
  const request = await nextRequest(client, "bill");
  const notices = async (to) =>
    (await client.audit("bill")).filter((entry) => entry.type === "notice" && entry.to === to);
  const outcomes = async (to) => (await notices(to)).map(({ outcome }) => outcome).join();
  await eventually(async () => (await outcomes("bo@example.com")) === "failed,failed", "Bo's server to be busy");
  isBoBusy = false;
  const posted = (path) => hooks.writes.filter((each) => each.path === path).map(({ body }) => JSON.parse(body));
  const counts = () => [
    mail.mails,
    teams.cards,
    posted("/slack"),
    posted("/reminded"),
    worker.output.stdout.match(/"notice_refused"/g),
  ];
  await eventually(
    () =>
      counts()
        .map((each) => each?.length)
        .join() === "4,2,2,1,2",
    "the notices and reminders",
  );

  const [first, reminder] = mail.to("ann@example.com").sort((a, b) => a.subject.length - b.subject.length);
  assert.deepEqual(
    [first.subject, reminder.subject, reminder.inReplyTo, reminder.references, first.recipients],
    ["The task bill needs an approval", `Re: ${first.subject}`, first.messageId, first.messageId, ["ann@example.com"]],
  );
  assert.notEqual(reminder.messageId, first.messageId);
  assert.match(first.raw, /^Auto-Submitted: auto-generated\r$/m);
  assert.match(reminder.text, /^Reminder: The task bill still needs an approval/);
  assert.ok(first.text.includes(`> ${request.summary.split("\n")[0]}`), first.text);
  const [expiry] = /^This request expires on .*/m.exec(first.text);
  for (const message of [reminder.text, ...teams.cards, ...posted("/slack")])
    assert.ok(JSON.stringify(message).includes(expiry));

  const [, link] = /^Review: (.*)/m.exec(first.text);
  assert.deepEqual(
    teams.cards.map(({ actions }) => actions[0].url),
    [link, link],
  );
  assert.equal((await fetch(link)).status, 200);
  const page = await (await personsBrowser(t)).open(`${link}#token=${ADMIN}`);
  await page.getByRole("button", { name: "Approve" }).waitFor();
  assert.deepEqual([(await client.status("bill")).pending.map(({ id }) => id), site.writes], [[request.id], []]);

  await client.approve("bill");
  const histories = await decrypted(client, [...(await deliveriesOf(client, "bill")).values()]);
  const triesOf = (address) => mail.tried.filter((each) => each.toLowerCase() === address).length;
  assert.deepEqual(
    [site.writes.length, mail.to("bo@example.com").length, triesOf("ann@example.com"), triesOf("gone@example.com")],
    [1, 2, 2, 2],
  );
  assert.deepEqual(
    [posted("/released"), posted("/reminded")].map((messages) => messages.map(({ type }) => type)),
    [["task.waiting", "task.finished"], ["task.expiring"]],
  );
  assert.deepEqual([teams.cards.length, teams.cards[2].lines[0]], [3, "The task bill is done"]);
  assert.deepEqual(
    [await outcomes("bo@example.com"), await outcomes("gone@example.com")],
    ["sent,sent", "refused,refused"],
  );
  const { stdout: shown } = await home.run("show", "bill");
  assert.match(shown, /reminder of \S+ was refused, and will not be sent to gone@example.com.*550 5.1.1 No such user/);
  assert.match(histories, /task\.expiring/);
  assert.doesNotMatch(histories + shown + worker.output.stdout + worker.output.stderr, /hunter2|a-signature/);
});

longTest("after a crash no reminder goes twice, or for a request that was answered or has expired", async (t) => {
  let isDown = true;
  const refuse = (address) => (isDown && address !== "reminded@example.com" ? smtpError(451, "Try later") : undefined);
  const mail = await startMailServer(t, { refuse });
  const model = await startModel(t, ({ turns }) => [
    turns.length > 1 ? finish() : ["ask_human", { question: "Which?" }],
  ]);
  // Whether the crash comes before or after a timer, the mail server takes nothing but the first agent's until then.
  const times = {
    reminded: [HOUR, HOUR - 1],
    retried: [HOUR, HOUR - 1],
    due: [HOUR, HOUR - 6000],
    answered: [HOUR, HOUR - 6000],
    expired: [7000, 1000],
    stale: [7000, 6999],
  };
  const ids = Object.keys(times);
  const agentOf = (id, [answerTimeoutMs, remindBeforeMs] = times[id]) => {
    const webhooks = [{ format: "email", url: mail.url, from: "perdure@example.com", to: `${id}@example.com` }];
    return { ...model.agent, answerTimeoutMs, remindBeforeMs, webhooks, holdBrowserMs: 1 };
  };
  const home = makeHome(t);
  const agents = Object.fromEntries(ids.map((id) => [id, agentOf(id)]));
  const config = home.file("agents.mjs", `export default ${JSON.stringify({ agents, worker: { slots: 6 } })}`);
  const startWorker = () => home.start(["worker", "--config", config]);
  const [client, worker] = [await home.client(), startWorker()];
  await Promise.all(ids.map((id) => client.start({ id, agent: id, instruction: "Ask" })));
  const notices = async (id) => (await client.audit(id)).filter(({ type }) => type === "notice");
  const hasTried = (id, count) => eventually(async () => (await notices(id)).length >= count, `the notices of ${id}`);
  await Promise.all(ids.map((id) => hasTried(id, /^re/.test(id) ? 2 : 1)));
  worker.kill("SIGKILL");
  await worker.done;
  const pending = (await Promise.all(ids.map((id) => client.status(id)))).flatMap((status) => status.pending);
  await Promise.all(["answered", "retried"].map((id) => client.answer(id, "This")));
  const lastAsked = Math.max(...pending.map(({ askedAt }) => Date.parse(askedAt)));
  await eventually(() => Date.now() > lastAsked + 7000, "the short requests to expire");
  isDown = false;
  startWorker();
  const reminders = (id) => mail.to(`${id}@example.com`).filter(({ inReplyTo }) => inReplyTo).length;
  await eventually(() => reminders("due") > 0, "the reminder that fell due with no worker");
  await Promise.all(["reminded", "due"].map((id) => client.answer(id, "This")));
  await Promise.all(ids.map((id) => deliveriesOf(client, id)));
  assert.deepEqual(Object.fromEntries(ids.map((id) => [id, reminders(id)])), {
    reminded: 1,
    retried: 0,
    due: 1,
    answered: 0,
    expired: 0,
    stale: 0,
  });
  assert.equal(mail.mails.length, ids.length + 2);
});

test("a retry does not repeat a message that was sent, or send a reminder after the expiry", async (t) => {
  const mail = await startMailServer(t);
  const webhooks = [{ format: "email", url: mail.url, from: "perdure@example.com", to: "ann@example.com" }];
  const agent = serveAgent("default", { model: "scripted", baseURL: "http://127.0.0.1:1/v1", webhooks }, {});
  const { store } = (await makeHome(t).client()).services;
  const attempt = (id, leftMs) => {
    const request = { id, kind: "question", summary: "Which?", expiresAt: new Date(Date.now() + leftMs).toISOString() };
    const news = { type: "task.expiring", request };
    return deliverNotice(
      { task: "bill", webhook: agent.webhooks[0].id, at: new Date().toISOString(), news },
      agent,
      store,
    );
  };
  assert.deepEqual(
    [await attempt("q1", HOUR), await attempt("q1", HOUR), await attempt("q2", -1), mail.mails.length],
    ["sent", "needless", "needless", 1],
  );
});
