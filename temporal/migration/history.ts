// Turns Temporal's record of a run into plain data. It knows nothing of any version of the loop.
import type { WorkflowHandle } from "@temporalio/client";
import type { Payload } from "@temporalio/common";
import { ORIGIN, originOf, type Origin } from "../../src/loop/origin.js";
import type { Cipher } from "../../src/store/cipher.js";
import { STATUS_MEMO } from "../../workflows/definitions.js";
import { valueIn } from "../payload-codec.js";

export type History = Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>;

export type Happening =
  | { kind: "scheduled"; name: string; input: unknown }
  /** `result` is absent if the activity failed, timed out or was cancelled. */
  | { kind: "ended"; name: string; input: unknown; result?: unknown }
  | { kind: "signal"; name: string; input: unknown; origin: Origin | undefined; at: number }
  | { kind: "update"; name: string; input: unknown; result?: unknown }
  | { kind: "status"; memo: unknown }
  /** The workflow has sent a signal to another. */
  | { kind: "told"; input: unknown };

export interface RecordedRun {
  input: unknown;
  parent?: string;
  /** The ids that the run gave to `patched`. */
  markers: string[];
  /** In order. The signals that no worker has acted on are left out. */
  happenings: Happening[];
  /** The arguments of those signals, if they are sealed. */
  unheard: unknown[];
  isCancelled?: boolean;
}

export function readHistory({ events }: History, id: string, cipher: Cipher): RecordedRun {
  const all = events ?? [];
  const open = (payload: Payload | undefined) => withoutOrigin(payload && valueIn(payload, id, cipher));
  /** Anybody who can reach the server can complete an activity, so a result counts only if it is sealed. */
  const sealed = (payload: Payload | undefined) => {
    const { value, origin } = open(payload);
    return origin === "plain" || origin === "foreign" ? undefined : value;
  };
  const lastTask = all.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const heardUntil = Number(lastTask?.workflowTaskCompletedEventAttributes?.startedEventId ?? 0);
  const start = all[0]?.workflowExecutionStartedEventAttributes;
  const run: RecordedRun = {
    input: open(start?.input?.payloads?.[0]).value,
    parent: start?.parentWorkflowExecution?.workflowId ?? undefined,
    markers: [],
    happenings: [],
    unheard: [],
    isCancelled: all.some((event) => event.workflowExecutionCancelRequestedEventAttributes),
  };
  const activities = new Map<number, { name: string; input: unknown }>();
  const updates = new Map<string, Extract<Happening, { kind: "update" }>>();
  const add = (happening: Happening) => void run.happenings.push(happening);

  for (const event of all) {
    const scheduled = event.activityTaskScheduledEventAttributes;
    const completed = event.activityTaskCompletedEventAttributes;
    const ended =
      completed ??
      event.activityTaskFailedEventAttributes ??
      event.activityTaskTimedOutEventAttributes ??
      event.activityTaskCanceledEventAttributes;
    const signal = event.workflowExecutionSignaledEventAttributes;
    const accepted = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    const answered = event.workflowExecutionUpdateCompletedEventAttributes;
    const memo = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[STATUS_MEMO];
    const told = event.signalExternalWorkflowExecutionInitiatedEventAttributes;
    const patch = event.markerRecordedEventAttributes?.details?.["patch-data"]?.payloads?.[0]?.data;

    if (scheduled) {
      const activity = { name: scheduled.activityType?.name ?? "", input: sealed(scheduled.input?.payloads?.[0]) };
      activities.set(Number(event.eventId), activity);
      add({ kind: "scheduled", ...activity });
    } else if (ended) {
      const activity = activities.get(Number(ended.scheduledEventId));
      if (activity) add({ kind: "ended", ...activity, result: sealed(completed?.result?.payloads?.[0]) });
    } else if (signal && Number(event.eventId) < heardUntil) {
      const { value: input, origin } = open(signal.input?.payloads?.[0]);
      add({
        kind: "signal",
        name: signal.signalName ?? "",
        input,
        origin,
        at: Number(event.eventTime?.seconds) * 1000 + Number(event.eventTime?.nanos) / 1e6,
      });
    } else if (signal) {
      run.unheard.push(sealed(signal.input?.payloads?.[0]));
    } else if (accepted) {
      const input = open(accepted.input?.args?.payloads?.[0]).value;
      const update = { kind: "update" as const, name: accepted.input?.name ?? "", input };
      updates.set(accepted.meta?.updateId ?? "", update);
      add(update);
    } else if (answered) {
      const update = updates.get(answered.meta?.updateId ?? "");
      if (update) update.result = sealed(answered.outcome?.success?.payloads?.[0]);
    } else if (memo) {
      add({ kind: "status", memo: sealed(memo) });
    } else if (told) {
      add({ kind: "told", input: sealed(told.input?.payloads?.[0]) });
    } else if (patch) {
      run.markers.push((JSON.parse(Buffer.from(patch).toString()) as { id: string }).id);
    }
  }
  return run;
}

function withoutOrigin(value: unknown): { value: unknown; origin: Origin | undefined } {
  const origin = originOf(value);
  if (typeof value === "object" && value !== null) Reflect.deleteProperty(value, ORIGIN);
  return { value, origin };
}
