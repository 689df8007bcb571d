// Records today's workflow code as histories, into a folder that must be new: node test/histories/record.js NAME
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import proto from "@temporalio/proto";
import { Takeover } from "../../dist/client/takeover.js";
import { startCloud } from "../support/clouds.js";
import { gesturesFor } from "../support/gestures.js";
import { makeHome, nextRequest, waitForState } from "../support/home.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";
import { HISTORY_KEY } from "./key.js";

const folder = new URL(`${process.argv[2]}/`, import.meta.url);
mkdirSync(folder);

async function scenario(name, { onPay, brain, agent, task, meanwhile }) {
  await test(name, async (t) => {
    const home = makeHome(t, { PERDURE_ENCRYPTION_KEY: HISTORY_KEY });
    const site = await startSite(
      t,
      paymentRoutes((...args) => onPay?.(site, ...args), FETCH_FORM),
    );
    const model = await startModel(t, brain ?? stubbornPayer(site));
    const settings = typeof agent === "function" ? await agent(t) : agent;
    const hire = () => home.worker({ ...model.agent, ...settings });
    const [client, worker] = await Promise.all([home.client(), hire()]);
    await client.start({ id: name, instruction: "Pay A-1", startUrl: site.url, ...task });
    const { workflow } = (await client.services.temporal()).client;
    const { runId: first } = await workflow.getHandle(name).describe();
    await meanwhile?.({ client, worker, hire, site, model });
    await client.result(name);
    await workflow.getHandle(name).result();
    const runs = new Set([first, (await workflow.getHandle(name).describe()).runId]);
    for (const [index, runId] of [...runs].entries()) {
      const history = await workflow.getHandle(name, runId).fetchHistory();
      // Workers name themselves after their machine.
      for (const attributes of history.events.flatMap(Object.values))
        if (attributes?.identity) attributes.identity = "worker";
      for (const { workflowTaskScheduledEventAttributes: scheduled } of history.events)
        if (scheduled) scheduled.taskQueue = null;
      const bytes = proto.temporal.api.history.v1.History.encode(history).finish();
      writeFileSync(new URL(`${name}-${index + 1}.pb.gz`, folder), gzipSync(bytes));
    }
  });
}

const settle =
  (name, answer) =>
  async ({ client }) => (await waitForState(client, name, "waiting"), client.settle(name, answer));

await scenario("paid", {});
await scenario("killed", {
  onPay: never,
  async meanwhile(parts) {
    await eventually(() => parts.site.writes.length === 1, "the payment");
    parts.worker.kill("SIGKILL");
    await parts.hire();
    await settle("killed", "arrived")(parts);
  },
});
await scenario("resent", {
  onPay: (site, _, response) => site.writes.length === 1 && Boolean(response.writeHead(504).end()),
  agent: { holdBrowserMs: 1 },
  meanwhile: settle("resent", "resend"),
});
await scenario("cancelled", {
  brain: never,
  meanwhile: async ({ client, model }) => (
    await eventually(() => model.requests.length, "the model"),
    client.cancel("cancelled")
  ),
});
await scenario("outage", {
  brain: ({ number }) => (number < 3 ? { status: 529 } : [finish()]),
  agent: { holdBrowserMs: 1 },
});
await scenario("approved", {
  brain: (view) => (view.number === 1 ? [gesturesFor(view).click(5, 5, { safety: "Careful." })] : [finish()]),
  agent: { model: "openai/gpt-5.5", tools: "native" },
  meanwhile: async ({ client }) => (await waitForState(client, "approved", "waiting"), client.approve("approved")),
});
await scenario("directed", {
  agent: { holdBrowserMs: 1, policy: { askBefore: ["Pay"] } },
  async meanwhile({ client }) {
    const first = await nextRequest(client, "directed");
    await client.steer("directed", "Take care.");
    await client.reject("directed", { reason: "Not yet." });
    await nextRequest(client, "directed", first);
    await client.pause("directed");
    await client.approve("directed");
    await waitForState(client, "directed", "paused");
    await client.resume("directed");
  },
});
await scenario("taken-over", {
  brain: ({ number }) => (number === 1 ? [["ask_human", { question: "Which?" }]] : [finish()]),
  agent: async (t) => ({ webhooks: [{ url: (await startSite(t, { "POST /": "" })).url, format: "slack" }] }),
  async meanwhile({ client }) {
    await nextRequest(client, "taken-over");
    const takeover = new Takeover(client, "taken-over", "Ann");
    await takeover.begin();
    const { epoch } = await eventually(() => client.services.records.readLive("taken-over"), "a frame");
    await takeover.input(epoch, { type: "keyPress", keys: ["Tab"] });
    await takeover.end();
    await client.answer("taken-over", "This.");
  },
});
await scenario("unanswered", {
  brain: ({ number }) => (number === 1 ? [["ask_human", { question: "Which?" }]] : [finish()]),
  agent: { answerTimeoutMs: 500 },
});
await scenario("remote", { agent: async (t) => ({ browser: (await startCloud(t, "kernel")).browser }) });
await scenario("timed-out", { brain: never, task: { timeoutMs: 3000 } });
await scenario("long", {
  brain: ({ tools, number }) => (tools.length === 0 ? "A summary." : number < 130 ? [["browser_text"]] : [finish()]),
  agent: { repeatDetector: false },
  task: { maxSteps: 200 },
});
await scenario("delegated", {
  brain: ({ tools, turns, shows, fill }) => {
    if (tools.length === 0) return "A plan, or a summary.";
    if (turns[0].text.includes("one part")) return turns.length === 1 ? [fill("Invoice", "A-1")] : [finish()];
    return [
      shows("Step 1 is")
        ? ["delegate", { instruction: "Fill it in" }]
        : shows("Step 4 is")
          ? ["ask_human", { question: "Go on?" }]
          : finish(),
    ];
  },
  agent: { plannerModel: "planner" },
  task: { routine: "fill" },
  async meanwhile({ client }) {
    await nextRequest(client, "delegated");
    await client.steer("delegated", "And then some more.", { followUp: true });
    await client.compact("delegated");
    await client.answer("delegated", "Yes.");
  },
});
await scenario("stuck", {
  brain: ({ number, fill, click }) => [number === 1 ? fill("Invoice", "A-1") : click("Amount")],
  agent: { checkpointInterval: 1 },
});
