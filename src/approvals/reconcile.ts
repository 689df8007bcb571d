import { messageOf } from "../base/errors.js";
import { clip, oneLine } from "../base/text.js";
import { mark } from "../browser/images/painting.js";
import { report } from "../loop/journal/reports.js";
import type { Ref } from "../loop/journal/identity.js";
import { labelOf, TOOL_CALL, type PastWrite, type Repeat, type Settlement } from "../loop/journal/writes.js";
import type { Settled } from "../loop/receipts/receipt-steps.js";
import type { Looked, Proposal } from "../loop/requests.js";
import { plainWriteLine } from "../prompts/prompts.js";
import type { Artifacts } from "../store/store.js";

const LISTED_OTHERS = 5;

/** A write, with what is known of its purpose. */
export interface DescribedWrite {
  step: number;
  method: string;
  /** The request's address, or the tool's name if `method` is `TOOL`. */
  url: string;
  /** What the request does at its address, such as an RPC method or `action=post`. */
  operation?: string;
  status: number | null;
  /** The control that was last acted on, such as `button "Pay"`. */
  control: string | null;
  /** The values and text of the form, row or dialog around that control, or a tool's arguments as JSON. */
  subject: string | null;
}

/**
 * Answers in a person's place when `next` is about to repeat `write`, usually by asking the site's own API. When the
 * task is about to finish with `write` in doubt, nothing is held, and `next` is that same write. If it returns
 * nothing, or throws, Perdure looks for a receipt. It may be called more than once for one doubt.
 */
export type Reconcile = (
  write: DescribedWrite,
  next: DescribedWrite,
) => Settlement | undefined | Promise<Settlement | undefined>;

/** Lets the hook settle a doubt. If it does not, `looked` says what it answered. */
export async function askHook(
  { earlier, write = earlier }: Repeat,
  artifacts: Artifacts,
  reconcile: Reconcile | undefined,
): Promise<Settled | { looked: Looked[] }> {
  if (!reconcile) return { looked: [] };
  const [first, second] = await Promise.all([describe(earlier, artifacts), describe(write, artifacts)]);
  const nothing = (found: string) => ({ looked: [{ by: "hook" as const, found }] });
  try {
    const settlement: unknown = await reconcile(first, second);
    if (settlement === "arrived") return { settlement, receipt: { by: "hook" } };
    if (settlement === "resend" || settlement === "stop") return { settlement };
    if (settlement === undefined) return nothing("The reconcile hook gave no answer.");
    return nothing("The reconcile hook answered none of resend, arrived and stop.");
  } catch (error) {
    return nothing(`The reconcile hook failed: ${clip(messageOf(error), 300)}`);
  }
}

/** Puts a doubt into words for a person. */
export async function describeDoubt(
  { earlier, write, alsoInDoubt }: Repeat,
  looked: Looked[],
  artifacts: Artifacts,
): Promise<{ summary: string; proposal: Ref }> {
  const latest = write ?? earlier;
  const [first, second] = await Promise.all([describe(earlier, artifacts), describe(latest, artifacts)]);
  const [before, now] = await Promise.all([shown(earlier, first, artifacts), shown(latest, second, artifacts)]);
  const { entry, task } = earlier;
  const when = `at ${entry.at.slice(0, 19).replace("T", " ")} UTC${task ? `, in the task ${task}` : ""}`;
  const sent = `${plainWriteLine({ ...report(earlier), control: undefined })}, ${when}${purpose(first, before)}`;
  const opening = write
    ? [
        "A write may be about to be sent twice.",
        `Earlier: ${sent}`,
        `Held now: ${labelOf(write.entry)} (step ${write.entry.step})${purpose(second, now)}`,
      ]
    : ["The task is about to finish, and nobody knows whether a write arrived.", `In doubt: ${sent}`];
  const others = alsoInDoubt.slice(0, LISTED_OTHERS).map(labelOf);
  const unlisted = alsoInDoubt.length - others.length;
  const remarks = [
    others.length > 0 &&
      `The answer also counts for what the same action sent with it: ${others.join(", ")}${unlisted > 0 ? `, and ${unlisted} more` : ""}.`,
    entry.settled === "arrived" && "The earlier one is known to have arrived, and the model wants to send a second.",
    write?.entry.proposal && "If it is to be sent again, an approval is asked for next.",
  ].filter((remark) => typeof remark === "string");
  const proposal: Proposal = {
    reason: remarks.join(" "),
    ...now,
    control: second.control ?? undefined,
    url: second.url,
    attachments: [],
    ...(!write && { atFinish: true }),
    earlier: { ...before, at: entry.at, step: entry.step, outcome: report(earlier).outcome, why: entry.why },
    ...(looked.length > 0 && { looked }),
    screenshot: await marked(latest, artifacts),
  };
  const places = looked.map(({ url, found }) => `Looked${url ? ` at ${url}` : ""}: ${found}`);
  return { summary: [...opening, ...remarks, ...places].join("\n"), proposal: await artifacts.putJson(proposal) };
}

/** A write that did not come from a control on a page, such as a tool's call, has only its subject as text. */
async function shown({ submission }: PastWrite, write: DescribedWrite, artifacts: Artifacts) {
  const details = submission?.details
    ? await artifacts.getJson<Pick<Proposal, "values" | "text">>(submission.details)
    : {};
  return { action: labelOf(write), values: [], text: clip(write.subject ?? "", 2000), ...details };
}

async function marked({ submission }: PastWrite, artifacts: Artifacts): Promise<Ref | undefined> {
  if (!submission?.picture) return undefined;
  const { screenshot, box } = submission.picture;
  return artifacts.put(
    await mark(await artifacts.get(screenshot), box && { left: box[0], top: box[1], right: box[2], bottom: box[3] }),
  );
}

async function describe(
  { entry: { step, method, url, operation, status }, submission }: PastWrite,
  artifacts: Artifacts,
): Promise<DescribedWrite> {
  const subject = submission ? (await artifacts.get(submission.subject)).toString() : null;
  return { step, method, url, ...(operation && { operation }), status, control: submission?.control ?? null, subject };
}

function purpose(
  { method, control, subject }: DescribedWrite,
  { values, text }: Pick<Proposal, "values" | "text">,
): string {
  if (method === TOOL_CALL) return `\n  with ${clip(subject ?? "", 400)}`;
  if (subject === null) return "\n  sent by the page as it loaded";
  const parts = [...values.map(({ name, value }) => `${name}: ${value}`), text];
  return `\n  after ${control}, on: ${clip(oneLine(parts.join("; ")), 400)}`;
}
