/** What a control holds. Only the parts that are given are compared. */
export interface ControlState {
  value?: string;
  checked?: boolean;
  selected?: boolean;
  expanded?: boolean;
}

export type Condition =
  | { type: "text"; text: string; exists?: boolean }
  | { type: "role_name"; role?: string; name?: string; exists?: boolean }
  | ({ type: "ref"; ref: string } & ControlState)
  | { type: "url" | "title"; equals?: string; contains?: string; changed?: boolean };

/** Something that a model says should be true of the page. */
export type Expectation = Condition | { all: Condition[] } | { any: Condition[] };

/** Undefined when the page cannot tell. */
export type Truth = boolean | undefined;

/** A condition that held before an action never proves that the action worked. */
export type Evidence = "newly_verified" | "preexisting" | "failed" | "unverifiable";

export function evidenceOf(before: Truth, after: Truth): Evidence {
  if (after === false) return "failed";
  if (after === undefined || before === undefined) return "unverifiable";
  return before ? "preexisting" : "newly_verified";
}

export function allOf(truths: Truth[]): Truth {
  return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
}

export function anyOf(truths: Truth[]): Truth {
  return truths.includes(true) ? true : truths.includes(undefined) ? undefined : false;
}
