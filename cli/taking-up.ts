import { fixedDifference } from "../client/equal-tasks.js";
import type { TaskClient } from "../client/task-client.js";
import { ConflictError } from "../src/base/errors.js";
import { taskOf, type TaskOptions } from "../src/config/task-options.js";
import type { Claim } from "../src/store/task-records.js";
import { isSameJson } from "../src/system/json-file.js";
import type { ChosenAgent } from "./choose-agent.js";
import { commandFor, say } from "./output.js";
import { ONE_TASK_PREFIX, savedAgent } from "./saved-agents.js";

/** The options that a task keeps from its start, and that are no reason to start a second task. */
const KEPT = {
  maxSteps: "--max-steps",
  maxCostUsd: "--max-cost",
  timeoutMs: "--timeout",
  routine: "--routine",
  summary: "--no-summary",
} as const;

/**
 * For a `run` with no id: the id of the equal task that was left unfinished, if there is one. It tells the user.
 * @throws ConflictError if that task cannot do what this command asks, since a second task could repeat its writes
 */
export async function abandonedTask(
  client: TaskClient,
  options: TaskOptions,
  agent: ChosenAgent,
): Promise<string | undefined> {
  const { abandoned, served } = await client.equalTasks.find(options, (claim) => isSameAgent(claim, agent));
  if (!abandoned) {
    if (served) say(`The same task is already running as ${served.id}. This starts a second one.`);
    return undefined;
  }
  const { id, task } = abandoned;
  const wanted = taskOf(options);
  const difference = fixedDifference(task, wanted);
  if (difference) {
    throw new ConflictError(
      `The same task was left unfinished as ${id}, with ${difference}, and a second task could repeat what it sent. ` +
        `Go on with it (${commandFor("attach", id)}), or end it (${commandFor("cancel", id)}) and run this again. ` +
        `To have both, give this one an --id.`,
    );
  }
  say(`The same task was left unfinished as ${id}, so this takes it up. To start a second task, give a new --id.`);
  const kept = (Object.keys(KEPT) as (keyof typeof KEPT)[])
    .filter((option) => task[option] !== wanted[option])
    .map((option): string => KEPT[option]);
  if (!isSameJson(task.policy?.receipts, wanted.policy?.receipts)) kept.push("--receipts");
  if (kept.length > 0) say(`It goes on as it was started, whatever ${kept.join(", ")} now says.`);
  return id;
}

/** Flags make a new agent for each command. Of those flags, only the saved login says whose work the task does. */
async function isSameAgent({ agent }: Claim, { name, source }: ChosenAgent): Promise<boolean> {
  if (!("flags" in source)) return agent === name;
  if (!agent.startsWith(ONE_TASK_PREFIX)) return false;
  const saved = await savedAgent(agent);
  return !saved || ("flags" in saved && saved.flags.profile === source.flags.profile);
}
