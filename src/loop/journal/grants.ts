import type { Grant, JournalEntry, Proposed, Write } from "./writes.js";

export interface GrantsData {
  grants: Grant[];
  /** By endpoint, the submission after which a person last refused a request to it. */
  refused: Record<string, string>;
}

/** `request` is the approval's id, if it was given for an earlier try. */
export type Given = Partial<Pick<Grant, "request" | "tokens">>;

/** The approvals that have not been used, and the latest rejections. It edits `data` in place. */
export class Grants {
  constructor(private readonly data: GrantsData) {}

  /** A page that sends something as it loads, or on a timer, would have a person asked for ever. It takes a new action to ask again. */
  wasRefused({ endpoint, by }: Pick<JournalEntry, "endpoint" | "by">): boolean {
    const submission = this.data.refused[endpoint];
    return submission !== undefined && (by === undefined || by === submission);
  }

  hasAny({ endpoint }: Pick<Write, "endpoint">): boolean {
    return this.data.grants.some((grant) => grant.endpoint === endpoint);
  }

  /** The approval that a proposal at this endpoint is compared with. */
  at({ endpoint }: Pick<Write, "endpoint">): Grant | undefined {
    return this.data.grants.find((grant) => grant.endpoint === endpoint);
  }

  revokeAll(): void {
    this.data.grants = [];
  }

  /** @param action the grant of the action that made the request. If the request cannot be kept waiting, that action must be done again. */
  approve(entry: JournalEntry, proposed: Proposed, action: Grant | undefined, given: Given = {}): void {
    const [{ endpoint }, { digest, context, bound }, { request = entry.id, tokens }] = [entry, proposed, given];
    const serving = this.data.grants.filter(({ serves }) => serves === request);
    this.revokeAt(endpoint);
    this.data.grants.push({ request, endpoint, digest, context, bound, tokens });
    if (action && serving.length === 0) this.data.grants.push({ ...action, serves: request });
    delete this.data.refused[endpoint];
  }

  /** @param lasting the page's further requests to this endpoint are refused too, until the next action */
  reject({ endpoint, by }: JournalEntry, lasting: boolean): void {
    this.revokeAt(endpoint);
    if (lasting) this.data.refused[endpoint] = by ?? "";
  }

  take({ digest, context, bound }: Proposed): Grant | undefined {
    const taken = this.data.grants.find((grant) =>
      grant.bound ? grant.bound === bound : grant.digest === digest && grant.context === context,
    );
    if (taken) this.data.grants = this.data.grants.filter((grant) => grant !== taken && grant.serves !== taken.request);
    return taken;
  }

  /** What never left has not used its approval. */
  giveBack(entry: JournalEntry): void {
    if (entry.grant && !this.hasAny(entry)) this.data.grants.push(entry.grant);
    delete entry.grant;
  }

  private revokeAt(endpoint: string): void {
    this.data.grants = this.data.grants.filter((grant) => grant.endpoint !== endpoint);
  }
}
