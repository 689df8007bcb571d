// Each provider's wire format: how to read a request, which requests it refuses, and how to write a reply.
// `read` gives { system, tools, turns }, where a turn is { role, text, images, calls, results }.

function must(condition, complaint) {
  if (!condition) throw new Error(complaint);
}

const turn = (role) => ({ role, text: "", images: [], calls: [], results: [] });

/** Consecutive items of one side make one turn. */
function turnFor(turns, role) {
  if (turns.at(-1)?.role !== role) turns.push(turn(role));
  return turns.at(-1);
}

function addImage(into, base64) {
  const bytes = Buffer.from(base64, "base64");
  must(bytes[0] === 0xff && bytes[1] === 0xd8, "the image is not the JPEG that it is said to be");
  into.images.push(bytes);
}

const fromDataUrl = (url) => url.replace(/^data:image\/jpeg;base64,/, "");

/** What every provider demands. */
export function checkConversation({ tools, turns }) {
  must(turns[0]?.role === "user" && turns.at(-1).role === "user", "the conversation must begin and end with the user");
  for (const { name, parameters } of tools) {
    must(/^[a-zA-Z][\w-]{0,63}$/.test(name) && parameters.type === "object", `the tool ${name} is malformed`);
    must(!parameters.anyOf && !parameters.oneOf, `the tool ${name} has a union at its top`);
  }
  for (const [index, { role, text, calls, results }] of turns.entries()) {
    must(text.trim() || calls.length + results.length > 0, "a turn must not be empty");
    must(text.isWellFormed(), "the text has a lone surrogate");
    const asked = turns[index - 1]?.calls ?? [];
    if (role === "user")
      must(
        String(results.map(({ id }) => id)) === String(asked.map(({ id }) => id)),
        "every call needs its result, in order",
      );
  }
}

const anthropic = {
  path: /^\/v1\/messages$/,
  key: (headers) => headers["x-api-key"] ?? headers.authorization?.replace("Bearer ", ""),
  error: (message, code) => ({ type: "error", error: { type: code ?? "invalid_request_error", message } }),
  read(body, headers) {
    must(headers["anthropic-version"] && body.max_tokens > 0, "anthropic-version and max_tokens are required");
    must(!("temperature" in body || "top_p" in body), "sampling parameters are not accepted");
    must(JSON.stringify(body).split('"cache_control"').length <= 5, "at most four cache breakpoints");
    const turns = body.messages.map(({ role, content }, index) => {
      const into = turn(role);
      for (const block of content) {
        if (block.type === "text") must(block.text.trim(), "text blocks must not be empty");
        if (block.type === "text") into.text += block.text;
        if (block.type === "image") addImage(into, block.source.data);
        if (block.type === "tool_use") into.calls.push(block);
        if (block.type !== "tool_result") continue;
        must(!into.text && into.images.length === 0, "tool results must come first");
        const [{ text }, ...images] = Array.isArray(block.content) ? block.content : [{ text: block.content }];
        into.results.push({ id: block.tool_use_id, ok: !block.is_error, text });
        for (const { source } of images) addImage({ images: (into.inResults ??= []) }, source.data);
      }
      into.images.unshift(...(into.inResults ?? []));
      const signature = `signed ${JSON.stringify(body.messages.slice(0, index)).split('"image"').length}`;
      if (into.calls.length > 0)
        must(content[0].signature === signature, "a thinking block is missing, or what came before it was edited");
      return into;
    });
    const tools = (body.tools ?? []).map(({ name, input_schema: parameters }) => ({ name, parameters }));
    return { system: body.system[0].text, tools, turns };
  },
  write({ text, calls }, body) {
    const thinking = {
      type: "thinking",
      thinking: "",
      signature: `signed ${JSON.stringify(body.messages).split('"image"').length}`,
    };
    const content = [
      thinking,
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map((call) => ({ type: "tool_use", ...call })),
    ];
    const usage = { input_tokens: 60, cache_read_input_tokens: 40, cache_creation_input_tokens: 0, output_tokens: 10 };
    return {
      id: "msg_1",
      type: "message",
      role: "assistant",
      content,
      stop_reason: calls.length ? "tool_use" : "end_turn",
      usage,
    };
  },
};

const bearer = (headers) => headers.authorization?.replace("Bearer ", "");
const openAiError = (message, code) => ({ error: { message, type: "invalid_request_error", code } });
const resultOf = (id, text) => ({ id, ok: !text.startsWith("Error: "), text });
const argumentsOf = (input) => (typeof input === "string" ? input : JSON.stringify(input));

