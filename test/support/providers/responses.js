// OpenAI's Responses protocol, and the variants of it that xAI, Meta and Tzafon serve.
import { schemasIn, turnFor } from "./conversation.js";
import { decodeDataUrl } from "./images.js";
import { argumentsOf, bearer, errorBody, resultOf } from "./openai-style.js";
import { checkOffered, defineRules, hasOnly, isSize } from "./rules.js";

const must = defineRules("responses", {
  path: "only Tzafon serves /responses without /v1",
  "tool-type": "this service has no such tool type",
  "tool-model": "the tool is not supported with this model",
  "tool-fields": "the tool has an unknown parameter",
  display: "display_width, display_height and a known environment are required",
  truncation: 'computer_use_preview needs truncation: "auto"',
  strict: "a strict schema may have no optional or additional property",
  include: "this service does not take include",
  "previous-response": "the previous response was not stored",
  "call-id": "call_id must have 1 to 64 characters",
  "output-type": "a call must be answered by an output of its own type",
  "output-fields": "computer_call_output has an unknown parameter",
  screenshot: "the output of a computer call must be a screenshot",
  "safety-pending": "the computer call has unacknowledged safety checks",
  "safety-unknown": "the acknowledged safety check was not issued for this call",
  "reasoning-content": "reasoning that is not stored needs its encrypted content, unchanged",
  "reasoning-follower": "the reasoning item was provided without its required following item",
  "reasoning-missing": "the item was provided without its required reasoning item",
  phase: "an assistant message must come back with its phase",
});

const gptVersion = (model) => Number(/^gpt-(\d+(?:\.\d+)?)/.exec(model)?.[1]);

const SIZED = ["type", "display_width", "display_height", "environment"];
const ENVIRONMENTS = ["windows", "mac", "linux", "ubuntu", "browser"];
const NATIVE = {
  computer: { kind: "openai-computer", vendor: "openai", fields: ["type"], serves: (id) => gptVersion(id) >= 5.4 },
  computer_use_preview: {
    kind: "openai-preview",
    vendor: "openai",
    fields: SIZED,
    serves: (id) => id.startsWith("computer-use-preview"),
  },
  computer_use: { kind: "tzafon", vendor: "tzafon", fields: SIZED, serves: () => true },
};
const VENDORS = { xai: /^grok-/, meta: /^muse-/, tzafon: /^tzafon\./ };
const vendorOf = (model) => Object.keys(VENDORS).find((name) => VENDORS[name].test(model)) ?? "openai";

const isClosed = ({ properties, required = [], additionalProperties }) =>
  !properties || (additionalProperties === false && hasOnly(properties, required));

function checkTool(tool, { model, truncation }) {
  const { type } = tool;
  const vendor = vendorOf(model);
  if (type === "function") {
    const strict = vendor === "openai" && tool.strict !== false;
    return must("strict", !strict || schemasIn(tool.parameters).every(isClosed), tool.name);
  }
  if (type === "tool_search" && vendor === "openai") return;
  must("tool-type", NATIVE[type]?.vendor === vendor, type);
  const { serves, fields } = NATIVE[type];
  must("tool-model", serves(model), type);
  must("tool-fields", hasOnly(tool, fields), type);
  const sized = isSize(tool.display_width) && isSize(tool.display_height) && ENVIRONMENTS.includes(tool.environment);
  must("display", fields !== SIZED || sized, type);
  must("truncation", type !== "computer_use_preview" || truncation === "auto");
}

const keyOf = (item) => item?.call_id ?? item?.id;
const seal = (id, model) => `sealed by ${vendorOf(model)} as ${id}`;

/** Holds the items that this model issued to what it issued. Those of any other model are taken as they come. */
function checkReplay(items, { model, memory }) {
  const reasoned = new Set();
  for (const [index, item] of items.entries()) {
    if (item.role === "user" || item.role === "developer" || item.type?.endsWith("_output")) continue;
    const key = keyOf(item);
    const issued = memory.get(key);
    if (item.type === "reasoning") {
      const content = item.encrypted_content;
      must("reasoning-content", content ? content === seal(key, model) : issued?.stored, key);
      if (issued) must("reasoning-follower", issued.next && issued.next === keyOf(items[index + 1]), key);
      reasoned.add(key);
    } else if (issued) {
      must("reasoning-missing", !issued.reasoning || reasoned.has(issued.reasoning), key);
      must("phase", !issued.phase || item.phase === issued.phase, key);
    }
  }
}

/** Adds the images of some content to a turn, and returns its text. */
function readContent(content = [], into) {
  if (typeof content === "string") return content;
  for (const part of content) if (part.type === "input_image") into.images.push(decodeDataUrl(part.image_url));
  return content.map((part) => part.text ?? part.refusal ?? "").join("");
}

