import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { ServedAgent } from "../activities/agent.js";
import { ConflictError, messageOf, UsageError } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { printable } from "../src/base/text.js";
import { remoteBrowserSchemas } from "../src/browser/remote/choose-browser.js";
import { readGivenFiles } from "../src/config/given-files.js";
import { splitOptions, typed, type OptionsOf } from "../src/config/option-shapes.js";
import { checkReady } from "../src/config/readiness.js";
import { taskInputsShape, taskOf, taskShape, type TaskOptions } from "../src/config/task-options.js";
import { Routines } from "../src/routines/routines.js";
import { runnerShape, type RunnerOptions, type RunOptions } from "../src/runner/runner-options.js";
import { Runner, type Run } from "../src/runner/runner.js";
import type { Artifacts, Store } from "../src/store/store.js";
import type { Claim, Conclusion } from "../src/store/task-records.js";
import { checked } from "../src/system/checked.js";
import type { RunResult } from "../src/transcript/trace.js";
import { agentShape, besideOf, serveAgent, type AgentConfig } from "../worker/agent-config.js";
import type { PerdureWorker } from "../worker/start-worker.js";
import { ownBrowserSchema, type BrowserOptions, type OwnBrowserOptions } from "../worker/worker-options.js";
import { answering } from "./requests/answering.js";
import type { AgentRun } from "./claiming.js";
import { fixedDifference } from "./equal-tasks.js";
import { RunLedger } from "./run-ledger.js";
import { openBrowser, sealBrowser, serializedAgentSchema, type SerializedAgent } from "./serialized-agent.js";
import type { TaskStatus } from "./status.js";
import { checkId, TaskClient, type StartOptions } from "./task-client.js";

const ownShape = {
  /** The agent's name. If its program dies during a run, a restart that asks for the same run rejoins it. @default none */
  name: z.string().optional(),
  /** The browser to work in, local or remote. @default a headless local Chromium */
  browser: typed<BrowserOptions>(z.discriminatedUnion("type", [ownBrowserSchema, ...remoteBrowserSchemas])).optional(),
};

export interface AgentOptions extends Omit<AgentConfig, "browser">, RunnerOptions, OptionsOf<typeof ownShape> {}

interface Identified {
  /** The task's id. Using it again waits for that task or returns its result, and runs nothing twice. @default a random one */
  id?: string;
}

/** The options of one run of an `Agent`: `RunOptions` and the task's id. */
export interface AgentRunOptions<Output = unknown> extends RunOptions<Output>, Identified {}

const optionsSchema = z.strictObject({ ...agentShape, ...runnerShape, ...ownShape });
/** The options of a task that an agent does not have too. */
const taskOnly = z
  .object({ ...taskShape, ...taskInputsShape })
  .omit({ maxSteps: true, maxCostUsd: true, policy: true });

const randomName = () => `agent-${randomUUID()}`;

/** A client and a worker in one. It starts nothing until its first run, and keeps its browser until `close`. */
export class Agent extends Runner<Identified> implements AsyncDisposable {
  private readonly served: ServedAgent;
  private readonly ledger: RunLedger;
  private readonly isNamed: boolean;
  private readonly closing = new AbortController();
  private connecting: Promise<TaskClient> | undefined;
  private worker: PerdureWorker | undefined;
  private closed: Promise<void> | undefined;
  /** The browser to resume in. It stays sealed until the store's key is at hand. */
  private sealed: SerializedAgent["browser"];
  readonly #options: Pick<AgentOptions, "env" | "onRequest"> & { browser?: OwnBrowserOptions };

  constructor(options: AgentOptions) {
    const parsed = checked(optionsSchema, options, "The agent");
    const { name, browser, onRequest, verbose = 1, env } = parsed;
    const local = browser?.type === "local";
    const [config] = splitOptions({ ...parsed, browser: local ? undefined : browser }, agentShape);
    const served = { ...serveAgent(name ?? randomName(), config, env), keepsBrowser: true };
    super(served, { ...options, verbose, env }, besideOf(config, env));
    this.served = served;
    this.ledger = new RunLedger(name);
    this.isNamed = name !== undefined;
    this.#options = { browser: local ? browser : undefined, onRequest, env };
  }

