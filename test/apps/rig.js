// Runs one task on a real application, through a relay at which its worker can be killed.
import assert from "node:assert/strict";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { listen } from "../support/site.js";
import { finish } from "../support/view.js";

/** Passes requests on to `relay.target`. If `relay.intercept` returns true for one that was answered, that answer is lost. */
export async function startRelay(t) {
  const relay = { target: "", intercept: () => false };
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const { method, url, headers } = request;
    const onward = http.request(relay.target + url, { method, headers }, (answer) => {
      if (method === "POST" && relay.intercept(`${url} ${body}`)) return void answer.resume();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    onward.on("error", () => response.destroy()).end(body);
    response.on("close", () => onward.destroy());
  });
  return Object.assign(relay, { url: await listen(t, server) });
}

/**
 * A model that works through `stages`. Each is a generator that yields calls and is given what they led to. When it is
 * told that the browser was lost, it begins the stage again, so each stage must first look at what is done.
 */
function following(stages, onView) {
  let [index, running] = [0, undefined];
  return (view) => {
    if (onView(view)) return [["browser_text"]];
    const failure = view.results.find(({ text }) => text.startsWith("Error"));
    if (view.shows("The browser was lost")) running = undefined;
    else assert.ok(!failure, `${failure?.text}\n${view.page}`);
    for (; index < stages.length; index++, running = undefined) {
      const { done, value } = (running ??= stages[index](view)).next(view);
      if (!done) return value;
    }
    return [finish()];
  };
}

/**
 * `kills` are the moments at which the worker dies, once each: `{ answered }` matches a request that the application has
 * just answered, and `{ shown }` a page that the model has just been shown. A repeat is settled with `resend`, since
 * these models look before they act. Returns the result, and the summary of each repeat.
 */
export async function runOn(t, relay, { stages, kills = [], safeToRepeat, files }) {
  const home = makeHome(t);
  const pending = [...kills];
  let worker;
  const dies = (moment, text) => {
    if (!pending[0]?.[moment]?.test(text)) return false;
    pending.shift();
    worker.then((running) => running.kill("SIGKILL"));
    worker = startWorker();
    return true;
  };
  relay.intercept = (request) => dies("answered", request);
  const model = await startModel(
    t,
    following(stages, ({ page }) => dies("shown", page)),
  );
  const startWorker = () =>
    home.worker({ ...model.agent, maxSteps: 80, leaseTimeoutMs: 4000, policy: { safeToRepeat } });
  await (worker = startWorker());
  const client = await home.client();
  const { id } = await client.start({ instruction: "Keep the books", startUrl: relay.url, files });
  const repeats = [];
  const onStatus = ({ pending }) =>
    pending.forEach(({ summary }) => repeats.push(summary) && client.settle(id, "resend"));
  const result = await client.result(id, { onStatus });
  assert.equal(result.status, "success", `${result.result}\n${model.refusals.join("\n")}`);
  assert.deepEqual([pending, result.recoveries], [[], kills.length]);
  return { result, repeats };
}
