// What a batch is apart from its rows, and the task that this gives for each stage of a row.
import type { BatchLimits } from "../loop/batches.js";
import { changedPolicy, restrictionsOf } from "../loop/policy/policy-options.js";
import type { SheetRequest } from "../sheets/sheet.js";
import { bindPlaceholders, type Binding } from "./placeholders.js";
import type { TaskTemplate } from "./task-template.js";

/** A further task of each row, or the task that finds the rows, as the user gave it. */
export interface Stage extends Omit<TaskTemplate["options"], "inputs"> {
  agent?: string;
  afterOutcomes?: string[];
}

export interface BatchSetup {
  name: string;
  keyColumn?: string;
  /** As the user wrote them. The template has the same texts, with placeholders in the form that `taskOf` fills. */
  given: { instruction: string; startUrl?: string };
  /** The paths of each row's own files, as the user wrote them. */
  rowFiles?: string[];
  /** Of each row's first task. */
  template: TaskTemplate;
  /** Those after the first. */
  stages?: Stage[];
  /** Where a worker gets the rows, if nobody hands them in. Paths begin at `folder`, and without one none is read. */
  source?: { folder?: string; find?: Stage; from?: string } & Pick<SheetRequest, "sheet" | "encoding">;
  limits: BatchLimits;
  /** How often a task that failed from a fault, and sent nothing, is tried again. Release 0.1 had none. */
  retries?: number;
  holdBrowserMs?: number;
  approveOnce?: true;
  /** Rows that another batch has sent are refused. */
  checksOthers?: true;
}

/** Without what belongs to one run. */
export function setupOf(batch: BatchSetup): BatchSetup {
  const {
    name,
    keyColumn,
    given,
    rowFiles,
    template,
    stages,
    source,
    limits,
    retries,
    holdBrowserMs,
    approveOnce,
    checksOthers,
  } = batch;
  return {
    name,
    keyColumn,
    given,
    rowFiles,
    template,
    stages,
    source,
    limits,
    retries,
    holdBrowserMs,
    approveOnce,
    checksOthers,
  };
}

type Texts = Pick<BatchSetup, "given" | "rowFiles" | "stages"> & {
  template: { options: Pick<TaskTemplate["options"], "inputs"> };
};

export function bindingOf({ template, given, rowFiles, stages }: Texts): Binding {
  return bindPlaceholders({ ...given, inputs: template.options.inputs }, rowFiles, stages);
}

export const stageCountOf = ({ stages = [] }: Pick<BatchSetup, "stages">): number => stages.length + 1;

/** A stage has the batch's agent, rules and limits unless it has its own. Receipts pages go with their start page. */
function templateFor(
  { template }: BatchSetup,
  { agent = template.agent, ...own }: Stage,
  startUrl?: string,
): TaskTemplate {
  const { maxSteps, timeoutMs, maxCostUsd, inputs, policy } = template.options;
  const inherited = own.startUrl === undefined && startUrl !== undefined ? policy : restrictionsOf(policy);
  delete own.afterOutcomes;
  const options = {
    maxSteps,
    timeoutMs,
    maxCostUsd,
    inputs,
    startUrl,
    ...own,
    policy: changedPolicy(inherited, own.policy),
  };
  return { ...template, agent, options };
}

/** One for each stage, the first included. */
export function templatesOf(setup: BatchSetup): [TaskTemplate, ...TaskTemplate[]] {
  const { template, stages = [] } = setup;
  const { startUrl, outcomes } = template.options;
  const { later } = stages.length > 0 ? bindingOf(setup) : { later: [] };
  return [template, ...stages.map((stage, at) => templateFor(setup, { outcomes, ...stage, ...later[at] }, startUrl))];
}

/** It begins on the rows' start page, unless it has its own or that page depends on the row. */
export function finderTemplateOf(setup: BatchSetup, find: Stage): TaskTemplate {
  const { startUrl } = setup.given;
  const isShared =
    bindPlaceholders({ instruction: "", startUrl, inputs: setup.template.options.inputs }).columns.size === 0;
  const template = templateFor(setup, find, isShared ? startUrl : undefined);
  const policy = changedPolicy(restrictionsOf(setup.template.options.policy), find.policy);
  return { ...template, options: { ...template.options, policy } };
}

export function agentsOf({ template, stages = [], source }: BatchSetup): string[] {
  return [...new Set([template, ...stages, source?.find].flatMap((each) => each?.agent ?? []))];
}
