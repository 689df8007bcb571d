// A first request for each model and native tool, and a stand-in to send it to.
import { gesturesFor } from "../../support/gestures.js";
import { startModel } from "../../support/model.js";
import { WIRES } from "./wires.js";

const display = { display_width: 1280, display_height: 720, environment: "browser" };
const computerUse = { computerUse: { environment: "ENVIRONMENT_BROWSER" } };
const sized = (type) => ({ type, name: "computer", display_width_px: 1280, display_height_px: 720 });
const beta = (...betas) => ({ betas });
export const member = (name, toolset = "browser") => [name, {}, { native: true, toolset }];
const COMPUTER_SET = { type: "computer_toolset_20260801" };
export const BROWSER_SET = { type: "browser_toolset_20260801" };
export const BROWSER = "anthropic-browser-toolset";
export const COMPUTER = "anthropic-computer-toolset";

// A scene is a protocol, then a model, its native tools and further fields of the request.
export const SCENES = {
  claude: ["anthropic", "claude-sonnet-5"],
  boundClaude: ["anthropic", "claude-opus-5-5"],
  haiku: ["anthropic", "claude-haiku-4-5-20251001", [sized("computer_20250124")], beta("computer-use-2025-01-24")],
  "anthropic-computer": ["anthropic", "claude-opus-5", [sized("computer_20251124")], beta("computer-use-2025-11-24")],
  "anthropic-browser": [
    "anthropic",
    "claude-opus-5",
    [{ type: "browser_20260701", name: "browser" }],
    beta("browser-use-2026-07-01"),
  ],
  "anthropic-computer-toolset": ["anthropic", "claude-sonnet-5-6", [COMPUTER_SET]],
  "anthropic-browser-toolset": ["anthropic", "claude-sonnet-5", [BROWSER_SET, COMPUTER_SET]],
  gpt: ["responses", "gpt-5.5"],
  grok: ["responses", "grok-4.5", [], { include: ["reasoning.encrypted_content"] }],
  muse: ["responses", "muse-spark-1.1"],
  "openai-computer": ["responses", "gpt-5.6-sol", [{ type: "computer" }]],
  "openai-preview": [
    "responses",
    "computer-use-preview",
    [{ type: "computer_use_preview", ...display }],
    { truncation: "auto" },
  ],
  tzafon: ["responses", "tzafon.northstar-cua-fast", [{ type: "computer_use", ...display }], { bare: true }],
  flash: ["gemini", "gemini-3.5-flash"],
  gemini: ["gemini", "gemini-3.8-flash", [computerUse]],
  "gemini-legacy": ["gemini", "gemini-2.5-computer-use-preview-10-2025", [computerUse]],
  local: ["chat", "local"],
  kimi: ["chat", "kimi-k3"],
  routedKimi: ["chat", "moonshotai/kimi-k3"],
  routed: ["chat", "qwen/qwen3-vl"],
  "yutori-n1": ["chat", "n1-latest"],
  "yutori-n1.5": ["chat", "n1.5-latest", [], { tool_set: "browser_tools_core-20260403" }],
};

export async function stage(t, scene, brain, options) {
  const [protocol, ...opening] = SCENES[scene];
  const wire = WIRES[protocol];
  const server = await startModel(t, brain, options);
  const request = structuredClone(wire.open(...opening));
  const send = (sent = request) => wire.send(server, structuredClone(sent));
  return { server, request, send, step: async () => wire.answer(request, await send()) };
}

/** Words and two calls, the first with a safety check where the protocol has them. */
export function twoCalls(view) {
  const { click, enter } = gesturesFor(view);
  return { text: "Next.", calls: [click(640, 360, { safety: "Sure?" }), enter()] };
}
