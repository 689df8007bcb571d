import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { MAX_MESSAGE } from "./requests.js";

/** Limited because messages travel in the loop's state until the model has read them. */
const MAX_UNREAD = 100;

/** What a person says to a running task. */
export interface Message {
  text: string;
  /** The message waits until the model would finish. @default false: it is read before the next action */
  followUp?: boolean;
  /** The message is read in a step of its own. @default false: together with all others that wait */
  alone?: boolean;
  /** A message with the same key as an earlier one is ignored, so a sender may safely repeat it. @default none */
  key?: string;
}

/** What people have told a running task. It may change at any moment. */
export interface Directions {
  paused: boolean;
  takenOver?: "held" | "handed_back";
  /** A person has sent something in a takeover, perhaps the very thing that the model was asking about. */
  sentByHand?: true;
  /** Unread by the model: `steering` is a person's words, and `notes` are Perdure's about a takeover. */
  steering: string[];
  notes: string[];
  /** Messages that wait for a later step. */
  queued: Message[];
  /** The keys of the latest messages. */
  heard?: string[];
  /** Older steps are to be summarised before the next decision. */
  compact?: { instructions?: string };
}

export function isHeldUp({ paused, takenOver }: Directions): boolean {
  return paused || takenOver !== undefined;
}

/** Whether a person has done something that the model did not know of when it chose its calls. */
export function hasSteppedIn(directions: Directions): boolean {
  return isHeldUp(directions) || directions.steering.length + directions.notes.length > 0;
}

/** As much of a steering message as a task's status shows. */
export const previewOf = (message: string): string => clip(message, 300);

/** Adds a message. False if it is a duplicate, or too many are unread. */
export function receive(directions: Directions, message: Message): boolean {
  const { steering, queued, heard = [] } = directions;
  if (steering.length + queued.length >= MAX_UNREAD || heard.includes(message.key ?? "")) return false;
  if (message.key) directions.heard = [...heard, message.key].slice(-MAX_UNREAD);
  const waits = message.followUp || queued.some(({ followUp }) => !followUp) || (message.alone && steering.length > 0);
  if (waits) queued.push(message);
  else steering.push(message.text);
  return true;
}

/** Puts the next of the queued messages before the model, and says whether there were any. */
export function bringForward(directions: Directions, { followUps }: { followUps: boolean }): boolean {
  const due = directions.queued.filter(({ followUp = false }) => followUp === followUps);
  const stop = due.findIndex(({ alone }, index) => index > 0 && (alone || due[0]?.alone));
  const next = stop < 0 ? due : due.slice(0, stop);
  directions.steering.push(...next.map(({ text }) => text));
  directions.queued = directions.queued.filter((message) => !next.includes(message));
  return next.length > 0;
}

/** Checks a message to a task. One that is too long is refused, never cut. */
export function checkMessage(text: unknown, what: string): string {
  if (typeof text !== "string" || text.trim() === "") throw new UsageError(`${what} must not be empty.`);
  if (text.length > MAX_MESSAGE)
    throw new UsageError(`${what} may have ${MAX_MESSAGE} characters, not ${text.length}.`);
  return text;
}
