import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { PageError } from "../../browser/cdp/errors.js";
import type { BrowserAction, MouseButton, Point, Target } from "../../loop/actions.js";
import { checked } from "../../system/checked.js";
import type { PointSchemas } from "../coordinates.js";
import { valueArgument } from "../fill.js";
import { keysIn, textArgument } from "../keyboard.js";
import { dragBetween } from "../mouse.js";
import { scopeShape } from "../reading.js";
import { directionArgument, notchesArgument } from "../scrolling.js";
import { refArgument, type Tool } from "../tool.js";
import { always, combinedTool, member, modifiersIn, navigate, presses, seconds, typeText } from "./vocabulary.js";
import type { Member, Vocabulary } from "./vocabulary.js";

const COMPUTER_VERSIONS = ["20241022", "20250124", "20251124", "20260701", "20260801"] as const;
const BROWSER_VERSIONS = ["20260701", "20260801"] as const;
const NEWEST = "20260801";

export interface AnthropicComputerOptions {
  /** 20260801 is the toolset. @default "20260801" */
  version?: (typeof COMPUTER_VERSIONS)[number];
  /** From 20251124 on. @default true for the toolset, else false */
  enableZoom?: boolean;
}

export interface AnthropicBrowserOptions {
  /** @default "20260801" */
  version?: (typeof BROWSER_VERSIONS)[number];
  /** Lets the model run scripts in the page. Only for the toolset. @default false */
  javascript?: boolean;
}

const CLICKS: Record<string, { button?: MouseButton; clicks?: number }> = {
  left_click: {},
  right_click: { button: "right" },
  middle_click: { button: "middle" },
  double_click: { clicks: 2 },
  triple_click: { clicks: 3 },
};

const eachClick = (make: (how: (typeof CLICKS)[string]) => Member) =>
  Object.fromEntries(Object.entries(CLICKS).map(([name, how]) => [name, make(how)]));
const scrollShape = { scroll_direction: directionArgument, scroll_amount: notchesArgument.default(3) };

function anthropicTool(name: string, version: string, vocabulary: Vocabulary, purpose: string): Tool {
  const native = { provider: "anthropic", kind: `${name}${version === NEWEST ? "_toolset" : ""}_${version}` };
  const description = `${purpose} Durations are in seconds.`;
  return combinedTool({ name, description, native, coordinates: { type: "pixels" }, vocabulary, form: "action" });
}

function sharedMembers({ region }: PointSchemas, longestWait: number, zoom: boolean): Record<string, Member> {
  return {
    screenshot: always({ type: "screenshot" }),
    ...(zoom && { zoom: member({ region }, (input) => ({ type: "screenshot", ...input })) }),
    type: typeText,
    key: member({ text: textArgument, repeat: z.int().min(1).max(100).default(1) }, ({ text, repeat }) => {
      const chords = presses(text);
      return chords.length === 1
        ? chords.map((chord) => ({ ...chord, repeat }))
        : Array<BrowserAction[]>(repeat).fill(chords).flat();
    }),
    hold_key: member({ text: textArgument, duration: seconds(longestWait) }, ({ text, duration }) => {
      return { type: "keyPress", keys: keysIn(text), holdMs: duration };
    }),
    wait: member({ duration: seconds(longestWait) }, ({ duration }) => ({ type: "wait", ms: duration })),
  };
}

export function anthropicComputer(options: AnthropicComputerOptions = {}): Tool {
  const schema = z.strictObject({ version: z.enum(COMPUTER_VERSIONS).optional(), enableZoom: z.boolean().optional() });
  const { version = NEWEST, enableZoom = version === NEWEST } = checked(schema, options, "Anthropic's computer tool");
  if (enableZoom && version < "20251124")
    throw new UsageError(`computer_${version} has no zoom. It came with 20251124.`);
  const vocabulary = (points: PointSchemas) => {
    const { pair } = points;
    const [coordinate, text] = [pair.optional(), z.string().optional()];
    return {
      ...eachClick((how) =>
        member({ coordinate, text }, (input) => ({
          type: "click",
          ...input.coordinate,
          ...how,
          modifiers: modifiersIn(input.text),
        })),
      ),
      left_click_drag: member({ start_coordinate: coordinate, coordinate: pair, text }, (input) => {
        const modifiers = modifiersIn(input.text);
        if (input.start_coordinate) return { ...dragBetween(input.start_coordinate, input.coordinate), modifiers };
        // The oldest version drags from wherever the pointer is.
        return [{ type: "mouseDown" }, { type: "mouseUp", ...input.coordinate }];
      }),
      mouse_move: member({ coordinate: pair }, (input) => ({ type: "hover", ...input.coordinate })),
      left_mouse_down: member({ coordinate }, (input) => ({ type: "mouseDown", ...input.coordinate })),
      left_mouse_up: member({ coordinate }, (input) => ({ type: "mouseUp", ...input.coordinate })),
      scroll: member({ coordinate, ...scrollShape, text }, (input) => {
        const { scroll_direction: direction, scroll_amount: amount } = input;
        return { type: "scroll", ...input.coordinate, direction, amount, modifiers: modifiersIn(input.text) };
      }),
      cursor_position: always({ type: "cursorPosition" }),
      ...sharedMembers(points, 300, enableZoom),
    };
  };
  return anthropicTool("computer", version, vocabulary, "Use the mouse and keyboard on the page.");
}