  /** Makes an agent, runs one task, and closes it. */
  static async run<Output = unknown>(
    options: AgentOptions & Omit<AgentRunOptions<Output>, "policy">,
  ): Promise<RunResult<Output>> {
    const { id, signal, ...rest } = options;
    const [task, agentOptions] = splitOptions(rest, taskOnly.shape);
    const agent = new Agent(agentOptions);
    try {
      return await agent.run({ ...task, id, signal });
    } finally {
      await agent.close();
    }
  }

  /** Makes an agent that remembers the serialized agent's runs, and whose first run begins in that agent's browser. */
  static resume(data: SerializedAgent, options: AgentOptions): Agent {
    const { browser, unfinished, ...initialHistory } = checked(serializedAgentSchema, data, "The serialized agent");
    const agent = new Agent({ ...options, initialHistory, name: unfinished?.agent ?? options.name });
    agent.sealed = browser;
    if (unfinished) agent.ledger.unfinished.push({ id: unfinished.id, digest: unfinished.digest });
    return agent;
  }

  /** Saves the finished runs and the browser as they left it. Of a run under way it saves the id, for `continue`. */
  async serialize(): Promise<SerializedAgent> {
    const { history, browser } = this.memory;
    const { name: agent, adapters } = this.served;
    const open = this.ledger.unfinished.at(-1);
    const sealed = browser ? sealBrowser(browser, (await this.store()).cipher) : this.sealed;
    const unfinished = open && { ...open, agent };
    return structuredClone({
      ...history,
      modelId: adapters[0].modelId,
      ...(sealed && { browser: sealed }),
      ...(unfinished && { unfinished }),
    });
  }

  /** Takes up the run that was under way when its program died or it was serialized. If there is none, goes on with the last run. */
  override async continue<Output = unknown>(
    options?: Omit<AgentRunOptions<Output>, "instruction" | "inputs">,
  ): Promise<RunResult<Output>> {
    const { records, store } = (await this.inTurn(() => this.client())).services;
    await this.ledger.recall(store);
    const open = this.ledger.unfinished.at(-1);
    const claim = open && (await records.readClaim(open.id));
    if (!claim) return super.continue(options);
    return this.run({ ...options, id: claim.id, instruction: "{{task}}", inputs: { task: claim.task.instruction } });
  }

