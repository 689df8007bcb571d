// The stand-ins refuse what the providers refuse.
import assert from "node:assert/strict";
import { test } from "node:test";
import { RULES } from "../../support/providers/rules.js";
import { add, all, change, drop, reverse, set } from "./edits.js";
import { BROWSER, BROWSER_SET, COMPUTER, member, stage, twoCalls } from "./scenes.js";
import { BREAKPOINT, DATA_URL, image, jpeg, marked, schema, text, times } from "./wires.js";

const FIRST = "messages.2.content.0";
const SECOND = "messages.2.content.1";
const STATE = `${FIRST}.content.0`;
const DECLARED = "config.tools.-1.functionDeclarations";
const EXCLUDED = "config.tools.0.computerUse.excludedPredefinedFunctions";
const RESPONSE = "contents.2.parts.0.functionResponse";
const NOTE = "tools.0.function.parameters.properties.note";
const newTab = { brain: () => [member("new_tab")] };
const failing = (path, words) => all(set(`${path}.is_error`, true), set(`${path}.content`, words));
const skipped = (kind) => failing(SECOND, `Not executed: an earlier ${kind} in this turn failed.`);
const anthropicId = (id) => all(set("messages.1.content.2.id", id), set(`${FIRST}.tool_use_id`, id));
const responsesId = (id) => all(set("input.3.call_id", id), set("input.5.call_id", id));
const images = (count, ...size) =>
  add(
    "messages.2.content",
    times(count, () => image(...size)),
  );
const binding = set("thinking", { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } });
const toolImage = set("messages.2.content", [{ type: "image_url", image_url: { url: DATA_URL } }]);
// Google's SDK rewrites or rejects some schemas, so these go past it.
const rawDeclaration = (fields) => set("extraBody", { tools: [{ functionDeclarations: [{ name: "f", ...fields }] }] });

