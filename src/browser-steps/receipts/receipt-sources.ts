import { ignoreErrors } from "../../base/ignore-errors.js";
import { clip } from "../../base/text.js";
import { redactUrl } from "../../browser/gate/request-identity.js";
import type { Ref } from "../../loop/journal/identity.js";
import type { Sought } from "../../loop/receipts/receipt-steps.js";
import type { Task } from "../../loop/task.js";
import type { SiteRules } from "../../store/site-rules.js";
import type { Artifacts } from "../../store/store.js";
import type { RecentSubmissions } from "../../store/submissions/recent.js";
import type { Settlements } from "../../store/submissions/settlements.js";
import { withoutSteps, type Claimant } from "./evidence.js";
import { namesOf, plainName, type Marks } from "./marks.js";
import { pagesFor, type PageToRead } from "./receipts-pages.js";

export interface ReceiptSettings {
  /** The pages that the agent's and the task's policies name. */
  pagesOf: (task: Task) => string[];
  receiptWaitMs: number;
  resendIfAbsentMs?: number;
  /** The task's id, and what its store knows. */
  id: string;
  siteRules: SiteRules;
  recent: RecentSubmissions;
  settlements: Settlements;
}

export interface ReceiptSourcesOptions extends ReceiptSettings {
  task: () => Promise<Task>;
  artifacts: Artifacts;
  redact: (text: string) => string;
}

export interface Claimants {
  own: Claimant;
  rivals: Claimant[];
}

/** What the task and the store say about a submission's receipts. */
export class ReceiptSources {
  private known: Task | undefined;

  constructor(readonly options: ReceiptSourcesOptions) {}

  async task(): Promise<Task> {
    return (this.known ??= await this.options.task());
  }

  async pagesFor(marks: Marks): Promise<PageToRead[]> {
    const { pagesOf, siteRules } = this.options;
    const [task, rules] = await Promise.all([this.task(), siteRules.receiptsPages(marks.site)]);
    return pagesFor(marks, pagesOf(task), rules);
  }

  /** @param mayMakeRecord other tasks must know of it, or they may take its record for their own */
  async store(marks: Marks, mayMakeRecord: boolean): Promise<Ref> {
    const { artifacts, recent, id } = this.options;
    const ref = await artifacts.putJson(marks);
    if (mayMakeRecord) await recent.add(marks, { task: id, marks: ref });
    return ref;
  }

  /** A write, and the others whose record might be taken for its own. Those of other tasks are among them. */
  async claimantsOf(sought: Sought): Promise<Claimants> {
    const { artifacts, recent, id } = this.options;
    const load = async ({ marks, record, isLastStep }: Sought["rivals"][number]) => ({
      marks: await artifacts.getJson<Marks>(marks),
      record,
      isLastStep,
    });
    const [own, ...rivals] = await Promise.all([load(sought), ...sought.rivals.map(load)]);
    const others = await recent.around<Marks>(own.marks, { asker: id, ...sought });
    // The press that opens a payment's dialog has the same reference, and cannot have made a record with its values.
    const competes = ({ marks }: Claimant) => own.marks.isBare || !marks.isBare;
    const ofOtherTasks = others.map((marks) => ({ marks })).filter(competes);
    return { own, rivals: [...withoutSteps(own, rivals.filter(competes)), ...ofOtherTasks] };
  }

  /** Digests of the names of a submission's record. With a `text`, only of those that it shows. */
  namesIn(marks: Marks, text?: string): string[] {
    const names = namesOf(marks).filter((name) => text === undefined || plainName(text).includes(name));
    return names.map((name) => this.options.artifacts.digest(name).slice(0, 8));
  }

  /** Whether the doubt has had an answer during the search, as when another task was waiting because of it too. */
  async isAnswered({ task = this.options.id, id }: Sought): Promise<boolean> {
    return (await this.options.settlements.read(task, id)) !== undefined;
  }

  hasShown(page: string, kind: string): Promise<boolean> {
    return this.options.siteRules.hasShown(page, kind);
  }

  /** Only an agent that sends again by itself needs to know. */
  async noteShown(page: string, kind: string, shown: boolean): Promise<void> {
    const { siteRules, resendIfAbsentMs } = this.options;
    if (resendIfAbsentMs !== undefined) await siteRules.noteShown(page, kind, shown);
  }

  async learn(url: string, { site: origin, control }: Marks): Promise<void> {
    const { siteRules, id } = this.options;
    await ignoreErrors(siteRules.addReceiptsPage({ origin, url, control }, { by: "model", task: id }));
  }

  /** An address as a person or a model may see it. */
  shown(address: string): string {
    const { redact } = this.options;
    const url = URL.parse(address);
    return url && /^https?:$/.test(url.protocol) ? clip(redactUrl(url, redact) + redact(url.hash), 400) : "";
  }
}
