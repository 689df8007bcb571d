// Where a run of loop 1 stood, read from what it asked for and what it was told.
import { isBrowserAction, type TaskState } from "../../src/loop/actions.js";
import { receive } from "../../src/loop/directions.js";
import { TOOL_CALL } from "../../src/loop/journal/writes.js";
import type { TaskSettings } from "../../src/loop/leases.js";
import { messages } from "../../src/loop/messages.js";
import type { OpenRequest } from "../../src/loop/requests.js";
import { addSpend, initialState, noteIncident, type LoopState } from "../../src/loop/state.js";
import type { Call, ToolOutcome } from "../../src/loop/steps.js";
import type { Ending } from "../../src/loop/task.js";
import type { StatusMemo } from "../../workflows/definitions.js";
import type { OldEntry, OldWrite } from "../../workflows/old-writes.js";
import type { Happening, RecordedRun } from "./history.js";
import { OldPeople } from "./loop-1-people.js";
import type { Acted, ActInput, Looked, OldBriefing, OldInput, OldRun, OldTicket, Reply } from "./loop-1-shapes.js";
import { OldJournal, type OldEnding, type OldVerdict } from "./loop-1-writes.js";

const NO_SPEND = { usage: { inputTokens: 0, outputTokens: 0 } };

export function readLoop1(recorded: RecordedRun): OldRun {
  const reader = new Reader(recorded);
  for (const happening of recorded.happenings) reader.read(happening);
  return reader.finish();
}

class Reader {
  private readonly run: OldRun;
  private readonly state: LoopState;
  private readonly journal: OldJournal;
  private readonly people: OldPeople;
  /** The last reply, until the briefing that gives its results. */
  private reply: Call[] | undefined;
  /** Which of the reply's calls the browser is working on. */
  private acting: { from: number; count: number } | undefined;
  private tool: { call: number; entry?: OldEntry } | undefined;
  private isPersonActing = false;

  constructor(private readonly recorded: RecordedRun) {
    const { carried } = recorded.input as OldInput;
    const { journal, inSight = [], ...rest } = carried?.state ?? {};
    const { entries = [], grants = [] } = journal ?? {};
    const state = (this.state = { ...initialState(), ...rest });
    this.journal = new OldJournal({ entries, grants });
    for (const entry of entries) if (inSight.includes(entry.id)) entry.seen = true;
    this.run = {
      terms: carried?.terms,
      state,
      journal: this.journal.data,
      epoch: carried?.lease.epoch ?? 0,
      isLeased: carried?.lease.queue !== undefined,
      calls: [],
      requests: [],
      unlogged: [],
      seals: carried?.seals ?? [],
      heard: 0,
      isCancelled: recorded.isCancelled,
    };
    this.people = new OldPeople(this.run, this.journal, recorded.markers);
  }

  read(happening: Happening): void {
    if (happening.kind === "scheduled") this.scheduled(happening.name, happening.input);
    else if (happening.kind === "ended") this.ended(happening.name, happening.input, happening.result);
    else if (happening.kind === "signal") this.people.signalled(happening);
    else if (happening.kind === "update") this.updated(happening.name, happening.input, happening.result);
    else if (happening.kind === "status") this.people.published(happening.memo as StatusMemo);
    else
      Object.assign(this.people.request((happening.input as { request: OpenRequest }).request.id) ?? {}, {
        told: true,
      });
  }

  finish(): OldRun {
    const { run, state } = this;
    if (this.people.isTakenOver) this.people.handBack();
    delete state.directions.takenOver;
    if (this.tool) this.toolEnded(undefined);
    if (run.requests.some(({ request }) => request.kind === "question"))
      this.advanceTo(({ action }) => action.type === "askHuman");
    this.journal.loseBrowser();
    // A write may have come after the page that a mark would go back to.
    Object.assign(state, { stale: true, marks: [] });
    if (run.requests.length > 0 && !run.isLeased) state.rested = true;
    return { ...run, calls: this.reply ?? [] };
  }

  private scheduled(name: string, input: unknown): void {
    const { run } = this;
    if (name === "lease") Object.assign(run, { epoch: (input as { epoch: number }).epoch, isLeased: true });
    else if (name === "decide" || name === "compact") this.brief(input as OldBriefing);
    else if (name === "act") this.act(input as ActInput);
    else if (name === "runTool") this.runTool(input as { key: string });
    else if (name === "audit") this.people.audit(input as OldRun["unlogged"][number]);
    else if (name === "reconcile") {
      const { write } = input as { write: OldEntry };
      const entry = this.journal.record(write, "hold");
      Object.assign(entry, { repeats: write.repeats, key: write.key });
    } else if (name === "conclude") {
      const { briefing, ending, agentState } = input as {
        briefing: OldBriefing;
        ending: Ending;
        agentState: TaskState;
      };
      this.brief(briefing);
      Object.assign(this.state.parents[0] ?? this.state, { agentState });
      Object.assign(run, { ending, requests: [] });
    }
  }

