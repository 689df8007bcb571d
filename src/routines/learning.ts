import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../base/errors.js";
import { asPageContent, clip } from "../base/text.js";
import type { WorkflowMemory } from "../knowledge/workflow-memory.js";
import type { Action } from "../loop/actions.js";
import type { RoutineStep } from "../loop/routine.js";
import { type Briefing, type Incident } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import { type HistoryManager, type ReplyEntry, type BriefingEntry } from "../transcript/history-manager.js";
import type { Observation } from "../transcript/observation.js";
import { stepsOf, type Step } from "../transcript/transcript-reader.js";
import type { ActionCache } from "./action-cache.js";
import { commonTo, inputsIn } from "./patterns.js";
import { joined, withoutRefills } from "./retracing.js";
import { digestOf, MAX_ROUTINE_STEPS, ROUTINE_FORMAT, type RoutineStore } from "./routine-format.js";
import type { Routines } from "./routines.js";
import { changes, conditionIn, stepsTaken, writes } from "./step-kinds.js";

const INCIDENTS: Record<Incident, string> = {
  takeover: "a person stepped in",
  refused_approval: "an approval was refused",
  no_progress: "the model went round in circles",
};

/** Where an agent keeps what it has learnt. */
export interface LearningStores {
  workflowMemory?: WorkflowMemory;
  actionCache?: ActionCache;
  routines?: Routines;
}

interface Exchange {
  reply: ReplyEntry;
  after: BriefingEntry;
}

export function routineStoreOf(task: Task, { routines, actionCache }: LearningStores): RoutineStore | undefined {
  return task.routine === undefined ? actionCache?.routineStore(task) : routines?.routineStore(task.routine);
}

export function learnsFrom(task: Task, { workflowMemory, actionCache }: LearningStores): boolean {
  return task.routine !== undefined || workflowMemory !== undefined || actionCache !== undefined;
}

/** A hint from earlier tasks. If the workflow memory cannot be read, the task goes on without one. */
export function hintFor(
  task: Task,
  url: string | undefined,
  { workflowMemory }: LearningStores,
): { hint?: string; note?: string } {
  try {
    const { steps, name } = workflowMemory?.match(task.template?.instruction ?? task.instruction, url) ?? {};
    const listed = steps && [name, ...steps.map((step, index) => `${index + 1}. ${step}`)].join("\n");
    return listed
      ? {
          hint: `A task like this one once succeeded by these steps, which may no longer fit:\n${asPageContent(clip(listed, 4000))}`,
        }
      : {};
  } catch (error) {
    return { note: `There is no hint from earlier tasks. ${messageOf(error)}` };
  }
}

/** Records a successful task's routine and workflow memory, and returns notes for people. It never throws. */
export async function learn(
  task: Task,
  briefing: Briefing,
  history: HistoryManager,
  memories: LearningStores,
): Promise<string[]> {
  const routineStore = routineStoreOf(task, memories);
  const { workflowMemory: memory } = memories;
  const reading = history
    .from(briefing.transcript)
    .then((entries) =>
      stepsOf<BriefingEntry & { at: string }>([...entries, { ...briefing, kind: "briefing", at: "" }]),
    );
  const outcomes = await Promise.allSettled([
    routineStore && reading.then((steps) => record(task, exchangesOf(steps), routineStore, history)),
    reading.then((steps) => memory && remember(task, steps, memory, history)),
  ]);
  const notes = outcomes.flatMap((each) =>
    each.status === "rejected" ? `Nothing was learnt from this task. ${messageOf(each.reason)}` : (each.value ?? []),
  );
  return [...new Set(notes)];
}

const exchangesOf = (steps: Step<BriefingEntry>[]): Exchange[] =>
  steps.flatMap(({ reply, briefings: [after] }) => (reply && after ? { reply, after } : []));

