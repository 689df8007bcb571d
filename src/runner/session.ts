import { z } from "zod";
import { CDPTab } from "../browser/page/cdp-tab.js";
import { Routines } from "../routines/routines.js";
import { UsageError } from "../base/errors.js";
import { PerceptionLoop } from "../loop/perception-loop.js";
import type { Ending } from "../loop/task.js";
import type { ModelAdapter } from "../models/adapter.js";
import { chooseBeside } from "../models/choose-model.js";
import { openStore } from "../store/open-store.js";
import type { Store } from "../store/store.js";
import { checked } from "../system/checked.js";
import { resolveAgent } from "../config/resolved-agent.js";
import { commonShape } from "../config/common-options.js";
import { runLocally, type LoopParts } from "./local-steps.js";
import { runnerShape, type RunnerOptions } from "./runner-options.js";
import { Runner, type Run } from "./runner.js";
import type { SerializedHistory } from "../transcript/past-runs.js";

export interface SessionOptions extends RunnerOptions {
  tab: CDPTab;
  adapter: ModelAdapter;
  /** Drives each run in the usual loop's place. @default `(parts) => new PerceptionLoop(parts).run()` */
  loop?: (parts: LoopParts) => Promise<Ending>;
}

const sessionSchema = z.strictObject({
  ...commonShape,
  ...runnerShape,
  tab: z.instanceof(CDPTab),
  adapter: z.custom(
    (value) => typeof (value as Partial<ModelAdapter> | null)?.complete === "function",
    "must be a model adapter",
  ),
  loop: z.custom((value) => typeof value === "function", "must be a function").optional(),
});

/** The loop on a tab and an adapter of the caller's, with no Temporal. Writes are journaled, but nothing survives a crash. */
export class Session extends Runner {
  readonly #options: SessionOptions;
  private opened: Store | undefined;

  constructor(options: SessionOptions) {
    checked(sessionSchema, options, "The session");
    const { adapter, env = process.env } = options;
    const beside = (model: string | ModelAdapter) => chooseBeside(model, {}, env);
    super(resolveAgent({ modelOutageMs: 60_000, ...options }, [adapter], beside, env), { ...options, env }, beside);
    this.#options = options;
  }

  /** The runs that are over, for another session's or agent's `initialHistory`. The tab is its owner's to keep. */
  serialize(): SerializedHistory {
    return structuredClone(this.memory.history);
  }

  /** @internal Only routines and conversations are kept there. */
  protected async store(): Promise<Store> {
    return (this.opened ??= await openStore(this.#options.env ?? process.env));
  }

  /** @internal */
  protected async carryOut(run: Run): ReturnType<typeof runLocally> {
    if (run.id !== undefined)
      throw new UsageError("A Session keeps no tasks, so a run cannot have an id. Use an Agent.");
    const { resolved } = this;
    const { tab, onRequest, loop = (parts) => new PerceptionLoop(parts).run() } = this.#options;
    if (run.task.routine !== undefined) resolved.routines ??= new Routines((await this.store()).backend);
    // What the tab holds is its owner's, and is not replaced by a browser that a conversation has saved.
    return runLocally({ ...run, earlier: { ...run.earlier, browser: undefined } }, { tab, resolved, onRequest }, loop);
  }
}
