import { schemasIn, turnFor } from "./conversation.js";
import { decodeImage } from "./images.js";
import { checkOffered, defineRules, isUnique } from "./rules.js";

const must = defineRules("gemini", {
  "tool-model": "computer use is not enabled for this model",
  environment: "computerUse needs a known environment",
  "excluded-name": "there is no such predefined function to exclude",
  "predefined-name": "a function declaration has the name of a predefined function that is not excluded",
  "unique-tools": "duplicate function declaration found",
  "one-schema": "parameters and parametersJsonSchema are mutually exclusive",
  "schema-subset": "unknown name in parameters",
  "signature-missing": "the function call is missing its thought signature",
  "signature-invalid": "corrupted thought signature",
  "call-id": "a function call and its response must have the id that the call was given, or none if it had none",
  url: "the response to a predefined function must have the URL of the page in url",
  png: "an image in a function response must be image/png",
  safety: "the safety decision of the function call must be acknowledged in its response",
});

const PREDEFINED = {
  gemini: [
    ...["click", "double_click", "triple_click", "middle_click", "right_click", "mouse_down", "mouse_up", "move"],
    ...["type", "drag_and_drop", "scroll", "press_key", "key_down", "key_up", "hotkey", "wait"],
    ...["navigate", "go_back", "go_forward", "take_screenshot"],
  ],
  "gemini-legacy": [
    ...["open_web_browser", "search", "wait_5_seconds", "go_back", "go_forward", "navigate", "click_at", "hover_at"],
    ...["type_text_at", "key_combination", "scroll_document", "scroll_at", "drag_and_drop"],
  ],
};
const STATUSES = {
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

function kindOf(model) {
  if (/^gemini-(2\.5-computer-use|3-flash|3\.1-pro)-preview/.test(model)) return "gemini-legacy";
  return Number(/^gemini-(\d+(?:\.\d+)?)-/.exec(model)?.[1]) >= 3.5 ? "gemini" : undefined;
}

/** The kind of native tool that is declared, if any, and its functions that are not excluded. */
function readComputerUse({ body, model }) {
  const declared = body.tools?.find((tool) => tool.computerUse)?.computerUse;
  if (!declared) return { active: [] };
  const { environment, excludedPredefinedFunctions: excluded = [] } = declared;
  const kind = kindOf(model);
  must("tool-model", kind, model);
  must("environment", /^ENVIRONMENT_(BROWSER|MOBILE|DESKTOP)$/.test(environment));
  for (const name of excluded) must("excluded-name", PREDEFINED[kind].includes(name), name);
  return { kind, active: PREDEFINED[kind].filter((name) => !excluded.includes(name)) };
}

function readDeclarations({ tools = [] }, active) {
  const declarations = tools.flatMap((tool) => tool.functionDeclarations ?? []);
  must("unique-tools", isUnique(declarations.map(({ name }) => name)));
  const outsideSubset = (schema) => ["const", "oneOf", "$ref", "additionalProperties"].some((key) => key in schema);
  return declarations.map(({ name, description, parameters, parametersJsonSchema }) => {
    must("predefined-name", !active.includes(name), name);
    must("one-schema", !parameters || !parametersJsonSchema, name);
    must("schema-subset", !schemasIn(parameters).some(outsideSubset), name);
    return { name, description, parameters: parametersJsonSchema ?? parameters };
  });
}

/** Only the first call of a turn is signed. What was issued with that signature is the truth about all of them. */
function readCalls(parts, memory) {
  const called = parts.filter((part) => part.functionCall);
  if (called.length === 0) return [];
  const signature = called[0].thoughtSignature;
  must("signature-missing", signature, called[0].functionCall.name);
  must("signature-invalid", signature === FOREIGN_SIGNATURE || /^signed \d+$/.test(Buffer.from(signature, "base64")));
  return called.map(({ functionCall: { id, name, args } }, index) => {
    const issued = memory.get(signature)?.[index];
    must("call-id", !issued || issued.id === id, name);
    return { id: name, name, givenId: id, decision: issued?.decision ?? args?.safety_decision };
  });
}

function readResponse({ id, name, response = {}, parts = [] }, call, active, into) {
  must("call-id", !call || call.givenId === id, name);
  must("url", !active.includes(name) || (typeof response.url === "string" && response.url), name);
  if (call?.decision?.decision === "require_confirmation") {
    must("safety", String(response.safety_acknowledgement) === "true", name);
    into.acknowledged.push(call.decision.explanation);
  }
  for (const { inlineData } of parts) {
    must("png", inlineData?.mimeType === "image/png", name);
    into.images.push(decodeImage(inlineData.mimeType, inlineData.data));
  }
  into.results.push({ id: name, ok: !response.error, text: response.output ?? response.error ?? "" });
}

function readTurns({ body, memory }, active) {
  const turns = [];
  for (const { role, parts } of body.contents) {
    const into = turnFor(turns, role === "model" ? "assistant" : "user");
    into.calls.push(...readCalls(parts, memory));
    for (const { text = "", inlineData, functionResponse } of parts) {
      into.text += text;
      if (inlineData) into.images.push(decodeImage(inlineData.mimeType, inlineData.data));
      if (functionResponse) readResponse(functionResponse, turns.at(-2)?.calls[into.results.length], active, into);
    }
  }
  return turns;
}

function callParts({ id: replyId, calls }, request) {
  const { kind, active } = readComputerUse(request);
  const parts = calls.map((call) => {
    if (call.native) checkOffered(active.includes(call.name), call);
    const decision = call.safety && { decision: "require_confirmation", explanation: call.safety };
    const args = decision ? { ...call.input, safety_decision: decision } : call.input;
    // The service gives some calls an id and others none. Here that goes by the tool, so that a test can have either.
    return { functionCall: { id: kind === "gemini" ? call.id : undefined, name: call.name, args } };
  });
  if (parts.length === 0) return [];
  const signature = btoa(`signed ${replyId}`);
  const issued = parts.map(({ functionCall: { id, args } }) => ({ id, decision: args.safety_decision }));
  request.memory.set(signature, issued);
  return parts.with(0, { ...parts[0], thoughtSignature: signature });
}

export const gemini = {
  path: /^\/v1beta\/models\/(?<model>[\w.-]+):generateContent$/,
  toolName: /^[a-zA-Z_][\w.:-]{0,127}$/,
  wrongKeyStatus: 400,
  key: (headers) => headers["x-goog-api-key"],
  error: ({ status, message, code }) => ({
    error: { code: status, message, status: code ?? STATUSES[status] ?? "INVALID_ARGUMENT" },
  }),
  read(request) {
    const { kind, active } = readComputerUse(request);
    return {
      system: request.body.systemInstruction?.parts.map(({ text }) => text).join("\n"),
      tools: readDeclarations(request.body, active),
      native: kind ? [kind] : [],
      turns: readTurns(request, active),
    };
  },
  write(reply, request) {
    const { text, refusal, usage: { input = 100, output = 10, cached } = {} } = reply;
    const content = { role: "model", parts: [...(text ? [{ text }] : []), ...callParts(reply, request)] };
    const thoughts = Math.floor(output * 0.6);
    return {
      candidates: [refusal ? { finishReason: "SAFETY", finishMessage: refusal } : { content, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: input,
        cachedContentTokenCount: cached,
        candidatesTokenCount: output - thoughts,
        thoughtsTokenCount: thoughts,
      },
    };
  },
};
