import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { budgetOf } from "../config/model-fit.js";
import type { ResolvedAgent } from "../config/resolved-agent.js";
import { isZod, taskOf, type TaskOptions } from "../config/task-options.js";
import { PromptTemplates } from "../knowledge/prompt-templates.js";
import { checkMessage, type Message } from "../loop/directions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { Task } from "../loop/task.js";
import { summarize } from "../model-steps/compaction.js";
import type { ModelAdapter } from "../models/adapter.js";
import { ModelCaller } from "../models/model-caller.js";
import type { ToolsetName } from "../models/tool-fit.js";
import type { Artifacts, Store } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import { checked } from "../system/checked.js";
import type { Tool } from "../tools/tool.js";
import { pastRun, pastTurns, type EarlierRuns } from "../transcript/past-runs.js";
import { withPlainCopies } from "../transcript/plain-copies.js";
import { semanticSteps, type RunResult } from "../transcript/trace.js";
import { TranscriptReader } from "../transcript/transcript-reader.js";
import { Mailbox, type RunMessage } from "./mailbox.js";
import { ModelAndTools } from "./model-and-tools.js";
import { ConsoleMonitor, LoggingMonitor } from "./monitors/logging.js";
import type { LoopMonitor } from "./monitors/loop-monitor.js";
import { MonitorFeed } from "./monitors/monitor-feed.js";
import { MonitorSet } from "./monitors/monitor-set.js";
import { StreamingMonitor, type StreamEvent } from "./monitors/streaming.js";
import { RunMemory } from "./run-memory.js";
import type { RunnerOptions, RunOptions } from "./runner-options.js";

/** One run, as `Agent` or `Session` is given it to carry out. */
export interface Run {
  /** Absent unless the caller gave one. */
  id?: string;
  options: TaskOptions;
  task: Task;
  earlier: EarlierRuns;
  /** Aborts when the task is to be cancelled. */
  signal: AbortSignal;
  /** To be called with each new head of the transcript. */
  read(artifacts: Artifacts, head: Ref | null): Promise<void>;
  /** To be called once the task can be reached. */
  connect(deliver: (direction: RunMessage) => void): void;
  note(text: string): void;
}

export interface MessageOptions {
  /** The model reads the message in a step of its own. @default false: together with all others that wait */
  alone?: boolean;
}

const GO_ON =
  "Go on with this earlier task from where it stopped. Look first at what is already done, and do none of that again.\n{{task}}";

const callSchema = z.object({ signal: z.instanceof(AbortSignal).optional() });

/** The base of `Agent` and `Session`: runs that follow one another, and messages to them. */
export abstract class Runner<Extra extends { id?: string } = { id?: undefined }> {
  /** @internal */
  protected readonly memory: RunMemory;
  private readonly modelAndTools: ModelAndTools;
  private readonly mailbox = new Mailbox();
  private readonly templates: PromptTemplates;
  private readonly monitors: Partial<LoopMonitor>[];
  private readonly aborts = new Set<AbortController>();
  private last: Promise<unknown> = Promise.resolve();
  readonly #env: NodeJS.ProcessEnv;

  /** @internal */
  constructor(
    /** @internal */
    protected readonly resolved: ResolvedAgent,
    options: RunnerOptions & { env: NodeJS.ProcessEnv },
    beside: (model: string | ModelAdapter) => ModelAdapter,
  ) {
    const { verbose, logger, monitor = verbose ? new ConsoleMonitor(verbose) : undefined } = options;
    this.monitors = [monitor, logger && new LoggingMonitor(logger)].filter((each) => each !== undefined);
    this.memory = new RunMemory(options, () => this.store());
    this.modelAndTools = new ModelAndTools(resolved, options, beside);
    this.templates = new PromptTemplates(options.promptTemplates);
    this.#env = options.env;
  }

  /** Runs a task. Runs share the browser and the history, so each waits for the one before and starts where it ended. */
  run<Output = unknown>(options: RunOptions<Output> & Extra): Promise<RunResult<Output>> {
    return this.start(options, []);
  }

