import { setTimeout as sleep } from "node:timers/promises";
import type { Ref } from "../src/loop/journal/identity.js";
import { isDamage } from "../src/store/backend.js";
import type { Conclusion } from "../src/store/task-records.js";
import { EventReader, type TaskEvent } from "../src/transcript/trace.js";
import type { Services } from "../temporal/services.js";
import { outageIn } from "./outages.js";
import { copiedScreenshots, readStatus, type TaskStatus } from "./status.js";

const STORE_POLL_MS = 100;
const STATUS_POLL_MS = 500;

/** The options of `TaskClient.result`, for watching a task while you wait for it. */
export interface FollowOptions {
  /** Called for each event of the task, from its first. */
  onEvent?: (event: TaskEvent) => void;
  /** Called when the state, the pending requests or the problem change. */
  onStatus?: (status: TaskStatus) => void;
  /** Stops the waiting, not the task. */
  signal?: AbortSignal;
}

export interface Following extends FollowOptions {
  onTranscript?: (head: Ref | null) => Promise<void>;
}

export async function follow(
  services: Services,
  id: string,
  { onEvent, onStatus, onTranscript, signal }: Following,
): Promise<Conclusion> {
  const { records, store } = services;
  const reader = new EventReader(store.artifacts(id));
  let status: TaskStatus = { id, state: "queued", step: 0, url: null, pending: [] };
  let told = "";
  let statusDue = 0;
  for (;;) {
    let events: TaskEvent[] = [];
    let conclusion: Conclusion | undefined;
    let isResultRead = false;
    try {
      conclusion = await records.readConclusion(id);
      isResultRead = true;
      if (!conclusion && Date.now() >= statusDue) {
        status = await readStatus(services, id, onStatus && copiedScreenshots(services, id));
        statusDue = Date.now() + STATUS_POLL_MS;
      }
      const { transcript = null } = conclusion ?? ((onEvent ?? onTranscript) && (await records.readProgress(id))) ?? {};
      if (onEvent) events = await reader.read(transcript);
      await onTranscript?.(transcript);
    } catch (error) {
      // A damaged result leaves nothing to wait for, so `outageIn` throws. Other damage only spoils what is shown.
      status = { ...status, problem: isResultRead && isDamage(error) ? error.message : outageIn(error) };
    }
    for (const event of events) onEvent?.(event);
    if (conclusion) return conclusion;
    const news = JSON.stringify([status.state, status.pending, status.problem, status.liveViewUrl]);
    if (news !== told && status.state !== "finished") onStatus?.(status);
    told = news;
    await sleep(STORE_POLL_MS, undefined, { signal });
  }
}
