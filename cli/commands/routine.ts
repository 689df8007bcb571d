import { clip, count, oneLine, printable } from "../../src/base/text.js";
import type { RoutineStep } from "../../src/loop/routine.js";
import { stepText } from "../../src/routines/routine-steps.js";
import { Routines } from "../../src/routines/routines.js";
import { openStore } from "../../src/store/open-store.js";
import { printJson, say, type JsonFlag } from "../output.js";

const open = async () => new Routines((await openStore(process.env)).backend);

export async function list({ json }: JsonFlag): Promise<void> {
  const routines = await (await open()).list();
  if (json) return printJson(routines);
  if (routines.length === 0) say("There are no routines yet. Record one by giving --routine NAME to run or batch.");
  const width = Math.max(...routines.map(({ name }) => name.length));
  for (const each of routines) {
    const facts =
      each.problem === undefined
        ? `${each.recordedAt.slice(0, 10)}  ${count(each.steps, "step").padStart(9)}  ${clip(oneLine(each.instruction), 80)}`
        : each.problem;
    console.log(printable(`${each.name.padEnd(width)}  ${facts}`));
  }
}

export async function show(name: string, { json }: JsonFlag): Promise<void> {
  const routine = await (await open()).get(name);
  if (json) return printJson(routine);
  const { instruction, revision, recordedAt, steps, assumes } = routine;
  const assumed = Object.keys(assumes).map((input) => `{{${input}}}`);
  const lines = [
    `Routine ${name}, revision ${revision}, recorded ${recordedAt.slice(0, 16).replace("T", " ")} UTC`,
    instruction,
    ...steps.flatMap((step, index) => linesOf(step, index + 1, steps[index - 1])),
    ...(assumed.length > 0
      ? [`\nNo step uses ${assumed.join(", ")}. With another value, the model takes over before the first write.`]
      : []),
  ];
  console.log(printable(lines.join("\n")));
}

function linesOf(step: RoutineStep, number: number, before: RoutineStep | undefined): string[] {
  const { page, byModel, ledTo: { writes = [], messages = [] } = {} } = step;
  return [
    ...(page && page !== before?.page ? [`\nOn ${page}`] : []),
    `${String(number).padStart(3)}  ${stepText(step)}`,
    ...(byModel ? [`     left to the model: ${byModel}`] : []),
    ...writes.map((write) => `     sends ${write}`),
    ...messages.map((message) => `     then shows ${JSON.stringify(message)}`),
  ];
}

export async function remove(name: string): Promise<void> {
  await (await open()).delete(name);
  say(`Deleted the routine ${name}.`);
}
