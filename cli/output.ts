import { coloursFor, Narrator, printable } from "../client/narration.js";
import type { TaskStatus } from "../client/status.js";
import type { TaskResult } from "../src/loop/task.js";
import type { PendingRequest } from "../src/approvals/pending.js";
import { proposalText } from "../src/approvals/proposal-text.js";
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

/** For each kind of request: the command, what follows the task's id in it, and its effect. */
const ANSWERS: Record<PendingRequest["kind"], [verb: string, rest: string, effect: string][]> = {
  repeat: [
    ["settle", "arrived", "the earlier one took effect: send nothing"],
    ["settle", "resend", "send the held one"],
    ["settle", "stop", "end the task"],
  ],
  approval: [
    ["approve", "", "let it go ahead"],
    ["reject", "", "refuse it; --reason TEXT tells the model why"],
  ],
  question: [["answer", '"TEXT"', "tell the model"]],
};

/** @param whole print a proposal however long it is */
export function requestLines({ summary, kind, note, proposal }: PendingRequest, { whole = false } = {}): string[] {
  return [
    // A model wrote a question, so its lines must not pass for ours.
    kind === "question"
      ? `The model asks:\n${summary.replace(/^/gm, "  > ")}`
      : whole && proposal && kind === "approval"
        ? `${note ? `${note}\n` : ""}${proposalText(proposal, { whole })}`
        : summary,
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
    const commands = ANSWERS[kind].map(([verb, rest]) =>
      commandFor(kind === "question" ? verb : `${verb} --request ${request}`, id, rest),
    );
    const width = Math.max(...commands.map(({ length }) => length)) + 2;
    const until = expiresAt ? `, open until ${expiresAt.slice(0, 16).replace("T", " ")} UTC` : "";
    return [
      ...requestLines(each, { whole }),
      `This is request ${request}${until}. ${kind === "repeat" ? "Check the site, then run one of" : commands.length > 1 ? "Run one of" : "Run"}:`,
      ...commands.map((command, index) => `  ${command.padEnd(width)}# ${ANSWERS[kind][index]?.[2]}`),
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
  for (const note of result.notes ?? []) say(note);
  if (json) printJson(result);
  else console.log(printable(result.result));
  if (!json && result.output !== undefined) printJson(result.output);
  if (!json)
    for (const { name, path } of result.files)
      say(path ? `Downloaded: ${path}` : `Downloaded, and since pruned: ${name}`);
  return result.status === "success" ? EXIT.success : EXIT.failure;
}
