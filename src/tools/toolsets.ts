import { z } from "zod";
import { checked } from "../system/checked.js";
import { batchOf } from "./batch.js";
import { computerTools, computerZoom } from "./computer.js";
import type { Coordinates } from "./coordinates.js";
import { browserReadFile, browserUpload } from "./files.js";
import { browserFill } from "./fill.js";
import { browserKey, browserType } from "./keyboard.js";
import { browserClick, browserDrag, browserHover } from "./mouse.js";
import { browserNavigate } from "./navigation.js";
import { browserAct } from "./plan.js";
import { browserFind, browserScreenshot, browserSnapshot, browserText } from "./reading.js";
import { browserEvaluate, playwrightTool } from "./scripts.js";
import { browserScroll, browserScrollTo } from "./scrolling.js";
import { browserExtract } from "./tables/extract.js";
import { browserQueryFile } from "./tables/query.js";
import { toolOptionsSchema, type Tool, type ToolFactory } from "./tool.js";
import { browserWaitFor } from "./waiting.js";
import { browserCloseTab, browserDialog, browserListTabs, browserNewTab, browserSwitchTab } from "./windows.js";
import { bashTool } from "./workspace/bash.js";
import { readTool } from "./workspace/read.js";

const browserTools = {
  snapshot: browserSnapshot,
  find: browserFind,
  click: browserClick,
  hover: browserHover,
  drag: browserDrag,
  fill: browserFill,
  scroll_to: browserScrollTo,
  scroll: browserScroll,
  type: browserType,
  key: browserKey,
  navigate: browserNavigate,
  screenshot: browserScreenshot,
  evaluate: browserEvaluate,
  wait_for: browserWaitFor,
  text: browserText,
  list_tabs: browserListTabs,
  new_tab: browserNewTab,
};

/** Every agent has these, whatever its `tools`: without them a dialog or a new tab would be a dead end, and a table would be retyped. */
export const builtInTools = {
  upload: browserUpload,
  read_file: browserReadFile,
  extract: browserExtract,
  query_file: browserQueryFile,
  dialog: browserDialog,
  switch_tab: browserSwitchTab,
  close_tab: browserCloseTab,
};

const allBrowserTools = { ...browserTools, ...builtInTools };

type CamelCase<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<Tail>}` : Name;

function inCamelCase<Family extends object>(
  family: Family,
): { [Name in keyof Family as CamelCase<Name>]: Family[Name] } {
  const camelCase = (name: string) => name.replace(/_(.)/, (_, letter: string) => letter.toUpperCase());
  const renamed = Object.entries(family).map(([name, factory]: [string, unknown]) => [camelCase(name), factory]);
  return Object.fromEntries(renamed) as ReturnType<typeof inCamelCase<Family>>;
}

/** A factory for each tool, such as `tools.browser.click()`. */
export const tools = {
  browser: {
    ...inCamelCase(allBrowserTools),
    act: browserAct,
    batch: batchOf("browser", allBrowserTools),
  },
  computer: {
    ...inCamelCase(computerTools),
    zoom: computerZoom,
    batch: batchOf("computer", { ...computerTools, zoom: computerZoom }),
  },
  playwright: playwrightTool,
  read: readTool,
  bash: bashTool,
};

/** The options of each factory in `toolsets`. */
export interface ToolsetOptions {
  /** Put before each name, as in `erp_browser_click`. @default none */
  namespace?: string;
  /** @default coordinates.pixels() */
  coordinates?: Coordinates;
}

const optionsSchema = z.strictObject({
  namespace: z.string().min(1).optional(),
  coordinates: toolOptionsSchema.shape.coordinates,
});

function toolset(...families: Record<string, ToolFactory>[]): (options?: ToolsetOptions) => Tool[] {
  return (options = {}) => {
    const { namespace, coordinates } = checked(optionsSchema, options, "The toolset");
    const members = families.flatMap((family) => Object.values(family)).map((factory) => factory({ coordinates }));
    return members.map((tool) => (namespace ? { ...tool, name: `${namespace}_${tool.name}` } : tool));
  };
}

/** Lists of tools: `browser` works by refs, `computer` by points, and `mixed` has both. */
export const toolsets = {
  browser: toolset(browserTools),
  computer: toolset(computerTools),
  mixed: toolset(browserTools, computerTools),
};
