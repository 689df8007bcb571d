import { z } from "zod";
import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { ClickReport } from "../browser/in-page/click-guard.js";
import type { ClickOptions } from "../browser/input/mouse.js";
import { aim } from "../browser/page/aiming.js";
import type { Point, Target } from "../loop/actions.js";
import type { PointSchemas } from "./coordinates.js";
import type { ActionContext, Handler } from "./handler.js";
import { refArgument, tabTool } from "./tool.js";

export const buttonArgument = z.enum(["left", "right", "middle"]).optional();
export const clicksArgument = z.int().min(1).max(3).optional();

const targetShape = ({ x, y }: PointSchemas) => ({ ref: refArgument.optional(), x: x.optional(), y: y.optional() });

function targetOf({ ref, x, y }: { ref?: string; x?: number; y?: number }): Target {
  if (ref !== undefined) return { ref };
  if (x === undefined || y === undefined) throw new PageError("Give ref, or both x and y.");
  return { x, y };
}

export const browserClick = tabTool({
  name: "browser_click",
  description:
    "Click an element by its ref, scrolling to it if need be. " +
    "Give x and y on the screenshot instead only for something that has no ref.",
  effect: "input",
  shape: (points) => ({
    ...targetShape(points),
    button: buttonArgument,
    num_clicks: clicksArgument,
    modifiers: z.array(z.enum(["Alt", "Control", "Meta", "Shift"])).optional(),
  }),
  toAction: ({ button, num_clicks: clicks, modifiers, ...target }) => ({
    type: "click",
    ...targetOf(target),
    button,
    clicks,
    modifiers,
  }),
});

export const click: Handler<"click"> = async (action, context) => {
  const { ref, x = context.tab.mouse.position.x, y = context.tab.mouse.position.y, ...how } = action;
  const { control, slipped } = await clickOn({ ...targetOf({ ref, x, y }), ...how }, context);
  const caveat = " It moved or was covered before the button came up, so check that the click counted.";
  return { ok: true, control, text: `Clicked ${control}.${slipped ? caveat : ""}` };
};

export const doubleClick: Handler<"doubleClick"> = async (action, context) => {
  const { control } = await clickOn({ ...action, clicks: 2 }, context);
  return { ok: true, control, text: `Double-clicked ${control}.` };
};

export function wordsForClick({ button = "left", clicks = 1, modifiers = [] }: ClickOptions): string {
  const how = [...modifiers, ...(button === "left" ? [] : [`the ${button} button`])].join(" and ");
  return how || clicks > 1 ? `Click${clicks > 1 ? ` ${clicks} times` : ""}${how && ` with ${how}`} on` : "Press";
}

export async function clickOn(
  target: Target & ClickOptions,
  { tab, perform }: ActionContext,
  purpose: "press" | "open" = "press",
): Promise<ClickReport & { control: string }> {
  const { submits, ...aimed } = await aim(tab.frames, target, purpose);
  const { control } = aimed;
  const frame = tab.frames.of(target.ref);
  await perform({ ...aimed, ...(purpose === "press" && { submits }) }, (at) => tab.mouse.click(at, target), {
    words: wordsForClick(target),
    presses: target.clicks,
  });
  const report = target.ref === undefined ? {} : await unlessChanged(frame.call("takeClickReport"));
  if (!report?.intruder) return { ...report, control };
  throw new PageError(`${report.intruder} came in the way of ${control}, so nothing was clicked. Look again.`);
}

export const browserHover = tabTool({
  name: "browser_hover",
  description: "Rest the pointer on an element or a point, to open a menu or a tip.",
  effect: "input",
  shape: targetShape,
  toAction: (target) => ({ type: "hover", ...targetOf(target) }),
});

export const hover: Handler<"hover"> = async (action, { tab, perform }) => {
  const aimed = await aim(tab.frames, action, "point");
  await perform(undefined, () => tab.mouse.move(aimed));
  return `The pointer is on ${aimed.control}.`;
};

export const dragBetween = (from: Point, to: Point) =>
  ({ type: "drag", startX: from.x, startY: from.y, endX: to.x, endY: to.y }) as const;

export const browserDrag = tabTool({
  name: "browser_drag",
  description: "Drag from one point of the screenshot to another.",
  effect: "input",
  shape: ({ point }) => ({ from: point, to: point }),
  toAction: ({ from, to }) => dragBetween(from, to),
});

export const drag: Handler<"drag"> = async (action, { tab, perform }) => {
  const end = await aim(tab.frames, { x: action.endX, y: action.endY }, "point");
  const start = await aim(tab.frames, { x: action.startX, y: action.startY }, "press");
  const input = () => tab.mouse.drag([start, ...(action.via ?? []), end], action);
  const onto = end.guarded && !start.guarded ? await end.again?.() : undefined;
  await perform(onto ?? start, input, { words: onto ? `Drag ${start.control} to` : `Drag, to ${end.control},` });
  return `Dragged from ${start.control} to ${end.control}.`;
};

export const mouseDown: Handler<"mouseDown"> = async (action, { tab, perform }) => {
  const { x = tab.mouse.position.x, y = tab.mouse.position.y } = action;
  const aimed = await aim(tab.frames, { x, y }, "press");
  await perform(aimed, () => tab.mouse.press(aimed, action), { words: "Hold the mouse button down on" });
  return `Holding the button down on ${aimed.control}.`;
};

export const mouseUp: Handler<"mouseUp"> = async (action, { tab, perform }) => {
  const { x = tab.mouse.position.x, y = tab.mouse.position.y } = action;
  const aimed = await aim(tab.frames, { x, y }, "point");
  await perform(aimed, () => tab.mouse.release(aimed, action), { words: "Let the mouse button go on" });
  return `Let the button go on ${aimed.control}.`;
};

export const cursorPosition: Handler<"cursorPosition"> = async ({ range }, { tab }) => {
  const scaled = (pixels: number, size: number) =>
    range ? Number((range[0] + (pixels / size) * (range[1] - range[0])).toPrecision(4)) : Math.round(pixels);
  const { x, y } = tab.mouse.position;
  return `The pointer is at x ${scaled(x, tab.display.width)}, y ${scaled(y, tab.display.height)}.`;
};
