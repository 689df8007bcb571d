import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { gesturesFor } from "../support/gestures.js";
import { inTurn, startModel } from "../support/model.js";
import { RULES } from "../support/providers/rules.js";

/** The headers of a JPEG of that size, which is all that is read of one. */
function jpeg(width = 1280, height = 720, padding = 0) {
  const bytes = Buffer.from("ffd8ffe000040000ffc0000b080000000001011100ffd9", "hex");
  bytes.writeUInt16BE(height, 13);
  bytes.writeUInt16BE(width, 15);
  return Buffer.concat([bytes, Buffer.alloc(padding)]).toString("base64");
}
const PNG = Buffer.from("89504e470d0a1a0a", "hex").toString("base64");
const DATA_URL = `data:image/jpeg;base64,${jpeg()}`;
const BREAKPOINT = { type: "ephemeral" };
const schema = () => ({ type: "object", properties: { note: { type: "string" } } });
const text = (words = "The page") => ({ type: "text", text: words });
const image = (...size) => ({
  type: "image",
  source: { type: "base64", media_type: "image/jpeg", data: jpeg(...size) },
});
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const openAi = ({ baseURL }) => new OpenAI({ baseURL, apiKey: "sk-test", maxRetries: 0 });

// For each protocol: a first request, how its SDK sends one, and how a reply and its results are added to one.
const WIRES = {
  anthropic: {
    open: (model, tools = [], more) => ({
      model,
      max_tokens: 100,
      system: [text("Work")],
      tools: [...tools, { name: "note", input_schema: schema() }],
      messages: [{ role: "user", content: [text(), image()] }],
      ...more,
    }),
    send({ url }, { headers, ...request }) {
      const client = new Anthropic({ baseURL: url, apiKey: "sk-test", maxRetries: 0 });
      return (request.betas ? client.beta : client).messages.create(request, { headers });
    },
    answer(request, { content }) {
      const tabs = [{ tab_id: "t1", title: "", url: "about:blank", active: true }];
      const state = { type: "browser_state", tabs, state_changes: [{ type: "tab_opened", tab_id: "t1" }] };
      const results = content
        .filter(({ type }) => type === "tool_use")
        .map(({ id, name, toolset_name }) => ({
          type: "tool_result",
          tool_use_id: id,
          toolset_name,
          content: name === "new_tab" ? [state] : [text("Done"), image()],
        }));
      request.messages.push({ role: "assistant", content }, { role: "user", content: [...results, text()] });
    },
  },
  responses: {
    open: (model, tools = [], more) => ({
      model,
      store: false,
      instructions: "Work",
      tools: [...tools, { type: "function", name: "note", strict: false, parameters: schema() }],
      input: [{ role: "user", content: "The page" }],
      ...more,
    }),
    send: (server, { bare, ...request }) => openAi(bare ? { baseURL: server.url } : server).responses.create(request),
    answer(request, { output }) {
      const resultOf = ({ type, call_id, pending_safety_checks: checks }) => ({
        type: `${type}_output`,
        call_id,
        output: type === "computer_call" ? { type: "computer_screenshot", image_url: DATA_URL } : "Done",
        acknowledged_safety_checks: checks,
      });
      request.input.push(...output, ...output.filter((item) => item.call_id).map(resultOf));
    },
  },
  gemini: {
    open: (model, tools = []) => ({
      model,
      config: { tools: [...tools, { functionDeclarations: [{ name: "note", parametersJsonSchema: schema() }] }] },
      contents: [{ role: "user", parts: [{ text: "The page" }] }],
    }),
    send({ url }, { extraBody, ...request }) {
      const client = new GoogleGenAI({ apiKey: "sk-test", vertexai: false, httpOptions: { baseUrl: url, extraBody } });
      return client.models.generateContent(request);
    },
    answer(request, { candidates: [{ content }], functionCalls }) {
      const parts = functionCalls.map(({ id, name, args }) => ({
        functionResponse: {
          id,
          name,
          response: { url: "about:blank", output: "Done", safety_acknowledgement: args.safety_decision && true },
          parts: [{ inlineData: { mimeType: "image/png", data: PNG } }],
        },
      }));
      const screenshot = { inlineData: { mimeType: "image/jpeg", data: jpeg() } };
      request.contents.push(content, { role: "user", parts: [...parts, screenshot] });
    },
  },
  chat: {
    open: (model, tools = [], more) => ({
      model,
      tools: [...tools, { type: "function", function: { name: "note", parameters: schema() } }],
      messages: [{ role: "user", content: "The page" }],
      ...more,
    }),
    send: (server, request) => openAi(server).chat.completions.create(request),
    answer(request, { choices: [{ message }] }) {
      const results = message.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "Done" }));
      request.messages.push(message, ...results, { role: "user", content: "The page" });
    },
  },
};

const display = { display_width: 1280, display_height: 720, environment: "browser" };
const computerUse = { computerUse: { environment: "ENVIRONMENT_BROWSER" } };
const sized = (type) => ({ type, name: "computer", display_width_px: 1280, display_height_px: 720 });
const beta = (...betas) => ({ betas });
const member = (name, toolset = "browser") => [name, {}, { native: true, toolset }];
const COMPUTER_SET = { type: "computer_toolset_20260801" };
const BROWSER_SET = { type: "browser_toolset_20260801" };

