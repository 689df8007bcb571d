import { count } from "../base/text.js";
import type { Ref } from "./journal/identity.js";
import { moneyWords, stillNeeded, whyNoSay, type Money, type Needs, type Person } from "./policy/controls.js";
import type { Decided, HumanRequest, SheetToApprove } from "./requests.js";
import type { Approval, ApprovalContext } from "./steps.js";

export interface Assessing extends Pick<ApprovalContext, "operation" | "replaces"> {
  request: HumanRequest;
  at: string;
}

/** What the controls make of a request, before anybody is asked. */
export type Assessed =
  | { refusal: string }
  /** `covered`: the sheet's approval stands for it. `offer`: it shows the sheet, and this is what its answer would cover. */
  | { request: HumanRequest; money?: Money; covered?: Pick<Decided, "by" | "text">; offer?: Ref };

export interface Recording extends Pick<Assessing, "replaces" | "at"> {
  request: string;
  answer: Decided & { people?: Person[] };
  money?: Money;
  offer?: Ref;
}

/** The answers to a request that needs several people, or particular people.  */
export class Signatures<Answer extends Decided> {
  constructor(
    private readonly needs: Needs,
    readonly answers: Answer[] = [],
  ) {}

  get approvers(): Person[] {
    return this.answers.flatMap(({ person, decision }) => (decision === "approve" && person) || []);
  }

  /** A rejection, or all the approvals as one answer. Undefined while more are needed. */
  get verdict(): (Answer & { people: Person[] }) | undefined {
    const [last, people] = [this.answers.at(-1), this.approvers];
    if (last?.decision !== "approve") return last && { ...last, people: [] };
    if (stillNeeded(this.needs, people).length > 0) return undefined;
    const struck = [...new Set(this.answers.flatMap((each) => each.struck ?? []))];
    return { ...last, people, by: people.map(({ name }) => name).join(" and "), ...(struck.length > 0 && { struck }) };
  }

  whyRefused(answer: Decided): string | undefined {
    const { verdict } = this;
    return verdict
      ? `It was already answered with ${verdict.decision} by ${verdict.by}.`
      : whyNoSay(this.needs, this.approvers, answer);
  }
}

/** Only a plain "approve" approves. @param unanswered the reason to give the model if nobody decided */
export function approvalOf(decided: Decided | undefined, unanswered: string): Approval {
  if (!decided) return { approved: false, reason: unanswered };
  const { decision, at, text: reason, by = "A person" } = decided;
  return decision === "approve" ? { approved: true, at } : { approved: false, reason, by };
}

/** The count and the totals of the rows that are not struck out. */
export function sheetWords({ columns, rows, totals }: SheetToApprove, struck: readonly number[] = []): string {
  const isKept = (_: unknown, at: number) => !struck.includes(rows[at]?.row ?? 0);
  const sums = totals.map(({ column, amounts }) => {
    const amount = amounts.filter(isKept).reduce((sum, each) => sum + each, 0);
    return `, with a total of ${moneyWords({ amount })} under ${columns[column]}`;
  });
  return count(rows.filter(isKept).length, "row") + sums.join("");
}
