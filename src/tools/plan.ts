import { z } from "zod";
import { asPageContent, clip } from "../base/text.js";
import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { BrowserAction, PlanStep, SnapshotScope } from "../loop/actions.js";
import { evidenceOf, type Evidence } from "../loop/expectations.js";
import {
  expectationOf,
  EXPECTATIONS,
  expectationSchema,
  holds,
  locationOf,
  waitUntil,
  type PageLocation,
  type Polling,
} from "./expectations.js";
import { valueArgument } from "./fill.js";
import type { ActionContext, Handler } from "./handler.js";
import { keysIn, textArgument } from "./keyboard.js";
import { diffOutlines } from "./outline-diff.js";
import { outlineOf, scopeShape } from "./reading.js";
import { refArgument, tabTool } from "./tool.js";
import { MAX_WAIT_MS, pollArgument, USUAL_WAIT_MS, waitArgument } from "./waiting.js";

const MAX_RESULT = 50_000;
const SUCCESSOR_TRIES = 3;

type Verdict = "worked" | "didnt" | "unknown";
// prettier-ignore
type StopReason =
  | "expectation_failed" | "action_failed" | "stale_ref" | "navigation" | "dialog" | "control_flow"
  | "step_timeout" | "global_timeout";

const stepSchema = z.strictObject({
  type: z.enum(["click", "hover", "fill", "scroll_to", "type", "key", "wait"]),
  ref: refArgument.optional().describe("For click, hover, fill and scroll_to."),
  value: valueArgument.optional().describe("For fill."),
  text: textArgument.optional().describe("For type and key."),
  ms: waitArgument.describe("For wait."),
  expect: expectationSchema.optional(),
  timeout_ms: waitArgument,
});

export const browserAct = tabTool({
  name: "browser_act",
  description:
    "Do up to 20 steps on one page, checking what each should bring about, and get what changed. The outcome is " +
    "worked only if an expectation that was false became true; it is unknown without one, and didnt if one failed. " +
    `Unknown and didnt do not mean that nothing was sent. ${EXPECTATIONS}`,
  effect: "input",
  shape: () => ({
    steps: z.array(stepSchema).min(1).max(20),
    expect: expectationSchema.optional(),
    timeout_ms: waitArgument,
    poll_ms: pollArgument,
    successor: z.strictObject(scopeShape).optional().describe("Also give the outline of the whole page afterwards."),
  }),
  toAction: ({ steps, expect, timeout_ms: timeoutMs, poll_ms: pollMs, successor }) => {
    return {
      type: "plan",
      steps: steps.map(stepOf),
      expect: expect && expectationOf(expect),
      timeoutMs,
      pollMs,
      successor,
    };
  },
});

function stepOf(step: z.output<typeof stepSchema>, index: number): PlanStep {
  const given = <Field extends "ref" | "value" | "text">(field: Field) => {
    const value = step[field];
    if (value === undefined) throw new PageError(`Step ${index + 1} is a ${step.type}, which needs ${field}.`);
    return value;
  };
  const actions: Record<typeof step.type, () => BrowserAction> = {
    click: () => ({ type: "click", ref: given("ref") }),
    hover: () => ({ type: "hover", ref: given("ref") }),
    fill: () => ({ type: "type", ref: given("ref"), text: String(given("value")) }),
    scroll_to: () => ({ type: "scrollTo", ref: given("ref") }),
    type: () => ({ type: "type", text: given("text") }),
    key: () => ({ type: "keyPress", keys: keysIn(given("text")) }),
    wait: () => ({ type: "wait", ms: step.ms ?? 0 }),
  };
  return {
    action: actions[step.type](),
    expect: step.expect && expectationOf(step.expect),
    timeoutMs: step.timeout_ms,
  };
}

interface StepReport {
  verdict: Verdict;
  text: string;
  evidence?: Evidence;
  stop?: StopReason;
}

interface Run extends Polling {
  context: ActionContext;
}

