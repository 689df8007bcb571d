// What people had asked of a run of loop 1, and what they had answered.
import { clip, oneLine } from "../../src/base/text.js";
import { receive, type Message } from "../../src/loop/directions.js";
import { messages } from "../../src/loop/messages.js";
import { answers, MAX_MESSAGE, MAX_NAME, type Signed } from "../../src/loop/requests.js";
import { noteIncident } from "../../src/loop/state.js";
import type { StatusMemo } from "../../workflows/definitions.js";
import type { InheritedRequest } from "../../workflows/inheritance.js";
import type { Happening, RecordedRun } from "./history.js";
import type { OldRun } from "./loop-1-shapes.js";
import type { OldJournal } from "./loop-1-writes.js";

const REMEMBERED_ANSWERS = 20;

export class OldPeople {
  isTakenOver = false;
  /** The reconcile hook's answers that have had no effect yet, by the id of the held write. */
  readonly reconciled = new Map<string, string>();

  constructor(
    private readonly run: OldRun,
    private readonly journal: OldJournal,
    private readonly markers: RecordedRun["markers"],
  ) {}

  /** What was approved before or during a takeover may have been done by hand, so it is asked about again. */
  handBack(): void {
    this.isTakenOver = false;
    this.journal.data.grants = [];
    this.run.state.directions.notes.push(messages.takenOver);
    noteIncident(this.run.state, "takeover");
    this.run.requests = this.run.requests.filter(({ inTakeover }) => !inTakeover);
  }

  audit(input: OldRun["unlogged"][number]): void {
    this.run.unlogged.push(input);
    for (const entry of input.entries) {
      if (entry.type === "handed_back") this.handBack();
      if (entry.type === "expired" || entry.type === "withdrawn")
        Object.assign(this.request(entry.request) ?? {}, { lapse: entry.type });
      const saved = entry.type === "asked" && this.journal.find(entry.request)?.proposal?.saved;
      if (saved && this.run.state.sight) Object.assign(this.run.state.sight, saved);
    }
  }

  published({ pending }: StatusMemo): void {
    for (const request of pending)
      if (!this.request(request.id)) this.run.requests.push({ request, inTakeover: this.isTakenOver });
  }

  request(id: string | undefined): InheritedRequest | undefined {
    return this.run.requests.find(({ request }) => request.id === id);
  }

  signalled({ name, input, origin, at: arrived }: Extract<Happening, { kind: "signal" }>): void {
    const { run } = this;
    const { state } = run;
    const { directions } = state;
    run.heard++;
    const seal = typeof origin === "object" ? origin.seal : undefined;
    const isFresh = seal !== undefined && !run.seals.includes(seal);
    // A run with this marker refused what was not sealed for it. Release 0.1 accepted everything.
    const isStrict = this.markers.includes("sealed-messages");
    if (isStrict && !isFresh && !(origin === "plain" && run.terms?.plainSignals)) return;
    if (isFresh && name !== "leaseGranted") run.seals.push(seal);
    const { by, at, text, followUp, alone, key, instructions } = (input ?? {}) as Signed &
      Partial<Message> & { instructions?: string };
    const words = (given: unknown, most: number) => (typeof given === "string" ? clip(given, most) : undefined);
    if (name === "pause" || name === "resume") directions.paused = name === "pause";
    if (name === "compact") directions.compact = { instructions: words(instructions, MAX_MESSAGE) };
    const said = words(text, MAX_MESSAGE);
    if (name === "steer" && said?.trim())
      receive(directions, { text: said, followUp: followUp === true, alone: alone === true, key: words(key, 100) });
    for (const open of name === "decision" ? run.requests : []) {
      const time = new Date(Math.min(Date.parse(at ?? "") || arrived, arrived)).toISOString();
      if (answers(input, open.request) && !open.lapse && time <= open.request.expiresAt)
        open.answer ??= { decision: input.decision, text: said, by: words(by, MAX_NAME), at: time };
    }
  }

  /** The loop has moved on, so it has acted on every answer about a held write. */
  applyAnswers(): void {
    this.applyApprovals();
    for (const [id, settlement] of this.reconciled) this.settle(id, settlement);
    this.reconciled.clear();
    for (const { request, answer } of this.takeAnswered("repeat")) this.settle(request.id, answer?.decision);
  }

  applyApprovals(): void {
    const { state } = this.run;
    for (const { request, answer } of this.takeAnswered("approval")) {
      const entry = this.journal.find(request.id);
      const isApproved = answer?.decision === "approve" && !state.directions.sentByHand;
      if (entry) this.journal.decide(entry, isApproved ? undefined : messages.notApproved(answer?.text));
      if (!isApproved) noteIncident(state, "refused_approval");
      if (answer?.decision !== "reject") continue;
      const words = messages.rejectedBefore(oneLine(answer.by ?? "A person"), clip(oneLine(answer.text ?? ""), 300));
      const proposed = `${entry?.proposal?.digest} ${entry?.proposal?.context ?? ""}`;
      state.rejected = [...(state.rejected ?? []).slice(1 - REMEMBERED_ANSWERS), [proposed, words]];
    }
  }

  private settle(id: string, settlement: string | undefined): void {
    const entry = this.journal.find(id);
    if (entry) this.journal.settle(entry, settlement);
  }

  /** An answer to the model's request has no effect while a person has the browser. */
  private takeAnswered(kind: string): InheritedRequest[] {
    const { run } = this;
    const taken = run.requests.filter(
      ({ request, answer, lapse, inTakeover }) =>
        request.kind === kind &&
        (answer ?? lapse) &&
        this.journal.find(request.id) &&
        (inTakeover || !this.isTakenOver),
    );
    run.requests = run.requests.filter((each) => !taken.includes(each));
    return taken;
  }
}
