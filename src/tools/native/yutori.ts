import { z } from "zod";
import { PageError } from "../../browser/cdp/errors.js";
import type { Target } from "../../loop/actions.js";
import { dragAlong } from "../computer.js";
import type { PointSchemas } from "../coordinates.js";
import { valueArgument } from "../fill.js";
import { keysIn, textArgument } from "../keyboard.js";
import { directionArgument as direction, notchesArgument } from "../scrolling.js";
import { refArgument, type Tool } from "../tool.js";
import { always, CLEAR_FIELD, functionToolset, member, modifiersIn, navigate, presses, seconds } from "./vocabulary.js";
import type { Member, Vocabulary } from "./vocabulary.js";

const words = z.string().min(1).max(500).optional();
/** n1 calls it `key_comb`, and n1.5 `key`. */
const keyFields = { key: words, key_comb: words };

function keysOf({ key, key_comb: combination = key }: { key?: string; key_comb?: string }): string {
  if (!combination) throw new PageError("Give key.");
  return combination;
}

function pointerMember({ pair }: PointSchemas, type: "click" | "hover", how: object = {}): Member {
  return member({ coordinates: pair.optional(), ref: refArgument.optional(), modifier: words }, (input) => {
    const target: Target | undefined = input.ref ? { ref: input.ref } : input.coordinates;
    if (!target) throw new PageError("Give coordinates.");
    return type === "hover" ? { type, ...target } : { type, ...target, ...how, modifiers: modifiersIn(input.modifier) };
  });
}

function sharedMembers(points: PointSchemas): Record<string, Member> {
  const { pair } = points;
  const flag = z.boolean().optional();
  return {
    left_click: pointerMember(points, "click"),
    right_click: pointerMember(points, "click", { button: "right" }),
    double_click: pointerMember(points, "click", { clicks: 2 }),
    triple_click: pointerMember(points, "click", { clicks: 3 }),
    drag: member({ start_coordinates: pair, coordinates: pair }, (input) =>
      dragAlong([input.start_coordinates, input.coordinates]),
    ),
    scroll: member({ coordinates: pair.optional(), direction, amount: notchesArgument.default(3) }, (input) => {
      return { type: "scroll", ...input.coordinates, direction: input.direction, amount: input.amount };
    }),
    type: member({ text: textArgument, clear_before_typing: flag, press_enter_after: flag }, (input) => [
      ...(input.clear_before_typing ? CLEAR_FIELD : []),
      { type: "type", text: input.text },
      ...(input.press_enter_after ? presses("Enter") : []),
    ]),
    key_press: member(keyFields, (input) => presses(keysOf(input))),
    goto_url: navigate,
    go_back: always({ type: "goto", url: "back" }),
    refresh: always({ type: "goto", url: "reload" }),
    wait: member({ duration: seconds(300).optional() }, ({ duration: ms = 2000 }) => ({ type: "wait", ms })),
  };
}

const n1: Vocabulary = (points) => ({ ...sharedMembers(points), hover: pointerMember(points, "hover") });

const core: Vocabulary = (points) => ({
  ...sharedMembers(points),
  middle_click: pointerMember(points, "click", { button: "middle" }),
  mouse_move: pointerMember(points, "hover"),
  mouse_down: member({ coordinates: points.pair.optional() }, (input) => ({ type: "mouseDown", ...input.coordinates })),
  mouse_up: member({ coordinates: points.pair.optional() }, (input) => ({ type: "mouseUp", ...input.coordinates })),
  hold_key: member({ ...keyFields, duration: seconds(300).optional() }, ({ duration: holdMs = 1000, ...input }) => {
    return { type: "keyPress", keys: keysIn(keysOf(input)), holdMs };
  }),
  go_forward: always({ type: "goto", url: "forward" }),
});

const expanded: Vocabulary = (points, viewport) => ({
  ...core(points, viewport),
  extract_elements: member({ filter: words }, ({ filter }) => ({
    type: "snapshot",
    filter: filter === "interactive" ? filter : "all",
  })),
  find: member({ text: words.unwrap() }, ({ text }) => ({ type: "find", query: text })),
  set_element_value: member({ ref: refArgument, value: valueArgument }, ({ ref, value }) => ({
    type: "type",
    ref,
    text: String(value),
  })),
  execute_js: member({ text: textArgument }, ({ text }) => ({ type: "evaluate", code: text })),
});

export const yutoriN1 = (): Tool[] => functionToolset("yutori", "n1", n1)();
export const yutoriCore = functionToolset("yutori", "browser_tools_core-20260403", core);
export const yutoriExpanded = functionToolset("yutori", "browser_tools_expanded-20260403", expanded);
