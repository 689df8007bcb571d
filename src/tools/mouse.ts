import { z } from "zod";
import { VIEWPORT } from "../browser/cdp-tab.js";
import { refArgument, tabArgument, tool, type Handler } from "./tool.js";

export const browserClick = tool({
  name: "browser_click",
  description:
    "Click an element by its ref, scrolling to it if need be. " +
    "Give x and y in screenshot pixels instead only for something that has no ref.",
  effect: "input",
  schema: z
    .strictObject({
      ref: refArgument.optional(),
      x: z.number().optional(),
      y: z.number().optional(),
      button: z.enum(["left", "right", "middle"]).optional(),
      num_clicks: z.int().min(1).max(3).optional(),
      modifiers: z.array(z.enum(["Alt", "Control", "Meta", "Shift"])).optional(),
      ...tabArgument,
    })
    .refine(({ ref, x, y }) => ref !== undefined || (x !== undefined && y !== undefined), "give ref, or both x and y"),
  toAction: ({ ref, x = 0, y = 0, button, num_clicks: clicks, modifiers, tab_id: tabId }) => ({
    type: "click",
    ...(ref === undefined ? { x, y } : { ref }),
    button,
    clicks,
    modifiers,
    tabId,
  }),
});

export const click: Handler<"click"> = async (action, context) => {
  const aim = await context.tab.inPage("aim", action);
  await context.perform(aim, () => context.tab.click(aim.x, aim.y, action));
  return `Clicked ${aim.control}.`;
};

export const browserScroll = tool({
  name: "browser_scroll",
  description: "Turn the mouse wheel over a point, by default the middle of the view.",
  effect: "input",
  schema: z.strictObject({
    direction: z.enum(["up", "down", "left", "right"]),
    amount: z.number().positive().max(1000).optional().describe("Notches of 120 pixels. Default 3; a screen is 6."),
    x: z.number().min(0).max(VIEWPORT.width).optional(),
    y: z.number().min(0).max(VIEWPORT.height).optional(),
    ...tabArgument,
  }),
  toAction: ({ amount = 3, tab_id: tabId, ...rest }) => ({ type: "scroll", ...rest, amount, tabId }),
});

export const scroll: Handler<"scroll"> = async (action, context) => {
  const { x = VIEWPORT.width / 2, y = VIEWPORT.height / 2, direction, amount } = action;
  await context.perform(undefined, () => context.tab.scroll(x, y, direction, amount));
  return `Turned the wheel ${direction} by ${amount * 120} pixels.`;
};