function readComputerOutput(item, pending, model, into) {
  const { call_id: id, output } = item;
  const types = ["computer_screenshot", ...(vendorOf(model) === "tzafon" ? ["input_image"] : [])];
  must("screenshot", types.includes(output?.type) && output.image_url, id);
  const known =
    hasOnly(item, ["type", "id", "call_id", "output", "status", "acknowledged_safety_checks"]) &&
    hasOnly(output, ["type", "image_url", "file_id", "detail"]);
  must("output-fields", known, id);
  const acknowledged = item.acknowledged_safety_checks ?? [];
  const within = (some, all) => some.every((check) => all.some((each) => each.id === check.id));
  must("safety-pending", within(pending, acknowledged), id);
  must("safety-unknown", within(acknowledged, pending), id);
  into.acknowledged.push(...pending.map(({ message }) => message));
  into.images.push(decodeDataUrl(output.image_url));
  into.results.push(resultOf(id, ""));
}

function readTurns(items, { model, memory }) {
  const turns = [];
  for (const item of items.filter(({ role }) => role !== "system" && role !== "developer")) {
    const { type, call_id: id } = item;
    const isCall = /^(function|computer)_call$/.test(type);
    const isOutput = /^(function|computer)_call_output$/.test(type);
    const into = turnFor(turns, item.role === "user" || isOutput ? "user" : "assistant");
    if (isCall || isOutput) must("call-id", id?.length > 0 && id.length <= 64, id);
    if (isCall) into.calls.push({ id, type, name: item.name ?? "computer", pending: item.pending_safety_checks });
    if (item.role) into.text += readContent(item.content, into);
    if (!isOutput) continue;
    const call = turns.at(-2)?.calls.find((each) => each.id === id);
    must("output-type", !call || type === `${call.type}_output`, id);
    if (type === "function_call_output") into.results.push(resultOf(id, readContent(item.output, into)));
    else readComputerOutput(item, memory.get(id)?.pending ?? call?.pending ?? [], model, into);
  }
  return turns;
}

function itemsOf({ body: { input, previous_response_id: previous }, memory }) {
  must("previous-response", !previous || memory.has(previous), previous);
  const added = typeof input === "string" ? [{ role: "user", content: input }] : input;
  return [...(memory.get(previous)?.items ?? []), ...added];
}

function callItem(call, [kind]) {
  const { id, name, input, safety } = call;
  const common = { call_id: id, status: "completed" };
  if (!call.native) return { type: "function_call", id: `fc_${id}`, ...common, name, arguments: argumentsOf(input) };
  checkOffered(kind, call);
  // The types require the list, but the current tool leaves it out when it is empty.
  const none = kind === "openai-computer" ? undefined : [];
  const checks = safety ? [{ id: `sc_${id}`, code: "malicious_instructions", message: safety }] : none;
  return { type: "computer_call", id: `cu_${id}`, ...common, ...input, pending_safety_checks: checks };
}

function messageItem({ id, text, calls, refusal }, model) {
  const part = refusal ? { type: "refusal", refusal } : { type: "output_text", text, annotations: [] };
  const item = { type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content: [part] };
  return gptVersion(model) >= 5.3 ? { ...item, phase: calls.length > 0 ? "commentary" : "final_answer" } : item;
}

function reasons({ model, include }) {
  const vendor = vendorOf(model);
  return vendor === "openai" || (vendor === "xai" && include?.includes("reasoning.encrypted_content"));
}

export const responses = {
  path: /^(\/v1)?\/responses$/,
  key: bearer,
  error: errorBody,
  read(request) {
    const { body, model, url } = request;
    const { tools = [] } = body;
    must("path", url.startsWith("/v1/") || vendorOf(model) === "tzafon", undefined, { status: 404 });
    must("include", !body.include || vendorOf(model) !== "meta");
    for (const tool of tools) checkTool(tool, body);
    const items = itemsOf(request);
    const added = items.flatMap((item) => (item.type === "additional_tools" ? item.tools : []));
    must("tool-model", added.length === 0 || gptVersion(model) >= 5.4, "additional_tools");
    for (const tool of added) checkTool(tool, body);
    checkReplay(items, request);
    return {
      system: body.instructions,
      tools: [...tools, ...added].filter(({ type }) => type === "function"),
      native: tools.flatMap(({ type }) => NATIVE[type]?.kind ?? []),
      turns: readTurns(items, request),
    };
  },
  write(reply, request, { native }) {
    const { body, model, memory } = request;
    const stored = body.store !== false;
    const output = reply.calls.map((call) => callItem(call, native));
    if (reply.text || reply.refusal) output.unshift(messageItem(reply, model));
    const reasoning = reasons(body) ? `rs_${reply.id}` : undefined;
    for (const item of output)
      memory.set(keyOf(item), { reasoning, phase: item.phase, pending: item.pending_safety_checks ?? [] });
    if (reasoning) {
      memory.set(reasoning, { stored, next: keyOf(output[0]) });
      output.unshift({ type: "reasoning", id: reasoning, summary: [], encrypted_content: seal(reasoning, model) });
    }
    const id = `resp_${reply.id}`;
    if (stored) memory.set(id, { items: [...itemsOf(request), ...output] });
    const { input = 100, output: spent = 10, cached = 0 } = reply.usage ?? {};
    const usage = { input_tokens: input, input_tokens_details: { cached_tokens: cached }, output_tokens: spent };
    return { id, object: "response", model, status: "completed", error: null, output, usage };
  },
};
