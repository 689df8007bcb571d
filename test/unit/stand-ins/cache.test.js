// The stand-in's model of Anthropic's prompt cache.
import assert from "node:assert/strict";
import { test } from "node:test";
import { add, all, drop, set } from "./edits.js";
import { stage } from "./scenes.js";
import { BREAKPOINT, marked, text, times } from "./wires.js";

// The prompt has 1,100 tokens of system text, 2 of page text and an image of 46 by 26 patches.
const [SYSTEM, WHOLE] = [1100, 1100 + 2 + 46 * 26];
const more = (count) =>
  add(
    "messages.0.content",
    times(count, () => text("four")),
  );

// Each case is the edit between two requests, and the tokens that the second reads, writes and leaves uncached.
for (const [title, edit, expected] of [
  ["the same prompt is read whole", all(), [WHOLE, 0, 0]],
  ["an entry is found among the last 20 blocks", more(19), [WHOLE, 19, 0]],
  ["an entry further back is not", more(20), [SYSTEM, WHOLE - SYSTEM + 20, 0]],
  ["entries are written only at breakpoints", drop("messages.0.content.1"), [SYSTEM, 2, 0]],
  ["what follows the last breakpoint is not cached", drop("cache_control"), [SYSTEM, 0, WHOLE - SYSTEM]],
  ["a change of tool_choice loses the messages", set("tool_choice", { type: "none" }), [SYSTEM, WHOLE - SYSTEM, 0]],
  ["a change of tools loses all", add("tools", [{ name: "ab", input_schema: { type: "object" } }]), [0, WHOLE + 12, 0]],
  ["nothing under the model's minimum is cached", set("model", "claude-haiku-4-5"), [0, 0, WHOLE]],
]) {
  test(`the cache: ${title}`, async (t) => {
    const { request, send } = await stage(t, "claude", () => "Hello", { cache: true });
    const system = [{ ...marked(), text: "four".repeat(SYSTEM) }];
    Object.assign(request, { tools: [], system, cache_control: BREAKPOINT });
    const tokens = ({ usage }) => [
      usage.cache_read_input_tokens,
      usage.cache_creation_input_tokens,
      usage.input_tokens,
    ];
    assert.deepEqual(tokens(await send()), [0, WHOLE, 0]);
    edit(request);
    assert.deepEqual(tokens(await send()), expected);
  });
}
