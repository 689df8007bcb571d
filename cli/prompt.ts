import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { PendingRequest } from "../src/approvals/pending.js";
import { isDecisionFor, type Decided, type RequestKind } from "../src/loop/requests.js";

/** What arrives this soon was typed before the question was there to be read. */
const TYPE_AHEAD_MS = 250;

const FORMS: Record<RequestKind, { question: string; read(line: string): Decided | undefined }> = {
  approval: {
    question: 'Approve? Type "yes", or "no" and perhaps a reason: ',
    read(line) {
      if (/^y(es)?$/i.test(line)) return { decision: "approve" };
      const [refusal, text] = /^no?(?:[\s,:]+(.*))?$/i.exec(line) ?? [];
      return refusal === undefined ? undefined : { decision: "reject", text };
    },
  },
  repeat: {
    question: 'Type "arrived", "resend" or "stop": ',
    read(line) {
      const word = line.toLowerCase();
      const decision = word === "absent" ? "resend" : word;
      return isDecisionFor("repeat", decision) ? { decision } : undefined;
    },
  },
  question: { question: "Your answer: ", read: (text) => (text ? { decision: "answer", text } : undefined) },
};

/** An empty line is no. */
export const yesOrNo = (line: string): boolean | undefined =>
  /^y(es)?$/i.test(line) ? true : /^(no?)?$/i.test(line) ? false : undefined;

export function hasTerminal(): boolean {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  if (process.platform !== "linux") return true;
  // A job in the background that reads its terminal is stopped, and its worker with it.
  const [, , group, , , foreground] = readFileSync("/proc/self/stat", "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return group === foreground || foreground === "-1";
}

/** Asks until a line makes sense. Undefined if the input ends or `signal` aborts first. */
export function askInTerminal<T>(
  question: string,
  read: (line: string) => T | undefined,
  signal: AbortSignal,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    // Left to the terminal's own line editing, Ctrl-C stays a signal.
    const lines = createInterface({ input: process.stdin, terminal: false, signal });
    let listening = false;
    const timer = setTimeout(() => {
      listening = true;
      process.stderr.write(question);
    }, TYPE_AHEAD_MS);
    lines.on("line", (line) => {
      const answer = listening ? read(line.trim()) : undefined;
      if (answer === undefined) return void (listening && process.stderr.write(question));
      listening = false;
      resolve(answer);
      lines.close();
    });
    lines.on("close", () => {
      clearTimeout(timer);
      if (listening) process.stderr.write("\n");
      resolve(undefined);
    });
  });
}

export function askAbout({ kind, proposal }: PendingRequest, signal: AbortSignal): Promise<Decided | undefined> {
  const question = proposal?.atFinish ? 'Type "arrived", "absent" or "stop": ' : FORMS[kind].question;
  return askInTerminal(question, (line) => FORMS[kind].read(line), signal);
}
