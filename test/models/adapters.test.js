import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { chooseModel } from "../../dist/src/models/choose-model.js";
import { Catalog } from "../../dist/src/tools/catalog.js";
import { ROOT } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { press } from "../support/view.js";

const MODELS = ["anthropic/claude-sonnet-5", "openai/gpt-5.5", "google/gemini-3.5-flash", "local"];
const JPEG = Buffer.from([0xff, 0xd8, 0xff, 0xd9]).toString("base64");
const userTurn = (calls = []) => ({
  role: "user",
  text: "The page",
  screenshot: async () => JPEG,
  results: calls.map((call) => ({ call, ok: false, text: "No." })),
});
const request = (turns = [userTurn()]) => ({
  system: "Work",
  tools: Catalog.compile().tools,
  turns,
  signal: new AbortController().signal,
});

async function converse(adapter, steps) {
  const turns = [userTurn()];
  for (let step = 0; step < steps; step++) {
    const reply = await adapter.complete(request(turns));
    // The transcript is stored as JSON between two calls.
    turns.push(JSON.parse(JSON.stringify({ role: "assistant", ...reply })), userTurn(reply.calls));
  }
  return turns;
}

for (const name of MODELS) {
  test(`${name}: each fault costs one request, and is classed by whether trying again can help`, async (t) => {
    const faults = [
      [{ status: 500 }, "transient"],
      [{ status: 529 }, "transient"],
      [{ status: 429, headers: { "retry-after": "7" }, message: "Slow down" }, "transient"],
      [{ raw: "<html>Maintenance</html>", headers: { "content-type": "text/html" } }, "transient"],
      [{ raw: '{"cut' }, "transient"],
      [{ status: 429, code: "insufficient_quota" }, "permanent"],
      [{ status: 404 }, "permanent"],
      [{ status: 400, message: "prompt is too long" }, "overflow"],
    ];
    const model = await startModel(t, inTurn(...faults.map(([answer]) => answer)));
    const adapter = chooseModel({ model: name, baseURL: model.baseURL }, {});
    for (const [answer, kind] of faults) {
      const retryAfterMs = answer.headers?.["retry-after"] && !name.startsWith("google") ? 7000 : undefined;
      await assert.rejects(adapter.complete(request()), { name: "ModelError", kind, retryAfterMs });
    }
    assert.equal(model.requests.length, faults.length);
  });

  test(`${name}: a wrong key fails for good, and is not repeated in the message`, async (t) => {
    const model = await startModel(t, () => "Hello", { key: "sk-right" });
    const adapter = chooseModel({ model: name, baseURL: model.baseURL, apiKey: "sk-wrong" }, {});
    await assert.rejects(
      adapter.complete(request()),
      ({ kind, message }) => kind === "permanent" && /Incorrect API key: …/.test(message),
    );
  });

  test(`${name}: a long conversation with empty replies keeps the provider's rules`, async (t) => {
    const model = await startModel(t, ({ number }) => (number % 5 === 0 ? "" : [press("Tab"), press("End")]));
    await converse(chooseModel({ model: name, baseURL: model.baseURL }, {}), 12);
    const images = model.requests.map(({ turns }) => turns.flatMap((turn) => turn.images).length);
    // Anthropic's leave in larger batches.
    assert.deepEqual(images, [1, 2, 3, 4, 5, 6, 7, 8, 9, ...(name.startsWith("anthropic") ? [10, 11, 12] : [2, 3, 4])]);
    assert.deepEqual(
      model.requests[1].results.map(({ ok }) => ok),
      [false, false],
    );
  });
}

test("an OpenAI-compatible server is never sent OpenAI's key, and may be loose with its calls", async (t) => {
  process.env.OPENAI_API_KEY = "sk-not-for-you";
  t.after(() => delete process.env.OPENAI_API_KEY);
  const calls = [
    { function: { name: "browser_key", arguments: { text: "Tab" } } },
    { function: { name: "browser_text", arguments: "" } },
  ];
  const model = await startModel(t, () => ({ raw: { choices: [{ message: { tool_calls: calls } }] } }));
  const reply = await chooseModel({ model: "local", baseURL: model.baseURL }, process.env).complete(request());
  assert.equal(model.requests[0].key, undefined);
  assert.deepEqual(
    reply.calls.map(({ input }) => input),
    [{ text: "Tab" }, {}],
  );
  assert.equal(new Set(reply.calls.map(({ id }) => id)).size, 2);
});

test('import "perdure" loads no SDK of a provider or of Temporal', () => {
  const hook = `export function resolve(name, context, next) { if (/^(openai|@anthropic|@google|@temporalio|@browserbasehq|@onkernel)/.test(name)) throw new Error(name); return next(name, context) }`;
  const program = `import { register } from "node:module"; register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    console.log(typeof (await import("perdure")).Agent)`;
  assert.equal(
    String(execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd: ROOT })),
    "function\n",
  );
});