  /** Stops the agent. A task that is under way is not cancelled and can be continued later, but its `run` rejects. */
  close(): Promise<void> {
    this.closing.abort(new Error("The agent is closed."));
    return (this.closed ??= this.inTurn(async () => {
      const client = this.connecting && (await ignoreErrors(this.connecting));
      try {
        await this.worker?.stop();
        if (this.worker && this.ledger.unfinished.length === 0) await this.releaseBrowser();
      } finally {
        await client?.close();
      }
    }));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  protected async store(): Promise<Store> {
    return (await this.client()).services.store;
  }

  /** @internal */
  protected async carryOut(run: Run): Promise<{ conclusion: Conclusion; artifacts: Artifacts }> {
    const { served, ledger, closing } = this;
    closing.signal.throwIfAborted();
    const client = await this.client();
    const { records, store } = client.services;
    if (run.id === undefined || !(await records.readConclusion(checkId(run.id))))
      await checkReady(run.task, { ...served, routines: new Routines(store.backend) }, { store });
    const files = await readGivenFiles(run.options.files);
    if (this.sealed) this.memory.browser ??= openBrowser(this.sealed, store.cipher);
    const earlier = { ...run.earlier, browser: this.memory.browser };
    const options = { ...run.options, files };
    const maker = this.isNamed ? undefined : await this.maker(store);
    const abandoned = maker && run.id === undefined ? await this.abandonedTask(client, options, maker) : undefined;
    if (abandoned) await this.serveAs(abandoned.agent);
    const { id, again } = await ledger.begin(store, run.task, files, run.id ?? abandoned?.id);
    if (again || abandoned)
      run.note(`This run had been made before the program stopped, as the task ${id}, and is not made twice.`);
    await this.launch(client, { ...options, id }, { earlier, maker }).catch(async (error: unknown) => {
      if (error instanceof UsageError) await ledger.end(store, id);
      throw error;
    });
    const conclusion = await this.follow(client, id, run);
    await ledger.end(store, id);
    if (abandoned) await this.serveAs(randomName());
    return { conclusion, artifacts: store.artifacts(id) };
  }

  /** Stands for an agent that has no name. The logins count, since one program may do the same job for several accounts. */
  private async maker({ cipher }: Store): Promise<string> {
    const secrets = (await ignoreErrors(this.served.secretSources.read()))?.map(({ name, value }) => [name, value]);
    const logins = [this.served.profile, this.#options.browser?.userDataDir, secrets?.sort()];
    return cipher.digest(JSON.stringify([process.argv[1], ...logins]));
  }

  /** The same run, if an earlier start of this program left it unfinished. */
  private async abandonedTask(client: TaskClient, options: TaskOptions, maker: string): Promise<Claim | undefined> {
    const isEarlierSelf = (claim: Claim, its?: string) => its === maker && claim.agent !== this.served.name;
    const { abandoned } = await client.equalTasks.find(options, isEarlierSelf);
    const difference = abandoned && fixedDifference(abandoned.task, taskOf(options));
    if (!difference) return abandoned;
    throw new ConflictError(
      `The same run was left unfinished as the task ${abandoned.id}, with ${difference}, and a second task could ` +
        `repeat what it sent. Cancel that task, or give this run an id.`,
    );
  }

  /** A task is served only under the name of the agent that started it. */
  private async serveAs(name: string): Promise<void> {
    await this.worker?.stop();
    if (this.worker) await this.releaseBrowser();
    this.worker = undefined;
    this.served.name = name;
  }

  private async launch(client: TaskClient, options: StartOptions, run: AgentRun): Promise<void> {
    const { id, agent } = await client.startRun({ ...options, agent: this.served.name }, run);
    if (agent !== this.served.name && !(await client.services.records.readConclusion(id))) {
      throw new UsageError(
        `The task "${id}" is unfinished and belongs to the agent "${agent}". ` +
          `Give this agent that name to take it up, or cancel the task.`,
      );
    }
  }

  private async follow(client: TaskClient, id: string, run: Run): Promise<Conclusion> {
    const { records, store } = client.services;
    const worker = (await records.readConclusion(id)) ? undefined : (this.worker ??= await this.startWorker(client));
    // Directions are sent one after another, so that they arrive in order.
    let directing: Promise<unknown> = Promise.resolve();
    const direct = (send: () => Promise<void>) => {
      directing = directing
        .then(send)
        .catch((error: unknown) => run.note(`The task could not be reached: ${messageOf(error)}`));
    };
    run.connect((said) =>
      direct(() =>
        "compact" in said ? client.compact(id, said.compact.instructions) : client.steer(id, said.text, said),
      ),
    );
    const cancel = () => direct(() => client.cancel(id));
    if (run.signal.aborted) cancel();
    run.signal.addEventListener("abort", cancel);
    try {
      const onTranscript = (head: string | null) => run.read(store.artifacts(id), head);
      const followed = client.conclusion(id, {
        signal: this.closing.signal,
        onTranscript,
        onStatus: this.watch(client, id, run),
      });
      const conclusion = await Promise.race([followed, worker?.stopped.then(() => followed) ?? followed]);
      if (worker && this.served.webhooks.length > 0) await client.linger(id);
      return conclusion;
    } finally {
      run.signal.removeEventListener("abort", cancel);
      await directing;
    }
  }

  private client(): Promise<TaskClient> {
    return (this.connecting ??= TaskClient.connect(this.#options).catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    }));
  }

  private async startWorker({ services }: TaskClient): Promise<PerdureWorker> {
    const { startWorker } = await import("../worker/start-worker.js");
    return startWorker(services, [this.served], { slots: 1, browser: this.#options.browser, reuseBrowser: true });
  }

  private async releaseBrowser(): Promise<void> {
    if (!this.served.browser) return;
    const { releaseKept } = await import("../activities/agent.js");
    await releaseKept(this.served, await this.store());
  }

  /** Says that a task waits for a person even when `verbose` is 0, or the program would seem to hang. */
  private watch(client: TaskClient, id: string, run: Run): (status: TaskStatus) => void {
    const { onRequest } = this.#options;
    const complain = (problem: string) =>
      console.error(printable(`The task ${id} still waits for an answer. ${problem}`));
    const answer =
      onRequest && answering(client, { ask: (request) => onRequest(request), complain, signal: this.closing.signal });
    return (status) => {
      answer?.(status);
      for (const { summary } of answer ? [] : status.pending)
        console.error(printable(`${summary}\nThe task ${id} waits for an answer.`));
      if (status.problem) run.note(status.problem);
    };
  }
}
