// OpenAI's computer tools, and Tzafon's, which is modelled on them.
import { z } from "zod";
import { PageError } from "../../browser/cdp/errors.js";
import type { Action, Point } from "../../loop/actions.js";
import { dragAlong } from "../computer.js";
import type { Coordinates, PointSchemas } from "../coordinates.js";
import { keysIn } from "../keyboard.js";
import { pixelsArgument, wheelBy } from "../scrolling.js";
import type { Native, Tool } from "../tool.js";
import { always, combinedTool, LOOK, member, modifiersIn, navigate, typeText, type Member } from "./vocabulary.js";

const keys = z.array(z.string().min(1)).max(6).optional();
const distance = pixelsArgument.default(0);

function openAiMembers({ x, y, point }: PointSchemas): Record<string, Member> {
  const button = z.enum(["left", "right", "wheel", "middle", "back", "forward"]).default("left");
  return {
    click: member({ x, y, button, keys }, ({ x, y, button, keys }) => {
      if (button === "back" || button === "forward") return { type: "goto", url: button };
      return { type: "click", x, y, button: button === "wheel" ? "middle" : button, modifiers: modifiersIn(keys) };
    }),
    double_click: member({ x, y, keys }, ({ keys, ...at }) => ({
      type: "doubleClick",
      ...at,
      modifiers: modifiersIn(keys),
    })),
    move: member({ x, y }, (at) => ({ type: "hover", ...at })),
    drag: member({ path: z.array(point).min(2).max(100), keys }, ({ path, keys }) => {
      return { ...dragAlong(path), modifiers: modifiersIn(keys) };
    }),
    scroll: member({ x: x.optional(), y: y.optional(), scroll_x: distance, scroll_y: distance, keys }, (input) => {
      return wheelBy(input.scroll_x, input.scroll_y, { x: input.x, y: input.y, modifiers: modifiersIn(input.keys) });
    }),
    keypress: member({ keys: keys.unwrap().min(1) }, (input) => ({
      type: "keyPress",
      keys: input.keys.flatMap(keysIn),
    })),
    type: typeText,
    wait: always({ type: "wait", ms: 1000 }),
    screenshot: always(LOOK),
  };
}

function tzafonMembers(points: PointSchemas): Record<string, Member> {
  const { x, y, point } = points;
  const [maybeX, maybeY] = [x.optional(), y.optional()];
  const key = member({ key: z.string().optional(), keys: z.union([keys.unwrap(), z.string()]).optional() }, (input) => {
    const pressed = [input.keys ?? input.key ?? []].flat().flatMap(keysIn);
    if (pressed.length === 0) throw new PageError("Give keys.");
    return { type: "keyPress", keys: pressed };
  });
  const words = z.string().optional();
  const end = member({ result: words, text: words, status: words }, ({ result, text, status }): Action => {
    const succeeded = status === undefined || /^(success|done|complete)/i.test(status);
    return { type: "terminate", status: succeeded ? "success" : "failure", result: result ?? text ?? "" };
  });
  return {
    ...openAiMembers(points),
    right_click: member({ x, y }, (at) => ({ type: "click", ...at, button: "right" })),
    triple_click: member({ x, y }, (at) => ({ type: "click", ...at, clicks: 3 })),
    drag: member(
      { path: z.array(point).min(2).optional(), x: maybeX, y: maybeY, end_x: maybeX, end_y: maybeY },
      (input) => {
        const path = input.path ?? [
          { x: input.x, y: input.y },
          { x: input.end_x, y: input.end_y },
        ];
        if (path.every((each): each is Point => each.x !== undefined && each.y !== undefined)) return dragAlong(path);
        throw new PageError("Give path, or x, y, end_x and end_y.");
      },
    ),
    hscroll: member({ x: maybeX, y: maybeY, scroll_x: distance }, ({ scroll_x: across, ...at }) =>
      wheelBy(across, 0, at),
    ),
    key,
    keypress: key,
    navigate,
    answer: end,
    done: end,
    terminate: end,
  };
}

function computer(native: Native, coordinates: Coordinates, vocabulary: typeof openAiMembers): Tool {
  const description = "Use the mouse and keyboard on the page. Scrolling is in pixels.";
  return combinedTool({ name: "computer", description, native, coordinates, vocabulary, form: "actions" });
}

export const openAiComputer = (): Tool =>
  computer({ provider: "openai", kind: "computer" }, { type: "pixels" }, openAiMembers);

export const openAiComputerPreview = (): Tool =>
  computer({ provider: "openai", kind: "computer_use_preview" }, { type: "pixels" }, openAiMembers);

export const tzafonComputer = (): Tool =>
  computer({ provider: "tzafon", kind: "computer_use" }, { type: "normalized", range: [0, 999] }, tzafonMembers);
