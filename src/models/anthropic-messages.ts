import type Anthropic from "@anthropic-ai/sdk";
import { clip } from "../base/text.js";
import { spokenText, type AssistantTurn } from "./adapter.js";
import { mediaTypeOf, type ShownResult, type ShownTurn } from "./shown-turns.js";

export type Block = Anthropic.Beta.BetaContentBlockParam;
type Result = Anthropic.Beta.BetaToolResultBlockParam;

export const CACHED = { cache_control: { type: "ephemeral" } } as const;

const TAB_MEMBERS = new Set(["new_tab", "list_tabs", "switch_tab", "close_tab"]);
/** The text that each toolset's protocol requires for a skipped call. */
const NOT_EXECUTED: Record<string, string> = {
  computer: "Not executed: an earlier computer action in this turn failed.",
  browser: "Not executed: an earlier action in this turn failed.",
};

interface MessageForm {
  toolsets: string[];
  /** The server can clear only what is in a tool's result. */
  screenshotsInResults: boolean;
  /** Added tools are loaded by the result of the call that added them. */
  defers: boolean;
}

export function messagesOf(turns: (ShownTurn | AssistantTurn)[], form: MessageForm): Anthropic.Beta.BetaMessageParam[] {
  let previous: Block[] = [];
  return turns.map((turn, index) => {
    if (turn.role === "assistant") return { role: "assistant", content: (previous = assistantBlocks(turn, form)) };
    // A cache breakpoint looks back only 20 blocks, so the previous user turn keeps its breakpoint too.
    const loaders = turn.results.filter(({ adds }) => form.defers && adds);
    const joined = [...loaders.map(({ call, text }) => `The result of ${call.name}: ${text}`), turn.text].join("\n\n");
    const text: Block = { type: "text", text: joined, ...(index >= turns.length - 3 && CACHED) };
    return { role: "user", content: [...userBlocks(turn, previous, form), text] };
  });
}

function assistantBlocks(turn: AssistantTurn, { toolsets }: MessageForm): Block[] {
  const own = (turn.native?.items ?? []) as Block[];
  const isDeclared = (block: Block) =>
    block.type !== "tool_use" || !block.toolset_name || toolsets.includes(block.toolset_name);
  if (own.length > 0 && own.every(isDeclared)) return own;
  const text = spokenText(turn);
  return [
    ...(text ? [{ type: "text", text } as const] : []),
    ...turn.calls.map(({ id, name, input }): Block => {
      const { action, ...fields } = input as { action?: unknown };
      if (!toolsets.includes(name) || typeof action !== "string") return { type: "tool_use", id, name, input };
      return { type: "tool_use", id, name: action, input: fields, toolset_name: name };
    }),
  ];
}

function userBlocks(turn: ShownTurn, previous: Block[], { screenshotsInResults, defers }: MessageForm): Block[] {
  const uses = previous.filter((block) => block.type === "tool_use");
  const firstFailure = turn.results.findIndex(({ ok }) => !ok);
  const wasSkipped = ({ notRun }: ShownResult, index: number) => index > firstFailure && notRun;
  const blocks = turn.results.map((result, index): Result => {
    const { name = "", toolset_name: toolset } = uses[index] ?? {};
    const head = {
      type: "tool_result",
      tool_use_id: result.call.id,
      ...(toolset && { toolset_name: toolset }),
    } as const;
    if (!result.ok) {
      const content = (wasSkipped(result, index) && NOT_EXECUTED[toolset ?? ""]) || result.text;
      return { ...head, is_error: true, content };
    }
    // A result cannot hold both tool references and text, so its text follows the results.
    if (defers && result.adds)
      return { ...head, content: result.adds.map((tool) => ({ type: "tool_reference", tool_name: tool })) };
    if (toolset === "browser" && TAB_MEMBERS.has(name)) return { ...head, content: [browserState(turn, result, name)] };
    return {
      ...head,
      content: result.images.length > 0 ? [textBlock(result.text), ...result.images.map(imageBlock)] : result.text,
    };
  });
  const { screenshot, results } = turn;
  // Skip a screenshot that the last result already holds.
  if (!screenshot || results.at(-1)?.images.at(-1) === screenshot) return blocks;
  const last = blocks.at(-1);
  if (!screenshotsInResults || !last || last.is_error || typeof last.content !== "string")
    return [...blocks, imageBlock(screenshot)];
  return [...blocks.slice(0, -1), { ...last, content: [textBlock(last.content), imageBlock(screenshot)] }];
}

function browserState(
  { tabs = [] }: ShownTurn,
  { openedTab }: ShownResult,
  member: string,
): Anthropic.Beta.BetaBrowserStateBlockParam {
  const plain = (words: string) => clip(words.replace(/[\p{Cc}\u2028\u2029]/gu, " "), 4096).toWellFormed();
  const opened = member === "new_tab" && openedTab;
  return {
    type: "browser_state",
    tabs: tabs.map(({ id, title, url, active }) => ({
      tab_id: id,
      title: plain(title),
      url: plain(url),
      ...(active && { active }),
    })),
    ...(opened && { state_changes: [{ type: "tab_opened", tab_id: opened }] }),
  };
}

const textBlock = (text: string) => ({ type: "text", text }) as const;

function imageBlock(data: string): Anthropic.Beta.BetaImageBlockParam {
  return { type: "image", source: { type: "base64", media_type: mediaTypeOf(data), data } };
}
