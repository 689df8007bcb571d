import type { RoutineStep } from "../loop/routine.js";
import type { CallResult } from "../loop/call-result.js";
import type { Artifacts } from "../store/store.js";
import type { ReplyEntry } from "../transcript/history-manager.js";

/** What a reply's calls did, as steps of a routine. Undefined if part of that could not be stored. */
export async function stepsTaken(
  reply: ReplyEntry,
  results: readonly CallResult[],
  artifacts: Artifacts,
): Promise<RoutineStep[] | undefined> {
  const steps: RoutineStep[] = [];
  for (const [index, { ok, trace }] of results.entries()) {
    const { action } = reply.calls[index] ?? {};
    if (trace === "") return undefined;
    if (trace) steps.push(...(await artifacts.getJson<RoutineStep[]>(trace)));
    // A skill is advice for a model, and the steps that it led to are recorded.
    if (ok && action?.type === "tool" && action.name !== "use_skill")
      steps.push({
        page: "",
        action: { type: "tool", name: action.name },
        byModel: "only the model can judge what a tool returns",
      });
    if (ok && action?.type === "askHuman")
      steps.push({ page: "", action: { type: "askHuman" }, byModel: "only the model can use a person's answer" });
  }
  return steps;
}

export const isIncidental = (step: RoutineStep | undefined): boolean =>
  /^(scroll|wait|readText|hover)$/.test(step?.action.type ?? "");

/** A routine knows only the branch that its recording took, so it cannot judge what such a word introduces. */
export const conditionIn = (instruction: string): string | undefined =>
  /\b(if|unless|otherwise|else|except|whichever|depending)\b/i.exec(instruction)?.[0];

export const writes = ({ ledTo }: RoutineStep): boolean => ledTo?.writes !== undefined;

const LOOKING = "search|find|filter|query|look.?up|sign.?in|log.?(in|on)|authenticate";
const LOOKING_NAME = new RegExp(`^\\W*(${LOOKING})\\b(?!.*(\\band\\b|&))`, "i");
/** Such a word counts only at the end of a path. `auth` counts only near the root, unlike in `/payments/42/auth`. */
const LOOKING_PATH = new RegExp(
  `[^/]/(${LOOKING})(\\.\\w+)?/?$|//[^/]*(/api)?(/\\{\\{\\*\\}\\})?/(auth|sessions?)/?$`,
  "i",
);

/** Whether a step writes, other than to search or to sign in, judged by its control's name and its address. */
export function changes({ target, ledTo: { writes = [] } = { page: "" } }: RoutineStep): boolean {
  const isLooking = target?.role === "searchbox" || LOOKING_NAME.test(target?.name ?? "");
  return !isLooking && writes.some((write) => !LOOKING_PATH.test(write));
}
