import { blocksOf } from "./anthropic-models.js";
import { TAB_MEMBERS } from "./anthropic-tools.js";
import { defineRules, hasOnly, isUnique } from "./rules.js";

const must = defineRules("anthropic", {
  "toolset-echo": "a tool_result must have the toolset_name of its tool_use",
  "error-content": "a tool_result with is_error must hold text, and only text",
  "not-executed": "after a failure, the toolset's later calls must be answered with is_error and the protocol string",
  "tool-reference": "a tool_reference must name a tool of the request",
  "reference-alone": "a tool_result with a tool_reference may hold nothing else",
  "tab-result": "the result of a tab member must be exactly one browser_state block",
  "tab-opened": "the result of new_tab must report tab_opened",
  "state-place": "browser_state may come once, in the result of a browser toolset member",
  "state-tabs": "tabs must be at most 100, each with a tab_id of its own, a title and a url",
  "state-active": "exactly one tab must be active",
  "state-changes": "state_changes must be left out, or list downloads and tabs that are in tabs",
  "state-strings": "a string in browser_state may have 4,096 characters, and no control characters",
});

const NOT_EXECUTED = {
  computer: "Not executed: an earlier computer action in this turn failed.",
  browser: "Not executed: an earlier action in this turn failed.",
};

export const textOf = ({ content }) =>
  blocksOf(content)
    .flatMap(({ text }) => text ?? [])
    .join("\n");

function checkState({ tabs, state_changes: changes }) {
  const isTab = (tab) =>
    hasOnly(tab, ["tab_id", "title", "url", "active"]) &&
    [tab.tab_id, tab.title, tab.url].every((value) => typeof value === "string");
  must("state-tabs", tabs?.length <= 100 && tabs.every(isTab) && isUnique(tabs.map((tab) => tab.tab_id)));
  must("state-active", tabs.length === 0 || tabs.filter(({ active }) => active).length === 1);
  const isChange = (change) =>
    change.type === "tab_opened"
      ? tabs.some((tab) => tab.tab_id === change.tab_id)
      : /^download_(started|completed|failed)$/.test(change.type) && change.download_id && change.url;
  must("state-changes", !changes || (changes.length > 0 && changes.every(isChange)));
  for (const value of [...tabs, ...(changes ?? [])].flatMap(Object.values))
    must("state-strings", typeof value !== "string" || (value.length <= 4096 && !/\p{Cc}/u.test(value)));
}

function checkSuccess(blocks, { name, toolset_name: toolset }) {
  const states = blocks.filter(({ type }) => type === "browser_state");
  must("state-place", states.length <= (toolset === "browser" ? 1 : 0), name);
  states.forEach(checkState);
  if (toolset !== "browser" || !TAB_MEMBERS.includes(name)) return;
  must("tab-result", blocks.length === 1 && states.length === 1, name);
  must("tab-opened", name !== "new_tab" || states[0].state_changes?.some(({ type }) => type === "tab_opened"));
}

/** Checks one turn's tool_result blocks against the tool_use blocks that they answer. */
export function checkResults(results, calls, declared) {
  const failed = new Set();
  for (const result of results) {
    const call = calls.find(({ id }) => id === result.tool_use_id);
    // A result without a call is refused by the rule of pairing.
    if (!call) continue;
    const toolset = call.toolset_name ?? undefined;
    const blocks = blocksOf(result.content);
    must("toolset-echo", (result.toolset_name ?? undefined) === toolset, call.name);
    if (failed.has(toolset))
      must("not-executed", result.is_error && textOf(result) === NOT_EXECUTED[toolset], call.name);
    if (result.is_error)
      must("error-content", textOf(result) && blocks.every(({ type }) => type === "text"), call.name);
    else checkSuccess(blocks, call);
    if (result.is_error && toolset) failed.add(toolset);
    const references = blocks.filter(({ type }) => type === "tool_reference");
    must("reference-alone", references.length === 0 || references.length === blocks.length, call.name);
    for (const { type, tool_name: name } of blocks)
      must("tool-reference", type !== "tool_reference" || declared.some((tool) => tool.name === name), name);
  }
}
