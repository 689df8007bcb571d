import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { ServedAgent } from "../activities/agent.js";
import { remoteBrowserSchemas } from "../src/browser/remote/choose-browser.js";
import { UsageError } from "../src/loop/errors.js";
import { budgetOf } from "../src/session/model-fit.js";
import { taskOf, type RunOptions } from "../src/session/options.js";
import { onRequestSchema, type OnRequest } from "../src/session/pending.js";
import { checkReady } from "../src/session/readiness.js";
import { semanticSteps, type RunResult, type TaskEvent } from "../src/session/trace.js";
import { Profiles } from "../src/store/profiles.js";
import { checked } from "../src/tools/checked.js";
import { agentShape, serveAgent, type AgentConfig } from "../worker/agent-config.js";
import type { PerdureWorker } from "../worker/start-worker.js";
import { browserSchema, type BrowserOptions, type LocalBrowserOptions } from "../worker/worker-options.js";
import { answering } from "./answering.js";
import { coloursFor, Narrator, printable } from "./narration.js";
import type { TaskStatus } from "./status.js";
import { TaskClient } from "./task-client.js";

export interface AgentOptions extends Omit<AgentConfig, "browser"> {
  /** With a name, a restarted program takes up a task by running its `id` again. @default none, and it cannot */
  name?: string;
  /** @default a headless local Chromium */
  browser?: BrowserOptions;
  /** Called for each approval, question and repeat. @default none: the task waits for an answer by other means */
  onRequest?: OnRequest;
  /** Above 0, each step is printed to stderr. @default 1 */
  verbose?: 0 | 1 | 2;
  /** Where PERDURE_*, TEMPORAL_* and the providers' keys are read. @default process.env */
  env?: NodeJS.ProcessEnv;
}

export interface AgentRunOptions extends RunOptions {
  /** An id never runs twice: running it again joins the task, or gives its result. @default a random one */
  id?: string;
}

const optionsSchema = z.strictObject({
  ...agentShape,
  name: z.string().optional(),
  browser: z.discriminatedUnion("type", [browserSchema, ...remoteBrowserSchemas]).optional(),
  onRequest: onRequestSchema,
  verbose: z.literal([0, 1, 2]).optional(),
  env: z.unknown().optional(),
});

/** A client and a worker in one. It starts nothing until its first run, and keeps its browser until `close`. */
export class Agent {
  private readonly served: ServedAgent;
  private readonly closing = new AbortController();
  private client: TaskClient | undefined;
  private worker: PerdureWorker | undefined;
  private last: Promise<unknown> = Promise.resolve();
  readonly #options: Required<Pick<AgentOptions, "env" | "verbose">> & {
    browser?: LocalBrowserOptions;
    onRequest?: OnRequest;
  };

  constructor(options: AgentOptions) {
    checked(optionsSchema, options, "The agent");
    const { name = `agent-${randomUUID()}`, browser, onRequest, verbose = 1, env = process.env, ...config } = options;
    const local = browser?.type === "local";
    this.served = serveAgent(name, { ...config, browser: local ? undefined : browser }, env);
    this.#options = { browser: local ? browser : undefined, onRequest, verbose, env };
  }

  /** Makes an agent, runs one task, and closes it. */
  static async run(options: AgentOptions & Omit<AgentRunOptions, "policy">): Promise<RunResult> {
    const { id, instruction, startUrl, inputs, files, outputSchema, timeoutMs, ...rest } = options;
    const agent = new Agent(rest);
    try {
      return await agent.run({ id, instruction, startUrl, inputs, files, outputSchema, timeoutMs });
    } finally {
      await agent.close();
    }
  }

  /** Runs share the browser, so each waits for the one before, and starts on the page where that one ended. */
  async run({ id, ...options }: AgentRunOptions): Promise<RunResult> {
    budgetOf(taskOf(options), this.served);
    const result = this.last.then(() => this.runAlone({ id, ...options }));
    this.last = Promise.allSettled([result]);
    return result;
  }

  /** A task that is under way is left to be taken up again, and its `run` rejects. */
  async close(): Promise<void> {
    this.closing.abort(new Error("The agent is closed."));
    await this.last;
    await this.worker?.stop();
    await this.client?.close();
  }

  private async runAlone(options: AgentRunOptions): Promise<RunResult> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const client = (this.client ??= await TaskClient.connect(this.#options));
    const { services } = client;
    if (options.id === undefined || !(await services.records.readConclusion(options.id))) {
      const { instruction, startUrl, inputs, policy } = options;
      await checkReady(taskOf({ instruction, startUrl, inputs, policy }), this.served, new Profiles(services.store));
    }
    const { id, agent } = await client.start({ ...options, agent: this.served.name });
    const finished = await services.records.readConclusion(id);
    if (!finished && agent !== this.served.name) {
      throw new UsageError(
        `The task "${id}" is unfinished and belongs to the agent "${agent}". ` +
          `Give this agent that name to take it up, or cancel the task.`,
      );
    }
    const worker = finished ? undefined : (this.worker ??= await this.startWorker(client));
    const followed = client.result(id, { signal, ...this.narration(client, id) });
    const result = await Promise.race([followed, worker?.stopped.then(() => followed) ?? followed]);
    if (worker && this.served.webhooks.length > 0) await client.linger(id);
    const { transcript = null } = (await services.records.readConclusion(id)) ?? {};
    return { ...result, history: await semanticSteps(services.store.artifacts(id), transcript) };
  }

  private async startWorker({ services }: TaskClient): Promise<PerdureWorker> {
    const { startWorker } = await import("../worker/start-worker.js");
    return startWorker(services, [this.served], { slots: 1, browser: this.#options.browser, reuseBrowser: true });
  }

  /** That a task waits for a person is said even when nothing else is, or the program would seem to hang. */
  private narration(
    client: TaskClient,
    id: string,
  ): { onEvent?: (event: TaskEvent) => void; onStatus: (status: TaskStatus) => void } {
    const narrator = new Narrator(coloursFor(process.stderr));
    const { verbose, onRequest } = this.#options;
    const complain = (problem: string) =>
      console.error(printable(`The task ${id} still waits for an answer. ${problem}`));
    const answer =
      onRequest && answering(client, { ask: (request) => onRequest(request), complain, signal: this.closing.signal });
    return {
      ...(verbose > 0 && { onEvent: (event) => console.error(narrator.line(event)) }),
      onStatus: (status) => {
        const { pending, problem } = status;
        answer?.(status);
        for (const { summary } of answer ? [] : pending)
          console.error(printable(`${summary}\nThe task ${id} waits for an answer.`));
        if (problem && verbose > 0) console.error(printable(problem));
      },
    };
  }
}
