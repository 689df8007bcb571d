import { z } from "zod";
import { PageError } from "../../browser/cdp/errors.js";
import { NOTCH_PIXELS } from "../../browser/input/mouse.js";
import type { BrowserAction } from "../../loop/actions.js";
import type { PointSchemas } from "../coordinates.js";
import { MAX_TEXT } from "../fill.js";
import { keysIn } from "../keyboard.js";
import { directionArgument as direction } from "../scrolling.js";
import { always, CLEAR_FIELD, functionToolset, LOOK, member, navigate, presses, seconds } from "./vocabulary.js";
import type { Member, Vocabulary } from "./vocabulary.js";

const text = z.string().max(MAX_TEXT);
const key = z.string().min(1).max(60);
const size = z.number().positive().max(600_000).optional();
const typing = (words: string, enter: boolean): BrowserAction[] => [
  ...(words ? [{ type: "type", text: words } as const] : []),
  ...(enter ? presses("Enter") : []),
];

/** Current models also use the legacy argument names, so both sets accept both. */
function sharedMembers({ x, y }: PointSchemas): Record<string, Member> {
  const [across, down] = [x.optional(), y.optional()];
  const ends = { start_x: across, start_y: down, end_x: across, end_y: down };
  const legacyEnds = { x: across, y: down, destination_x: across, destination_y: down };
  return {
    navigate,
    go_back: always({ type: "goto", url: "back" }),
    go_forward: always({ type: "goto", url: "forward" }),
    drag_and_drop: member({ ...ends, ...legacyEnds }, (input) => {
      const { start_x: startX = input.x, start_y: startY = input.y } = input;
      const { end_x: endX = input.destination_x, end_y: endY = input.destination_y } = input;
      if (startX === undefined || startY === undefined || endX === undefined || endY === undefined) {
        throw new PageError("Give start_x, start_y, end_x and end_y.");
      }
      return { type: "drag", startX, startY, endX, endY };
    }),
  };
}

/** `magnitude` is on the same scale as a point. */
function scrolling(
  { x, y }: PointSchemas,
  { width, height }: Parameters<Vocabulary>[1],
  usual: { pixels?: number; magnitude?: number },
): Member {
  return member({ x, y, direction, magnitude_in_pixels: size, magnitude: size }, (input) => {
    const share = (input.magnitude ?? usual.magnitude ?? 0) / 1000;
    const scaled = share * (input.direction === "up" || input.direction === "down" ? height : width);
    const pixels = input.magnitude_in_pixels ?? (scaled || (usual.pixels ?? 0));
    return { type: "scroll", x: input.x, y: input.y, direction: input.direction, amount: pixels / NOTCH_PIXELS };
  });
}

const current: Vocabulary = (points, viewport) => {
  const at = { x: points.x, y: points.y };
  const clicking = (how: object) => member(at, (point) => ({ type: "click", ...point, ...how }));
  const keyPhase = (phase: "down" | "up") =>
    member({ key }, (input) => ({ type: "keyPress", keys: [input.key], phase }));
  return {
    click: clicking({}),
    double_click: clicking({ clicks: 2 }),
    triple_click: clicking({ clicks: 3 }),
    middle_click: clicking({ button: "middle" }),
    right_click: clicking({ button: "right" }),
    mouse_down: member(at, (point) => ({ type: "mouseDown", ...point })),
    mouse_up: member(at, (point) => ({ type: "mouseUp", ...point })),
    move: member(at, (point) => ({ type: "hover", ...point })),
    type: member({ text, press_enter: z.boolean().default(false) }, (input) => typing(input.text, input.press_enter)),
    scroll: scrolling(points, viewport, { pixels: 300 }),
    press_key: member({ key }, (input) => ({ type: "keyPress", keys: keysIn(input.key) })),
    key_down: keyPhase("down"),
    key_up: keyPhase("up"),
    hotkey: member({ keys: z.array(key).min(1).max(6) }, ({ keys }) => ({
      type: "keyPress",
      keys: keys.flatMap(keysIn),
    })),
    wait: member({ seconds: seconds(300).optional() }, ({ seconds: ms = 1000 }) => ({ type: "wait", ms })),
    take_screenshot: always(LOOK),
    ...sharedMembers(points),
  };
};

const legacy: Vocabulary = (points, viewport) => {
  const at = { x: points.x, y: points.y };
  const yes = z.boolean().default(true);
  return {
    open_web_browser: always(LOOK),
    search: always({ type: "goto", url: "https://www.google.com/" }),
    wait_5_seconds: always({ type: "wait", ms: 5000 }),
    click_at: member(at, (point) => ({ type: "click", ...point })),
    hover_at: member(at, (point) => ({ type: "hover", ...point })),
    type_text_at: member({ ...at, text, press_enter: yes, clear_before_typing: yes }, (input) => [
      { type: "click", x: input.x, y: input.y },
      ...(input.clear_before_typing ? CLEAR_FIELD : []),
      ...typing(input.text, input.press_enter),
    ]),
    key_combination: member({ keys: key }, ({ keys }) => ({ type: "keyPress", keys: keysIn(keys) })),
    scroll_document: member({ direction }, (input) => {
      return { type: "scroll", ...input, amount: (viewport.height * 0.8) / NOTCH_PIXELS };
    }),
    scroll_at: scrolling(points, viewport, { magnitude: 800 }),
    ...sharedMembers(points),
  };
};

export const geminiBrowser = functionToolset("google", "browser", current);
export const geminiLegacyBrowser = functionToolset("google", "legacy_browser", legacy);
