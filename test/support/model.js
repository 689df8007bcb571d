import http from "node:http";
import { buffer } from "node:stream/consumers";
import { anthropic } from "./providers/anthropic.js";
import { chat } from "./providers/chat.js";
import { checkConversation } from "./providers/conversation.js";
import { gemini } from "./providers/gemini.js";
import { responses } from "./providers/responses.js";
import { Refusal } from "./providers/rules.js";
import { listen } from "./site.js";
import { viewOf } from "./view.js";

// A provider's `read` refuses what the service refuses and gives { system, tools, native, turns }. Its `write` makes
// the body of a reply.
const PROVIDERS = [anthropic, responses, gemini, chat];

// Counted across servers, so that none takes another's ids for its own.
let lastId = 0;

function replyOf(answer) {
  const given = typeof answer === "string" ? { text: answer } : Array.isArray(answer) ? { calls: answer } : answer;
  const { text = "", calls = [], refusal, usage } = given;
  const numbered = calls.map(([name, input = {}, form]) => ({ ...form, id: `call_${++lastId}`, name, input }));
  return { id: ++lastId, text, calls: numbered, refusal, usage };
}

function viewFor(shown, { body, headers, model }) {
  const { text, results, images, acknowledged } = shown.turns.at(-1);
  const page = text || results.map((result) => result.text).join("\n");
  return { ...viewOf(page), ...shown, results, images, acknowledged, body, headers, model };
}

const isLook = ({ turns }) => turns[0].text.includes("Find out whether one earlier write took effect");

const findsNothing = () => "I found no record of it.";

function send(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

function sendHalf(response, body) {
  const bytes = Buffer.from(JSON.stringify(body));
  response.writeHead(200, { "content-type": "application/json", "content-length": bytes.length });
  response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
}

/**
 * The far side of every provider's API. `brain` gets what the request shows, and returns one of:
 * - words, or a list of calls, each `[name, input, { native, toolset, safety }?]`;
 * - `{ calls, text, usage: { input, output, cached } }`, where `input` includes `cached`;
 * - `{ refusal }` for a model that declines, or `{ cut: true }` for a reply that breaks off halfway;
 * - `{ status, message, code, headers }` for an error, or `{ raw, headers }` for a body of its own.
 *
 * Options: `key` is the only key to accept; `usage: false` reports none; `nativeAccess: false` denies Anthropic's
 * browser tools; `cache: true` takes Anthropic's usage from a model of its cache; `quirks`, "ollama" or "llamacpp",
 * makes chat calls have object arguments and no ids.
 *
 * When Perdure has the model look for the receipt of a write in doubt, `look` answers in place of `brain`, and the
 * requests go in `looks`. By default it finds nothing.
 *
 * `refusals` has the message of each request that was refused, and `broken` the name of the rule that it broke.
 */
export async function startModel(t, brain, settings = {}) {
  const { key, usage = true, nativeAccess = true, cache = false, quirks, look = findsNothing } = settings;
  const looks = [];
  const options = { nativeAccess, cache, quirks };
  const requests = [];
  const refusals = [];
  const broken = [];
  const memories = new Map();

  /** `memory` holds what the model has issued or cached, by id. */
  async function receive(incoming, provider) {
    const { url, headers } = incoming;
    const bytes = await buffer(incoming);
    const body = JSON.parse(bytes);
    const model = provider.path.exec(url).groups?.model ?? body.model;
    const owner = `${provider.path} ${model}`;
    if (!memories.has(owner)) memories.set(owner, new Map());
    return { url, headers, body, length: bytes.length, model, memory: memories.get(owner), options };
  }

  const server = http.createServer(async (incoming, response) => {
    const provider = PROVIDERS.find(({ path }) => path.test(incoming.url));
    if (!provider) return send(response, 404, {});
    const fail = ({ status, message = "Failed", code, headers }) =>
      send(response, status, provider.error({ status, message, code }), headers);
    try {
      const request = await receive(incoming, provider);
      const given = provider.key(request.headers);
      if (key && given !== key)
        return fail({ status: provider.wrongKeyStatus ?? 401, message: `Incorrect API key: ${given}` });
      const shown = provider.read(request);
      checkConversation(shown, provider.toolName);
      const [record, think] = isLook(shown) ? [looks, look] : [requests, brain];
      const view = { ...viewFor(shown, request), key: given, number: record.length + 1 };
      // Only the last request keeps its conversation, or a long task would fill the memory.
      if (record.length > 50) Object.assign(record.at(-1), { turns: undefined, images: undefined, body: undefined });
      record.push(view);
      const answer = await think(view);
      if (answer.status) return fail(answer);
      if (answer.raw) return send(response, 200, answer.raw, answer.headers);
      const reply = provider.write(replyOf(answer), request, shown);
      if (answer.cut) return sendHalf(response, reply);
      send(response, 200, usage ? reply : { ...reply, usage: undefined, usageMetadata: undefined });
    } catch (error) {
      if (incoming.readableAborted) return;
      refusals.push(error.message);
      if (error instanceof Refusal) broken.push(error.rule);
      fail(error instanceof Refusal ? error : { status: 400, message: error.message });
    }
  });
  const url = await listen(t, server);
  const baseURL = `${url}/v1`;
  return {
    url,
    baseURL,
    requests,
    looks,
    refusals,
    broken,
    agent: { model: "scripted", baseURL },
    flags: ["--model", "scripted", "--base-url", baseURL],
  };
}

/** A brain that gives each answer in turn. An answer may be a function of what is shown. */
export function inTurn(...answers) {
  return (view) => {
    const answer = answers[Math.min(view.number, answers.length) - 1];
    return typeof answer === "function" ? answer(view) : answer;
  };
}