  private ended(name: string, input: unknown, result: unknown): void {
    const { run, state } = this;
    if (name === "lease") {
      const { why, endings } = (result ?? {}) as { why?: string; endings?: OldEnding[] };
      if (why === "onward") return;
      this.journal.end(endings);
      this.journal.loseBrowser();
      run.isLeased = false;
    } else if (name === "act") this.acted(result as Acted | undefined);
    else if (name === "runTool") this.toolEnded(result as ToolOutcome | undefined);
    else if (name === "audit") run.unlogged = run.unlogged.filter((each) => each !== input);
    else if (!result) return;
    else if (name === "begin") this.begun(result as TaskSettings);
    else if (name === "observe") this.looked(result);
    else if (name === "decide" || name === "compact") this.replied(input as OldBriefing, result as Reply);
    else if (name === "plan" || name === "verify") addSpend(state, { ...NO_SPEND, ...result });
    else if (name === "reconcile") {
      const { settlement } = result as { settlement?: string };
      if (settlement) this.people.reconciled.set((input as { write: OldEntry }).write.id, settlement);
    }
  }

  private begun(result: TaskSettings): void {
    // An id that had run before gave its result in place of settings, and will do so again.
    if ("status" in result) return;
    const { opening, ...terms } = result;
    const { input, parent } = this.recorded;
    this.run.terms = { ...terms, ...((input as OldInput).options && parent && { parent }) };
    this.state.agentState = opening?.agentState ?? null;
    for (const message of opening?.messages ?? []) receive(this.state.directions, message);
  }

  /** A briefing says all that has happened since the last reply, so it replaces what has been pieced together. */
  private brief(briefing: OldBriefing): void {
    const { state } = this;
    const { directions } = state;
    const { transcript, step, results, notes, declined, opens, resumes, plan, nudged, tally } = briefing;
    this.people.applyAnswers();
    this.run.requests = [];
    if (this.reply) this.followCalls(this.reply, briefing);
    while (state.parents.length > 0 && JSON.stringify(state.parents.at(-1)?.part) !== JSON.stringify(briefing.part)) {
      const { agentState, crowded } = state.parents.pop() ?? state;
      Object.assign(state, { agentState, crowded });
    }
    this.reply = this.acting = undefined;
    Object.assign(state, { transcript, step, results, notes, declined, turning: { opens, resumes, plan, nudged } });
    Object.assign(state, { recoveries: tally.recoveries, model: briefing.model ?? state.model });
    for (const incident of briefing.incidents ?? []) noteIncident(state, incident);
    if (nudged) noteIncident(state, "no_progress");
    for (const text of briefing.steering.slice(directions.steering.length)) {
      const place = directions.queued.findIndex((message) => message.text === text);
      directions.queued = directions.queued.filter((_, index) => index !== place);
      directions.steering.push(text);
    }
    directions.notes = directions.notes.filter((note) => !notes.includes(note));
    delete directions.sentByHand;
  }

  /** The calls that change the task itself leave no trace in a history but their results. */
  private followCalls(calls: Call[], { results, part, opens, resumes }: OldBriefing): void {
    const { state } = this;
    for (const [index, call] of calls.entries()) {
      if (!("action" in call) || !results[index]?.ok) continue;
      if (call.action.type === "writeState") state.agentState = call.action.data;
      if (call.action.type !== "delegate" || !opens || resumes || !part) continue;
      const { transcript, agentState, crowded } = state;
      state.parents.push({ transcript, results, call: index, part, agentState, crowded });
      Object.assign(state, { agentState: null, crowded: false });
    }
  }

  private replied(briefing: OldBriefing, reply: Reply): void {
    const { state } = this;
    const { transcript, calls, crowded, setback } = reply;
    addSpend(state, reply);
    if (setback?.kind === "spent") state.spentModels.push(state.model);
    if (!transcript) return;
    Object.assign(state, { transcript, results: [], notes: [], turning: {}, crowded: crowded === true });
    state.directions.steering.splice(0, briefing.steering.length);
    if (briefing.steering.length > 0) this.journal.data.grants = [];
    this.journal.acknowledge(briefing.writes);
    if (!calls) return void delete state.directions.compact;
    state.step++;
    state.repliesWithoutCall = calls.length > 0 ? 0 : 1;
    this.reply = calls;
  }

