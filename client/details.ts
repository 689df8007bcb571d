import { UsageError } from "../src/base/errors.js";
import type { TokenUsage } from "../src/loop/steps.js";
import type { StoredFile } from "../src/loop/task.js";
import type { Ref } from "../src/loop/journal/writes.js";
import { Presence } from "../src/store/presence.js";
import type { TaskClient } from "./task-client.js";

/** An agent that a command or a program made for itself. Its keys and secrets are lent to nobody else. */
const PRIVATE_AGENT = /^(run|agent)-[\da-f]{8}-|^demo-[\da-f]{12}$|^(batch|schedule)-[\da-f]{32}$/;

/** What a task was given, and what it has used and made so far. */
export interface TaskDetails {
  instruction: string;
  startUrl?: string;
  agent: string;
  createdAt: string;
  finishedAt?: string;
  tokenUsage: TokenUsage;
  costUsd: number | null;
  recoveries: number;
  files: (StoredFile & { given: boolean })[];
  transcript: Ref | null;
}

export async function detailsOf(client: TaskClient, id: string): Promise<TaskDetails> {
  const { records, store } = client.services;
  const [{ task, agent, createdAt }, conclusion] = await Promise.all([client.claimOf(id), records.readConclusion(id)]);
  const { transcript = null, tally } = conclusion ?? (await records.readProgress(id)) ?? {};
  const downloads =
    conclusion?.downloads ?? (tally?.downloads ? await store.artifacts(id).getJson<StoredFile[]>(tally.downloads) : []);
  const {
    tokenUsage = tally?.usage,
    costUsd = tally?.costUsd,
    recoveries = tally?.recoveries,
  } = conclusion?.result ?? {};
  return {
    instruction: task.instruction,
    startUrl: task.startUrl,
    agent,
    createdAt,
    finishedAt: conclusion?.finishedAt,
    tokenUsage: tokenUsage ?? { inputTokens: 0, outputTokens: 0 },
    costUsd: costUsd ?? null,
    recoveries: recoveries ?? 0,
    files: [
      ...(task.files ?? []).map((file) => ({ ...file, given: true })),
      ...downloads.map((file) => ({ ...file, given: false })),
    ],
    transcript,
  };
}

/** @throws UsageError unless the one that is named, or else "default" or the only one, is among `openAgents` */
export async function chooseAgent(
  client: TaskClient,
  known: readonly string[],
  named: string | undefined,
): Promise<string> {
  const open = await openAgents(client, known);
  const agent = named ?? (open.length === 1 ? open[0] : "default") ?? "";
  if (open.includes(agent)) return agent;
  throw new UsageError(`Give an agent that a worker serves: ${open.join(", ") || "there is none"}.`);
}

/** The named agents that some worker serves now, and those in `known`. */
export async function openAgents(client: TaskClient, known: readonly string[]): Promise<string[]> {
  const workers = await new Presence(client.services.store).list("workers");
  return [
    ...new Set([...known, ...workers.flatMap(({ agents }) => agents).filter((name) => !PRIVATE_AGENT.test(name))]),
  ].sort();
}
