import type { WorkflowExecutionDescription } from "@temporalio/client";
import { previewOf, type Message } from "../src/loop/directions.js";
import { originOf, sealOf } from "../src/loop/origin.js";
import { argumentIn } from "../temporal/payload-codec.js";
import type { Services } from "../temporal/services.js";
import type { StatusMemo } from "../workflows/definitions.js";

/** A waiting task adds few events, so a signal that no worker has seen yet is among the last in its history. */
const RECENT_EVENTS = 200;

interface Signal {
  name: string;
  given: unknown;
  /** Whether a worker has run the task since the signal came. */
  heard: boolean;
}

/**
 * The task's latest signals from senders that it accepts, oldest first.
 * @param asOf the length of the history at the moment for which `heard` is wanted
 */
export async function recentSignals(
  services: Services,
  workflowId: string,
  acceptsPlain: boolean,
  asOf = Infinity,
): Promise<Signal[]> {
  const { client, namespace } = await services.temporal();
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse({
    namespace,
    execution: { workflowId },
    maximumPageSize: RECENT_EVENTS,
  });
  const events = history?.events?.toReversed() ?? [];
  const lastRun = events.findLast(
    (event) => event.workflowTaskCompletedEventAttributes && Number(event.eventId) <= asOf,
  );
  const heardUpTo = Number(lastRun?.eventId ?? 0);
  return events.flatMap(({ workflowExecutionSignaledEventAttributes: signal, eventId }) => {
    if (!signal?.signalName) return [];
    const [payload] = signal.input?.payloads ?? [];
    const given = payload && argumentIn(payload, workflowId, services.store.cipher);
    const counts = sealOf(given) !== undefined || (acceptsPlain && (!payload || originOf(given) === "plain"));
    return counts ? { name: signal.signalName, given, heard: Number(eventId) < heardUpTo } : [];
  });
}

/** What people have told a task that bears on the answer to its request. */
export type Directed = Pick<StatusMemo, "paused" | "steering">;

export function directedBy({ paused, steering }: Directed): Directed {
  return { ...(paused && { paused }), ...(steering && { steering }) };
}

/** The memo changes only when a worker runs the task, so the signals that wait for a worker are applied to it. */
export async function directedIn(
  services: Services,
  { workflowId, historyLength, raw }: WorkflowExecutionDescription,
  statusMemo: StatusMemo,
): Promise<Directed> {
  let { paused, steering } = statusMemo;
  const { pending, plainSignals = false } = statusMemo;
  const signals = raw.pendingWorkflowTask ? await recentSignals(services, workflowId, plainSignals, historyLength) : [];
  for (const { name, given } of signals.filter(({ heard }) => !heard)) {
    const { text, followUp } = (given ?? {}) as Partial<Message>;
    if (name === "pause" || name === "resume") paused = name === "pause" || undefined;
    if (name === "steer" && pending.length > 0 && typeof text === "string" && followUp !== true)
      steering = previewOf(text);
  }
  return directedBy({ paused, steering });
}
