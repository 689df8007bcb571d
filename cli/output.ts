import { coloursFor, Narrator, printable, wholeProposal } from "../client/narration.js";
import type { TaskStatus } from "../client/status.js";
import type { PendingRequest } from "../src/approvals/pending.js";
import { evidenceLines } from "../src/approvals/receipt-words.js";
import type { Decision, RequestKind } from "../src/loop/requests.js";
import { evidenceIn, type TaskResult } from "../src/loop/task.js";
import { EXIT } from "./exit.js";

export interface JsonFlag {
  json?: boolean;
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printTable(rows: string[][]): void {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  for (const row of rows) console.log(printable(line(row).trimEnd()));
}

/** Progress goes to stderr, so that stdout holds only what was asked for. */
export function say(text: string): void {
  console.error(printable(text));
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A command that the user can paste, whatever characters the id has. */
export function commandFor(verb: string, id = "", rest = ""): string {
  const perdure =
    process.env.npm_package_name === "perdure" && process.env.npm_lifecycle_event === "start"
      ? "npm start --"
      : "perdure";
  return `${perdure} ${verb} ${id.startsWith("-") ? "-- " : ""}${id && shellWord(id)} ${rest}`.trim();
}

interface RequestForm<Kind extends RequestKind> {
  /** Sets the request's text off, where a model wrote it. */
  quote?: (text: string) => string;
  /** The words before the commands. */
  lead: string;
  /** Whether the commands name the request with `--request`. */
  namesRequest: boolean;
  /** For each decision: the command, what follows the task's id in it, and its effect. */
  commands: Record<Decision<Kind>, [verb: string, rest: string, effect: string]>;
}

const REQUEST_FORMS: { [Kind in RequestKind]: RequestForm<Kind> } = {
  repeat: {
    lead: "Check the site, then run one of",
    namesRequest: true,
    commands: {
      arrived: ["settle", "arrived", "the earlier one took effect: send nothing"],
      resend: ["settle", "resend", "send the held one"],
      stop: ["settle", "stop", "end the task"],
    },
  },
  approval: {
    lead: "Run one of",
    namesRequest: true,
    commands: {
      approve: ["approve", "", "let it go ahead"],
      reject: ["reject", "", "refuse it; --reason TEXT tells the model why"],
    },
  },
  question: {
    quote: (text) => `The model asks:\n${text.replace(/^/gm, "  > ")}`,
    lead: "Run",
    namesRequest: false,
    commands: { answer: ["answer", '"TEXT"', "tell the model"] },
  },
};

/** A repeat that is asked as the task finishes. No write is held, so the same answers have other effects. */
const AT_FINISH: RequestForm<"repeat"> = {
  ...REQUEST_FORMS.repeat,
  commands: {
    arrived: ["settle", "arrived", "it took effect: the task finishes"],
    resend: ["settle", "absent", "it did not arrive: the model is told to do it again"],
    stop: ["settle", "stop", "end the task, with the write in doubt"],
  },
};

/** @param whole print a proposal however long it is */
export function requestLines(
  { summary, kind, note, proposal, approvedBy = [] }: PendingRequest,
  { whole = false } = {},
): string[] {
  const parts = [...new Set(proposal?.differences?.flatMap(({ part }) => part ?? []))];
  const full = whole && wholeProposal(kind, proposal);
  const text = full ? `${note ? `${note}\n` : ""}${full}` : summary;
  return [
    REQUEST_FORMS[kind].quote?.(text) ?? text,
    ...(approvedBy.length > 0 ? [`Approved so far by ${approvedBy.join(" and ")}.`] : []),
    ...(proposal?.sheet ? ["To leave rows out, approve with --strike and their numbers."] : []),
    ...(parts.length > 0
      ? [`To ignore changes of ${parts.join(" and ")} on this site, approve with --ignore-differences.`]
      : []),
    ...(proposal?.screenshot ? [`Screenshot: ${proposal.screenshot}`] : []),
  ];
}

/**
 * What the task waits for, and what a person can do about it.
 * @param whole print a proposal however long it is
 */
export function obstacles({ id, state, pending, problem, liveViewUrl }: TaskStatus, { whole = false } = {}): string[] {
  const requests = pending.flatMap((each) => {
    const { kind, id: request, expiresAt } = each;
    const { lead, namesRequest, commands } = each.proposal?.atFinish ? AT_FINISH : REQUEST_FORMS[kind];
    const choices = Object.values(commands).map(([verb, rest, effect]) => ({
      command: commandFor(namesRequest ? `${verb} --request ${request}` : verb, id, rest),
      effect,
    }));
    const width = Math.max(...choices.map(({ command }) => command.length)) + 2;
    const until = expiresAt ? `, open until ${expiresAt.slice(0, 16).replace("T", " ")} UTC` : "";
    return [
      ...requestLines(each, { whole }),
      `This is request ${request}${until}. ${lead}:`,
      ...choices.map(({ command, effect }) => `  ${command.padEnd(width)}# ${effect}`),
    ];
  });
  return [
    ...(liveViewUrl ? [`Live view: ${liveViewUrl}`] : []),
    ...(problem ? [`Waiting, and trying again: ${problem}`] : []),
    ...(state === "paused" ? [`Paused. Let it go on with: ${commandFor("resume", id)}`] : []),
    ...requests,
  ];
}

/** Returns the exit status that goes with the result. */
export function printResult(result: TaskResult, { json }: JsonFlag): number {
  console.error(new Narrator(coloursFor(process.stderr)).verdict(result));
  evidenceLines(evidenceIn(result.writes)).forEach(say);
  for (const note of result.notes ?? []) say(note);
  if (json) printJson(result);
  else {
    console.log(printable(result.result));
    if (result.output !== undefined) printJson(result.output);
    for (const { name, path } of result.files)
      say(path ? `Downloaded: ${path}` : `Downloaded, and since pruned: ${name}`);
  }
  return result.status === "success" ? EXIT.success : EXIT.failure;
}
