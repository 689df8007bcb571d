// What a brain is shown, and what it can answer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inTurn } from "../../support/model.js";
import { all, drop, set } from "./edits.js";
import { BROWSER, stage, twoCalls } from "./scenes.js";

test("the view has the page and the images when they come inside results", async (t) => {
  const { server, request, send, step } = await stage(t, BROWSER, twoCalls);
  await step();
  all(drop("messages.2.content.-1"), set("messages.2.content.1.content.0.text", "Receipt"))(request);
  await send();
  assert.deepEqual([server.requests[1].page, server.requests[1].images.length], ["Done\nReceipt", 2]);
});

for (const [scene, counts, declined] of [
  ["claude", /"input_tokens":200,"cache_read_input_tokens":700.*"output_tokens":5/, /"stop_reason":"refusal"/],
  ["gpt", /"input_tokens":900.*"cached_tokens":700.*"output_tokens":5/, /"refusal":"No"/],
  ["flash", /"promptTokenCount":900,"cachedContentTokenCount":700.*:2,"thoughtsTokenCount":3/, /"SAFETY"/],
  ["local", /"prompt_tokens":900,"completion_tokens":5.*"cached_tokens":700/, /"refusal":"No"/],
]) {
  test(`${scene}: a brain can set the usage, decline, and break off`, async (t) => {
    const usage = { input: 900, output: 5, cached: 700 };
    const { send } = await stage(t, scene, inTurn({ calls: [["note"]], usage }, { refusal: "No" }, { cut: true }));
    assert.match(JSON.stringify(await send()), counts);
    assert.match(JSON.stringify(await send()), declined);
    await assert.rejects(send(), (error) => error.status === undefined);
  });
}

test("llama.cpp gives object arguments and no ids, and answers 500 to arguments that it cannot parse", async (t) => {
  const { request, send, step } = await stage(t, "local", () => [["note", { note: "a" }]], { quirks: "llamacpp" });
  await step();
  assert.deepEqual(request.messages[1].tool_calls, [{ function: { name: "note", arguments: { note: "a" } } }]);
  set("messages.1.tool_calls.0.id", "c1")(request);
  await assert.rejects(send(), { status: 500 });
});