// Each case is a rule, a scene and the edit that breaks the rule in the scene's second request. `given` is an edit
// that comes first and must be accepted.
const CASES = [
  ["all/image-type", "claude", set("messages.0.content.1.source.media_type", "image/png")],
  ["all/user-at-ends", "claude", drop("messages.2")],
  ["all/tool-name", "local", set("tools.0.function.name", "a.b")],
  ["all/tool-name", "flash", set(`${DECLARED}.0.name`, "1a"), { given: set(`${DECLARED}.0.name`, "a.b") }],
  ["all/tool-schema", "claude", set("tools.0.input_schema.anyOf", [schema()])],
  ["all/empty-turn", "local", set("messages.0.content", " ")],
  ["all/surrogate", "local", set("messages.2.content", "\ud83d")],
  ["all/pairing", "claude", drop(SECOND)],
  ["all/pairing", "claude", change("messages.2.content", (list) => list.unshift(...list.splice(1, 1)))],
  ["all/pairing", "openai-computer", drop("input.-1")],
  ["all/pairing", "openai-computer", change("input", (list) => list.push(list.at(-1)))],
  ["all/pairing", "gemini", drop("contents.2.parts.1")],
  ["all/pairing", "local", drop("messages.3")],

  ["anthropic/bearer", "claude", set("headers", { authorization: null, "x-api-key": "sk-test" }), { status: 401 }],
  ["anthropic/version", "claude", set("headers", { "anthropic-version": "2023-06-01" })],
  ["anthropic/request-size", "claude", (request) => (request.system = "x".repeat(2 ** 25)), { status: 413 }],
  ["anthropic/max-tokens", "claude", drop("max_tokens")],
  ["anthropic/sampling", "claude", set("temperature", 0)],
  [
    "anthropic/context-beta",
    "claude",
    set("betas", []),
    { given: all(set("context_management", { edits: [] }), set("betas", ["context-management-2025-06-27"])) },
  ],
  ["anthropic/breakpoints", "claude", set("cache_control", BREAKPOINT), { given: add("system", times(4, marked)) }],
  ["anthropic/thinking-breakpoint", "claude", set("messages.1.content.0.cache_control", BREAKPOINT)],
  ["anthropic/empty-text", "claude", set(`${FIRST}.content.0.text`, " ")],
  ["anthropic/results-first", "claude", reverse("messages.2.content")],
  ["anthropic/call-id", "claude", anthropicId("functions.note:0"), { given: anthropicId("functions_note-0") }],
  ["anthropic/unique-calls", "claude", change("messages", (list) => list.push(list[1], list[2]))],
  ["anthropic/image-bytes", "claude", (request) => images(1, 10, 10, 8e6)(request)],
  ["anthropic/image-size", COMPUTER, set(`${FIRST}.content.1`, image(2577, 100)), { given: images(1, 4000, 4000) }],
  ["anthropic/image-size", COMPUTER, set(`${FIRST}.content.1`, image(2000, 2000))],
  [
    "anthropic/image-size",
    "haiku",
    set("messages.2.content.-1.transformations", { oversized_image: "error" }),
    { given: images(1, 1920, 1080) },
  ],
  ["anthropic/image-count", "haiku", images(1), { given: images(97) }],
  ["anthropic/image-count", "claude", images(1), { given: images(597) }],
  ["anthropic/many-images", "claude", images(1), { given: images(17, 2001, 100) }],

  ["anthropic/tool-type", COMPUTER, set("tools.0.type", "computer_toolset_20270101")],
  ["anthropic/beta-header", "anthropic-computer", set("betas", ["computer-use-2025-01-24"])],
  ["anthropic/beta-header", "anthropic-browser", drop("betas")],
  ["anthropic/tool-model", "anthropic-computer", set("model", "claude-opus-5-5")],
  ["anthropic/tool-model", "anthropic-browser", set("model", "claude-fable-5")],
  ["anthropic/tool-model", "haiku", set("model", "claude-sonnet-5")],
  ["anthropic/tool-model", BROWSER, set("model", "claude-opus-4-7"), { given: set("model", "claude-opus-4-8") }],
  ["anthropic/native-access", COMPUTER, add("tools", [BROWSER_SET]), { status: 403, options: { nativeAccess: false } }],
  ["anthropic/native-name", "anthropic-computer", set("tools.0.name", "screen")],
  ["anthropic/display", "anthropic-computer", drop("tools.0.display_height_px")],
  ["anthropic/zoom", "haiku", set("tools.0.enable_zoom", true)],
  [
    "anthropic/tool-fields",
    "anthropic-computer",
    set("tools.0.configs", {}),
    { given: set("tools.0.enable_zoom", true) },
  ],
  ["anthropic/tool-fields", "anthropic-browser", set("tools.0.display_width_px", 1280)],
  ["anthropic/tool-fields", BROWSER, set("tools.0.name", "browser")],
  [
    "anthropic/toolset-member",
    BROWSER,
    set("tools.1.configs", { find: {} }),
    { given: set("tools.0.configs", { find: {} }) },
  ],
  ["anthropic/toolset-config", BROWSER, set("tools.0.configs", { zoom: false })],
  ["anthropic/toolset-deferral", BROWSER, set("tools.0.configs", { zoom: { defer_loading: true } })],
  [
    "anthropic/all-deferred",
    "haiku",
    set("tools.0.defer_loading", true),
    { given: set("tools.1.defer_loading", true) },
  ],
  ["anthropic/unique-tools", "anthropic-computer", set("tools.1.name", "computer")],

  ["anthropic/toolset-echo", BROWSER, drop(`${FIRST}.toolset_name`)],
  ["anthropic/toolset-echo", "claude", set(`${FIRST}.toolset_name`, "browser")],
  ["anthropic/error-content", "claude", set(`${FIRST}.is_error`, true)],
  ["anthropic/error-content", "claude", failing(FIRST, []), { given: failing(FIRST, "No") }],
  ["anthropic/not-executed", BROWSER, failing(FIRST, "No")],
  [
    "anthropic/not-executed",
    BROWSER,
    skipped("computer action"),
    { given: all(failing(FIRST, "No"), skipped("action")) },
  ],
  [
    "anthropic/not-executed",
    COMPUTER,
    skipped("action"),
    { given: all(failing(FIRST, "No"), skipped("computer action")) },
  ],
  [
    "anthropic/tool-reference",
    "claude",
    set(`${STATE}.tool_name`, "other"),
    { given: set(`${FIRST}.content`, [{ type: "tool_reference", tool_name: "note" }]) },
  ],
  [
    "anthropic/reference-alone",
    "claude",
    add(`${FIRST}.content`, [text()]),
    { given: set(`${FIRST}.content`, [{ type: "tool_reference", tool_name: "note" }]) },
  ],
  ["anthropic/tab-result", BROWSER, add(`${FIRST}.content`, [text()]), newTab],
  ["anthropic/tab-opened", BROWSER, drop(`${STATE}.state_changes`), newTab],
  ["anthropic/state-place", COMPUTER, add(`${FIRST}.content`, [{ type: "browser_state", tabs: [] }])],
  ["anthropic/state-tabs", BROWSER, drop(`${STATE}.tabs.0.title`), newTab],
  [
    "anthropic/state-tabs",
    BROWSER,
    add(
      `${STATE}.tabs`,
      times(100, (n) => ({ tab_id: `${n}`, title: "", url: "" })),
    ),
    newTab,
  ],
  ["anthropic/state-active", BROWSER, drop(`${STATE}.tabs.0.active`), newTab],
  ["anthropic/state-changes", BROWSER, set(`${STATE}.state_changes`, []), newTab],
  ["anthropic/state-changes", BROWSER, set(`${STATE}.state_changes.0.tab_id`, "t2"), newTab],
  ["anthropic/state-strings", BROWSER, set(`${STATE}.tabs.0.title`, "a\nb"), newTab],
  ["anthropic/state-strings", BROWSER, set(`${STATE}.tabs.0.url`, "a".repeat(4097)), newTab],

  ["anthropic/thinking-missing", "claude", drop("messages.1.content.0")],
  [
    "anthropic/thinking-modified",
    "claude",
    set("messages.1.content.0.thinking", "Hm"),
    { given: drop("messages.0.content.1") },
  ],
  [
    "anthropic/thinking-prefix",
    "boundClaude",
    drop("messages.0.content.1"),
    { given: set("system.0", { ...marked(), text: "Work" }) },
  ],
  ["anthropic/thinking-prefix", "boundClaude", set("system", "Rest"), { given: set("system", "Work") }],
  ["anthropic/thinking-prefix", "boundClaude", set("tools.0.name", "other")],
  ["anthropic/thinking-mode", "boundClaude", set("tool_choice", { type: "any" })],
  [
    "anthropic/binding-beta",
    "boundClaude",
    set("betas", []),
    { given: all(binding, set("betas", ["thinking-binding-controls-2026-08-01"]), set("system", "Rest")) },
  ],

  // The input is the page, reasoning, a message, two calls and their two outputs.
  ["responses/path", "gpt", set("bare", true), { status: 404 }],
  ["responses/tool-type", "grok", add("tools", [{ type: "computer" }])],
  ["responses/tool-type", "muse", add("tools", [{ type: "computer" }])],
  ["responses/tool-type", "tzafon", set("tools.0.type", "computer_use_preview")],
  ["responses/tool-model", "openai-computer", set("model", "gpt-5.2")],
  ["responses/tool-model", "openai-preview", set("model", "gpt-5.4")],
  ["responses/tool-fields", "openai-computer", set("tools.0.display_width", 1280)],
  ["responses/display", "openai-preview", drop("tools.0.environment")],
  ["responses/display", "tzafon", drop("tools.0.display_width")],
  ["responses/truncation", "openai-preview", drop("truncation")],
  ["responses/strict", "gpt", set("tools.0.strict", true)],
  ["responses/include", "muse", set("include", ["reasoning.encrypted_content"])],
  ["responses/previous-response", "grok", set("previous_response_id", "resp_0")],
  ["responses/call-id", "gpt", responsesId("c".repeat(65)), { given: responsesId("c".repeat(64)) }],
  ["responses/output-type", "openai-computer", set("input.-1.type", "function_call_output")],
  [
    "responses/output-fields",
    "openai-computer",
    set("input.-1.error", "No"),
    { given: set("input.-1.output.detail", "original") },
  ],
  ["responses/screenshot", "openai-computer", set("input.-1.output.type", "input_image")],
  [
    "responses/screenshot",
    "tzafon",
    drop("input.-1.output.image_url"),
    { given: set("input.-1.output.type", "input_image") },
  ],
  [
    "responses/safety-pending",
    "openai-computer",
    drop("input.5.acknowledged_safety_checks"),
    { given: drop("input.3.pending_safety_checks") },
  ],
  ["responses/safety-unknown", "openai-preview", set("input.6.acknowledged_safety_checks", [{ id: "sc_0" }])],
  ["responses/reasoning-content", "gpt", drop("input.1.encrypted_content")],
  ["responses/reasoning-content", "gpt", set("model", "grok-4.5")],
  ["responses/reasoning-follower", "gpt", drop("input.2")],
  ["responses/reasoning-missing", "grok", drop("input.1")],
  ["responses/phase", "gpt", drop("input.2.phase")],

  ["gemini/tool-model", "gemini", set("model", "gemini-2.5-flash")],
  ["gemini/environment", "gemini", set("config.tools.0.computerUse.environment", "browser")],
  ["gemini/excluded-name", "gemini", set(EXCLUDED, ["zoom"]), { given: set(EXCLUDED, ["hotkey"]) }],
  ["gemini/excluded-name", "gemini-legacy", set(EXCLUDED, ["hotkey"]), { given: set(EXCLUDED, ["search"]) }],
  [
    "gemini/predefined-name",
    "gemini",
    drop(EXCLUDED),
    { given: all(set(EXCLUDED, ["wait"]), set(`${DECLARED}.0.name`, "wait")) },
  ],
  ["gemini/unique-tools", "flash", add(DECLARED, [{ name: "note" }])],
  ["gemini/one-schema", "flash", rawDeclaration({ parameters: schema(), parametersJsonSchema: schema() })],
  [
    "gemini/schema-subset",
    "flash",
    rawDeclaration({ parameters: { ...schema(), additionalProperties: false } }),
    { given: rawDeclaration({ parameters: schema() }) },
  ],
  [
    "gemini/signature-missing",
    "flash",
    drop("contents.1.parts.1.thoughtSignature"),
    { given: set("contents.1.parts.1.thoughtSignature", "skip_thought_signature_validator") },
  ],
  ["gemini/signature-invalid", "flash", set("contents.1.parts.1.thoughtSignature", "b3RoZXI=")],
  ["gemini/call-id", "gemini", drop(`${RESPONSE}.id`)],
  [
    "gemini/call-id",
    "gemini-legacy",
    all(set("contents.1.parts.1.functionCall.id", "c1"), set(`${RESPONSE}.id`, "c1")),
  ],
  ["gemini/url", "gemini", drop(`${RESPONSE}.response.url`)],
  ["gemini/png", "gemini", set(`${RESPONSE}.parts.0.inlineData`, { mimeType: "image/jpeg", data: jpeg() })],
  [
    "gemini/safety",
    "gemini-legacy",
    drop(`${RESPONSE}.response.safety_acknowledgement`),
    { given: set(`${RESPONSE}.response.safety_acknowledgement`, "true") },
  ],

  ["chat/empty-tools", "local", set("tools", []), { given: drop("tools") }],
  ["chat/tool-text", "local", toolImage, { given: set("messages.2.content", [text()]) }],
  ["chat/tool-text", "yutori-n1", set("model", "local"), { given: toolImage }],
  ["chat/tool-text", "routed", set("model", "local"), { given: toolImage }],
  ["chat/results-first", "local", change("messages", (list) => list.splice(2, 0, list.pop()))],
  ["chat/call-id", "local", drop("messages.1.tool_calls.0.id")],
  ["chat/arguments", "local", set("messages.1.tool_calls.0.function.arguments", '{"cut')],
  ["chat/arguments", "local", set("messages.1.tool_calls.0.function.arguments", {})],
  [
    "chat/moonshot-size",
    "kimi",
    set(`${NOTE}.description`, "é".repeat(7500)),
    { given: set(`${NOTE}.description`, "e".repeat(14_000)) },
  ],
  ["chat/moonshot-type", "routedKimi", set(NOTE, { type: "array", items: { properties: { kind: { const: "a" } } } })],
  ["chat/moonshot-any-of", "kimi", set(`${NOTE}.type`, "object"), { given: set(NOTE, { anyOf: [schema()] }) }],
  ["chat/reasoning-content", "kimi", drop("messages.1.reasoning_content")],
  ["chat/reasoning-details", "routed", drop("messages.1.reasoning_details")],
  ["chat/yutori-fixed", "yutori-n1", set("disable_tools", ["drag"])],
  ["chat/yutori-tool-set", "yutori-n1.5", set("tool_set", "browser_tools_core")],
  ["chat/yutori-disable", "yutori-n1.5", set("disable_tools", ["hover"])],
  [
    "chat/yutori-name",
    "yutori-n1.5",
    drop("disable_tools"),
    { given: all(set("disable_tools", ["wait"]), set("tools.0.function.name", "wait")) },
  ],
];

