import type { TaskState } from "./actions.js";
import type { Ref } from "./journal/identity.js";
import type { Receipt, WriteOutcome } from "./journal/writes.js";
import type { SessionPolicyOptions } from "./policy/policy-options.js";
import type { TokenUsage } from "./steps.js";

export const DEFAULT_MAX_STEPS = 30;

/** A file of a task: one that it was given, or one that it downloaded. */
export interface StoredFile {
  name: string;
  bytes: number;
  sha256: string;
  content: Ref;
  /** The encoding that the site gave for the file. */
  charset?: string;
  table?: CopiedTable;
}

/** A file that a task was given or has downloaded, by the task's id and the file's name. */
export interface TaskFile {
  task: string;
  name: string;
}

/** A file as a workflow hands it to a task. */
export type WorkflowFile = string | TaskFile | { name: string; data: string } | { name: string; hex: string };

/** What a file that was copied from a page's table holds. */
export interface CopiedTable {
  columns: string[];
  rows: number;
  /** Lists of rows, with the cells exactly as the page had them. Each column's cell is at its place in `places`. */
  parts: Ref[];
  places: number[];
  /** The columns with a cell that spans rows. Each of those rows has its text. */
  spanned?: string[];
  /** Why it may lack rows. */
  shortfall?: string;
}

/** A download, as a result lists it. */
export interface ResultFile extends Omit<StoredFile, "content" | "charset" | "table"> {
  /** A plain copy on the machine that read the result. Empty where no copy has been made. */
  path: string;
}

/** The batch that a task works for, and what follows when the task ends. */
export interface RowPlace {
  name: string;
  approveOnce?: true;
  /** By this digest the approval of a sheet lists the task's row. */
  listedAs?: string;
  /** How many stages the row had when the task was made, if it had several. */
  stages?: number;
  /** Present if a stage follows: the named outcomes after which it runs too. */
  goesOnAfter?: string[];
  /** How many more times the row is tried by itself after a fault. */
  retries?: number;
}

/** A task is plain JSON, and holds nothing that grants access: keys, secrets and logins belong to the agent. */
export interface Task {
  instruction: string;
  startUrl?: string;
  /** The files that the task may upload. */
  files?: StoredFile[];
  /** @internal */
  batch?: RowPlace;
  /** @internal The task cannot begin, and this is how it ends. It gets no workflow. */
  foregone?: Ending;
  /** @internal For a schedule's task: what the model is told of the run before, and the state that it begins with. */
  lastRun?: { text: string; state: TaskState | null };
  /** The endings besides "done" that the model may give, such as `already_paid`. @default none */
  outcomes?: string[];
  /** @internal A batch may have its rows give their browsers back sooner than its agent would. */
  holdBrowserMs?: number;
  /** @internal Warns the approver that an earlier try of the task's row was rejected. */
  caution?: string;
  /** JSON Schema that `output` must satisfy. */
  outputSchema?: Record<string, unknown>;
  /** @default the agent's, else 30 */
  maxSteps?: number;
  /** Counted from when the task was accepted, whether or not a worker is up. @default none */
  timeoutMs?: number;
  /** In US dollars. No model call begins once the task has cost this much. @default the agent's, else none */
  maxCostUsd?: number;
  /** The agent's policy applies as well, so this can only restrict the task further. @default none */
  policy?: SessionPolicyOptions;
  /** The routine to replay, which a success records or brings up to date. @default none */
  routine?: string;
  /** Whether a replay ends with a call of the model, which checks the page and gives the result. @default true */
  summary?: boolean;
  /** The instruction and the start page before their inputs were filled in, and the inputs that they use. */
  template?: { instruction: string; startUrl?: string; inputs: Record<string, string> };
  /** @internal The inputs that `template` lacks, for the addresses of receipts pages. */
  spareInputs?: Record<string, string>;
  /** The earlier runs that this task continues, in the store. */
  earlier?: Ref;
}

export type FailureReason =
  | "gave_up"
  | "stuck"
  | "cancelled"
  | "timeout"
  | "budget"
  | "in_doubt"
  | "refused"
  | "struck_out"
  | "model_error"
  | "browser_error"
  | "store_error"
  | "setup_error";

/** How a task ended. */
export interface Ending {
  status: "success" | "failure" | "maxSteps";
  reason?: FailureReason;
  result: string;
  output?: unknown;
  /** One of the task's named outcomes, if it ended with one. The status is then `success`. */
  outcome?: string;
}

export interface SentWrite {
  step: number;
  method: string;
  url: string;
  /** What the request does at its address, such as an RPC method or `action=post`. */
  operation?: string;
  /** The status of the first response, if there was one. */
  status: number | null;
  outcome: WriteOutcome;
  /** It came from a sign-in form, and its address says so too. */
  signIn?: true;
  /** The page sent it by itself, as it does a poll. A doubt about it needs no answer. */
  background?: true;
  /** It was in doubt, and a person or the `reconcile` hook has said whether it arrived. */
  settled?: "arrived" | "absent";
  /** The site's answer says that it did nothing. */
  refused?: true;
  /** Why the site refused it, in the site's words, redacted and clipped. */
  error?: string;
  receipt?: Receipt;
}

/** A person's answer to an approval. */
export interface ApprovalGiven {
  decision: "approve" | "reject";
  by: string | null;
  /** A rejection's reason. */
  text?: string;
}

export interface TaskResult extends Ending {
  id: string;
  steps: number;
  agentState: TaskState | null;
  tokenUsage: TokenUsage;
  /** Null when the model's price is not known. */
  costUsd: number | null;
  /** How often the task had to go on in a new browser. A change of browser after a wait for approval does not count. */
  recoveries: number;
  files: ResultFile[];
  writes: SentWrite[];
  /** The task sent something, and every submission that changed something has a receipt. */
  verified: boolean;
  /** The latest 20, if there were any. */
  approvals?: ApprovalGiven[];
  /** What else a person should know: what became of its routine, or that no approval rule matched. */
  notes?: string[];
}

/** The writes that were sent, except for sign-ins. */
export const changesIn = (writes: readonly SentWrite[]): SentWrite[] =>
  writes.filter(({ outcome, signIn }) => outcome !== "blocked" && !signIn);

/** Whether a write still leaves it open what the task has done. */
export const isOpenDoubt = (write: Pick<SentWrite, "background" | "settled" | "signIn"> & { outcome: string }) =>
  write.outcome === "in_doubt" && !write.background && !write.settled && !write.signIn;

/** The most receipts, and the most errors, that are shown beside a result. Its `writes` have them all. */
const LISTED_EVIDENCE = 20;

/** What the site showed or said of a task's submissions. */
export interface Evidence {
  receipts: Receipt[];
  errors: string[];
}

/** The latest receipts and errors. Several writes of one submission may share one, which is then listed once. */
export function evidenceIn(writes: readonly Pick<SentWrite, "step" | "background" | "error" | "receipt">[]): Evidence {
  const receipts = new Map(
    writes.flatMap(({ step, receipt }) => (receipt ? [[JSON.stringify([step, receipt]), receipt]] : [])),
  );
  const errors = new Set(writes.flatMap(({ error, background }) => (error && !background ? [error] : [])));
  return { receipts: [...receipts.values()].slice(-LISTED_EVIDENCE), errors: [...errors].slice(-LISTED_EVIDENCE) };
}
