// Settles a doubt for the whole store: in its own task's records, and in each task that waits because of it.
import { ConflictError, UsageError } from "../src/base/errors.js";
import { clip, count } from "../src/base/text.js";
import { labelOf } from "../src/loop/journal/writes.js";
import type { OpenRequest } from "../src/loop/requests.js";
import { listDoubts, type Doubt } from "../src/store/submissions/doubts.js";
import { SubmissionMemory } from "../src/store/submissions/submission-memory.js";
import type { Services } from "../temporal/services.js";
import { deliver, type SettledRequest } from "./requests/decisions.js";
import { listRequests } from "./listing.js";

const LISTED_DOUBTS = 10;

interface Answer {
  answer: "arrived" | "absent";
  by: string;
}

/**
 * Settles a doubt of a task that has ended. Undefined if that task has never had one that is meant.
 * @param named the id of the doubt, which is needed if the task has several
 * @throws ConflictError if it has been settled already
 */
export async function settleEnded(
  services: Services,
  task: string,
  named: string | undefined,
  given: Answer,
): Promise<SettledRequest | undefined> {
  const memory = new SubmissionMemory(services.store);
  const doubts = await listDoubts(memory, task);
  if (named === undefined && doubts.length > 1) throw new UsageError(whichOf(task, doubts));
  const doubt = doubts.find(({ id }) => id === (named ?? id));
  const earlier = [...(await memory.settlements.of(task)).values()].filter(({ askedBy }) => askedBy !== task);
  const stands = doubt
    ? await memory.settle({ task, write: doubt.id, ...given })
    : earlier.sort((a, b) => a.at.localeCompare(b.at)).findLast(({ write }) => write === (named ?? write));
  if (!stands) return undefined;
  await memory.tidy(task);
  if (!doubt || stands.answer !== given.answer || stands.by !== given.by) {
    const who = stands.by ? ` by ${stands.by}` : "";
    throw new ConflictError(
      `The doubt ${stands.write} of the task "${task}" was already settled as ${stands.answer}${who}, at ${stands.at}. That answer stands.`,
    );
  }
  const { id, method, url, operation, control } = doubt;
  const write = { method, url, ...(operation && { operation }), ...(control && { control }) };
  return { id, kind: "repeat", summary: labelOf(doubt), write, ...(await answerWaiting(services, task, given)) };
}

/** @throws ConflictError if the task, which has ended, has a doubt that `absent` would settle */
export async function refuseResend(services: Services, task: string): Promise<void> {
  if ((await listDoubts(new SubmissionMemory(services.store), task)).length === 0) return;
  throw new ConflictError(
    `The task "${task}" has finished, so it can send nothing. If its write did not arrive, settle it as absent, and start a new task.`,
  );
}

/** Makes a person's answer to one task's request count for the doubt itself, even while no worker is up. */
export async function settleAsked(
  services: Services,
  askedBy: string,
  { doubt }: OpenRequest,
  given: Answer,
): Promise<Pick<SettledRequest, "released">> {
  if (!doubt) return {};
  const { task, write } = doubt;
  await new SubmissionMemory(services.store).settle({ task, write, askedBy, ...given });
  // To let one task send it again is no reason for the others to send it too.
  return given.answer === "arrived" ? answerWaiting(services, task, given) : {};
}

/** Answers the requests that ask about those doubts of `task` that now have this answer. */
async function answerWaiting(services: Services, task: string, { answer, by }: Answer) {
  const answers = await new SubmissionMemory(services.store).settlements.of(task);
  const [released, stillWaiting]: [string[], string[]] = [[], []];
  const resent = new Set<string>();
  for (const { task: waiter, request } of await listRequests(services)) {
    const { doubt } = request;
    if (doubt?.task !== task || answers.get(doubt.write)?.answer !== answer) continue;
    // A command that was run twice leaves two tasks that wait to make one payment.
    if (answer === "absent" && doubt.holds && resent.has(doubt.write)) {
      stillWaiting.push(waiter);
      continue;
    }
    resent.add(doubt.write);
    try {
      const decision = answer === "absent" ? "resend" : answer;
      await deliver(services, waiter, "repeat", { decision, by }, { request: request.id });
      released.push(waiter);
    } catch (error) {
      // Somebody else has answered it, or it has expired.
      if (!(error instanceof ConflictError)) throw error;
    }
  }
  return { ...(released.length > 0 && { released }), ...(stillWaiting.length > 0 && { stillWaiting }) };
}

function whichOf(task: string, doubts: Doubt[]): string {
  const listed = doubts.slice(0, LISTED_DOUBTS).map((doubt) => `\n  ${doubt.id}  ${clip(labelOf(doubt), 200)}`);
  return `The task "${task}" has ${count(doubts.length, "doubt")}. Say which you mean with --request.${listed.join("")}`;
}
