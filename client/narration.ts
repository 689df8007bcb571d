import pc from "picocolors";
import { proposalText } from "../src/approvals/proposal-text.js";
import { receiptWords, refusalWords } from "../src/approvals/receipt-words.js";
import { clip, count, oneLine, printable } from "../src/base/text.js";
import type { AuditEntry, NoticeEntry } from "../src/loop/audit.js";
import type { WriteReport } from "../src/loop/journal/writes.js";
import type { Proposal, RequestKind } from "../src/loop/requests.js";
import { isOpenDoubt, type TaskResult } from "../src/loop/task.js";
import { writeLine } from "../src/prompts/prompts.js";
import type { TaskEvent } from "../src/transcript/trace.js";

export { printable };

type Colours = ReturnType<typeof pc.createColors>;

export function coloursFor(stream: NodeJS.WriteStream): Colours {
  return pc.createColors(stream.isTTY === true && !process.env.NO_COLOR);
}

/** Puts a task's events into lines for a person. */
export class Narrator {
  private step = 0;

  constructor(private readonly colours: Colours) {}

  line(event: TaskEvent): string {
    const { bold, cyan, dim, green, red, yellow } = this.colours;
    const short = (text: string, limit = 160) => printable(clip(oneLine(text), limit));
    const opens = (event.type === "thinking" || event.type === "call") && event.step !== this.step;
    if (opens) this.step = event.step;
    const margin = `${bold((opens ? String(event.step) : "").padStart(3))}  `;
    switch (event.type) {
      case "page":
        return margin + dim(`at ${short(event.url)}`);
      case "note":
        return margin + yellow(short(event.text, 600));
      case "steering":
        return margin + yellow(`Steered: ${short(event.text, 600)}`);
      case "thinking":
        return margin + short(event.text, 300);
      case "call":
        return `${margin}${cyan(short(event.tool))} ${dim(short(JSON.stringify(event.input), 120))}`;
      case "result":
        return `${margin}${event.ok ? green("✓") : red("✗")} ${short(event.text.replace(/<\/?page_content>/g, ""), event.ok ? 160 : 300)}`;
      case "write":
        return (
          margin +
          (event.write.outcome === "answered" && !event.write.refused ? bold : yellow)(
            `→ ${short(writeWords({ ...event.write, approval: undefined }), 400)}`,
          )
        );
      case "compaction":
        return margin + dim("Older steps were summarised.");
    }
  }

  auditLine({ at, words }: { at: string; words: string }): string {
    return printable(`${at.slice(0, 19).replace("T", " ")}  ${clip(oneLine(words), 1500)}`);
  }

  verdict({ status, reason, outcome, steps, writes, verified, recoveries, costUsd }: TaskResult): string {
    const { green, red } = this.colours;
    const doubts = writes.filter(isOpenDoubt).length;
    const refusals = writes.filter(({ refused, background }) => refused && !background).length;
    const facts = [
      count(steps, "step"),
      `${count(writes.filter(({ outcome }) => outcome !== "blocked").length, "write")} sent`,
      refusals > 0 && `${refusals} refused`,
      verified && green("verified"),
      doubts > 0 && red(`${doubts} in doubt`),
      recoveries > 0 && `recovered ${count(recoveries, "time")}`,
      costUsd !== null && `$${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}`,
    ];
    const head =
      status === "success"
        ? green(outcome ? `Success (${outcome})` : "Success")
        : red(status === "maxSteps" ? "Out of steps" : `Failure (${reason})`);
    return `${head}: ${facts.filter(Boolean).join(", ")}.`;
  }
}

/** Whether a request's summary is its proposal, shortened. Otherwise the summary says all that there is to show. */
const SHORTENS_PROPOSAL: Record<RequestKind, boolean> = { approval: true, repeat: false, question: false };

/** What to show in place of a request's summary, where there is room for all of it. */
export function wholeProposal(kind: RequestKind, proposal: Proposal | undefined): string | undefined {
  return proposal && SHORTENS_PROPOSAL[kind] ? proposalText(proposal, { whole: true }) : undefined;
}

/** The model is told a refusal or a receipt in a form of its own, so those are put into words here. */
function writeWords({ refused, error, receipt, ...write }: WriteReport): string {
  const line = writeLine(write) + (write.approval ? `, approved as ${write.approval}` : "");
  return [
    line,
    ...(refused ? [refusalWords(error)] : []),
    ...(receipt ? [`receipt ${receiptWords(receipt)}`] : []),
  ].join("; ");
}

function noticeWords({ event, about = "the task's end", to, outcome, error }: NoticeEntry): string {
  const fate = { sent: "was sent to", failed: "could not be sent to", refused: "was refused, and will not be sent to" };
  const words = `the ${event === "task.expiring" ? "reminder" : "notice"} of ${about} ${fate[outcome]} ${to}`;
  return error ? `${words}. ${error}` : words;
}

export function auditWords(entry: AuditEntry): string {
  const who = ("by" in entry && entry.by) || "somebody unnamed";
  switch (entry.type) {
    case "asked":
      return `${entry.kind} ${entry.request} was asked for: ${entry.proposal?.action ?? entry.summary}`;
    case "decided":
      return `${who} said ${entry.decision} to ${entry.request}${entry.text ? `: ${entry.text}` : ""}`;
    case "signed":
      return `${who} gave their approval to ${entry.request}`;
    case "barred":
      return `${entry.request} was stopped: ${entry.text}`;
    case "settled":
      return `${who} said that ${entry.summary} ${entry.decision === "arrived" ? "arrived" : "is absent"}${entry.askedBy ? `, when the task ${entry.askedBy} asked` : ""}`;
    case "expired":
      return `${entry.request} expired`;
    case "withdrawn":
      return `${entry.request} was withdrawn, as ${entry.receipt ? `a receipt was ${receiptWords(entry.receipt)}` : "it no longer needed an answer"}`;
    case "sent_again":
      return `The model chose to repeat ${entry.control ?? "what the page had sent"} at step ${entry.step}: ${entry.reason}`;
    case "notice":
      return noticeWords(entry);
    case "steered":
      return `${who} ${entry.followUp ? "gave the task a follow-up" : "steered the task"}: ${entry.text}`;
    case "secret":
      return `${{ typed: "the secret", totp: "a code from", basic: "an HTTP login with" }[entry.use]} ${entry.name} went to ${entry.host}`;
    case "write":
      return writeWords(entry);
    case "input":
      return `${who}, at the browser: ${entry.text || entry.action}`;
    case "took_over":
      return `${who} took the browser over`;
    case "handed_back":
      return entry.by ? `${who} handed the browser back` : "the browser was left alone, and went back to the task";
    default:
      return `${who} ${entry.type} the task`;
  }
}
