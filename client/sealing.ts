import { UsageError } from "../src/base/errors.js";
import { checkMessage } from "../src/loop/directions.js";
import { ALL_DECISIONS, type Decision } from "../src/loop/requests.js";
import { checkDecision, signer } from "./messages.js";

const DIRECTIONS = ["steer", "compact", "pause", "resume"] as const;

/** What `TaskClient.seal` can encrypt: an answer to a request, or the name of a signal that directs a task. */
export type SealedMessage = Decision | (typeof DIRECTIONS)[number];

/** The options of `TaskClient.seal`: the contents of the message. */
export interface SealOptions {
  /** The id of the request that is answered. Every answer needs one. */
  request?: string;
  /** An answer, a reason, a steering message, or what a summary is to attend to. @default none */
  text?: string;
  /** For `steer`: the message waits until the model would finish. @default false */
  followUp?: boolean;
  /** Who says it, for the audit trail. @default the system's name for the user */
  by?: string;
}

/** The argument of the signal that says `message`. @throws UsageError */
export function signalArgument(message: SealedMessage, { request, text, followUp, by }: SealOptions): object {
  const signed = { by: signer(by), at: new Date().toISOString() };
  if (message === "pause" || message === "resume") return signed;
  if (message === "steer") return { ...signed, text: checkMessage(text, "A steering message"), followUp };
  if (message === "compact")
    return { instructions: text === undefined ? undefined : checkMessage(text, "The instructions for a summary") };
  const known: string[] = [...ALL_DECISIONS, ...DIRECTIONS];
  if (!known.includes(message)) throw new UsageError(`"${message}" cannot be sealed. Give ${known.join(", ")}.`);
  if (!request)
    throw new UsageError("A sealed answer must name its request. Give the id that status prints, as --request.");
  return { ...checkDecision({ decision: message, text }, { by }).decided, at: signed.at, request };
}