// A scene is a protocol, then a model, its native tools and further fields of the request.
const SCENES = {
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

async function stage(t, scene, brain, options) {
  const [protocol, ...opening] = SCENES[scene];
  const wire = WIRES[protocol];
  const server = await startModel(t, brain, options);
  const request = structuredClone(wire.open(...opening));
  const send = (sent = request) => wire.send(server, structuredClone(sent));
  return { server, request, send, step: async () => wire.answer(request, await send()) };
}

/** Words and two calls, the first with a safety check where the protocol has them. */
function twoCalls(view) {
  const { click, enter } = gesturesFor(view);
  return { text: "Next.", calls: [click(640, 360, { safety: "Sure?" }), enter()] };
}

const keyOf = (owner, key) => (Array.isArray(owner) && key < 0 ? owner.length + Number(key) : key);

/** Edits to a request, by dotted paths in which -1 is the last of a list. */
const editor = (apply) => (path, value) => (request) => {
  const keys = path.split(".");
  const owner = keys.slice(0, -1).reduce((parent, key) => parent[keyOf(parent, key)], request);
  apply(owner, keyOf(owner, keys.at(-1)), value);
};
const set = editor((owner, key, value) => (owner[key] = structuredClone(value)));
const drop = editor((owner, key) => (Array.isArray(owner) ? owner.splice(key, 1) : delete owner[key]));
const add = editor((owner, key, values) => owner[key].push(...values));
const change = editor((owner, key, mutate) => mutate(owner[key]));
const reverse = (path) => change(path, (list) => list.reverse());
const all =
  (...edits) =>
  (request) =>
    edits.forEach((edit) => edit(request));

const BROWSER = "anthropic-browser-toolset";
const COMPUTER = "anthropic-computer-toolset";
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
const marked = () => ({ ...text(), cache_control: BREAKPOINT });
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

// What a click at (640, 180) is in each native vocabulary.
const target = { type: "coordinate", x: 640, y: 180 };
const CLICKS = {
  "anthropic-computer": ["computer", { action: "left_click", coordinate: [640, 180] }],
  "anthropic-browser": ["browser", { action: "left_click", target }],
  [COMPUTER]: ["left_click", { coordinate: [640, 180] }],
  [BROWSER]: ["left_click", { target }],
  "openai-computer": ["computer", { actions: [{ type: "click", button: "left", x: 640, y: 180 }] }],
  "openai-preview": ["computer", { action: { type: "click", button: "left", x: 640, y: 180 } }],
  tzafon: ["computer", { action: { type: "click", button: "left", x: 500, y: 250 } }],
  gemini: ["click", { x: 500, y: 250, intent: "Click it" }],
  "gemini-legacy": ["click_at", { x: 500, y: 250 }],
  "yutori-n1": ["left_click", { coordinates: [500, 250] }],
  "yutori-n1.5": ["left_click", { coordinates: [500, 250] }],
};

for (const [kind, expected] of Object.entries(CLICKS)) {
  test(`${kind}: every gesture is a call that the request offers`, async (t) => {
    const { server, send, step } = await stage(t, kind, (view) => {
      const { click, type, enter, scroll, screenshot } = gesturesFor(view);
      return [click(640, 180, { safety: "Sure?" }), type("a", { x: 1, y: 1 }), enter(), scroll(1, 1), screenshot()];
    });
    await step();
    await send();
    const view = server.requests[1];
    assert.deepEqual([view.native[0], view.model, view.results.length], [kind, SCENES[kind][1], 5]);
    assert.deepEqual(gesturesFor(view).click(640, 180).slice(0, 2), expected);
    assert.deepEqual(view.acknowledged, /^(anthropic|yutori)/.test(kind) ? [] : ["Sure?"]);
  });
}

test("without a native tool, gestures use the function tools and their range of coordinates", () => {
  const click = (...tools) => gesturesFor({ native: [], tools }).click(640, 180);
  const fractions = { properties: { x: { maximum: 1 }, y: { maximum: 1 } } };
  assert.deepEqual(click({ name: "browser" }), [...CLICKS["anthropic-browser"], {}]);
  assert.deepEqual(click({ name: "computer_click", parameters: fractions }), [
    "computer_click",
    { x: 0.5, y: 0.25 },
    {},
  ]);
  assert.deepEqual(click(), ["browser_click", { x: 640, y: 180 }, {}]);
});

test("a native call that the request does not offer is a bug in the test", async (t) => {
  const native = (name, input = {}) => [name, input, { native: true }];
  for (const [scene, call] of [
    ["claude", native("computer")],
    ["anthropic-computer", native("computer", { action: "zoom" })],
    [BROWSER, member("javascript_exec")],
    ["gpt", native("computer")],
    ["gemini", native("click_at")],
    ["yutori-n1.5", native("hover")],
  ]) {
    const { send } = await stage(t, scene, () => [call]);
    await assert.rejects(send(), /Test bug/);
  }
});

test("the view has the page and the images when they come inside results", async (t) => {
  const { server, request, send, step } = await stage(t, BROWSER, twoCalls);
  await step();
  all(drop("messages.2.content.-1"), set(`${SECOND}.content.0.text`, "Receipt"))(request);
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
