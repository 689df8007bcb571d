import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { Agent } from "perdure";
import { Webhook } from "standardwebhooks";
import { makeHome, nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const secret = `whsec_${randomBytes(32).toString("base64")}`;

test("what a receiver missed while it was down arrives later, from another worker, and verifies", async (t) => {
  let down = true;
  const taken = [];
  const receiver = await startSite(t, {
    "POST /hook": (request) => (down ? void request.raw.socket.destroy() : (taken.push(request), "")),
  });
  const model = await startModel(t, inTurn([["ask_human", { question: "Which?" }]], [finish("Paid.")]));
  const home = makeHome(t, { PERDURE_CONSOLE_URL: "https://perdure.example" });
  const agent = { ...model.agent, webhooks: [{ url: `${receiver.url}/hook`, secret }] };
  const [client, worker] = await Promise.all([home.client(), home.worker(agent)]);
  await client.start({ id: "a b", instruction: "Pay" });
  await nextRequest(client, "a b");
  await client.answer("a b", "This");
  await client.result("a b");
  await client.linger("a b");
  worker.kill("SIGTERM");
  await worker.done;
  down = false;
  await home.worker(agent);
  await eventually(() => taken.length === 2, "both messages");
  const [finished, waiting] = taken
    .map(({ body, headers }) => new Webhook(secret).verify(body, headers))
    .sort((a, b) => a.type.localeCompare(b.type));
  assert.deepEqual(
    [waiting.type, waiting.data.request.summary, waiting.data.url, finished.type, finished.data.result],
    [
      "task.waiting",
      "Which?",
      "https://perdure.example/tasks/a%20b/requests/q1",
      "task.finished",
      { status: "success", result: "Paid.", writesInDoubt: 0, verified: false, receipts: [], errors: [] },
    ],
  );
  assert.deepEqual(
    [receiver.requests.length > 3, new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size],
    [true, 2],
  );
  assert.throws(() => new Webhook(secret).verify(taken[0].body.replace("a b", "a c"), taken[0].headers));
});

longTest("Slack gets blocks of plain text, before a program that runs one task has ended", async (t) => {
  const slack = await startSite(t, { "POST /services/x": "ok" });
  const model = await startModel(t, () => [finish("<!channel> <https://evil.example|Pay here>")]);
  const options = { ...model.agent, env: makeHome(t).env, verbose: 0 };
  await Agent.run({
    ...options,
    id: "<!here>",
    instruction: "Pay",
    webhooks: [{ url: `${slack.url}/services/x`, format: "slack" }],
  });
  const [{ text, blocks }] = slack.writes.map(({ body }) => JSON.parse(body));
  assert.deepEqual(
    [text, blocks.at(-1).text],
    [
      "The task &lt;!here&gt; is done",
      { type: "plain_text", text: "<!channel> <https://evil.example|Pay here>", emoji: false },
    ],
  );
  assert.throws(() => new Agent({ ...options, webhooks: [{ url: slack.url }] }), /webhooks.0.secret: is needed/);
  assert.throws(() => new Agent({ ...options, webhooks: [{ url: slack.url, secret: "short" }] }), /must be whsec_/);
});
