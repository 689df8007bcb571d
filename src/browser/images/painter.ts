import { Worker } from "node:worker_threads";
import type { Box } from "../in-page/dom.js";
import type { Display } from "./viewport.js";

const IDLE_MS = 10_000;

export type Colour = [red: number, green: number, blue: number];

export interface PaintJob {
  image: Uint8Array;
  from: Display["format"];
  boxes: Box[];
  colour: Colour;
  to: Display["format"];
  quality: number;
}

export type Painted = { image: Uint8Array } | { problem: string };

/**
 * A thread that the process's tasks share, and that ends when it is idle. Coding an image is slow enough that a few at
 * once would keep the main thread from its heartbeats, and every task there would lose its browser.
 */
class Painter {
  private readonly thread = new Worker(new URL("paint-thread.js", import.meta.url), { execArgv: [] });
  private readonly waiting: ((answer: Painted) => void)[] = [];
  private idle?: NodeJS.Timeout;
  ended = false;

  constructor() {
    this.thread.on("message", (answer: Painted) => {
      this.waiting.shift()?.(answer);
      if (this.waiting.length > 0) return;
      this.thread.unref();
      this.idle = setTimeout(() => this.end("It was idle."), IDLE_MS).unref();
    });
    this.thread.on("error", (error) => this.end(error.message));
  }

  paint(job: PaintJob): Promise<Painted> {
    clearTimeout(this.idle);
    this.thread.ref();
    this.thread.postMessage(job);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private end(problem: string): void {
    this.ended = true;
    for (const tell of this.waiting.splice(0)) tell({ problem });
    void this.thread.terminate();
  }
}

let painter: Painter | undefined;

export async function paintInThread(job: PaintJob): Promise<Buffer> {
  if (!painter || painter.ended) painter = new Painter();
  const answer = await painter.paint(job);
  if ("problem" in answer) throw new Error(`The screenshot could not be painted on. ${answer.problem}`);
  return Buffer.from(answer.image);
}
