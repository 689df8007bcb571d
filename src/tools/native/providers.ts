import type { Tool } from "../tool.js";
import { anthropicBrowser, anthropicComputer, type AnthropicComputerOptions } from "./anthropic.js";
import { geminiBrowser, geminiLegacyBrowser } from "./gemini.js";
import { openAiComputer, openAiComputerPreview, tzafonComputer } from "./openai.js";
import { yutoriCore, yutoriExpanded, yutoriN1 } from "./yutori.js";

/** The tools that providers define and train their models on, for an agent's `tools`. */
export const providers = {
  anthropic: { tools: { computer: anthropicComputer, browser: anthropicBrowser } },
  openai: { tools: { computer: openAiComputer, computerUsePreview: openAiComputerPreview } },
  google: { toolsets: { browser: geminiBrowser, legacyBrowser: geminiLegacyBrowser } },
  tzafon: { tools: { computer: tzafonComputer } },
  yutori: { toolsets: { n1: yutoriN1, n15: yutoriCore, n15Expanded: yutoriExpanded } },
};

const BY_KIND: Record<string, () => Tool | Tool[]> = {
  browser_toolset_20260801: anthropicBrowser,
  browser_20260701: () => anthropicBrowser({ version: "20260701" }),
  computer: openAiComputer,
  computer_use_preview: openAiComputerPreview,
  computer_use: tzafonComputer,
  browser: geminiBrowser,
  legacy_browser: geminiLegacyBrowser,
  n1: yutoriN1,
  "browser_tools_core-20260403": yutoriCore,
  "browser_tools_expanded-20260403": yutoriExpanded,
};

/** The tools of a `nativeTools` kind, with default options. */
export function nativeToolsOf(kind: string): Tool[] {
  const version = kind.slice(-8) as AnthropicComputerOptions["version"];
  return [BY_KIND[kind]?.() ?? anthropicComputer({ version })].flat();
}