for (const [rule, scene, breakIt, { given, brain = twoCalls, options, status = 400 } = {}] of CASES) {
  test(`${rule} is enforced (${scene})`, async (t) => {
    const { server, request, send, step } = await stage(t, scene, brain, options);
    await step();
    given?.(request);
    await send();
    breakIt(request);
    await assert.rejects(send(), (error) => error.status === status && error.message.includes(server.refusals[0]));
    assert.deepEqual(server.broken, [rule]);
  });
}

test("every rule has a case", () => {
  assert.deepEqual([...new Set(CASES.map(([rule]) => rule))].sort(), RULES.toSorted());
});

test("another model's calls are accepted without its reasoning", async (t) => {
  const foreign = {
    boundClaude: all(drop("messages.1.content.0"), set("model", "claude-fable-5-1")),
    gpt: all(drop("input.1"), set("model", "gpt-5.4")),
    kimi: all(drop("messages.1.reasoning_content"), set("model", "kimi-k2")),
  };
  for (const [scene, edit] of Object.entries(foreign)) {
    const { request, send, step } = await stage(t, scene, twoCalls);
    await step();
    edit(request);
    await send();
  }
});

test("a stored response can be continued by its id", async (t) => {
  const { server, request, send } = await stage(t, "grok", () => "Hello");
  const { id } = await send({ ...request, store: true });
  await send({ ...request, previous_response_id: id });
  assert.equal(server.requests[1].turns.length, 3);
});
