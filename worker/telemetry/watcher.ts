import { AsyncLocalStorage } from "node:async_hooks";
import { Context } from "@temporalio/activity";
import { ignoreErrors } from "../../src/base/ignore-errors.js";
import type { AuditEntry } from "../../src/loop/audit.js";
import type { LeaseEnd } from "../../src/loop/leases.js";
import type { FinishedLoop } from "../../src/loop/state.js";
import type { Briefing, ModelFailure } from "../../src/loop/steps.js";
import { isOpenDoubt, type TaskResult } from "../../src/loop/task.js";
import type { WebhookDelivery } from "../../src/loop/webhook-events.js";
import { modelCalls, type ModelCall } from "../../src/models/model-caller.js";
import { HistoryManager } from "../../src/transcript/history-manager.js";
import type { Services } from "../../temporal/services.js";
import type { Sink, WorkerEvent } from "./events.js";

type Activity = (input: never) => Promise<unknown>;
type Place = Pick<WorkerEvent, "task" | "agent" | "step">;

/** Turns what a worker's activities do into events. An error here never reaches an activity. */
export class Watcher {
  private readonly current = new AsyncLocalStorage<Place & { attempt: number }>();
  private readonly onModelCall = (call: unknown) => {
    const place = this.current.getStore();
    if (place) this.tell({ type: "model", ...place, ...(call as ModelCall), ended: Date.now() });
  };

  constructor(
    private readonly services: Services,
    private readonly sinks: Sink[],
  ) {
    if (sinks.length > 0) modelCalls.subscribe(this.onModelCall);
  }

  watch<Activities extends Record<string, Activity>>(activities: Activities, agent?: string): Activities {
    if (this.sinks.length === 0) return activities;
    const watched = Object.entries(activities).map(([name, work]) => [
      name,
      (input: never) => this.run(name, work, input, agent),
    ]);
    return Object.fromEntries(watched) as Activities;
  }

  async close(): Promise<void> {
    modelCalls.unsubscribe(this.onModelCall);
    this.current.disable();
    await Promise.all(this.sinks.map(async (sink) => sink.close?.()).map(ignoreErrors));
  }

  private async run(name: string, work: Activity, input: never, agent: string | undefined): Promise<unknown> {
    const { workflowExecution, attempt } = Context.current().info;
    const { step: before } = (input ?? {}) as { step?: number };
    // The model is asked for the next step, and the browser carries out the present one.
    const step = name === "decide" || name === "compact" ? (before ?? 0) + 1 : before || undefined;
    const [place, began] = [{ task: workflowExecution?.workflowId ?? "", agent, step }, Date.now()];
    const activity = { type: "activity", ...place, name, attempt, began } as const;
    try {
      const output = await this.current.run({ ...place, attempt }, () => work(input));
      this.tell({ ...activity, ended: Date.now() });
      await ignoreErrors(this.conclusions(name, input, output, place, began));
      return output;
    } catch (error) {
      const { type, name: kind } = error as { type?: string; name?: string };
      this.tell({ ...activity, ended: Date.now(), failure: type ?? kind ?? "Error" });
      throw error;
    }
  }

  private async conclusions(name: string, input: unknown, output: unknown, place: Place, began: number): Promise<void> {
    const { setback } = (output ?? {}) as Partial<ModelFailure>;
    if (setback) return this.tell({ type: "setback", ...place, kind: setback.kind });
    if (name === "begin") this.tell({ type: "began", ...place });
    if (name === "lease") this.tell({ type: "lease", ...place, why: (output as LeaseEnd).why });
    if (name === "notify" && output === "refused") {
      const { task, webhook: receiver, news } = input as WebhookDelivery;
      this.tell({ type: "notice_refused", ...place, task, notice: news.type, receiver });
    }
    if (name === "decide") await this.endOfStep(input as Briefing, place, began);
    for (const entry of name === "audit" ? (input as { entries: AuditEntry[] }).entries : []) {
      if (entry.type === "asked") this.tell({ type: "request", ...place, kind: entry.kind, request: entry.request });
    }
    if (name !== "conclude") return;
    await ignoreErrors(this.endOfStep((input as FinishedLoop).briefing, place, began));
    const { status, reason, steps, costUsd, recoveries, writes } = output as TaskResult;
    const { createdAt = "" } = (await this.services.records.readClaim(place.task)) ?? {};
    const doubts = writes.filter(isOpenDoubt).length;
    const facts = { status, reason, steps, costUsd, recoveries, writes: writes.length, doubts };
    this.tell({ type: "ended", ...place, ...facts, began: Date.parse(createdAt) || began, ended: Date.now() });
  }

  /** A step may have begun on another worker, so its beginning is read from the transcript. */
  private async endOfStep({ transcript, step }: Briefing, place: Place, ended: number): Promise<void> {
    const history = new HistoryManager(this.services.store.artifacts(place.task));
    const [reply] = await history.sinceReply(transcript);
    if (reply?.kind !== "reply" || !reply.previous) return;
    const { at } = await history.artifacts.getJson<{ at: string }>(reply.previous);
    this.tell({ type: "step", ...place, step, began: Date.parse(at), ended });
  }

  private tell(event: WorkerEvent): void {
    for (const sink of this.sinks) void ignoreErrors((async () => sink.take(event))());
  }
}
