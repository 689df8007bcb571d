import { clip, count, oneLine } from "../../base/text.js";
import { isBrowserAction } from "../actions.js";
import { hasSteppedIn } from "../directions.js";
import type { Ref } from "../journal/identity.js";
import type { PastWrite, Receipt } from "../journal/writes.js";
import { messages, notRun } from "../messages.js";
import { consult, type ModelLimits } from "../model-calls.js";
import type { Looked } from "../requests.js";
import { briefingOf, type LoopState } from "../state.js";
import type { CallResult } from "../call-result.js";
import type { Briefing, Call, ModelDecision, Steps } from "../steps.js";
import { TaskFailure } from "../task-failure.js";
import { receiptMessages } from "./messages.js";
import type { Browsed, ReceiptSteps, Sought } from "./receipt-steps.js";

export const LOOK_STEPS = 8;
/** No further call begins once the look has used this many tokens. */
const LOOK_TOKENS = 200_000;
const LOOK_OUTAGE_MS = 30_000;

export type LookOutcome = { receipt: Receipt } | { looked: Looked };

/** A model with a fresh context looks for one write's record, in a second tab in which nothing can be sent. */
export class ModelLook {
  private page: Browsed | null | undefined;
  private step = 0;
  private lastRefusal: string | undefined;

  constructor(
    private readonly state: LoopState,
    private readonly steps: Pick<Steps, "decide" | "pause"> & { receipts: ReceiptSteps },
    private readonly limits: ModelLimits,
    private readonly sought: () => Sought,
  ) {}

  async run(write: PastWrite): Promise<LookOutcome> {
    try {
      return await this.look(write);
    } catch (error) {
      // A person can still answer, and the task's own next step will meet the same limit.
      const isModels = error instanceof TaskFailure && (error.reason === "model_error" || error.reason === "budget");
      if (!isModels) throw error;
      return this.nothing(`The model could not look. ${error.message}`);
    }
  }

  private async look(write: PastWrite): Promise<LookOutcome> {
    const { state } = this;
    await this.browse({ opens: this.sought(), actions: [] });
    const part = { instruction: receiptMessages.look(write, this.page?.about ?? "", LOOK_STEPS), lastStep: LOOK_STEPS };
    const usedBefore = tokensOf(state);
    let told: { transcript: Ref | null; results: CallResult[] } = { transcript: null, results: [] };
    while (this.page && this.step < LOOK_STEPS && tokensOf(state) - usedBefore < LOOK_TOKENS) {
      if (hasSteppedIn(state.directions))
        return this.nothing("The model's look was cut short, as a person stepped in.");
      const { tally, declined } = briefingOf(state);
      const news = { notes: [], steering: [], writes: [], observation: this.page.observation, tally, declined };
      const decision = await this.decide({ ...told, ...news, part, step: this.step++, looks: true });
      if (decision === "overflow") return this.nothing("The page was too long for the model.");
      if (decision.calls.length === 0) return this.gaveUp(decision.text ?? "");
      told = { transcript: decision.transcript, results: [] };
      for (const call of decision.calls) {
        const done = told.results.at(-1)?.ok === false ? notRun(messages.skipped) : await this.carryOut(call);
        if (!("ok" in done)) return done;
        told.results.push(done);
      }
    }
    if (!this.page) return this.nothing("The browser was lost before the model had found anything.");
    return this.nothing(`The model found no receipt in ${count(this.step, "step")}.`);
  }

  private decide(briefing: Briefing): Promise<ModelDecision | "overflow"> {
    const { state, steps, limits } = this;
    const modelOutageMs = Math.min(limits.modelOutageMs ?? 0, LOOK_OUTAGE_MS);
    return consult((model) => steps.decide(briefing, model), state, { ...limits, modelOutageMs }, steps);
  }

  private async carryOut(call: Call): Promise<CallResult | LookOutcome> {
    if ("error" in call) return { ok: false, text: call.error };
    const { action, check } = call;
    if (action.type === "terminate") return this.gaveUp(action.result);
    if (action.type === "confirmWrite") return this.confirm(action.quote);
    if (check || !isBrowserAction(action)) return { ok: false, text: receiptMessages.onlyLooking };
    await this.browse({ actions: [action] });
    return this.page?.results[0] ?? { ok: false, text: messages.interrupted };
  }

  private async confirm(quote: string): Promise<CallResult | LookOutcome> {
    const verdict = await this.steps.receipts.checkQuote({ quote, sought: [this.sought()], aside: true });
    if (verdict && "receipt" in verdict) return { receipt: verdict.receipt };
    this.lastRefusal = verdict && `It quoted ${JSON.stringify(clip(oneLine(quote), 200))}. ${verdict.refusal}`;
    // The check may have loaded the page afresh.
    await this.browse({ actions: [] });
    return { ok: false, text: verdict?.refusal ?? receiptMessages.lostAtQuote };
  }

  private async browse(input: { opens?: Sought } & Pick<Parameters<ReceiptSteps["browse"]>[0], "actions">) {
    const checkpoint = this.state.sight?.checkpoint ?? null;
    this.page = await this.steps.receipts.browse({ ...input, checkpoint, step: this.step });
  }

  private gaveUp(said: string): LookOutcome {
    return this.nothing(`The model found no receipt, and said: ${JSON.stringify(clip(oneLine(said), 300))}.`);
  }

  private nothing(found: string): LookOutcome {
    const url = this.page?.url;
    return { looked: { by: "model", ...(url && { url }), found: [found, this.lastRefusal ?? []].flat().join(" ") } };
  }
}

const tokensOf = ({ usage }: LoopState) => usage.inputTokens + usage.outputTokens;
