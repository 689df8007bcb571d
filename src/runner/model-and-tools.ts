import { z } from "zod";
import { commonShape, modelSchema, type CommonOptions } from "../config/common-options.js";
import { budgetOf, fitTo, type Adapters } from "../config/model-fit.js";
import type { ResolvedAgent } from "../config/resolved-agent.js";
import type { ModelAdapter } from "../models/adapter.js";
import { toolsetFor } from "../models/tool-fit.js";
import { checked } from "../system/checked.js";
import type { Tool } from "../tools/tool.js";

const changeSchema = z.object({ tools: commonShape.tools, model: modelSchema.optional() });

/** An agent's model and tools. A change is checked whole before any of it is made, and holds from the next step. */
export class ModelAndTools {
  private chosenTools: CommonOptions["tools"];
  /** A run's browser keeps the size that it began with. */
  private isInUse = false;

  constructor(
    private readonly resolved: ResolvedAgent,
    { tools }: Pick<CommonOptions, "tools">,
    private readonly beside: (model: string | ModelAdapter) => ModelAdapter,
  ) {
    this.chosenTools = Array.isArray(tools) ? [...tools] : tools;
  }

  get tools(): Tool[] {
    const tools = this.chosenTools;
    return Array.isArray(tools) ? [...tools] : toolsetFor(this.resolved.adapters[0], tools);
  }

  /** @throws UsageError, and then nothing has changed */
  change(change: Pick<CommonOptions, "tools"> | { model: string | ModelAdapter }): void {
    const { resolved } = this;
    const schema = changeSchema.required("tools" in change ? { tools: true } : { model: true });
    const { model, tools = this.chosenTools } = checked(schema, change, "The change") as z.output<typeof changeSchema>;
    const adapters: Adapters =
      model === undefined ? resolved.adapters : [this.beside(model), ...resolved.adapters.slice(1)];
    const fit = fitTo(adapters, { ...resolved, tools }, resolved.skills);
    const { width, height } = resolved.display;
    const atPresentSize = () =>
      fitTo(adapters, { tools, viewport: { width, height }, autoAlignViewport: false }, resolved.skills);
    const next = { adapters, ...(this.isInUse ? { catalog: atPresentSize().catalog } : fit) };
    budgetOf({}, { ...resolved, ...next });
    Object.assign(resolved, next);
    this.chosenTools = tools;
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
        Object.assign(resolved, fitTo(resolved.adapters, { ...resolved, tools: this.chosenTools }, resolved.skills));
    }
  }
}