  /** Gives results to the calls before the next one that `fits`, and returns that call's place. */
  private advanceTo(fits: (call: Extract<Call, { action: unknown }>) => boolean): number {
    const { state, reply = [] } = this;
    for (const call of reply.slice(state.results.length)) {
      if (!("action" in call) || fits(call)) break;
      if (call.action.type === "writeState") state.agentState = call.action.data;
      state.results.push({ ok: true, text: call.action.type === "writeState" ? messages.stateSaved : messages.folded });
    }
    return state.results.length;
  }

  private act({ actions, byPerson, release }: ActInput): void {
    this.isPersonActing = byPerson === true || (this.people.isTakenOver && release !== undefined);
    this.people.applyAnswers();
    if (this.isPersonActing) return;
    if (!release)
      this.acting = { from: this.advanceTo(({ action }) => isBrowserAction(action)), count: actions.length };
    if (!this.acting) return;
    const interrupted = Array.from({ length: this.acting.count }, () => ({ ok: false, text: messages.interrupted }));
    this.state.results.splice(this.acting.from, Infinity, ...interrupted);
  }

  private acted(result: Acted | undefined): void {
    const { acting, isPersonActing } = this;
    this.isPersonActing = false;
    if (!result) return;
    this.looked(result);
    if (!acting || isPersonActing) return;
    const held = { ok: false, text: messages.stoppedAtApproval, stopped: "at_approval", trace: result.trace } as const;
    const results = result.kind === "held" ? [...result.results, held].slice(0, acting.count) : result.results;
    this.state.results.splice(acting.from, Infinity, ...results);
    if (result.kind === "done") this.acting = undefined;
  }

  private looked({ sight, endings }: Looked): void {
    const { state } = this;
    this.journal.end(endings);
    if (!sight) return;
    state.sight = { ...sight, checkpoint: sight.checkpoint ?? state.sight?.checkpoint ?? null };
    delete state.rested;
    this.journal.look(sight.epoch);
  }

  private runTool({ key }: { key: string }): void {
    const place = this.advanceTo(({ action }) => action.type === "tool");
    const { action, ticket, check } = this.reply?.[place] as Call & {
      action: { name: string };
      ticket: OldTicket;
      check?: { id: string };
    };
    this.people.applyAnswers();
    const approval = this.people.request(check?.id)?.request.id;
    this.run.requests = [];
    this.tool = { call: place };
    if (!ticket.write) return;
    const { id } = ticket;
    const { endpoint, subject, at } = ticket.write;
    const cause = { action: id, control: `the tool ${action.name}`, subject, approval };
    const write = { id, epoch: 0, step: this.state.step, at, method: TOOL_CALL, url: action.name, endpoint, cause };
    this.tool.entry = Object.assign(this.journal.record({ ...write, request: subject }, "send"), { key });
  }

  /** A call that is safe to repeat, and has no outcome, is left to be made again. */
  private toolEnded(outcome: ToolOutcome | undefined): void {
    const { entry, call = 0 } = this.tool ?? {};
    this.tool = undefined;
    if (!outcome && !entry) return;
    const lost = "its worker was lost before it answered";
    const { result, doubt, idle } = outcome ?? {
      result: { ok: false, text: `${entry?.url} has no result: ${lost}.` },
      doubt: lost,
    };
    this.state.results[call] = result;
    if (!entry) return;
    const ending = idle ? { outcome: "blocked" as const, why: "it changed nothing" } : { why: doubt };
    this.journal.end([{ id: entry.id, status: null, outcome: doubt ? "in_doubt" : "answered", ...ending }]);
    if (idle) Object.assign(this.journal.find(entry.repeats) ?? {}, { review: "narrowed" });
  }

  private updated(name: string, input: unknown, result: unknown): void {
    if (name === "takeOver") this.people.isTakenOver = true;
    if (name !== "recordWrite") return;
    const { write, endings } = input as { write: OldWrite; endings: OldEnding[] };
    // With no verdict on record, the write may have been let go.
    const verdict = (result ?? "send") as OldVerdict;
    if (verdict === "refuse" && (write.epoch !== this.run.epoch || !this.run.isLeased)) return;
    if (verdict === "send" || verdict === "hold") this.people.applyApprovals();
    this.journal.end(endings);
    const entry = this.journal.record(write, verdict);
    if (this.isPersonActing && entry.state === "sent" && !entry.cause?.signIn) this.state.directions.sentByHand = true;
  }
}
