import { blocksOf, claude, extend } from "./anthropic-models.js";
import { defineRules } from "./rules.js";

const must = defineRules("anthropic", {
  "thinking-missing": "the thinking block that came with these tool calls must come back, before them",
  "thinking-modified": "invalid signature in thinking block",
  "thinking-prefix": "the thinking block is bound to a different conversation: what came before it has changed",
  "thinking-mode": "this model takes neither disabled thinking, nor budget_tokens, nor a forced tool_choice",
  "binding-beta": "thinking.block_binding needs its anthropic-beta header",
});

const sign = (model, prefix, thinking) => [model, prefix, extend(prefix, [model, thinking])].join(" ");

/** The digest of all that comes before each message, and last of the whole request. */
function prefixesOf({ model, tools = [], system, messages }) {
  if (!claude(model).bindsThinking) return Array(messages.length + 1).fill("unbound");
  const prefixes = [extend("", [tools, blocksOf(system)])];
  for (const { role, content } of messages) prefixes.push(extend(prefixes.at(-1), [role, blocksOf(content)]));
  return prefixes;
}

export function checkThinking({ body, memory }, betas) {
  const { type, budget_tokens: budget, block_binding: binding } = body.thinking ?? {};
  const forced = ["any", "tool"].includes(body.tool_choice?.type);
  if (claude(body.model).name === "opus-5-5") must("thinking-mode", type !== "disabled" && !budget && !forced);
  must("binding-beta", !binding || betas.includes("thinking-binding-controls-2026-08-01"));

  const prefixes = prefixesOf(body);
  for (const [index, { content }] of body.messages.entries()) {
    const blocks = blocksOf(content);
    const place = `messages.${index}`;
    for (const { thinking, signature = "" } of blocks.filter((block) => block.type === "thinking")) {
      const [model, prefix = ""] = signature.split(" ");
      must("thinking-modified", signature === sign(model, prefix, thinking), place);
      if (model === body.model && binding?.prefix_mismatch_behavior !== "drop_block")
        must("thinking-prefix", prefix === prefixes[index], place);
    }
    const issued = blocks.some((block) => block.type === "tool_use" && memory.has(block.id));
    must("thinking-missing", !issued || blocks[0].type === "thinking", place);
  }
}

/** The blocks that open a reply. Their text is empty, as it is when the service omits it. */
export function think(calls, { body, memory }) {
  if (body.thinking?.type === "disabled") return [];
  for (const { id } of calls) memory.set(id, true);
  return [{ type: "thinking", thinking: "", signature: sign(body.model, prefixesOf(body).at(-1), "") }];
}
