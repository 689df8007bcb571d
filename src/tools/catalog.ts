import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { USUAL_DISPLAY, type Viewport } from "../browser/images/viewport.js";
import type { Task } from "../loop/task.js";
import { isCallerTool, type CallerTool } from "./caller-tools.js";
import { nestsDeeperThan } from "./output-schema.js";
import { outsidePageContent } from "./page-content.js";
import { askHuman, confirmWrite, delegate, finishTool, fold, sendAgain, writeState } from "./task-tools.js";
import type { Lowered, Tool } from "./tool.js";
import { builtInTools, toolsets } from "./toolsets.js";

/** These limits protect the workflow's history, which stores each reply's actions. */
const MAX_REPLY_BYTES = 256 * 1024;
const MAX_CALLS = 50;
const MAX_NESTING = 40;
/** The most that every provider takes. */
const MAX_TOOLS = 128;

/** The tool to name in our messages when the agent lacks the usual tool. */
const SUBSTITUTES: Record<string, string> = { browser_type: "computer_type", browser_key: "computer_keypress" };

const SCRIPT_TOOLS: Record<string, string> = { browser_evaluate: "evaluate", playwright_execute: "playwright" };

export interface RawCall {
  name: string;
  input: unknown;
  /** What the model wrote, when that was not JSON. */
  malformed?: string;
}

/** An agent's tools. It is immutable, so a refused list changes nothing. */
export class Catalog {
  private readonly aliases = new Map<string, string>();

  private constructor(readonly tools: readonly Tool[]) {
    const ours = tools.filter((tool) => !isCallerTool(tool));
    for (const [missing, substitute] of Object.entries(SUBSTITUTES)) {
      const tool = this.has(missing) ? undefined : ours.find(({ usualName }) => usualName === substitute);
      if (tool) this.aliases.set(missing, tool.name);
    }
    for (const { usualName, name } of ours) if (name !== usualName) this.aliases.set(usualName, name);
  }

  /** @throws UsageError for a bad name, or for two tools with one name or identity */
  static compile(given: readonly Tool[] = toolsets.browser(), viewport: Viewport = USUAL_DISPLAY): Catalog {
    const usual = viewport.width === USUAL_DISPLAY.width && viewport.height === USUAL_DISPLAY.height;
    const requested = given.map((tool) =>
      usual || !tool.sizedFor ? tool : { ...tool.sizedFor(viewport), name: tool.name },
    );
    const taskTools = [writeState, fold, delegate, askHuman, sendAgain, confirmWrite];
    const builtIn = [...Object.values(builtInTools), ...taskTools].map((factory) => factory());
    const lacking = builtIn.filter(({ identity }) => !requested.some((tool) => tool.identity === identity));
    const tools = [...requested, ...lacking, finishTool()];
    if (tools.length > MAX_TOOLS) throw new UsageError(`An agent may have ${MAX_TOOLS} tools, not ${tools.length}.`);
    tools.forEach((tool, index) => refuseCollisions(tool, tools.slice(0, index)));
    return new Catalog(tools);
  }

  /** With a `finish` that takes the task's output and outcomes. */
  endingAs(task: Pick<Task, "outputSchema" | "outcomes">): Catalog {
    return (task.outputSchema ?? task.outcomes) ? new Catalog([...this.tools.slice(0, -1), finishTool(task)]) : this;
  }

  /** Leaves out the script tools of forbidden types. */
  without(isForbidden: (type: string) => boolean): Catalog {
    const isOff = (tool: Tool) => isForbidden((isCallerTool(tool) ? tool.script : SCRIPT_TOOLS[tool.usualName]) ?? "");
    return this.tools.some(isOff) ? new Catalog(this.tools.filter((tool) => !isOff(tool))) : this;
  }

  has(usualName: string): boolean {
    return this.tools.some((tool) => tool.usualName === usualName && !isCallerTool(tool));
  }

  callerTool(name: string): CallerTool | undefined {
    return this.tools.filter(isCallerTool).find((tool) => tool.name === name);
  }

  /** Replaces tool names in our text with the names that the model knows. */
  readonly speak = (text: string): string => {
    if (this.aliases.size === 0) return text;
    const rename = (name: string) => this.aliases.get(name) ?? name;
    return outsidePageContent(text, (ours) => ours.replace(/(?<![\w-])(browser|computer)_[a-z_]+/g, rename));
  };

  /** A provider's own way to end the task must meet the task's output schema, as `finish` does. */
  private checkOutput({ native }: Tool, call: Lowered): Lowered {
    if (!native || "error" in call || call.action.type !== "terminate") return call;
    const { status, result } = call.action;
    return this.tools.at(-1)?.lower({ status, result }) ?? call;
  }

  lower(calls: readonly RawCall[]): Lowered[] {
    const names = this.tools.map(({ name }) => name);
    let bytes = 0;
    return calls.map(({ name, input, malformed }, index) => {
      const tool = this.tools.find((candidate) => candidate.name === name);
      if (index >= MAX_CALLS) return { error: `A reply may have at most ${MAX_CALLS} calls.` };
      if (!tool) return { error: `There is no tool "${clip(name, 64)}". The tools are ${names.join(", ")}.` };
      if (malformed !== undefined) return { error: `The arguments are not a JSON object: ${clip(malformed, 200)}` };
      if (nestsDeeperThan(input, MAX_NESTING)) return { error: `Arguments may nest at most ${MAX_NESTING} levels.` };
      bytes += Buffer.byteLength(JSON.stringify(input));
      if (bytes > MAX_REPLY_BYTES) return { error: "The arguments of one reply may have at most 256 KB in all." };
      const call = this.checkOutput(tool, tool.lower(input));
      return "error" in call ? { error: clip(call.error, 1500) } : call;
    });
  }
}

function refuseCollisions({ name, identity }: Tool, earlier: Tool[]): void {
  if (!/^[a-z][\w-]{0,63}$/i.test(name)) {
    throw new UsageError(
      `${JSON.stringify(clip(name, 100))} is not a tool's name. ` +
        "Begin with a letter, and use up to 64 letters, digits, underscores and hyphens.",
    );
  }
  const duplicate = earlier.find((other) => other.identity === identity);
  if (duplicate)
    throw new UsageError(`The tool ${identity} is given twice, as ${duplicate.name} and as ${name}. Keep one.`);
  // Some providers do not tell names apart by case, and an agent may change its provider.
  const sameName = earlier.find((other) => other.name.toLowerCase() === name.toLowerCase());
  if (sameName)
    throw new UsageError(`The tools ${sameName.identity} and ${identity} are both named ${name}. Rename one.`);
}
