import type { Ref } from "./journal/identity.js";

export interface CallResult {
  ok: boolean;
  text: string;
  /** The whole text, when it is too long to travel in the loop's state. */
  full?: Ref;
  /** The JPEGs that the call asked for. */
  images?: Ref[];
  /** A person approved the call's check. */
  approved?: true;
  /** A rule, a hook or a person did not let the call run. */
  blocked?: true;
  /** The call failed through no fault of the model: it was passed over, or its browser went while it waited for approval. */
  stopped?: "not_run" | "at_approval";
  /** The control that the call clicked or filled, such as `button "Pay"`. */
  control?: string;
  openedTab?: string;
  /** Why the agent's verifier did not accept this call of `finish`. */
  rejected?: string;
  /** What the call did, as stored steps of a routine. */
  trace?: Ref;
}
