import { useCache } from "./anthropic-cache.js";
import { blocksOf, claude, tokensOfImage, withInner } from "./anthropic-models.js";
import { checkResults, textOf } from "./anthropic-results.js";
import { checkThinking, think } from "./anthropic-thinking.js";
import { checkNativeCall, readTools } from "./anthropic-tools.js";
import { turnFor } from "./conversation.js";
import { decodeImage, sizeOf } from "./images.js";
import { bearer } from "./openai-style.js";
import { defineRules, isSize, isUnique } from "./rules.js";

const VERSION = "2026-10-21";
const MEGABYTE = 1024 * 1024;

const must = defineRules("anthropic", {
  bearer: "the key must be sent as Authorization: Bearer",
  version: `anthropic-version must be ${VERSION}`,
  "request-size": "the request exceeds 32 MB",
  "max-tokens": "max_tokens is required",
  sampling: "temperature, top_p and top_k are not accepted",
  "context-beta": "context_management needs its anthropic-beta header",
  breakpoints: "a maximum of 4 blocks with cache_control may be provided",
  "thinking-breakpoint": "a thinking block cannot have cache_control",
  "empty-text": "text content blocks must contain non-whitespace text",
  "results-first": "tool results must come first in their message",
  "call-id": "a tool_use id must match ^[a-zA-Z0-9_-]+$",
  "unique-calls": "tool_use ids must be unique",
  "image-bytes": "the image exceeds 10 MB",
  "image-size": "the image exceeds the model's maximum size",
  "image-count": "the request has too many images",
  "many-images": "an image exceeds 2000 pixels, the maximum for requests with more than 20 images",
});

const ERROR_TYPES = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  500: "api_error",
  504: "timeout_error",
  529: "overloaded_error",
};

function checkEnvelope({ body, headers, length }, betas) {
  must("bearer", bearer(headers), undefined, { status: 401 });
  must("version", headers["anthropic-version"] === VERSION);
  must("request-size", length <= 32 * MEGABYTE, undefined, { status: 413 });
  must("max-tokens", isSize(body.max_tokens));
  must("sampling", !["temperature", "top_p", "top_k"].some((name) => name in body));
  must("context-beta", !body.context_management || betas.includes("context-management-2025-06-27"));
}

function checkBlocks(body) {
  const contents = [body.system, ...body.messages.map(({ content }) => content)];
  const blocks = contents.flatMap((content) => blocksOf(content)).flatMap(withInner);
  must("breakpoints", [body, ...(body.tools ?? []), ...blocks].filter((each) => each.cache_control).length <= 4);
  for (const block of blocks) {
    if (block.type === "text") must("empty-text", block.text.trim());
    if (block.type === "thinking") must("thinking-breakpoint", !block.cache_control);
    if (block.type === "tool_use") must("call-id", /^[\w-]+$/.test(block.id ?? ""), block.id);
  }
  must("unique-calls", isUnique(blocks.filter(({ type }) => type === "tool_use").map(({ id }) => id)));
}

const longEdge = (bytes) => Math.max(...Object.values(sizeOf(bytes)));

/** An image that is too large is shrunk in silence, unless it answers a toolset or asks not to be. */
function readImage({ source, transformations }, model, inToolset) {
  must("image-bytes", source.data.length <= 10 * MEGABYTE);
  const bytes = decodeImage(source.media_type, source.data);
  if (inToolset || transformations?.oversized_image === "error")
    must("image-size", longEdge(bytes) <= model.imageEdge && tokensOfImage(bytes) <= model.imageTokens);
  return bytes;
}

function readTurns({ messages, tools = [] }, model) {
  const turns = [];
  for (const { role, content } of messages.filter((message) => message.role !== "system")) {
    const into = turnFor(turns, role);
    const blocks = blocksOf(content);
    const results = blocks.filter(({ type }) => type === "tool_result");
    must(
      "results-first",
      results.every((result, index) => result === blocks[index] && !into.text),
    );
    checkResults(results, turns.at(-2)?.calls ?? [], tools);
    for (const block of blocks) {
      if (block.type === "text") into.text += block.text;
      if (block.type === "tool_use") into.calls.push(block);
      if (block.type === "tool_result")
        into.results.push({ id: block.tool_use_id, ok: !block.is_error, text: textOf(block) });
      for (const each of withInner(block))
        if (each.type === "image") into.images.push(readImage(each, model, block.toolset_name));
    }
  }
  const images = turns.flatMap((turn) => turn.images);
  must("image-count", images.length <= model.imageCount);
  must("many-images", images.length <= 20 || images.every((image) => longEdge(image) <= 2000));
  return turns;
}

function toolUse(call, declared) {
  if (call.native) checkNativeCall(call, declared);
  const { id, name, input, toolset } = call;
  return { type: "tool_use", id, name, input, caller: { type: "direct" }, toolset_name: toolset };
}

function usageOf(usage, request) {
  const measured = request.options.cache ? useCache(request) : { input: 100, cached: 40 };
  const { input, cached = 0, written = 0, output = 10 } = usage ?? measured;
  return {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    output_tokens: output,
  };
}

export const anthropic = {
  path: /^\/v1\/messages(\?beta=true)?$/,
  toolName: /^[\w-]{1,128}$/,
  key: (headers) => bearer(headers) ?? headers["x-api-key"],
  error: ({ status, message, code }) => ({
    type: "error",
    error: {
      type: code ?? ERROR_TYPES[status] ?? "invalid_request_error",
      message,
      details: code && { error_code: code },
    },
  }),
  read(request) {
    const { body, headers, options } = request;
    const model = claude(body.model);
    const betas = headers["anthropic-beta"]?.split(/\s*,\s*/) ?? [];
    checkEnvelope(request, betas);
    const { tools, native } = readTools(body.tools ?? [], { model, betas, nativeAccess: options.nativeAccess });
    checkBlocks(body);
    const turns = readTurns(body, model);
    checkThinking(request, betas);
    const loaded = body.messages
      .flatMap(({ content }) => blocksOf(content).flatMap(withInner))
      .map((block) => block.tool_name);
    const isShown = ({ name }) => !body.tools.find((tool) => tool.name === name).defer_loading || loaded.includes(name);
    return { system: textOf({ content: body.system }), tools: tools.filter(isShown), native, turns };
  },
  write({ id, text, calls, refusal, usage }, request) {
    const { model, tools = [] } = request.body;
    const said = [...(text ? [{ type: "text", text }] : []), ...calls.map((call) => toolUse(call, tools))];
    const stop = calls.length > 0 ? "tool_use" : "end_turn";
    return {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model,
      content: refusal ? said : [...think(calls, request), ...said],
      stop_reason: refusal ? "refusal" : stop,
      stop_details: refusal ? { type: "refusal", category: null, explanation: refusal } : null,
      usage: usageOf(usage, request),
    };
  },
};
