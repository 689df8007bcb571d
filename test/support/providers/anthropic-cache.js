// A model of the prefix cache. Entries never expire, and context_management is taken to clear nothing.
import { blocksOf, claude, extend, tokensOfImage, withInner } from "./anthropic-models.js";

const LOOKBACK = 20;

function tokensOf(block, model) {
  if (block.type === "image")
    return Math.min(tokensOfImage(Buffer.from(block.source.data, "base64")), model.imageTokens);
  if (block.type === "tool_result")
    return blocksOf(block.content).reduce((sum, each) => sum + tokensOf(each, model), 0);
  const text = block.text ?? block.thinking ?? JSON.stringify({ ...block, cache_control: undefined });
  return Math.ceil(text.length / 4);
}

/** Each prefix of the prompt that ends with a block, shortest first. */
function prefixesOf(body, model) {
  const prefixes = [];
  const add = (block, setting) => {
    const { digest, tokens } = prefixes.at(-1) ?? { digest: "", tokens: 0 };
    prefixes.push({
      digest: extend(digest, [block, setting]),
      tokens: tokens + tokensOf(block, model),
      breakpoint: withInner(block).some((each) => each.cache_control),
    });
  };
  for (const block of [...(body.tools ?? []), ...blocksOf(body.system)]) add(block);
  for (const { role, content } of body.messages)
    for (const block of blocksOf(content))
      add(block, [role, body.tool_choice, body.thinking, body.output_config?.effort]);
  if (body.cache_control) prefixes.at(-1).breakpoint = true;
  return prefixes;
}

/** Reads and writes the cache, and returns the tokens of the whole prompt, those read and those written. */
export function useCache({ body, memory }) {
  const model = claude(body.model);
  const prefixes = prefixesOf(body, model);
  const reached = prefixes.filter((_, index) =>
    prefixes.slice(index, index + LOOKBACK).some((each) => each.breakpoint),
  );
  const cached = reached.findLast(({ digest }) => memory.has(digest))?.tokens ?? 0;
  const entries = prefixes.filter(({ breakpoint, tokens }) => breakpoint && tokens >= model.cacheMinimum);
  for (const { digest } of entries) memory.set(digest, true);
  return { input: prefixes.at(-1).tokens, cached, written: (entries.at(-1)?.tokens ?? 0) - cached };
}
