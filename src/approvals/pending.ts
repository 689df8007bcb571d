import type { Decided, OpenRequest, Proposal, HumanRequest } from "../loop/requests.js";
import type { Artifacts } from "../store/store.js";

/** An approval, question or repeat that waits for an answer, as a person or a program is shown it. */
export interface PendingRequest extends Pick<
  HumanRequest,
  "id" | "kind" | "summary" | "note" | "tool" | "write" | "needs"
> {
  askedAt?: string;
  expiresAt?: string;
  /** It is about what a person did in a takeover, and not about what the model did. */
  inTakeover?: true;
  /** Who has approved so far, if it needs more people. */
  approvedBy?: string[];
  /** The details of what is to be approved. Its `screenshot` is the path of an unencrypted copy, if one has been made. */
  proposal?: Proposal;
}

/** Answers in a person's place, or asks a person. If it returns nothing, the request is left for somebody else. */
export type OnRequest = (request: PendingRequest) => Decided | undefined | Promise<Decided | undefined>;

/** The request without its proposal. */
export function briefly(request: HumanRequest & Partial<OpenRequest>): PendingRequest {
  const { id, kind, summary, note, tool, write, needs, approvedBy, askedAt, expiresAt, inTakeover } = request;
  const details = {
    ...(note && { note }),
    ...(tool && { tool }),
    ...(write && { write }),
    ...(needs && { needs }),
    ...(approvedBy && { approvedBy }),
  };
  return { id, kind, summary, ...details, ...(askedAt && { askedAt, expiresAt }), ...(inTakeover && { inTakeover }) };
}

/** @param copy writes the screenshot somewhere, and gives its path */
export async function describeRequest(
  request: HumanRequest,
  artifacts: Artifacts,
  copy?: (screenshot: string) => Promise<string>,
): Promise<PendingRequest> {
  if (!request.proposal) return briefly(request);
  const { screenshot, ...proposal } = await artifacts.getJson<Proposal>(request.proposal);
  return {
    ...briefly(request),
    proposal: { ...proposal, ...(screenshot && copy && { screenshot: await copy(screenshot) }) },
  };
}
