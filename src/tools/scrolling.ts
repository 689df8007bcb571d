import { z } from "zod";
import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import { NOTCH_PIXELS } from "../browser/input/mouse.js";
import { aim } from "../browser/page/aiming.js";
import type { BrowserAction, ScrollDirection, Modifier, Point } from "../loop/actions.js";
import type { Handler } from "./handler.js";
import { refArgument, tabTool } from "./tool.js";

export const directionArgument = z.enum(["up", "down", "left", "right"]);
export const notchesArgument = z.number().positive().max(5000);
export const pixelsArgument = z.number().min(-600_000).max(600_000);

export const browserScroll = tabTool({
  name: "browser_scroll",
  description: "Turn the mouse wheel over a pane's ref or over a point, by default the middle of the view.",
  effect: "input",
  shape: ({ x, y }) => ({
    direction: directionArgument,
    amount: notchesArgument.optional().describe("Notches of 120 pixels. Default 3; a screen is 6."),
    ref: refArgument.optional(),
    x: x.optional(),
    y: y.optional(),
  }),
  toAction: ({ amount = 3, ...rest }) => ({ type: "scroll", ...rest, amount }),
});

export function wheelBy(
  across: number,
  down: number,
  where: Partial<Point> & { modifiers?: Modifier[] },
): BrowserAction {
  const turn = (pixels: number, direction: ScrollDirection): BrowserAction[] => {
    return pixels === 0 ? [] : [{ type: "scroll", ...where, direction, amount: Math.abs(pixels) / NOTCH_PIXELS }];
  };
  const [first, second] = [...turn(across, across < 0 ? "left" : "right"), ...turn(down, down < 0 ? "up" : "down")];
  if (!first) throw new PageError("Give scroll_x or scroll_y, in pixels.");
  return second ? { type: "batch", actions: [first, second] } : first;
}

export const scroll: Handler<"scroll"> = async (action, { tab, perform }) => {
  const { ref, direction, amount, modifiers } = action;
  const { x = tab.display.width / 2, y = tab.display.height / 2 } = ref
    ? await aim(tab.frames, { ref }, "point")
    : action;
  const frame = tab.frames.main;
  const before = await frame.call("watchScrolling", { x, y });
  await perform(undefined, () => tab.mouse.wheel({ x, y }, direction, amount, modifiers));
  const after = before && (await unlessChanged(frame.call("scrolledSoFar")));
  const moved = before && after ? Math.round(Math.abs(after.x - before.x) + Math.abs(after.y - before.y)) : undefined;
  if (moved) return `Scrolled ${direction} by ${moved} pixels.`;
  const turned = `Turned the wheel ${direction} by ${Math.round(amount * NOTCH_PIXELS)} pixels`;
  return moved === 0 ? `${turned}, but no pane scrolled: this one may be at its end.` : `${turned}.`;
};

export const browserScrollTo = tabTool({
  name: "browser_scroll_to",
  description: "Bring an element to the middle of the view.",
  effect: "input",
  shape: () => ({ ref: refArgument }),
  toAction: ({ ref }) => ({ type: "scrollTo", ref }),
});

export const scrollTo: Handler<"scrollTo"> = async ({ ref }, { tab, perform }) => {
  let control = "";
  await perform(undefined, async () => (control = await tab.frames.of(ref).call("scrollTo", ref)));
  return `${control} is in view.`;
};
