import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { CDPTab } from "../browser/page/cdp-tab.js";
import { commonShape } from "../config/common-options.js";
import { callback, hasMethod, splitOptions, type OptionsOf } from "../config/option-shapes.js";
import { resolveAgent } from "../config/resolved-agent.js";
import { PerceptionLoop } from "../loop/perception-loop.js";
import type { Ending } from "../loop/task.js";
import type { ModelAdapter } from "../models/adapter.js";
import { chooseBeside } from "../models/choose-model.js";
import { Routines } from "../routines/routines.js";
import { openStore } from "../store/open-store.js";
import type { Store } from "../store/store.js";
import { checked } from "../system/checked.js";
import type { SerializedHistory } from "../transcript/past-runs.js";
import { runLocally, type LoopParts } from "./local-steps.js";
import { runnerShape, type RunnerOptions } from "./runner-options.js";
import { Runner, type Run } from "./runner.js";

const sessionShape = {
  /** The browser tab to work in. You open it and you close it. */
  tab: z.instanceof(CDPTab),
  /** The model that drives the tab. */
  adapter: z.custom<ModelAdapter>(hasMethod("complete"), "must be a model adapter"),
  /** Your own loop, which drives each run in place of the usual one. @default `(parts) => new PerceptionLoop(parts).run()` */
  loop: callback<(parts: LoopParts) => Promise<Ending>>().optional(),
};

export interface SessionOptions extends RunnerOptions, OptionsOf<typeof sessionShape> {}

const sessionSchema = z.strictObject({
  ...commonShape,
  modelOutageMs: commonShape.modelOutageMs.unwrap().default(60_000),
  ...runnerShape,
  ...sessionShape,
});

/** Runs tasks in your own tab with your own adapter, without Temporal. Writes are journaled, but nothing survives a crash. */
export class Session extends Runner {
  readonly #options: SessionOptions;
  private opened: Store | undefined;

  constructor(options: SessionOptions) {
    const parsed = checked(sessionSchema, options, "The session");
    const { adapter, env } = parsed;
    const [common] = splitOptions(parsed, commonShape);
    const beside = (model: string | ModelAdapter) => chooseBeside(model, {}, env);
    super(resolveAgent(common, [adapter], beside, env), { ...options, env }, beside);
    this.#options = options;
  }

  /** The runs that are over, for another session's or agent's `initialHistory`. The tab's state is not included. */
  serialize(): SerializedHistory {
    return structuredClone(this.memory.history);
  }

  /** @internal A session keeps only routines and conversations in the store. */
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
    // The tab belongs to the caller, so a browser that a conversation has saved must not replace its contents.
    return runLocally({ ...run, earlier: { ...run.earlier, browser: undefined } }, { tab, resolved, onRequest }, loop);
  }
}
