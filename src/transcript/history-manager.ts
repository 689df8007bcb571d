import type { Action } from "../loop/actions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { WriteReport } from "../loop/journal/writes.js";
import type { CallResult } from "../loop/call-result.js";
import type { Briefing, TokenUsage } from "../loop/steps.js";
import type { AssistantTurn, ToolCall } from "../models/adapter.js";
import type { SummaryContent } from "../prompts/prompts.js";
import { Store, type Artifacts } from "../store/store.js";
import { ENTRY_FORMAT, migrateBriefing } from "./migrate-entry.js";

/** What the model was told. */
export interface BriefingEntry extends Omit<Briefing, "transcript"> {
  kind: "briefing";
  /** How similar tasks were done before. */
  hint?: string;
  /** What a helper is told of the task so far, or its parent of the helper's work. */
  inherited?: { writes: WriteReport[]; steering: string[] };
  /** The task ended before the model could read it. */
  closing?: true;
}

/** What the model said. */
export interface ReplyEntry extends Pick<AssistantTurn, "text" | "native"> {
  kind: "reply";
  step: number;
  calls: (ToolCall & { action?: Action })[];
  usage: TokenUsage;
  /** The names of the model's tools, and a digest of the tools and the system prompt. */
  offered?: { tools: string[]; digest: string };
  /** Where the task's routine stood. */
  replay?: ReplayCursor;
  /** The routine gave this reply, and not the model. */
  replayed?: true;
}

export interface ReplayCursor {
  routine: Ref;
  /** The first step that has not been taken. */
  next: number;
  /** The routine has stopped, and the model does the rest. */
  over?: true;
}

/** Replaces all earlier entries in the model's context. */
export interface SummaryEntry extends SummaryContent {
  kind: "summary";
  step: number;
  /** Every write up to here. */
  writes: Ref;
  /** Estimates of the context's size. */
  tokens: { before: number; after: number };
}

export type EntryBody = BriefingEntry | ReplyEntry | SummaryEntry;
export type Entry = EntryBody & { format?: typeof ENTRY_FORMAT; index: number; previous: Ref | null; at: string };

/**
 * A task's transcript: a chain of entries in the store, each naming the one before. Appending makes a new head and
 * changes nothing, so a step that runs twice cannot spoil it, and the loop has only one reference to keep.
 * @experimental
 */
export class HistoryManager {
  constructor(readonly artifacts: Artifacts = Store.inMemory().artifacts("history")) {}

  async append(previous: Ref | null, body: EntryBody): Promise<Ref> {
    const index = previous ? (await this.artifacts.getJson<Entry>(previous)).index + 1 : 0;
    return this.artifacts.putJson({
      ...body,
      format: ENTRY_FORMAT,
      index,
      previous,
      at: new Date().toISOString(),
    } satisfies Entry);
  }

  appendBriefing({ transcript, ...briefing }: Briefing & Omit<BriefingEntry, "kind">): Promise<Ref> {
    return this.append(transcript, { kind: "briefing", ...briefing });
  }

  /** The entries from number `index` on, oldest first. */
  from(head: Ref | null, index = 0): Promise<Entry[]> {
    return this.readBack(head, (entry) => entry.index <= index).then((all) =>
      all.filter((entry) => entry.index >= index),
    );
  }

  /** The present model's context: no other helper's steps, and nothing from before the last summary. */
  async view(head: Ref | null): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let ref = head; ref;) {
      const entry: Entry = await this.entryAt(ref);
      const { opens, resumes } =
        entry.kind === "briefing" ? entry : { opens: entry.kind === "summary", resumes: undefined };
      entries.push(resumes && entry.kind === "briefing" ? { ...entry, results: resumes.results } : entry);
      ref = opens ? null : resumes ? resumes.from : entry.previous;
    }
    return entries.reverse();
  }

  /** The last reply, and the entries after it. */
  sinceReply(head: Ref | null): Promise<Entry[]> {
    return this.readBack(head, (entry) => entry.kind === "reply");
  }

  /** The last summary, and all after it. */
  context(head: Ref | null): Promise<Entry[]> {
    return this.readBack(head, (entry) => entry.kind === "summary");
  }

  /** Every write of the task, in the last state that `context` knows of it. */
  async writes(context: readonly Entry[]): Promise<WriteReport[]> {
    const latest = new Map<string, WriteReport>();
    for (const entry of context) {
      if (entry.kind === "reply") continue;
      const writes =
        entry.kind === "summary" ? await this.artifacts.getJson<WriteReport[]>(entry.writes) : entry.writes;
      for (const write of writes) latest.set(write.id, write);
    }
    return [...latest.values()];
  }

  /** Whether the chain that ends at `head` passes through `ancestor`. */
  async descends(head: Ref | null, ancestor: Ref): Promise<boolean> {
    const { index } = await this.artifacts.getJson<Entry>(ancestor);
    return (await this.from(head, index + 1))[0]?.previous === ancestor;
  }

  async resultText({ text, full }: CallResult): Promise<string> {
    return full ? (await this.artifacts.get(full)).toString() : text;
  }

  private async entryAt(ref: Ref): Promise<Entry> {
    const entry = await this.artifacts.getJson<Entry>(ref);
    return entry.kind === "briefing" && entry.format === undefined ? migrateBriefing(entry) : entry;
  }

  private async readBack(head: Ref | null, isFirst: (entry: Entry) => boolean): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let ref = head; ref;) {
      const entry: Entry = await this.entryAt(ref);
      entries.push(entry);
      ref = isFirst(entry) ? null : entry.previous;
    }
    return entries.reverse();
  }
}

/** What a person has said, as far as this entry tells. */
export function steeringIn(entry: Entry): string[] {
  if (entry.kind === "reply") return [];
  return [...((entry.kind === "briefing" && entry.inherited?.steering) || []), ...entry.steering];
}
