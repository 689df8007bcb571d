import { count } from "../../src/base/text.js";
import type { TaskLimit } from "../../src/limits/task-limits.js";
import { commandFor, printJson, printTable, say, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

export function set(kind: TaskLimit["kind"], given: string, max: number): Promise<number> {
  return withClient(async (client) => {
    const { name } = await client.limits.set({ kind, name: given, max });
    say(`At most ${count(max, "task")} may use the ${kind} ${name} at once.`);
  });
}

export function remove(kind: TaskLimit["kind"], name: string): Promise<number> {
  return withClient(async (client) => {
    await client.limits.remove({ kind, name });
    say(`The ${kind} ${name} has no limit now.`);
  });
}

export function list({ json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const [limits, paused] = await Promise.all([client.limits.list(), client.limits.paused()]);
    if (json) return printJson({ limits, paused });
    const rows = limits.map(({ kind, name, max, running, waiting }) => [kind, name, max, running, waiting].map(String));
    if (rows.length > 0) printTable([["KIND", "NAME", "MOST", "RUNNING", "WAITING"], ...rows]);
    else say("There are no limits yet.");
    for (const { name, host, task } of paused)
      printTable([
        [`${name} is paused: ${host} refused it in the task ${task}. Go on with: ${commandFor("limit resume", name)}`],
      ]);
  });
}

export function resume(name: string): Promise<number> {
  return withClient(async (client) => {
    await client.limits.resume(name);
    say(`Tasks may sign in with ${name} again. Another refusal pauses it anew.`);
  });
}
