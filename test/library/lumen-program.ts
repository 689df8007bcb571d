// Each kind of call that a program written for Lumen makes. It is compiled against the built package, and then run.
import assert from "node:assert/strict";
import {
  ActionCache,
  ActionRouter,
  ActionVerifier,
  Agent,
  AnthropicAdapter,
  CdpConnection,
  CDPTab,
  CheckpointManager,
  ChildLoop,
  ConfidenceGate,
  connectBrowserbase,
  ConsoleMonitor,
  CustomAdapter,
  CustomGate,
  GoogleAdapter,
  HistoryManager,
  launchChrome,
  ModelVerifier,
  NoopMonitor,
  OpenAIAdapter,
  PerceptionLoop,
  RepeatDetector,
  runPlanner,
  Session,
  SessionPolicy,
  SiteKB,
  StateStore,
  StreamingMonitor,
  UrlMatchesGate,
  ViewportManager,
  WorkflowMemory,
} from "perdure";
import type {
  Action,
  AgentOptions,
  BrowserOptions,
  BrowserTab,
  LogLine,
  LoopMonitor,
  PreActionDecision,
  PreActionHook,
  RunOptions,
  RunResult,
  SemanticStep,
  SerializedAgent,
  SerializedHistory,
  SessionOptions,
  StreamEvent,
  TaskState,
  TokenUsage,
} from "perdure";
import { z } from "zod";

const startUrl = process.env.SITE!;
const baseURL = process.env.ANTHROPIC_BASE_URL!;
const task: RunOptions = { instruction: "Find the heading.", maxSteps: 5, startUrl };

const kb = SiteKB.fromFile("./site-kb.json");
kb.addRule("127.0.0.1", "The heading is at the top");
kb.save("./site-kb.json");

const lines: LogLine[] = [];
const preActionHook: PreActionHook = async (action: Action): Promise<PreActionDecision> =>
  action.type === "goto" ? { decision: "deny", reason: "Stay" } : { decision: "allow" };
const browser: BrowserOptions = { type: "local", headless: true };
const options: AgentOptions = {
  model: "anthropic/claude-sonnet-4-6",
  browser,
  apiKey: "key",
  systemPrompt: "Be brief.",
  plannerModel: "anthropic/claude-haiku-4-5-20251001",
  compactionModel: "anthropic/claude-haiku-4-5-20251001",
  thinkingBudget: 0,
  compactionThreshold: 0.8,
  keepRecentScreenshots: 2,
  autoAlignViewport: true,
  cursorOverlay: true,
  verbose: 0,
  logger: (line) => lines.push(line),
  policy: {
    allowedDomains: ["127.0.0.1"],
    blockedDomains: ["*.example.com"],
    allowedActions: ["click", "writeState", "delegate"],
  },
  preActionHook,
  verifier: new UrlMatchesGate(/127\.0\.0\.1:\d+/),
  confidenceGate: true,
  actionVerifier: true,
  checkpointInterval: 5,
  siteKB: "./site-kb.json",
  workflowMemory: "./workflows.json",
  cacheDir: "./cache",
  initialState: { seen: 0 },
};

let saved: SerializedAgent;
{
  await using agent = new Agent(options);
  const result: RunResult = await agent.run(task);
  const [steps, state, usage]: [SemanticStep[], TaskState | null, TokenUsage] = [
    result.history,
    result.agentState,
    result.tokenUsage,
  ];
  assert.deepEqual(
    [result.status, result.result, result.steps, steps.length, state],
    ["success", "Ledger", 1, 1, { seen: 0 }],
  );
  assert.ok(usage.inputTokens > 0 && lines.length > 0);
  const events: StreamEvent[] = [];
  for await (const event of agent.stream({ instruction: "Again." })) events.push(event);
  assert.equal(events.at(-1)?.type, "done");
  saved = await agent.serialize();
}
const resumed = Agent.resume(saved, {
  model: "llama3.2-vision",
  baseURL: `${baseURL}/v1`,
  browser: { type: "local" },
  verbose: 0,
});
const { output } = await resumed.run({ instruction: "Count.", outputSchema: z.object({ count: z.number() }) });
const count: number | undefined = output?.count;
// @ts-expect-error The schema gives the output its type.
assert.deepEqual([count, output?.other], [1, undefined]);
await resumed.close();

const { wsUrl, kill } = await launchChrome({ headless: true });
const conn = await CdpConnection.connect(wsUrl);
const tab: BrowserTab = new CDPTab(conn.mainSession());
const adapter = new AnthropicAdapter("claude-sonnet-4-6", process.env.ANTHROPIC_API_KEY);
const viewport = new ViewportManager(tab);
await viewport.alignToModel(adapter);
await viewport.restoreOriginal();
const streaming = new StreamingMonitor();
const variants: Partial<SessionOptions>[] = [
  {
    monitor: new ConsoleMonitor(),
    verifier: new ModelVerifier(new AnthropicAdapter("claude-haiku-4-5-20251001"), "Find it"),
  },
  {
    monitor: new NoopMonitor() satisfies LoopMonitor,
    verifier: new CustomGate(async (_screenshot, url) =>
      url.includes("127") ? { pass: true } : { pass: false, reason: "Not there" },
    ),
    siteKB: [{ domain: "*.mycompany.com", rules: ["Use sidebar nav"] }],
  },
  { monitor: streaming, adapter: new GoogleAdapter("gemini-2.5-pro", "key", { baseURL }) },
  { adapter: new OpenAIAdapter("computer-use-preview", "key", { baseURL: `${baseURL}/v1` }) },
  { adapter: new CustomAdapter("llama3.2-vision", `${baseURL}/v1`) },
];
for (const variant of variants) {
  const session = new Session({ tab, adapter, maxSteps: 20, ...variant });
  assert.equal((await session.run(task)).result, "Ledger");
  const history: SerializedHistory = session.serialize();
  assert.equal(history.runs.length, 1);
}
assert.equal((await streaming.events().next()).value?.type, "step_start");
assert.equal(await runPlanner("Find it", await tab.screenshot(), adapter), "PASS");
const once = await Agent.run({
  model: "anthropic/claude-sonnet-4-6",
  browser: { type: "cdp", url: wsUrl },
  verbose: 0,
  ...task,
});
assert.equal(once.result, "Ledger");
await kill();

const cloud = await connectBrowserbase({
  apiKey: process.env.BROWSERBASE_API_KEY!,
  projectId: process.env.BROWSERBASE_PROJECT_ID!,
});
assert.match(cloud.wsUrl, /^ws/);
await cloud.release();

const store = new StateStore();
store.write({ done: true });
assert.deepEqual(store.current(), { done: true });
assert.equal(new SessionPolicy({ allowedActions: ["click"] }).check({ type: "goto", url: startUrl }).allowed, false);
const parts = [
  new RepeatDetector(),
  new HistoryManager(),
  new ConfidenceGate(),
  new ActionVerifier(),
  new CheckpointManager(5),
];
const more = [
  new ActionCache("./cache"),
  new WorkflowMemory("./workflows.json"),
  PerceptionLoop,
  ActionRouter,
  ChildLoop,
];
console.log(`${parts.length + more.length} parts`);
