/** What an answer says of one call in a write. `unknown`: the call failed, or has no answer, and may have taken effect. */
export interface Part {
  fate: "done" | "refused" | "unknown";
  reason?: string;
}

/** Reads the answer to one request, in that request's protocol. It gives no parts for a body that does not follow it. */
export interface Rpc {
  partsOf(body: string): Part[];
  /** The protocol sends its refusals under a 500 too. */
  refusesBy500?: true;
}

export const DONE: Part = { fate: "done" };
export const UNKNOWN: Part = { fate: "unknown" };

/** A 501 says that the server does not do this at all. After any other 5xx it may have done it. */
export function fateOf(status: number): Part["fate"] {
  if (status < 400) return "done";
  return status < 500 || status === 501 ? "refused" : "unknown";
}

/** The codes by which JSON-RPC and XML-RPC report a fault of the server: internal, system and transport errors. */
const INTERNAL_ERRORS = new Set([-32603, -32400, -32300]);

export const fateOfCode = (code: unknown): Part["fate"] => (INTERNAL_ERRORS.has(Number(code)) ? "unknown" : "refused");