  /** As `run`, but yields the run's events. Leaving the loop before `done` cancels the task. */
  async *stream<Output = unknown>(options: RunOptions<Output> & Extra): AsyncGenerator<StreamEvent<Output>, void> {
    const [monitor, leaving] = [new StreamingMonitor(), new AbortController()];
    const ended = ignoreErrors(this.start(options, [monitor], leaving));
    try {
      yield* monitor.events() as AsyncGenerator<StreamEvent<Output>, void>;
    } finally {
      leaving.abort();
      await ended;
    }
  }

  /** Goes on with the last task, for example after it ran out of steps or was cancelled. */
  async continue<Output = unknown>(
    options?: Omit<RunOptions<Output>, "instruction" | "inputs"> & Extra,
  ): Promise<RunResult<Output>> {
    await this.last;
    const { runs } = (await this.memory.recall()).history;
    if (runs.length === 0) throw new UsageError("There is no earlier run to go on with.");
    const task = runs.findLast(({ continued }) => !continued)?.instruction ?? "";
    return this.run({ ...(options as Extra), instruction: GO_ON, inputs: { task } });
  }

  /** Runs a skill as the task. @param instructions what to apply the skill to */
  async skill<Output = unknown>(
    name: string,
    instructions = "",
    options?: Omit<RunOptions<Output>, "instruction"> & Extra,
  ): Promise<RunResult<Output>> {
    const { skills } = this.resolved;
    const { text } = skills.find((each) => each.name === name) ?? {};
    if (!text)
      throw new UsageError(
        `There is no skill "${name}". There are: ${skills.map((each) => each.name).join(", ") || "none"}.`,
      );
    const inputs = { ...options?.inputs, "skill text": text };
    return this.run({
      ...(options as Extra),
      instruction: `Follow the skill ${name}:\n{{skill text}}\n\n${instructions}`,
      inputs,
    });
  }

  async promptFromTemplate<Output = unknown>(
    name: string,
    args: readonly string[] = [],
    options?: Omit<RunOptions<Output>, "instruction"> & Extra,
  ): Promise<RunResult<Output>> {
    const { instruction, inputs } = this.templates.expand(name, args);
    return this.run({ ...(options as Extra), instruction, inputs: { ...options?.inputs, ...inputs } });
  }

  /** The model reads `text` before its next action. Actions that it had chosen and not yet begun are dropped. */
  steer(text: string, { alone }: MessageOptions = {}): void {
    this.mailbox.post({ text: checkMessage(text, "A steering message"), alone });
  }

  /** The model reads `text` when it would otherwise finish with success. */
  followUp(text: string, { alone }: MessageOptions = {}): void {
    this.mailbox.post({ text: checkMessage(text, "A follow-up"), followUp: true, alone });
  }

  /** The model reads `text` together with the next run's instruction. */
  nextTurn(text: string): void {
    this.mailbox.keep({ text: checkMessage(text, "A message") });
  }

  /** During a run, summarises its steps before the next step. Between runs, summarises the whole history at once. */
  async compact(instructions?: string): Promise<void> {
    if (instructions !== undefined) checkMessage(instructions, "The instructions for a summary");
    if (this.mailbox.isRunning) return this.mailbox.post({ compact: { instructions } });
    await this.inTurn(async () => {
      const { history } = await this.memory.recall();
      if (history.runs.length === 0) return;
      const { adapters, compactor = adapters[0], modelTimeoutMs: timeoutMs } = this.resolved;
      const caller = new ModelCaller(compactor, { timeoutMs, signal: new AbortController().signal, isFallback: false });
      await this.memory.replaceRuns(await summarize(caller, pastTurns(history), { instructions }));
    });
  }

  /** Cancels the present run, between two actions, and the runs that wait for it. */
  abort(): void {
    for (const controller of this.aborts) controller.abort();
  }

  /** A copy of the agent's tools, without the built-in tools that every agent has. */
  getTools(): Tool[] {
    return this.modelAndTools.tools;
  }

