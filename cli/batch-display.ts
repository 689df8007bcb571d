import type { BatchStatus } from "../client/batches/batch-status.js";
import { printable } from "../client/narration.js";
import type { TaskClient } from "../client/task-client.js";
import { clip, oneLine } from "../src/base/text.js";
import { quoted } from "../src/sheets/sheet.js";
import { progressOf } from "./batch-words.js";
import { commandFor, obstacles, say } from "./output.js";
import { noteShown } from "./shown-requests.js";

/** Without a terminal the bar cannot be redrawn, so it is printed anew, this often at most. */
const LINE_MS = 5000;
/** How many open rows are asked what holds them up. */
const ASKED_ROWS = 20;
/** The notes of this many of the first rows are shown. Later ones mostly say the same. */
const NOTED_ROWS = 20;

/** What the open rows wait for, and how to answer. */
export async function holdUps(client: TaskClient, name: string): Promise<string[]> {
  const [open, { limits, search }] = await Promise.all([client.batches.openTasks(name), client.batches.runOf(name)]);
  const texts = new Set<string>();
  for (const id of open.slice(0, ASKED_ROWS)) {
    const [status, { task }] = await Promise.all([client.status(id), client.claimOf(id)]);
    if (status.problem) texts.add(`Waiting, and trying again: ${status.problem}`);
    const lines = obstacles({ ...status, problem: undefined, liveViewUrl: undefined });
    await noteShown(status);
    if (lines.length > 0)
      texts.add(
        [`${search ? "The search" : "A row"} waits: ${clip(oneLine(task.instruction), 200)}`, ...lines].join("\n"),
      );
  }
  if (open.length > ASKED_ROWS + limits.concurrency)
    texts.add(`More rows wait than are shown here. The console's inbox has them all, as has: ${commandFor("list")}`);
  return [...texts];
}

/** A progress bar on stderr, and above it the rows that fail or are held up. */
export class BatchDisplay {
  private readonly redraws = process.stderr.isTTY === true && process.env.TERM !== "dumb";
  private readonly told = new Set<string>();
  private readonly noted = new Set<number>();
  private bar = "";
  private printedAt = -Infinity;
  private failed = 0;

  constructor(private readonly client: TaskClient) {}

  show(status: BatchStatus): void {
    if (status.problem) this.tell(`Waiting, and trying again: ${status.problem}`);
    for (const note of status.notes ?? []) this.tell(note);
    if (status.state === "stopping") this.tell(`${status.reason} No more rows start.`);
    this.bar = progressOf(status);
    if (this.redraws) return this.draw();
    if (Date.now() - this.printedAt < LINE_MS) return;
    this.printedAt = Date.now();
    say(this.bar);
  }

  async showRows({ name, failed, pending }: BatchStatus): Promise<void> {
    const { batches } = this.client;
    const batch = await batches.runOf(name);
    const failures = failed === this.failed ? [] : (await batches.reader.read(batch, { status: "failure" })).rows;
    this.failed = failed;
    for (const { row, key, id, result } of failures.filter(({ earlierFile }) => earlierFile === undefined))
      this.tell(`Row ${row} (${quoted(key)}) failed, as the task ${id}: ${clip(oneLine(result?.result ?? ""), 200)}`);
    const begun = [...Array(Math.min(batch.counts.turns - pending, NOTED_ROWS)).keys()];
    const unread = await batches.records.turns(
      batch,
      begun.filter((turn) => !this.noted.has(turn)),
    );
    for (const [turn, { id }] of unread) {
      const result = await this.client.reader.result(id);
      if (result) this.noted.add(turn);
      for (const note of result?.notes ?? []) this.tell(note);
    }
    for (const text of await holdUps(this.client, name)) this.tell(text);
  }

  /** Says each thing once. */
  tell(text: string): void {
    if (this.told.has(text)) return;
    this.told.add(text);
    if (this.redraws) process.stderr.write("\r\x1b[K");
    say(text);
    this.draw();
  }

  clear(): void {
    this.bar = "";
    this.draw();
  }

  private draw(): void {
    if (this.redraws)
      process.stderr.write(`\r\x1b[K${printable(this.bar).slice(0, (process.stderr.columns || 80) - 1)}`);
  }
}
