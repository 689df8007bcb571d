// How a run finds out that it takes the place of an older loop's run. `temporal/migration/migrator.ts` has the steps.
import {
  CancellationScope,
  patched,
  proxyActivities,
  proxySinks,
  setDefaultSignalHandler,
  upsertMemo,
  workflowInfo,
  type Sinks,
} from "@temporalio/workflow";
import type { TaskSettings } from "../src/loop/leases.js";
import { sealOf } from "../src/loop/origin.js";
import type { Decided, OpenRequest } from "../src/loop/requests.js";
import type { LoopState } from "../src/loop/state.js";
import type { Call } from "../src/loop/steps.js";
import type { Ending } from "../src/loop/task.js";
import { STATUS_MEMO, type StatusMemo } from "./definitions.js";
import { LOOP_VERSION, markerOf } from "./loop-version.js";

/** The argument of the signal that stops an old run. A reset hands it on to the new run. */
export interface Handover {
  /** The old run's id. */
  handedOver: string;
  status?: StatusMemo;
}

export interface InheritedRequest {
  request: OpenRequest;
  answer?: Decided & { at: string };
  lapse?: "expired" | "withdrawn";
  /** The workflow that started the task has been told of it. */
  told?: true;
}

/** Where an old run stood, in today's terms. */
export interface Inheritance {
  /** Absent if the task had not begun. */
  terms?: TaskSettings;
  state: LoopState;
  /** The number of its last lease, and whether a worker may still hold that. */
  epoch: number;
  isLeased: boolean;
  /** The model's last reply, if the model has yet to hear its results. `state.results` has those of the first calls. */
  calls: Call[];
  /** The requests that are open, or whose answers have had no effect yet. */
  requests: InheritedRequest[];
  /** It had ended or was cancelled, and has only its result left to store. */
  ending?: Ending;
  seals: string[];
  /** How many signals it had acted on. */
  heard: number;
}

export interface MigrationActivities {
  /** @param source the id of the old run, or what such a run left when it continued as new */
  inherit(source: { run: string } | { carried: object }): Promise<Inheritance>;
}

export interface MigrationSinks extends Sinks {
  migration: { meet(): void };
}

export type EarlySignal = [name: string, argument: object | undefined];

const { inherit } = proxyActivities<MigrationActivities>({
  startToCloseTimeout: "10 minutes",
  heartbeatTimeout: "5s",
  retry: { initialInterval: "250ms", maximumInterval: "5s" },
});

/** Marks a new run with the loop's version. @throws for a run of another version, which the worker then migrates */
export function checkVersion(): void {
  if (patched(markerOf(LOOP_VERSION))) return;
  proxySinks<MigrationSinks>().migration.meet();
  throw new Error("Another release of Perdure made this run. If that is an older one, the task goes on in a new run.");
}

/**
 * Gets what an older loop left to this run, if it left anything.
 * @param carried what the run before left in this run's input
 * @param checkInput throws unless this run's input is authentic
 * @returns also the signals that have come, in order, and that no run has acted on
 */
export async function takeInheritance(
  carried: { format: number } | undefined,
  checkInput: () => void,
): Promise<{ inheritance?: Inheritance; signals: EarlySignal[] }> {
  const { runId, originalExecutionRunId } = workflowInfo();
  const signals: EarlySignal[] = [];
  setDefaultSignalHandler((name, argument) => void signals.push([name, argument as object | undefined]));
  const handover =
    runId === originalExecutionRunId ? undefined : signals.map(([, given]) => given).findLast(isHandover);
  if (!handover) checkInput();
  // An open request can be answered only while the memo shows it.
  if (handover?.status) upsertMemo({ [STATUS_MEMO]: handover.status });
  const source = handover ? { run: handover.handedOver } : carried && carried.format < LOOP_VERSION && { carried };
  const inheritance = source ? await CancellationScope.nonCancellable(() => inherit(source)) : undefined;
  // The input of a task that had begun was judged by the rules of its own release.
  if (handover && !inheritance?.terms) checkInput();
  setDefaultSignalHandler(undefined);
  return { inheritance, signals: signals.slice(inheritance?.heard).filter(([, given]) => !isHandover(given)) };
}

function isHandover(argument: object | undefined): argument is Handover {
  return sealOf(argument) !== undefined && "handedOver" in (argument as object);
}