  /** Replaces the tools from the next step on. Your own tools may call it. @throws UsageError for bad tools, and keeps the old */
  setTools(tools: Tool[] | ToolsetName): void {
    this.modelAndTools.change({ tools });
  }

  /** Replaces the model from the next step on. The new model is given the conversation so far. */
  setModel(model: string | ModelAdapter): void {
    this.modelAndTools.change({ model });
  }

  /** @internal */
  protected abstract store(): Promise<Store>;

  /** @internal */
  protected abstract carryOut(run: Run): Promise<{ conclusion: Conclusion; artifacts: Artifacts }>;

  /** @internal */
  protected inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = ignoreErrors(result);
    return result;
  }

  private async start<Output>(
    given: RunOptions<Output> & Extra,
    own: LoopMonitor[],
    cancelling = new AbortController(),
  ): Promise<RunResult<Output>> {
    const monitorSet = new MonitorSet([...this.monitors, ...own]);
    const cancel = () => cancelling.abort(given.signal?.reason);
    try {
      const { signal } = checked(callSchema, given, "The task");
      const { id, ...options }: TaskOptions & { id?: string; signal?: AbortSignal } = given;
      delete options.signal;
      const task = taskOf(options);
      budgetOf(task, this.resolved);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", cancel);
      this.aborts.add(cancelling);
      const run = { id, options, task, signal: cancelling.signal };
      const result = await this.inTurn(() => this.modelAndTools.use(() => this.runAlone(run, monitorSet)));
      monitorSet.tell("terminated", result);
      return result as RunResult<Output>;
    } catch (error) {
      monitorSet.tell("error", error instanceof Error ? error : new Error(messageOf(error)));
      throw error;
    } finally {
      if (this.aborts.delete(cancelling)) given.signal?.removeEventListener("abort", cancel);
    }
  }

  private async runAlone(
    run: Pick<Run, "id" | "options" | "task" | "signal">,
    monitorSet: MonitorSet,
  ): Promise<RunResult> {
    const { resolved, mailbox, memory } = this;
    const { task, options, signal } = run;
    signal.throwIfAborted();
    const messages = mailbox.begin();
    const outputType = isZod(options.outputSchema) ? options.outputSchema : undefined;
    let [read, succeeded]: [string[], boolean] = [[], false];
    const note = (text: string) => monitorSet.tell("noted", 0, text);
    try {
      const earlier = { ...(await memory.recall()), messages };
      const { agentState } = earlier.history;
      const feed = new MonitorFeed(monitorSet, {
        maxSteps: task.maxSteps ?? resolved.maxSteps,
        display: resolved.display,
        agentState,
      });
      const whole = { ...run, earlier, note, read: feed.read.bind(feed), connect: mailbox.connect.bind(mailbox) };
      const { conclusion, artifacts } = await resolved.outputTypes.during(outputType, () => this.carryOut(whole));
      const entries = await new TranscriptReader({ screenshots: true, agentState }).read(
        artifacts,
        conclusion.transcript,
      );
      const history = semanticSteps(entries);
      read = entries.flatMap((entry) => (entry.kind === "briefing" && !entry.closing ? entry.steering : []));
      await memory.add(
        {
          ...pastRun(task.instruction, conclusion, history, read),
          ...(options.instruction === GO_ON && { continued: true }),
        },
        conclusion,
        artifacts,
      );
      const result = await withPlainCopies(conclusion, artifacts, this.#env);
      succeeded = result.status === "success";
      const parsed = result.output === undefined ? undefined : await outputType?.safeParseAsync(result.output);
      return { ...result, ...(parsed && { output: parsed.data }), history };
    } finally {
      this.passOn(mailbox.end(messages, read), succeeded, note);
    }
  }

  /** After a success, unread messages go to the next run. After a failure they would be out of place, and are dropped. */
  private passOn(unread: Message[], succeeded: boolean, note: Run["note"]): void {
    for (const message of unread) {
      if (succeeded) this.mailbox.keep(message);
      else note(`The run did not succeed, so this message was dropped unread: ${message.text}`);
    }
  }
}
