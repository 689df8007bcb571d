import type { ToolAction } from "./actions.js";
import type { HeldWrites } from "./held-writes.js";
import type { Journal } from "./journal/journal.js";
import { TOOL_CALL, type Write } from "./journal/writes.js";
import type { CallResult } from "./call-result.js";
import type { Steps, ToolTicket } from "./steps.js";

export interface ToolCaller {
  step: number;
  /** By which request a person approved this call, and when. */
  approval?: { request: string; at?: string };
  journal: Journal;
  steps: Pick<Steps, "runTool" | "memory">;
  heldWrites: HeldWrites;
}

/** Runs one of the user's tools. Unless it is safe to repeat, the journal guards it as it does a request. */
export async function callTool(action: ToolAction, ticket: ToolTicket, caller: ToolCaller): Promise<CallResult> {
  const { journal, steps, heldWrites, approval } = caller;
  const { name, input } = action;
  if (!ticket.write) return (await steps.runTool({ name, input, key: ticket.id, safeToRepeat: true })).result;
  for (let round = 0; ; round++) {
    // Each question needs an id of its own.
    const write = { ...writeOf(name, ticket.id, ticket.write, caller), id: `${ticket.id}${round || ""}` };
    const elsewhere = await steps.memory?.claim(write);
    const verdict = journal.admitTool({ ...write, ...(elsewhere && { elsewhere }) });
    const entry = journal.find(write.id);
    if (verdict.do !== "send") await steps.memory?.align();
    if (verdict.do === "drop") return { ok: false, text: `Not run: ${verdict.why}. ${verdict.advice ?? ""}`.trim() };
    if (!entry) throw new TypeError("A call of a tool was told to wait, though calls never overlap.");
    if (verdict.do === "send") {
      const key = (entry.key = journal.idempotencyKeyOf(entry));
      const { result, doubt, idle } = await steps.runTool({ name, input, key, safeToRepeat: false });
      const outcome = idle ? "blocked" : doubt ? "in_doubt" : "answered";
      const why = idle ? "it changed nothing" : doubt;
      journal.end([{ id: entry.id, status: null, outcome, why, seen: true, ...(idle && { refused: true }) }]);
      if (approval) entry.grant = { request: approval.request, endpoint: entry.endpoint, digest: entry.request };
      await steps.memory?.align();
      return result;
    }
    const { refusal } = await heldWrites.ask(entry);
    if (refusal !== undefined) return { ok: false, text: `Not run: ${refusal}.` };
  }
}

export function mayRepeat(
  { name }: ToolAction,
  ticket: ToolTicket | undefined,
  step: number,
  journal: Journal,
): boolean {
  return ticket?.write !== undefined && journal.wouldHold(writeOf(name, ticket.id, ticket.write, { step }));
}

/** A tool's name is its control, and its arguments are its values. It belongs to no browser. */
function writeOf(
  name: string,
  id: string,
  { endpoint, subject, at, names }: Required<ToolTicket>["write"],
  { step, approval }: Pick<ToolCaller, "step" | "approval">,
): Write {
  return {
    ...{ id, epoch: 0, step, at: approval?.at ?? at, method: TOOL_CALL, url: name },
    ...{ shape: endpoint, endpoint, request: `${endpoint} ${subject}`, holds: "values" },
    submission: { id, site: "", control: `the tool ${name}`, about: `${endpoint} ${subject}`, subject, names },
  };
}