export function anthropicBrowser(options: AnthropicBrowserOptions = {}): Tool {
  const schema = z.strictObject({ version: z.enum(BROWSER_VERSIONS).optional(), javascript: z.boolean().optional() });
  const { version = NEWEST, javascript = false } = checked(schema, options, "Anthropic's browser tool");
  if (javascript && version !== NEWEST) throw new UsageError(`Scripts are offered only with version ${NEWEST}.`);
  const vocabulary = (points: PointSchemas) => {
    const members = browserMembers(points);
    if (javascript)
      members.javascript_exec = member({ text: textArgument }, ({ text }) => ({ type: "evaluate", code: text }));
    return Object.fromEntries(Object.entries(members).map(([name, each]) => [name, withTabId(each)]));
  };
  return anthropicTool("browser", version, vocabulary, "Read and use the page, by refs or by points.");
}

function browserMembers(points: PointSchemas): Record<string, Member> {
  const target = z
    .object({
      type: z.enum(["ref", "coordinate"]),
      ref: refArgument.optional(),
      x: points.x.optional(),
      y: points.y.optional(),
    })
    .transform(({ ref, x, y }): Target => (ref === undefined ? pointOf({ x, y }) : { ref }));
  const [point, ref] = [target.transform(pointOf), target.transform(refOf)];
  const modifiers = z.string().optional();
  return {
    navigate,
    read_page: member({ ...scopeShape, ref: refArgument.optional() }, (input) => ({ type: "snapshot", ...input })),
    find: member({ query: z.string().min(1).max(500) }, ({ query }) => ({ type: "find", query })),
    get_page_text: member({ offset: z.int().min(0).optional() }, ({ offset }) => ({ type: "readText", offset })),
    ...eachClick((how) =>
      member({ target, modifiers }, (input) => ({
        type: "click",
        ...input.target,
        ...how,
        modifiers: modifiersIn(input.modifiers),
      })),
    ),
    hover: member({ target }, (input) => ({ type: "hover", ...input.target })),
    mouse_move: member({ target: point }, (input) => ({ type: "hover", ...input.target })),
    left_mouse_down: member({ target: point }, (input) => ({ type: "mouseDown", ...input.target })),
    left_mouse_up: member({ target: point }, (input) => ({ type: "mouseUp", ...input.target })),
    left_click_drag: member({ from: point, target: point }, (input) => dragBetween(input.from, input.target)),
    scroll: member({ target, ...scrollShape }, (input) => {
      return { type: "scroll", ...input.target, direction: input.scroll_direction, amount: input.scroll_amount };
    }),
    scroll_to: member({ target: ref }, (input) => ({ type: "scrollTo", ref: input.target })),
    form_input: member({ target: ref, value: valueArgument }, (input) => ({
      type: "type",
      ref: input.target,
      text: String(input.value),
    })),
    new_tab: always({ type: "newTab" }),
    list_tabs: always({ type: "listTabs" }),
    switch_tab: member({ tab_id: z.string() }, ({ tab_id: tabId }) => ({ type: "switchTab", tabId })),
    close_tab: member({ tab_id: z.string() }, ({ tab_id: tabId }) => ({ type: "closeTab", tabId })),
    ...sharedMembers(points, 30, true),
  };
}

function withTabId(inner: Member): Member {
  return {
    schema: inner.schema,
    lower(input) {
      const { tab_id: tabId } = input as { tab_id?: unknown };
      return inner.lower(input).map((action) => (typeof tabId === "string" ? { ...action, tabId } : action));
    },
  };
}

function pointOf({ x, y }: Partial<Point>): Point {
  if (x === undefined || y === undefined) throw new PageError("This target needs x and y.");
  return { x, y };
}

function refOf({ ref }: Target): string {
  if (ref === undefined) throw new PageError("This target needs a ref.");
  return ref;
}