export const plan: Handler<"plan"> = async ({ steps, expect, timeoutMs = MAX_WAIT_MS, pollMs, successor }, context) => {
  const { tabs, tab } = context;
  const run: Run = { context, pollMs, deadline: tabs.gate.now() + timeoutMs };
  const [start, outline] = [await locationOf(tabs), await outlineOf(tab, successor ?? {})];
  const before = expect && (await holds(expect, tabs, start));
  const reports: StepReport[] = [];
  for (const step of steps) {
    reports.push(await runStep(step, run));
    if (reports.at(-1)?.stop) break;
  }
  let stop = reports.at(-1)?.stop;
  // A plan that ends by leaving its page has not stopped early.
  const whole = reports.length === steps.length && (!stop || stop === "navigation");
  let evidence: Evidence | undefined;
  if (expect && whole) {
    evidence = evidenceOf(before, await waitUntil(expect, tabs, start, run));
    if (evidence === "failed") stop = "expectation_failed";
  }
  const failed = evidence === "failed" || reports.some(({ verdict }) => verdict === "didnt");
  const proven = expect ? evidence === "newly_verified" : reports.every(({ verdict }) => verdict === "worked");
  const outcome: Verdict = failed ? "didnt" : whole && proven ? "worked" : "unknown";
  const lines = [
    `Outcome: ${outcome}${stop ? `. Stop reason: ${stop}` : ""}.`,
    ...reports.map(
      (each, index) => `${index + 1}. ${each.verdict}${each.evidence ? ` (${each.evidence})` : ""}: ${each.text}`,
    ),
    ...(reports.length < steps.length ? [`Steps not run: ${steps.length - reports.length}.`] : []),
    ...(evidence ? [`Final expectation: ${evidence}.`] : []),
  ].join("\n");
  const text = `${lines}\n${await changes(context, { ...start, outline }, successor, MAX_RESULT - lines.length)}`;
  return { ok: outcome === "worked" || (outcome === "unknown" && !stop), text };
};

async function runStep({ action, expect, timeoutMs }: PlanStep, run: Run): Promise<StepReport> {
  const { tabs, execute } = run.context;
  const [initial, start] = [await tabState(tabs), await locationOf(tabs)];
  const before = expect && (await holds(expect, tabs, start));
  const stepEnd = tabs.gate.now() + (timeoutMs ?? Infinity);
  const left = Math.max(0, Math.ceil(Math.min(stepEnd, run.deadline) - tabs.gate.now()));
  // Input is never cut short, since nobody could then say whether it had arrived.
  const result = await execute(action.type === "wait" ? { ...action, ms: Math.min(action.ms, left + 1) } : action);
  const text = clip(result.text, 1000);
  if (result.stale) return { verdict: "didnt", text, stop: "stale_ref" };
  if (!result.ok) return { verdict: "unknown", text, stop: "action_failed" };
  if (tabs.gate.now() > run.deadline) return { verdict: "unknown", text, stop: "global_timeout" };
  if (tabs.gate.now() > stepEnd) return { verdict: "unknown", text, stop: "step_timeout" };
  const waitEnd = timeoutMs === undefined ? tabs.gate.now() + USUAL_WAIT_MS : stepEnd;
  const after = expect && (await waitUntil(expect, tabs, start, { ...run, deadline: Math.min(waitEnd, run.deadline) }));
  const now = await tabState(tabs);
  if (now.dialog) return { verdict: "unknown", text, stop: "dialog" };
  if (expect && !after && run.deadline < waitEnd) return { verdict: "unknown", text, stop: "global_timeout" };
  const evidence = expect && evidenceOf(before, after);
  if (evidence === "failed") return { verdict: "didnt", text, evidence, stop: "expectation_failed" };
  const verdict = evidence === "newly_verified" ? "worked" : "unknown";
  if (now.tabs !== initial.tabs || (evidence && verdict === "unknown"))
    return { verdict, text, evidence, stop: "control_flow" };
  return { verdict, text, evidence, ...(now.documents !== initial.documents && { stop: "navigation" }) };
}

async function tabState(tabs: TabGroup): Promise<{ tabs: string; documents: number; dialog: boolean }> {
  const { id, tab } = await tabs.active();
  const open = [id, ...tabs.list().map((each) => each.id)].join();
  return { tabs: open, documents: tab.documents, dialog: tab.dialog !== undefined };
}

async function changes(
  { tabs, settle }: ActionContext,
  start: PageLocation & { outline: string },
  successor: SnapshotScope | undefined,
  room: number,
): Promise<string> {
  let outline: string | undefined;
  for (let tries = 0; outline === undefined && tries < SUCCESSOR_TRIES; tries++) {
    if (tries > 0) await settle(performance.now());
    outline = await unlessChanged(outlineOf((await tabs.active()).tab, successor ?? {}));
  }
  if (outline === undefined) return "What changed is unavailable, since the page cannot be read now.";
  const { added, removed, entries } = diffOutlines(start.outline, outline);
  const now = await locationOf(tabs);
  const moves = (["url", "title"] as const).filter((part) => now[part] !== start[part]);
  const shown = [
    ...moves.map((part) => `The ${part} is now ${JSON.stringify(clip(now[part] ?? "", 300))}`),
    ...entries,
  ];
  const omitted = added + removed - entries.length;
  const counts = `Lines added: ${added}. Removed: ${removed}.${omitted > 0 ? ` Not shown: ${omitted}.` : ""}`;
  const diff = shown.length > 0 ? `${counts}\n${asPageContent(shown.join("\n"))}` : counts;
  return successor ? `${diff}\nThe page now:\n${asPageContent(clip(outline, room - diff.length - 200))}` : diff;
}
