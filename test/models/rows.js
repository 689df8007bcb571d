import { providers, tools, toolsets } from "perdure";

const { anthropic, openai, google, tzafon, yutori } = providers;
const computer = (version, more) => () => [anthropic.tools.computer({ version, ...more })];
const browser = (version) => () => [anthropic.tools.browser({ version })];
const NO_ACCESS = { standIn: { nativeAccess: false }, refused: ["anthropic/native-access"] };

/** `native` is what the stand-in should find declared, and `refused` the rules that the row is meant to run into. */
// prettier-ignore
export const ROWS = [
  ["anthropic/claude-sonnet-5", "function tools", toolsets.browser],
  ["anthropic/claude-haiku-4-5", "computer_20250124", computer("20250124"), ["anthropic-computer"]],
  ["anthropic/claude-opus-4-6", "computer_20251124", computer("20251124", { enableZoom: true }), ["anthropic-computer"]],
  ["anthropic/claude-opus-5", "computer_20260701", computer("20260701", { enableZoom: true }), ["anthropic-computer"]],
  ["anthropic/claude-opus-5-5", "computer toolset", computer(), ["anthropic-computer-toolset"]],
  ["anthropic/claude-opus-5", "browser_20260701", browser("20260701"), ["anthropic-browser"]],
  ["anthropic/claude-fable-5-1", "browser toolset", browser(), ["anthropic-browser-toolset"]],
  ["anthropic/claude-sonnet-5", "browser toolset, without access", browser(), [], NO_ACCESS],
  ["openai/gpt-5.5", "function tools", toolsets.browser],
  ["openai/gpt-5.4", "computer", () => [openai.tools.computer()], ["openai-computer"]],
  ["openai/computer-use-preview", "preview", () => [openai.tools.computerUsePreview()], ["openai-preview"]],
  ["google/gemini-3.5-flash", "function tools", toolsets.mixed],
  ["google/gemini-3.8-flash", "current functions", google.toolsets.browser, ["gemini"]],
  ["google/gemini-2.5-computer-use-preview-10-2025", "legacy functions", google.toolsets.legacyBrowser, ["gemini-legacy"]],
  ["tzafon/tzafon.northstar-cua-fast", "computer", () => [tzafon.tools.computer()], ["tzafon"]],
  ["yutori/n1-latest", "n1", yutori.toolsets.n1, ["yutori-n1"]],
  ["yutori/n1.5-latest", "n1.5", yutori.toolsets.n15, ["yutori-n1.5"]],
  ["xai/grok-4.5", "function tools", () => [...toolsets.browser(), tools.browser.act()]],
  ["meta/muse-spark-1.1", "function tools", toolsets.computer],
  ["moonshot/kimi-k3", "its usual tools", () => undefined],
  ["openrouter/moonshotai/kimi-k3", "function tools", () => [...toolsets.mixed(), tools.browser.act()]],
  ["ollama/qwen3-vl:8b", "function tools", toolsets.browser, [], { standIn: { quirks: "ollama" } }],
  ["llamacpp/gemma", "function tools", toolsets.browser, [], { standIn: { quirks: "llamacpp" } }],
  ["vllm/Qwen/Qwen3-VL", "function tools", toolsets.computer],
].map(([model, kind, make, native = [], more]) => ({ name: `${model} with ${kind}`, model, make, native, ...more }));

export function toolsOf(name) {
  const list = ROWS.find((row) => row.name === name).make();
  return !list || list.some((tool) => tool.name === "browser_fill") ? list : [...list, tools.browser.fill()];
}
