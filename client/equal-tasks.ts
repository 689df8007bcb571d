import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../src/base/errors.js";
import { describeFiles, readGivenFiles } from "../src/config/given-files.js";
import { taskOf, type TaskOptions } from "../src/config/task-options.js";
import { restrictionsOf } from "../src/loop/policy/policy-options.js";
import type { Task } from "../src/loop/task.js";
import { StartNotes, type StartNote } from "../src/store/start-notes.js";
import type { Claim } from "../src/store/task-records.js";
import { isSameJson } from "../src/system/json-file.js";
import type { Services } from "../temporal/services.js";
import { readStatus } from "./status.js";
import type { Workers } from "./workers.js";

/** How long a live process may take from starting a task to serving it. */
const START_UP_MS = 20_000;
const PROBE_INTERVAL_MS = 250;

export interface EqualTasksFound {
  /** The oldest of those that nobody serves. */
  abandoned?: Claim;
  /** One that a worker serves. */
  served?: Claim;
}

/** Finds the unfinished tasks that a start with no id would repeat: those with its instruction, start page and files. */
export class EqualTasks {
  private readonly notes: StartNotes;

  constructor(
    private readonly services: Services,
    private readonly workers: Workers,
  ) {
    this.notes = new StartNotes(services.store);
  }

  /** @param isSameAgent whether the task of that claim would act under the same logins as the new one */
  async find(
    options: TaskOptions,
    isSameAgent: (claim: Claim, maker: string | undefined) => boolean | Promise<boolean>,
  ): Promise<EqualTasksFound> {
    const { records, store } = this.services;
    const job = { ...taskOf(options), files: describeFiles(await readGivenFiles(options.files), store.artifacts("")) };
    const candidates: { claim: Claim; note: StartNote }[] = [];
    for (const note of await this.notes.of(job)) {
      const claim = await records.readClaim(note.id);
      if (await records.readConclusion(note.id)) await this.notes.remove(note.id, job);
      else if (claim && (await isSameAgent(claim, note.maker))) candidates.push({ claim, note });
    }
    candidates.sort((a, b) => a.claim.createdAt.localeCompare(b.claim.createdAt));
    const standings = await Promise.all(candidates.map(({ claim, note }) => this.standingOf(claim, note)));
    const first = (standing: keyof EqualTasksFound) => candidates[standings.indexOf(standing)]?.claim;
    return { abandoned: first("abandoned"), served: first("served") };
  }

  /** Says that another process is about to serve the task. */
  entrust({ id, task }: Claim, pid: number | undefined): Promise<void> {
    return this.notes.add(id, task, { pid });
  }

  private async standingOf({ id, agent }: Claim, note: StartNote): Promise<keyof EqualTasksFound | "finished"> {
    for (; ; await sleep(PROBE_INTERVAL_MS)) {
      const mayYetServe = isStartingUp(note);
      const isServed = await this.workers.isServed(agent, id);
      if ((await readStatus(this.services, id)).state === "finished") return "finished";
      if (isServed) return "served";
      if (!mayYetServe) return "abandoned";
    }
  }
}

/** What keeps `task` from standing in for `wanted`, since it cannot be changed once a task has started. */
export function fixedDifference(task: Task, wanted: Task): string | undefined {
  if (!isSameJson(restrictionsOf(task.policy), restrictionsOf(wanted.policy))) return "other rules";
  if (!isSameJson(task.outcomes, wanted.outcomes)) return "other outcomes";
  return isSameJson(task.outputSchema, wanted.outputSchema) ? undefined : "another output schema";
}

function isStartingUp({ starter }: StartNote): boolean {
  if (!starter || Math.abs(Date.now() - starter.at) > START_UP_MS) return false;
  try {
    return starter.host !== hostname() || process.kill(starter.pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}
