import { decides } from "./outcomes.js";
import {
  isInDoubt,
  stepOf,
  TOOL_CALL,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
  type WriteReport,
} from "./writes.js";

export function report(past: PastWrite): WriteReport {
  const { entry, submission } = past;
  const { id, at, method, url, operation, status, state, why, grant, signIn, settled, repeats } = entry;
  const { refused, error, receipt } = entry;
  const approval = (grant ?? submission?.grant)?.request;
  const isCarrying = decides(past);
  const control = isInDoubt(entry) && isCarrying && method !== TOOL_CALL && submission?.control;
  return {
    ...{ id, step: stepOf(past), at, method, url, status },
    outcome: state === "sent" || state === "held" ? "pending" : state,
    ...(operation && { operation }),
    ...(why && { why }),
    ...(entry.advice && { advice: entry.advice }),
    ...(control && { control }),
    ...(approval && { approval }),
    ...(signIn && !approval && { signIn }),
    ...(settled && { settled }),
    ...(refused && { refused }),
    ...(error && { error }),
    ...(receipt && { receipt }),
    ...(entry.missed && isCarrying && entry.mayRead !== "passive" && { followed: entry.missed }),
    ...(!isCarrying && !signIn && { background: true }),
    ...(state === "blocked" && repeats !== undefined && { repeat: true }),
  };
}

/** Whether the model has yet to hear of a write's state. An action is worth a word only if something went wrong with it. */
export function isNews({ state, told, method, why, proposal }: JournalEntry): boolean {
  if (told || state === "held") return false;
  return method !== UNSEEN_ACTION || (why !== undefined && !proposal);
}
