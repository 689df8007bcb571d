import { ignoreErrors } from "../base/ignore-errors.js";
import type { MatchedRequest } from "../base/pattern-matching.js";
import { callsIn, isFieldOperation, splitOperations, whyNoPattern } from "../base/pattern-writing.js";
import { inBatches, type Store } from "./store.js";
import type { Conclusion } from "./task-records.js";

const FOLDER = "safe-endpoints";

export interface EndpointMark {
  key: string;
  /** What was marked, if a stored result still has a write to it. */
  write?: { method: string; url: string; operation: string };
}

/**
 * The marks that `--mark-safe` made in release 0.1. Each is only a key: the digest of the digest of a method, an
 * address and the names of RPC or GraphQL calls. None is made any more.
 */
export class EndpointMarks {
  private readonly recovered = new Map<string, EndpointMark["write"]>();

  constructor(private readonly store: Store) {}

  keys(): Promise<string[]> {
    return this.store.backend.list(FOLDER);
  }

  /** The mark that would cover this request. A mark knew nothing of a form's operation, so none covers one. */
  keyFor({ method, url, operation, unreadable }: MatchedRequest): string | undefined {
    if (unreadable || splitOperations(operation).some(isFieldOperation)) return undefined;
    return this.key(method, url, operation);
  }

  /** Reads the stored results until each mark has been recognised in one. */
  async list(): Promise<EndpointMark[]> {
    const keys = await this.keys();
    const unnamed = new Set(keys.filter((key) => !this.recovered.has(key)));
    await inBatches(unnamed.size > 0 ? await this.store.backend.list("results") : [], async (result) => {
      const conclusion = unnamed.size > 0 ? await ignoreErrors(this.store.read<Conclusion>(result)) : undefined;
      for (const { method, url, operation = "" } of conclusion?.result.writes ?? []) {
        if (whyNoPattern({ method, url }) || !URL.canParse(url)) continue;
        const calls = splitOperations(operation).filter((each) => !isFieldOperation(each));
        const key = this.key(method, new URL(url), operation);
        if (unnamed.delete(key)) this.recovered.set(key, { method, url, operation: calls.join(",") });
      }
    });
    return keys.map((key) => ({ key, write: this.recovered.get(key) }));
  }

  private key(method: string, { origin, pathname }: URL, operation: string): string {
    const { cipher } = this.store;
    return `${FOLDER}/${cipher.digest(cipher.digest(`${method} ${origin}${pathname} ${callsIn(operation).join(",")}`))}`;
  }
}
