// A batch's work between two decisions of its workflow: start some rows, then watch the open ones for news.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { BatchTally, Halt, RowNews, RowState } from "../loop/batches.js";
import { inBatches } from "../store/store.js";
import { BatchRecords, type BatchRun, type RowTurn } from "./batch-records.js";
import { stageCountOf } from "./batch-setup.js";
import { startRowTask, type RowStart } from "./row-starter.js";
import { goesOn, idAt, isRetried, placeOf, type Attempt } from "./row-tasks.js";
import { lookAfter, type TaskStartContext } from "./task-template.js";

/** Asking Temporal about a task costs far more than looking for its result, so it is done less often. */
const ASK_MS = { least: 1000, most: 5000 };
const LOOK_MS = { least: 50, most: 1000 };
/** Rows that rest may be many, and for days, so they are asked about a few at a time. */
const RESTING_AT_ONCE = { asked: 10, looked: 200 };
/** The pause before a second try. It doubles for each further one. */
const RETRY_MS = 2000;

export interface Round {
  name: string;
  run: string;
  tally: BatchTally;
  start: number;
  waitMs: number;
}

/** The longer nothing has happened, the longer the pause. */
const pause = ({ least, most }: typeof ASK_MS, quietMs: number) => Math.min(Math.max(least, quietMs / 10), most);

export class RowRunner {
  private readonly batches: BatchRecords;
  /** For each run, when Temporal was last asked, and how often. If an entry is lost, Temporal is only asked sooner. */
  private readonly asked = new LRUCache<string, { at: number; times: number }>({ max: 1000 });
  /** For each row that has left its turn's task, the task that it was last seen at. A lost entry is found again. */
  private readonly reached = new LRUCache<string, string>({ max: 10_000 });

  constructor(private readonly context: TaskStartContext) {
    this.batches = new BatchRecords(context.store);
  }

  /** A round can be repeated, whole or from any point, since a row's id never runs twice. */
  async tend({ name, run, tally, start, waitMs }: Round, signal: AbortSignal): Promise<RowNews> {
    const began = performance.now();
    const batch = await this.batches.read(name);
    if (batch?.run !== run) return { started: 0, changes: [], halt: "superseded" };
    const due = Array.from({ length: start }, (_, index) => tally.next + index);
    const turns = await this.batches.turns(batch, [...due, ...tally.working, ...tally.resting]);
    let halt = await this.haltOf(name, run);
    const started = await this.start(batch, due, turns, halt);
    const working = [...tally.working, ...due.slice(0, started)];
    await this.batches.writeTally(run, "progress", { ...tally, next: tally.next + started, working });

    for (;;) {
      const quietMs = performance.now() - began;
      const last = this.asked.get(run) ?? { at: -Infinity, times: 0 };
      const asking = performance.now() - last.at >= pause(ASK_MS, quietMs);
      if (asking) {
        this.asked.set(run, { at: performance.now(), times: last.times + 1 });
        halt ??= await this.haltOf(name, run);
      }
      const some = (amount: number) => (asking ? rotated(tally.resting, amount, last.times) : []);
      const [asked, looked] = [some(RESTING_AT_ONCE.asked), some(RESTING_AT_ONCE.looked)];
      const states = await inBatches([...new Set([...working, ...asked, ...looked])], async (turn) => {
        const was = working.includes(turn) ? "working" : "resting";
        const ask = asking && (was === "working" || asked.includes(turn));
        const row = turns.get(turn);
        const state = row ? await this.stateOf(batch, row, ask) : "failed";
        return state && state !== was ? [[turn, state] satisfies RowNews["changes"][number]] : [];
      });
      const changes = states.flat();
      const halts = halt === "superseded" || (halt && !tally.halt);
      if (changes.length > 0 || halts || quietMs >= waitMs) return { started, changes, halt };
      await sleep(Math.min(pause(LOOK_MS, quietMs), waitMs - quietMs), undefined, { signal });
    }
  }

  /** Returns how many of the due rows are under way. After a halt, those are the ones that an earlier try had claimed. */
  private async start(batch: BatchRun, due: number[], turns: Map<number, RowTurn>, halt?: Halt): Promise<number> {
    let started = 0;
    for (const turn of due.flatMap((each) => turns.get(each) ?? [])) {
      if (halt && !(await this.context.records.readClaim(turn.id))) break;
      await startRowTask(this.context, this.batches, batch, turn, turn);
      started++;
    }
    return started;
  }

  private async haltOf(name: string, run: string): Promise<Halt | undefined> {
    const [latest, stopper] = await Promise.all([this.batches.read(name), this.batches.stoppedBy(run)]);
    return latest?.run !== run ? "superseded" : stopper === undefined ? undefined : "stopped";
  }

  /** Starts the row's next task if one is due. Undefined if its task has not ended, and Temporal is not to be asked. */
  private async stateOf(batch: BatchRun, turn: RowTurn, ask: boolean): Promise<RowState | undefined> {
    const { context, batches, reached } = this;
    const { records } = context;
    let state: RowState | undefined;
    for (let id = reached.get(turn.id) ?? turn.id; ;) {
      let conclusion = await records.readConclusion(id);
      if (!conclusion && ask) {
        const standing = await lookAfter(context, id);
        if (standing !== "gone") return standing;
        if (!(conclusion = await records.readConclusion(id))) return "failed";
      }
      if (!conclusion) return state;
      const { status, reason } = conclusion.result;
      const claim = status === "success" && !batch.stages ? undefined : await records.readClaim(id);
      const next = claim && successorOf(batch, { claim, conclusion });
      if (!next) return status === "success" ? "succeeded" : reason === "struck_out" ? "struck" : "failed";
      if (Date.now() < next.notBefore) return "working";
      await startRowTask(context, batches, batch, turn, { ...next, isCancelled: await batches.isCancelled(batch.run) });
      reached.set(turn.id, (id = next.id));
      state = "working";
    }
  }
}

/** The task that follows by itself: the next stage after a success, or another try after a fault. */
function successorOf(batch: BatchRun, attempt: Required<Attempt>): (RowStart & { notBefore: number }) | undefined {
  const { claim, conclusion } = attempt;
  const { first, stage, attempt: tries } = placeOf(batch.name, claim.id);
  if (goesOn(attempt) && stage + 1 < stageCountOf(batch)) return { id: idAt(first, stage + 1), notBefore: 0 };
  if (!isRetried(attempt)) return undefined;
  const retries = (claim.task.batch?.retries ?? 1) - 1;
  const notBefore = Date.parse(conclusion.finishedAt) + RETRY_MS * 2 ** Math.max(0, (batch.retries ?? 0) - retries - 1);
  return { id: idAt(first, stage, tries + 1), retries, caution: claim.task.caution, notBefore };
}

function rotated(items: number[], amount: number, turn: number): number[] {
  const from = (turn * amount) % items.length || 0;
  return [...items.slice(from), ...items.slice(0, from)].slice(0, amount);
}
