// A batch's work between two decisions of its workflow: start some rows, then watch the open ones for news.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { BatchTally, Halt, RowNews, RowState } from "../loop/batches.js";
import { inBatches } from "../store/store.js";
import { BatchRecords, type BatchRun, type RowTurn } from "./batch-records.js";
import { lookAfter, startTask, type TaskStartContext } from "./task-template.js";

/** Asking Temporal about a task costs far more than looking for its result, so it is done less often. */
const ASK_MS = { least: 1000, most: 5000 };
const LOOK_MS = { least: 50, most: 1000 };
/** Rows that rest may be many, and for days, so they are asked about a few at a time. */
const RESTING_AT_ONCE = { asked: 10, looked: 200 };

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
        const state = await this.stateOf(turns.get(turn)?.id ?? "", ask);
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
    const { name, approveOnce, template, holdBrowserMs } = batch;
    const artifacts = this.batches.artifacts(batch.name);
    let started = 0;
    for (const turn of due.flatMap((each) => turns.get(each) ?? [])) {
      if (halt && !(await this.context.records.readClaim(turn.id))) break;
      await startTask(this.context, { ...turn, template, artifacts, holdBrowserMs, batch: { name, approveOnce } });
      started++;
    }
    return started;
  }

  private async haltOf(name: string, run: string): Promise<Halt | undefined> {
    const [latest, stopper] = await Promise.all([this.batches.read(name), this.batches.stoppedBy(run)]);
    return latest?.run !== run ? "superseded" : stopper === undefined ? undefined : "stopped";
  }

  /** Undefined if the task has not ended, and Temporal is not to be asked. */
  private async stateOf(id: string, ask: boolean): Promise<RowState | undefined> {
    const { records } = this.context;
    const ending = async () => {
      const { status, reason } = (await records.readConclusion(id))?.result ?? {};
      return status && (status === "success" ? "succeeded" : reason === "struck_out" ? "struck" : "failed");
    };
    const ended = await ending();
    if (ended || !ask) return ended;
    const state = await lookAfter(this.context, id);
    return state === "gone" ? ((await ending()) ?? "failed") : state;
  }
}

function rotated(items: number[], amount: number, turn: number): number[] {
  const from = (turn * amount) % items.length || 0;
  return [...items.slice(from), ...items.slice(0, from)].slice(0, amount);
}
