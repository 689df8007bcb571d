import { UsageError } from "../base/errors.js";
import { ViewportManager, type Display, type Viewport } from "../browser/images/viewport.js";
import { ModelVerifier, type Verifier } from "../guidance/verifiers.js";
import { skillTools, type Skill } from "../knowledge/skills.js";
import type { Task } from "../loop/task.js";
import type { ModelAdapter } from "../models/adapter.js";
import { checkNativeTools, checkSchemas, toolsetFor, type ToolsetName } from "../models/tool-fit.js";
import { Catalog } from "../tools/catalog.js";
import type { Tool } from "../tools/tool.js";

/** An agent's model, then its fallbacks. */
export type Adapters = [ModelAdapter, ...ModelAdapter[]];

type FitOptions = { tools?: Tool[] | ToolsetName; viewport: Viewport; autoAlignViewport: boolean };

/** The display and the tools that all of the models take. @throws UsageError */
export function fitTo(
  adapters: Adapters,
  options: FitOptions,
  skills: readonly Skill[],
): { display: Display; catalog: Catalog } {
  const { viewport: wanted, autoAlignViewport } = options;
  const viewport = ViewportManager.fit(wanted, ...(autoAlignViewport ? adapters : []).map(({ info }) => info?.images));
  const tools = Array.isArray(options.tools) ? options.tools : toolsetFor(adapters[0], options.tools);
  // A fallback is given another provider's native tools as ordinary functions.
  checkNativeTools(adapters[0], tools);
  const catalog = Catalog.compile([...tools, ...skillTools(skills)], viewport);
  for (const adapter of adapters) checkSchemas(adapter, catalog.tools);
  return {
    catalog,
    display: { ...viewport, format: tools.some(({ native }) => native?.provider === "google") ? "png" : "jpeg" },
  };
}

/**
 * The limit on a task's cost, which may be lower than its agent's and never higher.
 * @throws UsageError if there is a limit and a model's price is not known, or if a model cannot take the task's output schema
 */
export function budgetOf(
  task: Partial<Task>,
  agent: {
    adapters: Adapters;
    catalog: Catalog;
    maxCostUsd?: number;
    planner?: ModelAdapter;
    compactor?: ModelAdapter;
    verifier?: Verifier;
  },
): number | undefined {
  for (const adapter of task.outputSchema ? agent.adapters : []) {
    checkSchemas(adapter, agent.catalog.endingAs(task).tools);
  }
  const limit = Math.min(task.maxCostUsd ?? Infinity, agent.maxCostUsd ?? Infinity);
  if (limit === Infinity) return undefined;
  const judge = agent.verifier instanceof ModelVerifier ? agent.verifier.adapter : undefined;
  const unpriced = [...agent.adapters, agent.planner, agent.compactor, judge].find((each) => each && !each.info?.price);
  if (!unpriced) return limit;
  throw new UsageError(
    `The price of ${unpriced.modelId} is not known, so its cost cannot be limited. Give it a price under an agent's models, in code or in perdure.config.ts.`,
  );
}
