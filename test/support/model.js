import http from "node:http";
import { text } from "node:stream/consumers";
import { checkConversation, PROTOCOLS } from "./protocols.js";
import { listen } from "./site.js";
import { viewOf } from "./view.js";

/**
 * The far side of all four providers' APIs. `brain` gets what the request shows, and returns a list of calls, or words,
 * or `{ status, message, code, headers }` for an error, or `{ raw }` for a body of its own.
 */
export async function startModel(t, brain, { key, usage = true } = {}) {
  const requests = [];
  const refusals = [];
  let calls = 0;
  const server = http.createServer(async (request, response) => {
    const protocol = Object.values(PROTOCOLS).find(({ path }) => path.test(request.url));
    const send = (status, body, headers) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    if (!protocol) return send(404, {});
    try {
      const body = JSON.parse(await text(request));
      const given = protocol.key(request.headers);
      if (key && given !== key) return send(401, protocol.error(`Incorrect API key: ${given}`, "authentication_error"));
      const shown = protocol.read(body, request.headers);
      checkConversation(shown);
      const { text: page, results, images } = shown.turns.at(-1);
      const view = { ...viewOf(page), ...shown, results, images, key: given, number: requests.length + 1 };
      // Only the last request keeps its conversation, or a long task would fill the memory.
      if (requests.length > 50) requests.at(-1).turns = requests.at(-1).images = undefined;
      requests.push(view);
      const answer = await brain(view);
      if (answer.status)
        return send(answer.status, protocol.error(answer.message ?? "Failed", answer.code), answer.headers);
      if (answer.raw) return send(200, answer.raw, answer.headers);
      const list = Array.isArray(answer)
        ? answer.map(([name, input = {}]) => ({ id: `call_${++calls}`, name, input }))
        : [];
      const reply = protocol.write({ text: typeof answer === "string" ? answer : "", calls: list }, body);
      send(200, usage ? reply : { ...reply, usage: undefined });
    } catch (error) {
      if (request.readableAborted) return;
      refusals.push(error.message);
      send(400, protocol.error(error.message));
    }
  });
  const url = await listen(t, server);
  const baseURL = `${url}/v1`;
  return {
    url,
    baseURL,
    requests,
    refusals,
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
