import { z } from "zod";
import type { ModelAdapter } from "../models/adapter.js";
import { toolsetFor } from "../models/tool-fit.js";
import { checked } from "../system/checked.js";
import type { Tool } from "../tools/tool.js";
import type { ResolvedAgent } from "../config/resolved-agent.js";
import { commonShape, modelSchema } from "../config/common-options.js";
import { budgetOf, fitTo, type Adapters, type FitOptions } from "../config/model-fit.js";

const changeSchema = z.object({ tools: commonShape.tools, model: modelSchema.optional() });

/** An agent's model and tools. A change is checked whole before any of it is made, and holds from the next step. */
export class ModelAndTools {
  private fitting: FitOptions;
  /** A run's browser keeps the size that it began with. */
  private isInUse = false;

  constructor(
    private readonly resolved: ResolvedAgent,
    { tools, viewport, autoAlignViewport }: FitOptions,
    private readonly beside: (model: string | ModelAdapter) => ModelAdapter,
  ) {
    this.fitting = { tools: Array.isArray(tools) ? [...tools] : tools, viewport, autoAlignViewport };
  }

  get tools(): Tool[] {
    const { tools } = this.fitting;
    return Array.isArray(tools) ? [...tools] : toolsetFor(this.resolved.adapters[0], tools);
  }

  /** @throws UsageError, and then nothing has changed */
  change(
    change: { tools: FitOptions["tools"]; model?: undefined } | { model: string | ModelAdapter; tools?: undefined },
  ): void {
    checked(changeSchema.required("tools" in change ? { tools: true } : { model: true }), change, "The change");
    const { resolved } = this;
    const { model, tools = this.fitting.tools } = change;
    const adapters: Adapters =
      model === undefined ? resolved.adapters : [this.beside(model), ...resolved.adapters.slice(1)];
    const fitting = { ...this.fitting, tools: Array.isArray(tools) ? [...tools] : tools };
    const fit = fitTo(adapters, fitting, resolved.skills);
    const { width, height } = resolved.display;
    const asNow = () =>
      fitTo(adapters, { ...fitting, viewport: { width, height }, autoAlignViewport: false }, resolved.skills);
    const next = { adapters, ...(this.isInUse ? { catalog: asNow().catalog } : fit) };
    budgetOf({}, { ...resolved, ...next });
    Object.assign(resolved, next);
    this.fitting = fitting;
  }

  async use<T>(run: () => Promise<T>): Promise<T> {
    const { resolved } = this;
    const { catalog } = resolved;
    this.isInUse = true;
    try {
      return await run();
    } finally {
      this.isInUse = false;
      if (resolved.catalog !== catalog)
        Object.assign(resolved, fitTo(resolved.adapters, this.fitting, resolved.skills));
    }
  }
}
