import { checkOffered, defineRules, hasOnly, isSize, isUnique } from "./rules.js";

const must = defineRules("anthropic", {
  "tool-type": "the tool's type does not match any of the expected tags",
  "beta-header": "the tool's type needs its anthropic-beta header",
  "tool-model": "the model does not support this tool type",
  "native-access": "this API key does not have access to the tool type",
  "native-name": "the tool's name is fixed by its type",
  display: "display_width_px and display_height_px are required",
  zoom: "enable_zoom is not a field of this version",
  "tool-fields": "extra inputs are not permitted",
  "toolset-member": "configs names a member that the toolset does not have",
  "toolset-config": "a member's config takes only enabled and defer_loading",
  "toolset-deferral": "defer_loading must be the same on every enabled member",
  "all-deferred": "at least one tool must have defer_loading=false",
  "unique-tools": "tool names must be unique",
});

const COMMON = ["type", "name", "cache_control", "allowed_callers", "defer_loading", "input_examples", "strict"];
const SIZED = [...COMMON, "display_width_px", "display_height_px", "display_number"];
const TOOLSET = ["type", "configs", "cache_control"];
const SHARED_MEMBERS = [
  ...["left_click", "right_click", "middle_click", "double_click", "triple_click", "left_click_drag", "mouse_move"],
  ...["left_mouse_down", "left_mouse_up", "scroll", "type", "key", "hold_key", "wait", "zoom", "screenshot"],
];
const OFF_BY_DEFAULT = ["javascript_exec", "file_upload", "read_console", "read_network"];
export const TAB_MEMBERS = ["new_tab", "list_tabs", "switch_tab", "close_tab"];
const PAGE_MEMBERS = ["navigate", "read_page", "get_page_text", "find", "hover", "form_input", "scroll_to"];

/** A type without `models` goes with every model that takes toolsets. */
const NATIVE = {
  computer_20241022: { family: "computer", beta: "computer-use-2024-10-22", fields: SIZED, models: [] },
  computer_20250124: {
    family: "computer",
    beta: "computer-use-2025-01-24",
    fields: SIZED,
    models: ["sonnet-4-5", "haiku-4-5"],
  },
  computer_20251124: {
    family: "computer",
    beta: "computer-use-2025-11-24",
    fields: [...SIZED, "enable_zoom"],
    models: ["opus-4-5", "opus-4-6", "opus-4-7", "opus-4-8", "opus-5", "sonnet-4-6", "sonnet-5", "fable-5", "mythos-5"],
  },
  computer_20260701: {
    family: "computer",
    beta: "computer-use-2026-07-01",
    fields: [...COMMON, "display_number", "enable_zoom"],
    models: ["opus-4-8", "opus-5", "sonnet-5", "fable-5"],
  },
  browser_20260701: {
    family: "browser",
    beta: "browser-use-2026-07-01",
    fields: [...COMMON, "enable_javascript_exec"],
    models: ["opus-4-8", "opus-5", "sonnet-5"],
  },
  computer_toolset_20260801: { family: "computer", fields: TOOLSET, members: [...SHARED_MEMBERS, "cursor_position"] },
  browser_toolset_20260801: {
    family: "browser",
    fields: TOOLSET,
    members: [...SHARED_MEMBERS, ...PAGE_MEMBERS, ...TAB_MEMBERS, ...OFF_BY_DEFAULT],
  },
};

const enabledMembers = ({ type, configs }) =>
  NATIVE[type].members.filter((member) => configs?.[member]?.enabled ?? !OFF_BY_DEFAULT.includes(member));

/** Whether each thing that a tool offers is deferred: the tool itself, or a toolset's members. */
function deferrals(tool) {
  const parts = NATIVE[tool.type]?.members ? enabledMembers(tool).map((member) => tool.configs?.[member]) : [tool];
  return parts.map((part) => Boolean(part?.defer_loading));
}

function checkToolset(tool) {
  for (const [member, config] of Object.entries(tool.configs ?? {})) {
    must("toolset-member", NATIVE[tool.type].members.includes(member), member);
    must("toolset-config", typeof config === "object" && hasOnly(config ?? {}, ["enabled", "defer_loading"]), member);
  }
  must("toolset-deferral", new Set(deferrals(tool)).size <= 1, tool.type);
}

function checkNative(tool, { model, betas, nativeAccess }) {
  const { type } = tool;
  must("tool-type", type in NATIVE, type);
  const { family, beta, fields, models, members } = NATIVE[type];
  must("beta-header", !beta || betas.includes(beta), type);
  must("tool-model", models?.includes(model.name) ?? model.takesToolsets, type);
  must("native-access", nativeAccess || family !== "browser", type, { status: 403 });
  must("zoom", !("enable_zoom" in tool) || fields.includes("enable_zoom"), type);
  must("tool-fields", hasOnly(tool, fields), type);
  if (members) return checkToolset(tool);
  must("native-name", tool.name === family, type);
  if (fields.includes("display_width_px"))
    must("display", isSize(tool.display_width_px) && isSize(tool.display_height_px), type);
}

/** Checks the declarations, and returns the function tools and the kinds of native tool. */
export function readTools(declared, context) {
  const natives = declared.filter(({ type }) => /^(computer|browser)_/.test(type));
  for (const tool of natives) checkNative(tool, context);
  must("unique-tools", isUnique(declared.map(({ name, type }) => name ?? type)));
  must("all-deferred", declared.length === 0 || declared.flatMap(deferrals).includes(false));
  return {
    tools: declared
      .filter(({ type }) => (type ?? "custom") === "custom")
      .map(({ name, description, input_schema: parameters = {} }) => ({ name, description, parameters })),
    native: natives.map(({ type }) => `anthropic-${NATIVE[type].family}${NATIVE[type].members ? "-toolset" : ""}`),
  };
}

export function checkNativeCall(call, declared) {
  const offers = (tool) => {
    const { family, members } = NATIVE[tool.type] ?? {};
    if (members) return call.toolset === family && enabledMembers(tool).includes(call.name);
    const lacksZoom = call.input.action === "zoom" && family === "computer" && !tool.enable_zoom;
    return !call.toolset && call.name === family && !lacksZoom;
  };
  checkOffered(declared.some(offers), call);
}
