export type TaskState = Record<string, unknown>;

export type MouseButton = "left" | "right" | "middle";
export type Modifier = "Alt" | "Control" | "Meta" | "Shift";
export type Direction = "up" | "down" | "left" | "right";

/** An element of the last snapshot, or a point in viewport pixels. */
export type Target = { ref: string; x?: undefined; y?: undefined } | { ref?: undefined; x: number; y: number };

export type BrowserAction = { tabId?: string } & (
  | ({ type: "click"; button?: MouseButton; clicks?: number; modifiers?: Modifier[] } & Target)
  /** With a `ref` this sets that control's value. Without one it types wherever the focus is. */
  | { type: "type"; text: string; ref?: string }
  /** `keys` are held together, as in `["Control", "a"]`. */
  | { type: "keyPress"; keys: string[]; repeat?: number }
  | { type: "scroll"; x?: number; y?: number; direction: Direction; amount: number }
  /** `url` may also be `back`, `forward` or `reload`. */
  | { type: "goto"; url: string }
  | { type: "snapshot"; filter?: "all" | "interactive"; ref?: string; depth?: number }
  | { type: "find"; query: string }
  | { type: "readText"; offset?: number }
  | { type: "dialog"; accept: boolean; text?: string }
  | { type: "switchTab"; tabId: string }
  | { type: "closeTab"; tabId: string }
);

/** Actions that change the task rather than the browser. */
export type LoopAction =
  | { type: "writeState"; data: TaskState }
  | { type: "fold"; summary: string }
  | { type: "terminate"; status: "success" | "failure"; result: string; output?: unknown };

/** What every tool call is lowered to, whichever tool or provider it came from. */
export type Action = BrowserAction | LoopAction;

export function isBrowserAction(action: Action): action is BrowserAction {
  return action.type !== "writeState" && action.type !== "fold" && action.type !== "terminate";
}
