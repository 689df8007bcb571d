import { z } from "zod";
import type { ModelAdapter } from "../models/adapter.js";
import { toolsetFor } from "../models/tool-fit.js";
import { checked } from "../system/checked.js";
import type { Tool } from "../tools/tool.js";
import type { Behaviour } from "../config/resolved-agent.js";
import { behaviourShape, modelSchema } from "../config/common-options.js";
import { budgetOf, fitTo, type Adapters, type Fitting } from "../config/model-fit.js";

const changeSchema = z.object({ tools: behaviourShape.tools, model: modelSchema.optional() });

/** An agent's model and tools. A change is checked whole before any of it is made, and holds from the next step. */
export class Equipment {
  private fitting: Fitting;
  /** A run's browser keeps the size that it began with. */
  private isInUse = false;

  constructor(
    private readonly behaviour: Behaviour,
    { tools, viewport, autoAlignViewport }: Fitting,
    private readonly beside: (model: string | ModelAdapter) => ModelAdapter,
  ) {
    this.fitting = { tools: Array.isArray(tools) ? [...tools] : tools, viewport, autoAlignViewport };
  }

  get tools(): Tool[] {
    const { tools } = this.fitting;
    return Array.isArray(tools) ? [...tools] : toolsetFor(this.behaviour.adapters[0], tools);
  }

  /** @throws UsageError, and then nothing has changed */
  change(
    change: { tools: Fitting["tools"]; model?: undefined } | { model: string | ModelAdapter; tools?: undefined },
  ): void {
    checked(changeSchema.required("tools" in change ? { tools: true } : { model: true }), change, "The change");
    const { behaviour } = this;
    const { model, tools = this.fitting.tools } = change;
    const adapters: Adapters =
      model === undefined ? behaviour.adapters : [this.beside(model), ...behaviour.adapters.slice(1)];
    const fitting = { ...this.fitting, tools: Array.isArray(tools) ? [...tools] : tools };
    const fit = fitTo(adapters, fitting, behaviour.skills);
    const { width, height } = behaviour.display;
    const asNow = () =>
      fitTo(adapters, { ...fitting, viewport: { width, height }, autoAlignViewport: false }, behaviour.skills);
    const next = { adapters, ...(this.isInUse ? { catalog: asNow().catalog } : fit) };
    budgetOf({}, { ...behaviour, ...next });
    Object.assign(behaviour, next);
    this.fitting = fitting;
  }

  async use<T>(run: () => Promise<T>): Promise<T> {
    const { behaviour } = this;
    const { catalog } = behaviour;
    this.isInUse = true;
    try {
      return await run();
    } finally {
      this.isInUse = false;
      if (behaviour.catalog !== catalog)
        Object.assign(behaviour, fitTo(behaviour.adapters, this.fitting, behaviour.skills));
    }
  }
}
