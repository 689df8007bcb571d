import type { Call } from "../loop/steps.js";
import { clip } from "../loop/text.js";
import { browserFill, browserKey, browserType } from "./keyboard.js";
import { browserClick, browserScroll } from "./mouse.js";
import { browserNavigate } from "./navigation.js";
import { nestsDeeperThan } from "./output-schema.js";
import { browserFind, browserSnapshot, browserText } from "./reading.js";
import { finishTool, fold, writeState } from "./task-tools.js";
import type { Tool } from "./tool.js";
import { browserCloseTab, browserDialog, browserSwitchTab } from "./windows.js";

/** A reply's actions travel through the workflow's history, which is what these limits protect. */
const MAX_REPLY_BYTES = 256 * 1024;
const MAX_CALLS = 50;
const MAX_NESTING = 40;

export interface RawCall {
  name: string;
  input: unknown;
  /** What the model wrote, when that was not JSON. */
  malformed?: string;
}

/** The tools of one task. */
export class Catalog {
  readonly tools: Tool[];

  constructor(outputSchema?: Record<string, unknown>) {
    this.tools = [
      ...[browserClick, browserFill, browserType, browserKey, browserScroll, browserNavigate],
      ...[browserSnapshot, browserFind, browserText, browserDialog, browserSwitchTab, browserCloseTab],
      ...[writeState, fold, finishTool(outputSchema)],
    ];
  }

  lower(calls: readonly RawCall[]): Call[] {
    let bytes = 0;
    return calls.map(({ name, input, malformed }, index) => {
      const tool = this.tools.find((candidate) => candidate.name === name);
      if (index >= MAX_CALLS) return { error: `A reply may have at most ${MAX_CALLS} calls.` };
      if (!tool) {
        return {
          error: `There is no tool "${clip(name, 64)}". The tools are ${this.tools.map((each) => each.name).join(", ")}.`,
        };
      }
      if (malformed !== undefined) return { error: `The arguments are not a JSON object: ${clip(malformed, 200)}` };
      if (nestsDeeperThan(input, MAX_NESTING)) return { error: `Arguments may nest at most ${MAX_NESTING} levels.` };
      bytes += Buffer.byteLength(JSON.stringify(input));
      if (bytes > MAX_REPLY_BYTES) return { error: "The arguments of one reply may have at most 256 KB in all." };
      const call = tool.lower(input);
      return "error" in call ? { error: clip(call.error, 1500) } : call;
    });
  }
}
