import type { Expectation } from "./expectations.js";
import type { RoutineStep } from "./routine.js";

/** The notes that the model saves with the `write_state` tool. For a task's progress, see `TaskStatus`. */
export type TaskState = Record<string, unknown>;

export type MouseButton = "left" | "right" | "middle";
export type Modifier = "Alt" | "Control" | "Meta" | "Shift";
export type ScrollDirection = "up" | "down" | "left" | "right";

/** In viewport pixels. */
export interface Point {
  x: number;
  y: number;
}

/** An element of the last snapshot, or a point. */
export type Target = { ref: string; x?: undefined; y?: undefined } | ({ ref?: undefined } & Point);

/** Left, top, right and bottom, in viewport pixels. */
export type Region = [number, number, number, number];

interface Pressing {
  button?: MouseButton;
  modifiers?: Modifier[];
}

export interface SnapshotScope {
  filter?: "all" | "interactive";
  depth?: number;
}

export interface PlanStep {
  action: BrowserAction;
  expect?: Expectation;
  timeoutMs?: number;
}

type PointerAction =
  /** With neither a ref nor a point, it clicks where the pointer is. */
  | ({ type: "click"; clicks?: number; ref?: string } & Pressing & Partial<Point>)
  | ({ type: "doubleClick" } & Pressing & Point)
  | ({ type: "hover" } & Target)
  /** Without a point, it presses where the pointer is. */
  | ({ type: "mouseDown" } & Pressing & Partial<Point>)
  | ({ type: "mouseUp" } & Pressing & Partial<Point>)
  | ({ type: "drag"; startX: number; startY: number; endX: number; endY: number; via?: Point[] } & Pressing)
  /** `amount` is in notches of the wheel. */
  | ({
      type: "scroll";
      ref?: string;
      direction: ScrollDirection;
      amount: number;
      modifiers?: Modifier[];
    } & Partial<Point>)
  | { type: "scrollTo"; ref: string };

export const COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "contains"] as const;

export interface RowCondition {
  column: string;
  is: (typeof COMPARISONS)[number];
  value: string;
}

type ReadingAction =
  | ({ type: "snapshot"; ref?: string } & SnapshotScope)
  | { type: "find"; query: string }
  | { type: "readText"; ref?: string; offset?: number }
  | { type: "readFile"; file: string; offset?: number; encoding?: string }
  | {
      type: "queryFile";
      file: string;
      where?: RowCondition[];
      sum?: string;
      groupBy?: string;
      saveAs?: string;
      keepsTotals?: boolean;
      /** The decimal mark of the file's numbers. */
      mark?: "." | ",";
      encoding?: string;
    }
  | { type: "screenshot"; region?: Region }
  | { type: "url" }
  /** With a `range`, the answer is scaled to that. */
  | { type: "cursorPosition"; range?: [number, number] }
  | { type: "listTabs" }
  | { type: "wait"; ms: number }
  | { type: "waitFor"; expect: Expectation; timeoutMs?: number; pollMs?: number };

/** Each action inside one of these takes the same path to the browser as it would alone. */
type CompoundAction =
  | { type: "batch"; actions: BrowserAction[] }
  | { type: "replay"; step: RoutineStep }
  | {
      type: "plan";
      steps: PlanStep[];
      expect?: Expectation;
      timeoutMs?: number;
      pollMs?: number;
      successor?: SnapshotScope;
    };

export type BrowserAction = { tabId?: string } & (
  | PointerAction
  | ReadingAction
  | CompoundAction
  /** With a `ref` this sets that control's value. Without one it types wherever the focus is. What a person types is `sealed`, and its `text` empty. It is `secret` if the person wants it hidden. */
  | { type: "type"; text: string; ref?: string; sealed?: string; secret?: boolean }
  /** `keys` are held together, as in `["Control", "a"]`. With a `phase`, they only go down or come up. */
  | { type: "keyPress"; keys: string[]; repeat?: number; holdMs?: number; phase?: "down" | "up" }
  /** `url` may also be `back`, `forward` or `reload`. */
  | { type: "goto"; url: string }
  /** Without a `ref`, the files go to the chooser that is open. */
  | { type: "upload"; ref?: string; files: string[] }
  /** Each press of `next` is a `click` of its own. */
  | { type: "extract"; ref: string; name: string; next?: string }
  | { type: "dialog"; accept: boolean; text?: string; sealed?: string; secret?: boolean }
  | { type: "newTab" }
  | { type: "switchTab"; tabId: string }
  | { type: "closeTab"; tabId: string }
  | { type: "evaluate"; code: string }
  | { type: "playwright"; code: string; timeoutMs: number }
);

/** A call of one of the user's own tools. */
export interface ToolAction {
  type: "tool";
  name: string;
  input: unknown;
}

/** Actions that change the task rather than the browser. */
export type LoopAction =
  | { type: "writeState"; data: TaskState }
  | { type: "fold"; summary: string }
  | { type: "askHuman"; question: string }
  | { type: "sendAgain"; reason: string }
  | { type: "confirmWrite"; quote: string }
  | { type: "delegate"; instruction: string; maxSteps?: number }
  | { type: "terminate"; status: "success" | "failure"; result: string; output?: unknown; outcome?: string };

/** What a tool call is translated into, whichever tool or provider it came from. */
export type Action = BrowserAction | ToolAction | LoopAction;

export function isBrowserAction(action: Action): action is BrowserAction {
  return !/^(tool|writeState|fold|askHuman|sendAgain|confirmWrite|delegate|terminate)$/.test(action.type);
}

export function isCompound({ type }: Action): boolean {
  return type === "batch" || type === "plan" || type === "replay";
}
