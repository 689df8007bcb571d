import { setTimeout as sleep } from "node:timers/promises";
import { unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { BrowserAction } from "../loop/actions.js";
import type { RoutineStep } from "../loop/routine.js";
import type { ActionContext, Outcome } from "../tools/handler.js";
import { refsOf, signsOf, writesSince, type Signs } from "./page-signs.js";
import { filled, fits, isOpen, isPage, mentions, type Inputs } from "./patterns.js";
import { actionOf, locatorText } from "./routine-steps.js";

const PATIENCE_MS = 2000;
const POLL_MS = 100;

type Finding = { ref?: string; problem?: string };

/** Takes one step of a routine, if the page is as it was when that was recorded, and checks what it led to. */
export class Player {
  constructor(
    private readonly tabs: TabGroup,
    private readonly inputs: Inputs,
  ) {}

  async play(step: RoutineStep, execute: ActionContext["execute"]): Promise<Outcome> {
    const { ref, problem } = await patiently(step.patienceMs ?? 0, () => this.findTarget(step));
    if (problem) return { ok: false, text: `Not done, since the page is not as the routine knows it: ${problem}.` };
    const [before, since] = [await signsOf(this.tabs), performance.now()];
    const action = { ...actionOf(step, this.inputs), ...(ref && !step.atFocus && { ref }) } as BrowserAction;
    const outcome = await execute(action, { replaying: step });
    if (!outcome.ok) return outcome;
    const effect = await patiently(0, async () => ({ problem: await this.checkEffect(step, before, since) }));
    if (!effect.problem) return outcome;
    const text = `${outcome.text} That was done, but did not lead to what the routine knows: ${effect.problem}.`;
    return { ...outcome, ok: false, text };
  }

  private async findTarget({ page, showing = [], target, atFocus, wasChecked, action }: RoutineStep): Promise<Finding> {
    const { tabs, inputs } = this;
    const { tab } = await tabs.active();
    if (!isPage(page, inputs, tabs.keyring.redact(tab.url()))) return { problem: `it is not ${filled(page, inputs)}` };
    if (action.type === "dialog") {
      const same = tab.dialog && fits(target?.name ?? "", inputs, tabs.keyring.redact(tab.dialog.message));
      return same ? {} : { problem: "the dialog that it knows is not open" };
    }
    if (tab.dialog) return { problem: "a dialog is open" };
    const { lines = [] } = showing.length > 0 ? await signsOf(tabs) : {};
    const missing = showing.find((name) => !lines.some((line) => mentions(line, inputs[name] ?? "")));
    if (missing !== undefined) return { problem: `it does not show ${JSON.stringify(inputs[missing])}` };
    if (!target) return {};
    const [ref, ...others] = (await refsOf(tab, target, inputs)) ?? [];
    const control = locatorText(target, inputs);
    if (!ref || others.length > 0) return { problem: `it has ${ref ? "more than one" : "no"} ${control}` };
    const now =
      wasChecked === undefined ? undefined : await unlessChanged(tab.frames.of(ref).call("describeTarget", { ref }));
    if (now?.checked !== wasChecked) return { problem: `${control} is already ${wasChecked ? "off" : "on"}` };
    const focus = atFocus && (await unlessChanged(tab.frames.of(ref).call("describeTarget", null)));
    return atFocus && focus?.ref !== ref ? { problem: `the focus is not on ${control}` } : { ref };
  }

  private async checkEffect({ ledTo, action }: RoutineStep, before: Signs, since: number): Promise<string | undefined> {
    if (!ledTo) return undefined;
    const { inputs } = this;
    const { page, writes = [], messages = [] } = ledTo;
    const [after, sent] = [await signsOf(this.tabs), writesSince(this.tabs, since)];
    // A write that was recorded without an operation fits with any.
    const isKnown = (pattern: string, { method, origin, path, barePath }: (typeof sent)[number]) =>
      [path, barePath].some((each) => fits(pattern, inputs, `${method} ${origin}${each}`));
    const untaken = writes.find((pattern) => !sent.some((write) => write.taken && isKnown(pattern, write)));
    if (untaken) return `the site has not accepted a ${filled(untaken, inputs)}`;
    if (writes.length === 0 && sent.length > 0 && action.type !== "type")
      return "it sent a write, which it had not before";
    if (!isPage(page, inputs, after.url)) return `the page is not ${filled(page, inputs)}`;
    const isMessage = (text: string) => messages.some((pattern) => !isOpen(pattern) && fits(pattern, inputs, text));
    const alarm = after.notices.find(({ text, alarm }) => alarm && !isMessage(text) && !before.lines.includes(text));
    if (alarm && writes.length > 0) return `the page says ${JSON.stringify(alarm.text)}`;
    const shown = [...after.notices.map(({ text }) => text), ...after.lines];
    const unsaid = messages.find((pattern) => !shown.some((text) => fits(pattern, inputs, text)));
    return unsaid && `the page does not say ${JSON.stringify(filled(unsaid, inputs))}`;
  }
}

async function patiently(longerMs: number, look: () => Promise<Finding>): Promise<Finding> {
  for (const deadline = performance.now() + PATIENCE_MS + longerMs; ; await sleep(POLL_MS)) {
    const finding = await look();
    if (!finding.problem || performance.now() > deadline) return finding;
  }
}
