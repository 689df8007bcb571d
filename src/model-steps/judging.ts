import type { z } from "zod";
import { messageOf } from "../base/errors.js";
import { clip } from "../base/text.js";
import type { Screenshot } from "../browser/page/screenshots.js";
import type { ResolvedAgent } from "../config/resolved-agent.js";
import { runPlanner } from "../guidance/planner.js";
import type { Planned, Spend, Verdict, VerifyInput } from "../loop/steps.js";
import type { Complete, ModelCaller } from "../models/model-caller.js";
import { within } from "../system/change-notifier.js";
import { issueText } from "../tools/tool.js";
import type { Observation } from "../transcript/observation.js";

/** The time for a verifier's own work. The limit of a model call is added to it. */
const VERIFIER_TIMEOUT_MS = 60_000;

type VerifySettings = Pick<ResolvedAgent, "verifier" | "modelTimeoutMs" | "maxCostUsd"> & { outputType?: z.ZodType };

export interface ObservationWithImage extends Observation {
  picture: Screenshot | undefined;
}

/** Checks a `finish` with success. Any error counts as a refusal, whose reason the model reads. */
export async function verdictOn(
  { result, output, costUsd = 0 }: VerifyInput,
  look: () => Promise<ObservationWithImage>,
  { verifier, outputType, modelTimeoutMs, maxCostUsd }: VerifySettings,
  caller: ModelCaller,
): Promise<Verdict & Spend> {
  const seen = verifier && (await look());
  const complete: Complete = async (request, adapter) => {
    if ((costUsd ?? Infinity) + (caller.spend.costUsd ?? 0) >= (maxCostUsd ?? NaN))
      throw new Error("the task's budget is spent.");
    return caller.complete(request, adapter);
  };
  const judge = async (): Promise<Verdict> => {
    const { error } = (await outputType?.safeParseAsync(output)) ?? {};
    if (error) return { pass: false, reason: `its output does not fit: ${error.issues.map(issueText).join("; ")}.` };
    if (!seen) return { pass: true };
    if (!seen.picture) return { pass: false, reason: "the page cannot be seen, so it cannot be checked." };
    const { pass, reason }: { pass?: unknown; reason?: unknown } = {
      ...(await verifier.verify(seen.picture, seen.url, { result, output, complete })),
    };
    return pass === true
      ? { pass }
      : { pass: false, reason: typeof reason === "string" ? reason : "no reason was given." };
  };
  const verdict = await within(VERIFIER_TIMEOUT_MS + modelTimeoutMs, judge()).then(
    (given): Verdict => given ?? { pass: false, reason: "its check took too long." },
    (error: unknown): Verdict => ({ pass: false, reason: `the check itself failed: ${clip(messageOf(error), 500)}` }),
  );
  return { ...(verdict.pass ? verdict : { ...verdict, reason: clip(verdict.reason, 2000) }), ...caller.spend };
}

/** If the planner fails, the task goes on without a plan. */
export async function planFor(
  instruction: string,
  { picture, text: page }: ObservationWithImage,
  caller: ModelCaller,
): Promise<Planned> {
  const complete: Complete = (request) => caller.complete(request);
  const planned = await caller.run(async () => ({
    plan: await runPlanner(instruction, picture, caller.adapter, { page, complete }),
  }));
  return "setback" in planned ? { problem: planned.setback.message, ...caller.spend } : planned;
}
