// Anybody who can reach the Temporal server can start a workflow or send it a signal. These checks let only holders of
// the store's key have an effect.
import { ApplicationFailure, log, setHandler, workflowInfo, type SignalDefinition } from "@temporalio/workflow";
import { originOf, sealOf } from "../src/loop/origin.js";
import type { EarlySignal } from "./inheritance.js";

const REMEMBERED_SEALS = 1000;
const UNSEALED = "It is not sealed with the store's key.";

/** Another store may have an agent of the same name. This fails only the workflow task, for the right worker to retry. */
export function checkKey(input: unknown): void {
  if (originOf(input) === "foreign") throw new Error("This workflow's input was sealed with another key.");
}

/** @throws unless the workflow's input was sealed with the store's key, and `fits` holds */
export function checkStart(input: unknown, fits = true): void {
  checkKey(input);
  if (originOf(input) === "plain" || !fits)
    throw ApplicationFailure.nonRetryable(`This start is refused. ${UNSEALED}`, "Refused");
}

type Handler = (argument?: object) => void | Promise<void>;

/** Tells a task's authentic signals and updates from those that anybody could have sent, or copied out of a history. */
export class Senders {
  private acceptsPlain: boolean | undefined;
  /** Plain signals that came before the task knew whether it accepts them. */
  private undecided: (() => unknown)[] = [];
  private readonly handlers = new Map<string, Handler[]>();
  private readonly reported = new Set<string>();

  /** @param used the seals of the latest messages. It is edited in place. */
  constructor(readonly used: string[] = []) {}

  /** Says whether the task's owner has opted in to plain signals. */
  decide(acceptsPlain: boolean): void {
    this.acceptsPlain = acceptsPlain;
    for (const deliver of this.undecided.splice(0)) void deliver();
  }

  /** For a signal from a person or a program. `handler` gets each authentic signal once. */
  listen<Args extends [object?]>(
    signal: SignalDefinition<Args>,
    handler: (...args: Args) => void | Promise<void>,
  ): void {
    this.handlers.set(signal.name, [...(this.handlers.get(signal.name) ?? []), handler as Handler]);
    setHandler(signal, (...[argument]: Args) => this.receive(signal.name, argument));
  }

  /** For signals that came before anything listened. */
  deliver(signals: EarlySignal[]): void {
    for (const [name, argument] of signals) if (this.handlers.has(name)) void this.receive(name, argument);
  }

  /** For an update's validator, which must change nothing. Its handler calls `use`. */
  check(argument: unknown): void {
    if (!this.isFresh(argument)) throw ApplicationFailure.nonRetryable(UNSEALED, "Refused");
  }

  use(argument: unknown): void {
    const seal = sealOf(argument);
    if (seal && this.used.push(seal) > REMEMBERED_SEALS) this.used.shift();
  }

  private async receive(name: string, argument: object | undefined): Promise<void> {
    const isPlain = originOf(argument) === "plain";
    if (isPlain && this.acceptsPlain === undefined) return void this.undecided.push(() => this.receive(name, argument));
    if (!this.isFresh(argument) && !(isPlain && this.acceptsPlain)) return this.report(name);
    this.use(argument);
    await Promise.all(this.handlers.get(name)?.map(async (handler) => handler(argument)) ?? []);
  }

  private isFresh(argument: unknown): boolean {
    const seal = sealOf(argument);
    return seal !== undefined && !this.used.includes(seal);
  }

  /** A signal gets no reply, so the worker's log is the only place to say this. */
  private report(name: string): void {
    if (this.reported.has(name)) return;
    this.reported.add(name);
    const task = workflowInfo().workflowId;
    log.error(
      `A "${name}" signal was ignored, as it was not sealed for the task ${task}. "perdure seal" makes one that is.`,
    );
  }
}
