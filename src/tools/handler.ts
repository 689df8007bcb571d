import type { TabGroup } from "../browser/context/tab-group.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { BrowserAction } from "../loop/actions.js";
import type { RoutineStep } from "../loop/routine.js";
import type { CallResult } from "../loop/call-result.js";
import type { TaskFiles } from "../store/task-files.js";

export interface Outcome extends Omit<CallResult, "full" | "images" | "rejected" | "trace"> {
  images?: Buffer[];
  /** The action failed because its ref names nothing on the page any more. */
  stale?: true;
}

export interface InputKind {
  /** The input only enters text. */
  typing?: boolean;
  /** What the input enters: text, a choice, or the names of files. */
  enters?: string;
  /** The input opens this address, or goes to a page of the tab's history if it is empty. */
  opens?: string;
  /** The input is a key that gives a command, such as Enter or Ctrl+S. */
  commands?: boolean;
  /** How many times the control is pressed. @default 1 */
  presses?: number;
  /** The input completes the action before it, as the answer to a dialog does. */
  completes?: boolean;
  /** The input can have effects that the gate does not see, so it is itself journaled. */
  unseen?: boolean;
  /** The words before the control's name in an approval request. @default "Press" */
  words?: string;
}

export interface ActionOptions {
  /** Why the model's provider wants a person to approve the action. */
  ask?: string;
  replaying?: RoutineStep;
  /** The action is part of copying a table. `isProven`: its control has been seen to turn that table's pages. */
  paging?: { isProven?: boolean };
  /** A person gives the action, in a takeover. */
  byPerson?: boolean;
  /** The page is observed straight after the action, so the screenshot can be begun while the page settles. */
  lookFollows?: boolean;
  /** Present once a person has approved the action. The approval covers one use of `control`. */
  approval?: { control: string | undefined };
}

export interface ActionContext extends ActionOptions {
  tab: CDPTab;
  tabs: TabGroup;
  files: TaskFiles;
  /**
   * Gives input to the page, and waits for its effects. The writes that it causes are one submission, about `subject`.
   * With no subject, they are the page's own. After a wait for approval, `input` is given a new aim.
   */
  perform: <S extends Subject>(
    subject: Aimed<S> | undefined,
    input: (at: Aimed<S>) => Promise<unknown>,
    kind?: InputKind,
  ) => Promise<void>;
  /** Waits for what the page has begun since the time `since`. */
  settle: (since: number) => Promise<void>;
  /** Whether a person has stepped in, so that long work should end. */
  isHalted: () => boolean;
  connectionFailure: (url: string) => string | undefined;
  /** Runs a part of this action, such as one action of a batch. The part passes every check again. */
  execute: (action: BrowserAction, options?: ActionOptions) => Promise<Outcome>;
}

/** Runs before an action's handler. It refuses the action, or calls `next` with any options that it adds. */
export type ActionCheck = (
  action: BrowserAction,
  context: ActionContext,
  next: (options?: ActionOptions) => Promise<Outcome>,
) => Promise<Outcome>;

/** Carries out one type of action and says what happened. Throws a `PageError` if the action fails on the page. */
export type Handler<Type extends BrowserAction["type"]> = (
  action: Extract<BrowserAction, { type: Type }>,
  context: ActionContext,
) => Promise<string | Outcome>;
