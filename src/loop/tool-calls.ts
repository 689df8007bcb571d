import type { ToolAction } from "./actions.js";
import type { Journal } from "./journal/journal.js";
import { TOOL_CALL, type Repeat, type Write } from "./journal/writes.js";
import { messages } from "./messages.js";
import type { CallResult, Steps, ToolTicket } from "./steps.js";

export interface ToolCaller {
  step: number;
  /** By which request a person approved this call, and when. */
  approval?: { request: string; at?: string };
  journal: Journal;
  steps: Pick<Steps, "runTool">;
  /** Asks a person about a repeat, and says whether the held write may go. */
  allowed(repeat: Repeat): Promise<boolean>;
}

/** Runs one of the user's tools. Unless it is safe to repeat, the journal guards it as it does a request. */
export async function callTool(action: ToolAction, ticket: ToolTicket, caller: ToolCaller): Promise<CallResult> {
  const { journal, steps } = caller;
  const { name, input } = action;
  if (!ticket.write) return (await steps.runTool({ name, input, key: ticket.id, safeToRepeat: true })).result;
  const entry = journal.admitTool(writeOf(name, ticket.id, ticket.write, caller));
  const repeat = journal.repeatOf(entry);
  if (repeat) {
    // The tool's service can recognise a second copy only by the first call's idempotency key.
    if (repeat.earlier.request === entry.request) entry.key = repeat.earlier.key ?? repeat.earlier.id;
    if (!(await caller.allowed(repeat))) return { ok: false, text: messages.toolHadArrived };
  }
  const { result, doubt, idle } = await steps.runTool({ name, input, key: entry.key ?? entry.id, safeToRepeat: false });
  const [outcome, why] = idle
    ? (["blocked", "it changed nothing"] as const)
    : ([doubt ? "in_doubt" : "answered", doubt] as const);
  journal.end([{ id: entry.id, status: null, outcome, why }]);
  // A resend that changed nothing does not replace the first call, which stays guarded.
  if (idle && repeat) repeat.earlier.review = "narrowed";
  return result;
}

export function mayRepeat(
  { name }: ToolAction,
  ticket: ToolTicket | undefined,
  step: number,
  journal: Journal,
): boolean {
  return ticket?.write !== undefined && journal.wouldHold(writeOf(name, ticket.id, ticket.write, { step }));
}

function writeOf(
  name: string,
  id: string,
  { endpoint, subject, at }: Required<ToolTicket>["write"],
  { step, approval }: Pick<ToolCaller, "step" | "approval">,
): Write {
  const cause = { action: id, control: `the tool ${name}`, subject, ...(approval && { approval: approval.request }) };
  // A tool belongs to no browser, so a new browser changes nothing about it.
  return {
    id,
    epoch: 0,
    step,
    at: approval?.at ?? at,
    method: TOOL_CALL,
    url: name,
    endpoint,
    request: subject,
    cause,
  };
}
