import { z } from "zod";
import { clip, oneLine } from "../base/text.js";
import { KnowledgeFile } from "./knowledge-file.js";

const MAX_WORKFLOWS = 500;
const MAX_STEPS = 40;
/** The share of words that two instructions must have in common to match. */
const SIMILAR = 0.6;
const STOP_WORDS = new Set("a an and the of to for in on at with from by it its is this that then please".split(" "));

/** The steps by which a task once succeeded. */
export interface Workflow {
  name: string;
  /** Phrases of the instructions that it matches, separated by `|`. */
  trigger: string;
  steps: string[];
  /** The host that the task ran on, or empty for any host. */
  domain: string;
  successCount: number;
}

const workflowsSchema = z.array(
  z.strictObject({
    name: z.string(),
    trigger: z.string(),
    steps: z.array(z.string()),
    domain: z.string().default(""),
    successCount: z.number().min(0).default(0),
  }),
);

/** Remembers how tasks succeeded, as hints for the model on similar tasks. */
export class WorkflowMemory {
  private readonly file: KnowledgeFile<typeof workflowsSchema>;

  /** The file is created at the first success. @throws UsageError if it is malformed */
  constructor(path: string) {
    this.file = new KnowledgeFile(path, workflowsSchema, "workflow memory");
    this.file.read();
  }

  static fromFile(path: string): WorkflowMemory {
    return new WorkflowMemory(path);
  }

  /** The best match in the file. With a `url`, only that site's workflows count. */
  match(instruction: string, url?: string): Workflow | undefined {
    const host = URL.parse(url ?? "")?.hostname;
    const words = wordsOf(instruction);
    const scored = (this.file.read() ?? [])
      .filter(({ domain }) => !host || !domain || `.${host}`.endsWith(`.${domain.replace(/^\*\./, "")}`))
      .map((workflow) => ({
        workflow,
        score: Math.max(...workflow.trigger.split("|").map((each) => similarity(wordsOf(each), words))),
      }))
      .filter(({ score }) => score >= SIMILAR);
    return scored.sort((a, b) => b.score - a.score || b.workflow.successCount - a.workflow.successCount)[0]?.workflow;
  }

  /** Saves a successful task's steps, replacing earlier steps for the same task and site. */
  async learn(instruction: string, url: string, steps: readonly string[]): Promise<void> {
    const trigger = wordsOf(instruction).slice(0, 200).join(" ");
    const domain = URL.parse(url)?.hostname ?? "";
    if (!trigger || steps.length === 0) return;
    await this.file.update((all = []) => {
      const known = all.find((each) => each.trigger === trigger && each.domain === domain);
      const { name = clip(oneLine(trigger), 80), successCount = 0 } = known ?? {};
      const others = all.filter((each) => each !== known);
      const least =
        others.length < MAX_WORKFLOWS ? undefined : others.toSorted((a, b) => a.successCount - b.successCount)[0];
      const learnt = { name, trigger, steps: steps.slice(0, MAX_STEPS), domain, successCount: successCount + 1 };
      return [...others.filter((each) => each !== least), learnt];
    });
  }
}

/** Leaves out what varies between runs of a task: numbers, addresses, quotations and inputs. */
function wordsOf(text: string): string[] {
  const general = text.toLowerCase().replace(/\{\{.*?\}\}|"[^"]*"|\S*(?:[\d@]|:\/\/)\S*/g, " ");
  const segments = [...new Intl.Segmenter("en", { granularity: "word" }).segment(general.slice(0, 5000))];
  return segments.flatMap(({ segment, isWordLike }) => (isWordLike && !STOP_WORDS.has(segment) ? segment : []));
}

/** 1 for the same words. A trigger that is a phrase of the instruction always matches. */
function similarity(trigger: string[], instruction: string[]): number {
  if (trigger.length === 0) return 0;
  const shared = new Set(trigger.filter((word) => instruction.includes(word))).size;
  const share = shared / new Set([...trigger, ...instruction]).size;
  // The first word is usually the verb, and "cancel invoice" must not match "pay invoice".
  if (trigger[0] === instruction[0] && share >= SIMILAR) return share;
  return ` ${instruction.join(" ")} `.includes(` ${trigger.join(" ")} `) ? Math.max(share, SIMILAR) : 0;
}
