import { UsageError } from "../../base/errors.js";
import { foldName } from "../../base/text.js";
import type { Action } from "../actions.js";
import { Controls } from "./controls.js";
import { Domains, hostAndPortOf, type DomainRule, type HostAndPort } from "./domains.js";
import type { SessionPolicyOptions } from "./policy-options.js";

// prettier-ignore
const ACTION_TYPES: Record<Action["type"], "listed" | "always"> = {
  click: "listed", doubleClick: "listed", hover: "listed", mouseDown: "listed", mouseUp: "listed", drag: "listed",
  scroll: "listed", scrollTo: "listed", type: "listed", keyPress: "listed", goto: "listed", upload: "listed",
  dialog: "listed", newTab: "listed", switchTab: "listed", closeTab: "listed", evaluate: "listed", playwright: "listed",
  snapshot: "listed", find: "listed", readText: "listed", readFile: "listed", screenshot: "listed", url: "listed",
  cursorPosition: "listed", listTabs: "listed", wait: "listed", waitFor: "listed", tool: "listed",
  extract: "listed", queryFile: "listed", writeState: "listed", fold: "listed", askHuman: "listed", delegate: "listed",
  // A task must be able to end. The action after `sendAgain`, and each in a batch, a plan or a replay, is judged by itself.
  terminate: "always", sendAgain: "always", confirmWrite: "always", batch: "always", plan: "always", replay: "always",
};

export type PolicyVerdict = { allowed: true } | { allowed: false; reason: string };

/** What a `PreActionHook` returns: run the action, refuse it, or ask a person to approve it. */
export type PreActionDecision =
  { decision: "allow" } | { decision: "deny"; reason: string } | { decision: "ask"; reason?: string };

/** What is known of an action beyond its arguments. */
export interface PreActionContext {
  url: string;
  /** The control that the action is aimed at, such as `button "Pay"`. */
  control?: string;
  /** The values and text of the form, row or dialog around the control. */
  subject?: string;
}

/** Called before each action. If it throws, the action is denied. */
export type PreActionHook = (
  action: Action,
  context: PreActionContext,
) => PreActionDecision | undefined | Promise<PreActionDecision | undefined>;

/** What a task may do, where it may go, and what it must ask about. An action must be allowed by every set of options. */
export class SessionPolicy {
  /** The `askBefore` texts of every set of options, normalised and in lower case. */
  readonly askBefore: string[];
  readonly askBeforeRequest: string[];
  /** @internal */
  readonly controls: Controls;
  private readonly layers: SessionPolicyOptions[];
  private readonly allowed: Domains[];
  private readonly blocked: Domains;

  /** @throws UsageError for a rule that could match nothing */
  constructor(...layers: (SessionPolicyOptions | undefined)[]) {
    this.layers = layers.filter((layer) => layer !== undefined);
    this.controls = new Controls(this.layers);
    const all = (key: "blockedDomains" | "allowedActions" | "askBefore" | "askBeforeRequest") =>
      this.layers.flatMap((layer): string[] => layer[key] ?? []);
    this.allowed = this.layers.flatMap(({ allowedDomains }) => (allowedDomains ? new Domains(allowedDomains) : []));
    this.blocked = new Domains(all("blockedDomains"));
    this.askBefore = all("askBefore").map(foldName);
    this.askBeforeRequest = all("askBeforeRequest");
    if (this.askBefore.includes("")) throw new UsageError("A text to ask before must not be empty.");
    if (this.allowed.some(({ patterns }) => patterns.length === 0))
      throw new UsageError("allowedDomains is empty, which would allow nothing. Leave it out to allow all.");
    const strange = all("allowedActions").find((type) => !Object.hasOwn(ACTION_TYPES, type));
    if (strange !== undefined)
      throw new UsageError(`"${strange}" is not a type of action. They are ${Object.keys(ACTION_TYPES).join(", ")}.`);
  }

  get limitsDomains(): boolean {
    return this.allowed.length + this.blocked.patterns.length > 0;
  }

  get asks(): boolean {
    return this.askBefore.length + this.askBeforeRequest.length > 0;
  }

  /** This policy combined with a task's, which can only restrict it further. */
  narrowed(by: SessionPolicyOptions | undefined): SessionPolicy {
    return by ? new SessionPolicy(...this.layers, by) : this;
  }

  check(action: Action): PolicyVerdict {
    const { type } = action;
    const unlisted = this.layers.some(({ allowedActions }) => allowedActions?.includes(type) === false);
    if (unlisted && ACTION_TYPES[type] !== "always")
      return { allowed: false, reason: `the policy does not allow actions of the type ${type}` };
    const isWeb = action.type === "goto" && /^https?:/i.test(action.url) && URL.canParse(action.url);
    const reason = isWeb ? this.refusalOf(hostAndPortOf(new URL(action.url))) : undefined;
    return reason ? { allowed: false, reason } : { allowed: true };
  }

  /** @internal As two plain lists. `allowed` has the rules that every set of options covers whole. */
  domainRules(): { allowed?: DomainRule[]; blocked: DomainRule[] } {
    const covered = ({ host, port = 0, wide }: DomainRule) =>
      this.allowed.every(
        (domains) => domains.has({ host, port }) && (!wide || domains.has({ host: `*.${host}`, port })),
      );
    const allowed = this.allowed.flatMap(({ rules }) => rules).filter(covered);
    return { ...(this.allowed.length > 0 && { allowed }), blocked: this.blocked.rules };
  }

  /** Why the browser may not connect to `place`, or undefined if it may. */
  refusalOf(place: HostAndPort): string | undefined {
    if (this.blocked.has(place)) return `the policy blocks ${place.host}`;
    const lacking = this.allowed.find((domains) => !domains.has(place));
    return lacking && `the policy allows only ${lacking.patterns.join(", ")}`;
  }
}
