// Tools for a model that works from the screenshot alone. They lower to the same actions as the browser's.
import { z } from "zod";
import { modifiersNamed } from "../browser/input/keys.js";
import type { BrowserAction, Point } from "../loop/actions.js";
import { keysIn, textArgument, TYPING } from "./keyboard.js";
import { buttonArgument as button, clicksArgument, dragBetween } from "./mouse.js";
import { pixelsArgument, wheelBy } from "./scrolling.js";
import { tool, urlArgument, type Effect, type ToolFactory } from "./tool.js";
import { waitArgument } from "./waiting.js";

const holdKeys = z.array(z.string()).max(4).optional().describe("Of Alt, Control, Meta and Shift.");
const held = (keys: string[] | undefined) => keys && modifiersNamed(keys);

export function dragAlong(path: Point[]): Extract<BrowserAction, { type: "drag" }> {
  return { ...dragBetween(path[0] as Point, path.at(-1) as Point), via: path.slice(1, -1) };
}

function fixedAction(name: string, description: string, effect: Effect, action: BrowserAction): ToolFactory {
  return tool({ name: `computer_${name}`, description, effect, toAction: () => action });
}

function buttonTool(name: string, description: string, type: "mouseDown" | "mouseUp"): ToolFactory {
  return tool({
    name: `computer_${name}`,
    description: `${description}, at a point or where the pointer is.`,
    effect: "input",
    shape: ({ x, y }) => ({ x: x.optional(), y: y.optional(), button, hold_keys: holdKeys }),
    toAction: ({ hold_keys: keys, ...rest }) => ({ type, ...rest, modifiers: held(keys) }),
  });
}

export const computerTools = {
  click: tool({
    name: "computer_click",
    description: "Click a point of the screenshot.",
    effect: "input",
    shape: ({ x, y }) => ({ x, y, button, num_clicks: clicksArgument, hold_keys: holdKeys }),
    toAction: ({ num_clicks: clicks, hold_keys: keys, ...rest }) => ({
      type: "click",
      ...rest,
      clicks,
      modifiers: held(keys),
    }),
  }),
  double_click: tool({
    name: "computer_double_click",
    description: "Double-click a point of the screenshot.",
    effect: "input",
    shape: ({ x, y }) => ({ x, y, hold_keys: holdKeys }),
    toAction: ({ x, y, hold_keys: keys }) => ({ type: "doubleClick", x, y, modifiers: held(keys) }),
  }),
  mouse_down: buttonTool("mouse_down", "Press a mouse button and hold it", "mouseDown"),
  mouse_up: buttonTool("mouse_up", "Let a mouse button go", "mouseUp"),
  move: tool({
    name: "computer_move",
    description: "Move the pointer to a point.",
    effect: "input",
    shape: ({ x, y }) => ({ x, y }),
    toAction: ({ x, y }) => ({ type: "hover", x, y }),
  }),
  drag: tool({
    name: "computer_drag",
    description: "Drag along a path of points.",
    effect: "input",
    shape: ({ point }) => ({ path: z.array(point).min(2).max(100), button, hold_keys: holdKeys }),
    toAction: ({ path, button, hold_keys: keys }) => ({ ...dragAlong(path), button, modifiers: held(keys) }),
  }),
  scroll: tool({
    name: "computer_scroll",
    description:
      "Turn the wheel over a point, by default the middle. Distances are in pixels, positive to the right and down.",
    effect: "input",
    shape: ({ x, y }) => {
      const distance = pixelsArgument.optional();
      return { x: x.optional(), y: y.optional(), scroll_x: distance, scroll_y: distance, hold_keys: holdKeys };
    },
    toAction: ({ x, y, scroll_x: across = 0, scroll_y: down = 0, hold_keys: keys }) =>
      wheelBy(across, down, { x, y, modifiers: held(keys) }),
  }),
  type: tool({
    name: "computer_type",
    description: TYPING,
    effect: "input",
    shape: () => ({ text: textArgument }),
    toAction: ({ text }) => ({ type: "type", text }),
  }),
  keypress: tool({
    name: "computer_keypress",
    description: 'Press keys together, such as ["Enter"] or ["Control", "a"].',
    effect: "input",
    shape: () => ({
      keys: z.array(z.string().min(1).max(60)).min(1).max(6),
      duration: waitArgument.describe("How long to hold them, in milliseconds."),
    }),
    toAction: ({ keys, duration }) => ({ type: "keyPress", keys: keys.flatMap(keysIn), holdMs: duration }),
  }),
  wait: tool({
    name: "computer_wait",
    description: "Wait, by default for a second.",
    effect: "read",
    shape: () => ({ ms: waitArgument }),
    toAction: ({ ms = 1000 }) => ({ type: "wait", ms }),
  }),
  goto: tool({
    name: "computer_goto",
    description: "Open an http or https URL.",
    effect: "input",
    shape: () => ({ url: urlArgument }),
    toAction: ({ url }) => ({ type: "goto", url }),
  }),
  screenshot: fixedAction("screenshot", "Take a screenshot now. One is shown after every reply anyway.", "read", {
    type: "screenshot",
  }),
  back: fixedAction("back", "Go back a page.", "input", { type: "goto", url: "back" }),
  forward: fixedAction("forward", "Go forward a page.", "input", { type: "goto", url: "forward" }),
  url: fixedAction("url", "Give the page's address.", "read", { type: "url" }),
  cursor_position: tool({
    name: "computer_cursor_position",
    description: "Say where the pointer is.",
    effect: "read",
    toAction: (_, { range }) => ({ type: "cursorPosition", range }),
  }),
};

export const computerZoom = tool({
  name: "computer_zoom",
  description: "See a region of the screenshot enlarged.",
  effect: "read",
  shape: ({ region }) => ({ region }),
  toAction: ({ region }) => ({ type: "screenshot", region }),
});
