// Chat Completions, as plain servers, Moonshot, OpenRouter and Yutori serve it.
import { isDeepStrictEqual } from "node:util";
import { schemasIn, turnFor } from "./conversation.js";
import { decodeDataUrl } from "./images.js";
import { argumentsOf, bearer, errorBody, resultOf } from "./openai-style.js";
import { checkOffered, defineRules } from "./rules.js";

const must = defineRules("chat", {
  "empty-tools": "tools must not be an empty list",
  "tool-text": "a tool message may hold only text",
  "results-first": "tool messages must directly follow the message with their calls",
  "call-id": "a tool call needs an id",
  arguments: "the arguments of a tool call must be a string of valid JSON",
  "moonshot-size": "the schema exceeds the maximum allowed size of 15000 bytes",
  "moonshot-type": "every property needs a type or an anyOf",
  "moonshot-any-of": "when using anyOf, type should be defined in its items instead of the parent schema",
  "reasoning-content": "reasoning_content is missing or changed in an assistant message with tool calls",
  "reasoning-details": "reasoning_details is missing or changed in an assistant message with tool calls",
  "yutori-fixed": "n1 has a fixed set of tools, and takes neither tool_set nor disable_tools",
  "yutori-tool-set": "there is no such tool_set",
  "yutori-disable": "disable_tools names a tool that is not in the tool set",
  "yutori-name": "a function has the name of a built-in tool that is not disabled",
});

const YUTORI_SHARED = [
  ...["left_click", "right_click", "double_click", "triple_click", "drag", "scroll", "type", "key_press"],
  ...["goto_url", "go_back", "refresh", "wait"],
];
const CORE = [...YUTORI_SHARED, "mouse_move", "middle_click", "mouse_down", "mouse_up", "hold_key", "go_forward"];
const TOOL_SETS = {
  "browser_tools_core-20260403": CORE,
  "browser_tools_expanded-20260403": [...CORE, "extract_elements", "find", "set_element_value", "execute_js"],
};

const isMoonshot = (model) => /^(kimi-|moonshotai\/)/.test(model);
const isOpenRouter = (model) => model.includes("/");
const yutoriVersion = (model) => /^(n1(?:\.5)?)-/.exec(model)?.[1];

/** Yutori's models have their tools without any being declared. */
function builtIns({ model, tool_set: set, disable_tools: disabled }) {
  const version = yutoriVersion(model);
  if (!version) return [];
  if (version === "n1") {
    must("yutori-fixed", !set && !disabled?.length);
    return [...YUTORI_SHARED, "hover"];
  }
  const names = set ? TOOL_SETS[set] : CORE;
  must("yutori-tool-set", names, set);
  for (const name of disabled ?? []) must("yutori-disable", names.includes(name), name);
  return names.filter((name) => !disabled?.includes(name));
}

function checkMoonshotSchema({ name, parameters = {} }) {
  must("moonshot-size", Buffer.byteLength(JSON.stringify(parameters)) < 15_000, name);
  for (const { type, anyOf, properties = {} } of schemasIn(parameters)) {
    must("moonshot-any-of", !type || !anyOf, name);
    for (const [key, each] of Object.entries(properties))
      must("moonshot-type", each.type || each.anyOf, `${name}.${key}`);
  }
}

function parseArguments(text, { quirks }) {
  try {
    return JSON.parse(text);
  } catch {
    must("arguments", false, undefined, { status: quirks === "llamacpp" ? 500 : 400 });
  }
}

function readCalls(message, { memory, options }) {
  return (message.tool_calls ?? []).map(({ id, function: { name, arguments: text } }) => {
    must("call-id", id, name);
    const { reasoning_content: content, reasoning_details: details } = memory.get(id) ?? {};
    must("reasoning-content", !content || message.reasoning_content === content);
    must("reasoning-details", !details || isDeepStrictEqual(message.reasoning_details, details));
    return { id, name, input: parseArguments(text, options) };
  });
}

const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (message) =>
  partsOf(message?.content)
    .map(({ text }) => text ?? "")
    .join("");
const isSystem = ({ role }) => role === "system" || role === "developer";

function readTurns(request) {
  const { body, model } = request;
  const turns = [];
  const messages = body.messages.filter((message) => !isSystem(message));
  for (const [index, message] of messages.entries()) {
    const into = turnFor(turns, message.role === "assistant" ? "assistant" : "user");
    const images = partsOf(message.content).flatMap((part) => part.image_url?.url ?? []);
    into.images.push(...images.map(decodeDataUrl));
    into.calls.push(...readCalls(message, request));
    if (message.role !== "tool") {
      into.text += textOf(message);
      continue;
    }
    must("tool-text", images.length === 0 || isOpenRouter(model) || yutoriVersion(model));
    must("results-first", messages[index - 1]?.role !== "user");
    into.results.push(resultOf(message.tool_call_id, textOf(message)));
  }
  return turns;
}

function reasoningOf(id, model) {
  return {
    ...(isMoonshot(model) && { reasoning_content: `Thought ${id}` }),
    ...(isOpenRouter(model) && {
      reasoning_details: [{ type: "reasoning.encrypted", data: `sealed ${id}`, index: 0 }],
    }),
  };
}

function toolCall(call, { body, options }) {
  const { id, name, input } = call;
  if (call.native) checkOffered(builtIns(body).includes(name), call);
  if (options.quirks) return { function: { name, arguments: input } };
  return { id, type: "function", function: { name, arguments: argumentsOf(input) } };
}

export const chat = {
  path: /^\/v1\/chat\/completions$/,
  key: bearer,
  error: errorBody,
  read(request) {
    const { body, model } = request;
    must("empty-tools", body.tools?.length !== 0);
    const tools = (body.tools ?? []).map((tool) => tool.function);
    const active = builtIns(body);
    for (const { name } of tools) must("yutori-name", !active.includes(name), name);
    if (isMoonshot(model)) tools.forEach(checkMoonshotSchema);
    const native = active.length > 0 ? [`yutori-${yutoriVersion(model)}`] : [];
    return { system: textOf(body.messages.find(isSystem)), tools, native, turns: readTurns(request) };
  },
  write({ id, text, calls, refusal, usage: { input = 100, output = 10, cached = 0 } = {} }, request) {
    const { model, memory } = request;
    const reasoning = reasoningOf(id, model);
    for (const call of calls) memory.set(call.id, reasoning);
    const message = { role: "assistant", content: text || null, refusal, ...reasoning };
    if (calls.length > 0) message.tool_calls = calls.map((call) => toolCall(call, request));
    return {
      id: `chatcmpl-${id}`,
      object: "chat.completion",
      model,
      // Many servers say "stop" even after calls, so an adapter must not go by it.
      choices: [{ index: 0, message, finish_reason: "stop" }],
      usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cached } },
    };
  },
};
