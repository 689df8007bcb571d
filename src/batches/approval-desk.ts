// Applies a task's controls, and its sheet's approval, before a person is asked and after they have answered.
import { moneyOf } from "../approvals/controls/amount.js";
import { Caps } from "../approvals/controls/caps.js";
import { proposalText } from "../approvals/proposal-text.js";
import type { Assessed, Assessing, Recording } from "../loop/approval.js";
import { moneyWords, quorumWords, stillNeeded, type Controls, type Money } from "../loop/policy/controls.js";
import { withNote, type HumanRequest, type Proposal } from "../loop/requests.js";
import type { Store } from "../store/store.js";
import type { Claim } from "../store/task-records.js";
import { SheetApprovals } from "./sheet-approvals.js";

export const struckWords = (by: string): string => `${by} has struck this row out of the sheet.`;

export class ApprovalDesk {
  private readonly caps: Caps;
  private readonly sheet: SheetApprovals | undefined;

  constructor(
    private readonly store: Store,
    private readonly claim: Claim,
    private readonly controls: Controls,
  ) {
    const { id, task } = claim;
    this.caps = new Caps(store, controls, { id, batch: task.batch?.name });
    this.sheet = task.batch?.approveOnce && new SheetApprovals(store, { id, task, batch: task.batch.name });
  }

  async struckBy(): Promise<string | undefined> {
    return this.sheet?.struckBy();
  }

  async assess({ request, operation, replaces, at }: Assessing): Promise<Assessed> {
    const striker = await this.struckBy();
    if (striker !== undefined) return { refusal: struckWords(striker) };
    const artifacts = this.store.artifacts(this.claim.id);
    const proposal = request.proposal ? await artifacts.getJson<Proposal>(request.proposal) : undefined;
    const money = proposal && moneyOf(proposal, this.controls.amountFields);
    const refusal = await this.caps.check({ request: request.id, money, at, replaces });
    if (refusal) return { refusal };
    const alone = { request: this.withNeeds(request, money), money };
    if (!this.sheet || !proposal || operation === undefined || replaces) return alone;
    const action = actionOf(proposal, operation);
    const coverage = await this.sheet.coverage(action, proposal, request.id);
    const uncovered = (why: string) => ({
      money,
      request: withNote(alone.request, `The sheet's approval does not cover this. ${why}`),
    });
    if (coverage && "departure" in coverage) return uncovered(coverage.departure);
    if (coverage) {
      const { by, people, request: first, task } = coverage.coveredBy;
      // The total that the approvers were chosen by came from the sheet. This one comes from the pages.
      const total = money && (await this.sheet.count(coverage.coveredBy, money));
      if (stillNeeded({ quorums: this.controls.quorumsFor(total) }, people).length > 0)
        return uncovered("With it, the sheet would reach a tier that needs other approvers.");
      return { request, money, covered: { by, text: `With the whole sheet, in request ${first} of ${task}.` } };
    }
    const offered = await this.sheet.offer(action, proposal, money);
    if (!offered) return alone;
    const whole = { ...proposal, sheet: offered.sheet };
    const asked = withNote(
      { id: request.id, kind: request.kind, summary: proposalText(whole), proposal: await artifacts.putJson(whole) },
      request.note,
    );
    return { request: this.withNeeds(asked, offered.total), money, offer: offered.offer };
  }

  /** Returns why an approved request may not go after all, if it may not. */
  async record({ request, answer, money, offer, replaces, at }: Recording): Promise<string | undefined> {
    const { decision, by = "Somebody unnamed", people = [], struck = [] } = answer;
    if (decision !== "approve") return offer ? void (await this.sheet?.reject(offer, by)) : undefined;
    const isStruck = offer && (await this.sheet?.approve(offer, { request, task: this.claim.id, by, people }, struck));
    if (isStruck) return struckWords(by);
    if (offer && money) await this.sheet?.count({ request, task: this.claim.id }, money);
    return this.caps.count({ request, money, at, replaces });
  }

  private withNeeds(request: HumanRequest, money: Money | undefined): HumanRequest {
    const [quorums, { by: starter }] = [this.controls.quorumsFor(money), this.claim];
    if (quorums.length === 0) return request;
    const amount = money ? `The amount is read as ${moneyWords(money)}. ` : "The amount cannot be read. ";
    const who = `It needs ${quorumWords(quorums)}${starter ? `, other than ${starter}` : ""}.`;
    return withNote({ ...request, needs: { quorums, starter } }, (this.controls.readsAmounts ? amount : "") + who);
  }
}

/** The control and the operation, without the numbers that differ from row to row. */
function actionOf({ control = "", request, url }: Proposal, operation: string): string {
  const { origin, pathname } = new URL(request?.url ?? url);
  const unnumbered = (text: string) => text.replace(/[^\s/"]*\d[^\s/"]*/g, "#");
  return JSON.stringify([unnumbered(control), request?.method, origin, unnumbered(pathname), request && operation]);
}