async function record(
  task: Task,
  exchanges: Exchange[],
  routineStore: RoutineStore,
  { artifacts }: HistoryManager,
): Promise<string | undefined> {
  const name = task.routine === undefined ? "The cached routine" : `The routine ${task.routine}`;
  const taken = await Promise.all(exchanges.map(({ reply, after }) => stepsTaken(reply, after.results, artifacts)));
  const isOwn = ({ reply, after }: Exchange, index: number) =>
    reply.replayed ? after.results.some(({ ok }) => !ok) : taken[index]?.length !== 0;
  if (!exchanges.some(isOwn)) return undefined;
  const old = await routineStore.read();
  const { instruction, inputs } = task.template ?? { instruction: task.instruction, inputs: {} };
  const isSameTask = old?.instruction === instruction;
  const known = isSameTask ? old.steps : [];
  const stretches: RoutineStep[][] = [[]];
  for (const [index, { after }] of exchanges.entries()) {
    stretches.at(-1)?.push(...(taken[index] ?? []));
    if (after.results.some(({ stopped }) => stopped === "at_approval")) stretches.push([]);
  }
  const whole = joined(stretches);
  const steps = withoutRefills(whole ?? []).map((step) => generalised(step, known));
  const modelWrote = exchanges.some(({ reply }, index) => !reply.replayed && taken[index]?.some(changes));
  if (isSameTask && JSON.stringify(old.steps) === JSON.stringify(steps)) return undefined;
  const flaw = taken.includes(undefined)
    ? "a step could not be stored"
    : whole
      ? flawOf(exchanges, steps, modelWrote ? [] : known)
      : "the model went on in another way after its browser was given back. A longer hold of the browser avoids that";
  if (flaw) return `${name} was not recorded from this run, since ${flaw}.`;
  const used = inputsIn(JSON.stringify(steps.map(({ action, target }) => [action, target])));
  const assumed = Object.keys(inputs).filter(
    (input) => !used.includes(input) && !inputsIn(task.template?.startUrl ?? "").includes(input),
  );
  const assumes = Object.fromEntries(assumed.map((input) => [input, digestOf(inputs[input] ?? "")]));
  const revision = (old?.revision ?? 0) + 1;
  await routineStore.write({
    format: ROUTINE_FORMAT,
    instruction,
    revision,
    recordedAt: new Date().toISOString(),
    assumes,
    steps,
  });
  const condition = steps.some(changes) && conditionIn(instruction);
  const caveat = condition ? ` Its instruction says "${condition}", so it leaves the first change to the model.` : "";
  return `${name} was ${old ? "brought up to date" : "recorded"}.${caveat}`;
}

/** Where a message differs from the last recording's, the differing words become a wildcard. */
function generalised(step: RoutineStep, known: RoutineStep[]): RoutineStep {
  const { ledTo } = step;
  const before =
    known.find((each) => each.ledTo?.writes && isDeepStrictEqual(each.ledTo.writes, ledTo?.writes))?.ledTo?.messages ??
    [];
  const open = (message: string) =>
    before.includes(message) ? message : (before.map((old) => commonTo(old, message)).find(Boolean) ?? message);
  return ledTo?.messages ? { ...step, ledTo: { ...ledTo, messages: ledTo.messages.map(open) } } : step;
}

/** Why these steps would make a bad routine. @param known earlier steps, whose writes the new steps must have too */
function flawOf(exchanges: Exchange[], steps: RoutineStep[], known: RoutineStep[]): string | undefined {
  const briefings = exchanges.map(({ after }) => after);
  if (briefings.some(({ tally }) => tally.recoveries > 0)) return "its browser was replaced on the way";
  if (briefings.some(({ writes }) => writes.some(({ outcome, background }) => outcome === "in_doubt" && !background)))
    return "a write was in doubt";
  if (briefings.some(({ steering }) => steering.length > 0)) return INCIDENTS.takeover;
  const [incident] = briefings.flatMap(({ incidents = [] }) => incidents);
  if (incident) return INCIDENTS[incident];
  if (steps.filter(writes).length < known.filter(writes).length)
    return "it left a write out, as if the work had been done already";
  if (steps.length > MAX_ROUTINE_STEPS) return `it took over ${MAX_ROUTINE_STEPS} steps`;
  return steps.length === 0 ? "it took no step" : undefined;
}

async function remember(
  task: Task,
  steps: Step<BriefingEntry>[],
  memory: WorkflowMemory,
  { artifacts }: HistoryManager,
): Promise<undefined> {
  const hints = steps
    .flatMap(({ calls }) => calls)
    .flatMap(({ action, result }) => (action && result?.ok && inWords(action, result.control)) || []);
  const first = steps[0]?.briefings[0]?.observation;
  const { url = "" } = first ? await artifacts.getJson<Observation>(first) : {};
  const distinct = hints.filter((hint, index) => hint !== hints[index - 1]);
  await memory.learn(task.template?.instruction ?? task.instruction, url, distinct);
  return undefined;
}

/** An action as a hint. Its value and the numbers in its control's name were this task's alone, and are left out. */
function inWords(action: Action, named: string | undefined): string | undefined {
  const control = named?.replace(/[^\s"]*\d[^\s"]*/g, "…");
  if (action.type === "click" || action.type === "doubleClick") return control && `Click ${control}`;
  if (action.type === "type") return control && `Fill ${control}`;
  if (action.type === "keyPress") return action.keys.join().length > 1 ? `Press ${action.keys.join("+")}` : undefined;
  if (action.type === "goto")
    return `Go to ${action.url.replace(/[?#].*/, "").replace(/(?<=[^/]\/)[^/]*\d[^/]*/g, "…")}`;
  if (action.type === "dialog") return `${action.accept ? "Accept" : "Dismiss"} the dialog`;
  if (action.type === "tool") return `Call ${action.name}`;
  return action.type === "upload" ? "Attach the file" : undefined;
}