const openai = {
  path: /^\/v1\/responses$/,
  key: bearer,
  error: openAiError,
  read(body) {
    const turns = [];
    for (const item of body.input) {
      const into = turnFor(turns, item.role === "user" || item.type === "function_call_output" ? "user" : "assistant");
      if (item.type === "reasoning")
        must((into.reasoned = item.encrypted_content), "reasoning that is not stored needs its encrypted content");
      if (item.type === "function_call") must(into.reasoned, "a function call came without its reasoning item");
      if (item.type === "function_call") into.calls.push({ id: item.call_id, name: item.name });
      if (item.type === "function_call_output") into.results.push(resultOf(item.call_id, item.output));
      for (const part of typeof item.content === "string" ? [{ text: item.content }] : (item.content ?? [])) {
        if (part.type === "input_image") addImage(into, fromDataUrl(part.image_url));
        else into.text += part.text;
      }
    }
    for (const tool of body.tools)
      must(tool.type === "function" && tool.strict === false, "strict schemas may have no optional property");
    return { system: body.instructions, tools: body.tools, turns };
  },
  write({ text, calls }, body) {
    const sealed = body.include?.includes("reasoning.encrypted_content") && { encrypted_content: "sealed" };
    const output = [
      { type: "reasoning", id: "rs_1", summary: [], ...sealed },
      ...(text
        ? [
            {
              type: "message",
              id: "msg_1",
              role: "assistant",
              content: [{ type: "output_text", text, annotations: [] }],
            },
          ]
        : []),
      ...calls.map(({ id, name, input }) => ({
        type: "function_call",
        call_id: id,
        name,
        arguments: argumentsOf(input),
      })),
    ];
    return {
      id: "resp_1",
      object: "response",
      status: "completed",
      output,
      usage: { input_tokens: 100, output_tokens: 10 },
    };
  },
};

const google = {
  path: /^\/v1beta\/models\/[\w.-]+:generateContent$/,
  key: (headers) => headers["x-goog-api-key"],
  error: (message, code) => ({ error: { message, status: code ?? "INVALID_ARGUMENT" } }),
  read(body) {
    const turns = body.contents.map(({ role, parts }) => {
      const into = turn(role === "model" ? "assistant" : role);
      for (const { text, inlineData, functionCall: call, functionResponse: answer, thoughtSignature } of parts) {
        into.text += text ?? "";
        if (inlineData) addImage(into, inlineData.data);
        if (call && into.calls.length === 0)
          must(thoughtSignature, "the function call is missing its thought signature");
        must(!call?.id && !answer?.id, "this call was given no id");
        if (call) into.calls.push({ id: call.name, name: call.name });
        if (answer)
          into.results.push({
            id: answer.name,
            ok: !answer.response.error,
            text: answer.response.output ?? answer.response.error,
          });
      }
      return into;
    });
    const tools = (body.tools?.[0].functionDeclarations ?? []).map(({ name, parameters, parametersJsonSchema }) => {
      must(
        !/"(const|oneOf|\$ref|additionalProperties)"/.test(JSON.stringify(parameters ?? {})),
        "unknown name in parameters",
      );
      return { name, parameters: parametersJsonSchema ?? parameters };
    });
    return { system: body.systemInstruction.parts[0].text, tools, turns };
  },
  write({ text, calls }) {
    const called = calls.map(({ name, input: args }, index) => ({
      functionCall: { name, args },
      ...(index === 0 && { thoughtSignature: "c2lnbmVk" }),
    }));
    const content = { role: "model", parts: [...(text ? [{ text }] : []), ...called] };
    return {
      candidates: [{ content, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 4, thoughtsTokenCount: 6 },
    };
  },
};

const chat = {
  path: /^\/v1\/chat\/completions$/,
  key: bearer,
  error: openAiError,
  read({ messages: [system, ...messages], tools }) {
    must(tools === undefined || tools.length > 0, "tools must not be an empty list");
    const turns = [];
    for (const { role, content, tool_calls: calls = [], tool_call_id: id } of messages) {
      const into = turnFor(turns, role === "assistant" ? role : "user");
      if (role === "tool") must(typeof content === "string" && !into.text, "tool messages are text, and come first");
      if (role === "tool") into.results.push(resultOf(id, content));
      else if (typeof content === "string") into.text += content;
      else
        for (const part of content ?? []) {
          if (part.image_url) addImage(into, fromDataUrl(part.image_url.url));
          else into.text += part.text;
        }
      for (const call of calls)
        into.calls.push({ id: call.id, name: call.function.name, input: JSON.parse(call.function.arguments) });
    }
    return { system: system.content, tools: (tools ?? []).map((tool) => tool.function), turns };
  },
  write({ text, calls }) {
    const called = calls.map(({ id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: argumentsOf(input) },
    }));
    const message = { role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls: called }) };
    return {
      choices: [{ index: 0, message, finish_reason: "stop" }],
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    };
  },
};

export const PROTOCOLS = { anthropic, openai, google, chat };
