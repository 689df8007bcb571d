// Requests in each provider's protocol, sent by its own SDK.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

/** The headers of a JPEG of that size, which is all that is read of one. */
export function jpeg(width = 1280, height = 720, padding = 0) {
  const bytes = Buffer.from("ffd8ffe000040000ffc0000b080000000001011100ffd9", "hex");
  bytes.writeUInt16BE(height, 13);
  bytes.writeUInt16BE(width, 15);
  return Buffer.concat([bytes, Buffer.alloc(padding)]).toString("base64");
}
const PNG = Buffer.from("89504e470d0a1a0a", "hex").toString("base64");
export const DATA_URL = `data:image/jpeg;base64,${jpeg()}`;
export const BREAKPOINT = { type: "ephemeral" };
export const schema = () => ({ type: "object", properties: { note: { type: "string" } } });
export const text = (words = "The page") => ({ type: "text", text: words });
export const image = (...size) => ({
  type: "image",
  source: { type: "base64", media_type: "image/jpeg", data: jpeg(...size) },
});
export const marked = () => ({ ...text(), cache_control: BREAKPOINT });
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const openAi = ({ baseURL }) => new OpenAI({ baseURL, apiKey: "sk-test", maxRetries: 0 });

// For each protocol: a first request, how its SDK sends one, and how a reply and its results are added to one.
export const WIRES = {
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
