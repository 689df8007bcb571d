// Each SDK reads variables of its own, and sends what they hold. That must reach its own provider and no other.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Agent, connectBrowserbase, connectKernel } from "perdure";
import { chooseModel } from "../../dist/src/models/choose-model.js";
import { startModel } from "../support/model.js";
import { startSite } from "../support/site.js";

const MAKERS = ["OPENAI", "ANTHROPIC", "BROWSERBASE", "KERNEL"];
const PRIVATE = {
  ...Object.fromEntries(
    MAKERS.map((maker) => [`${maker}_CUSTOM_HEADERS`, "X-Gateway: private\nAuthorization: Bearer private"]),
  ),
  ...{ OPENAI_ORG_ID: "private", OPENAI_PROJECT_ID: "private", OPENAI_ADMIN_KEY: "private" },
  ...{ ANTHROPIC_AUTH_TOKEN: "private", GOOGLE_API_KEY: "private", GOOGLE_CLOUD_PROJECT: "private" },
};

function setVariables(t, variables) {
  const before = process.env;
  process.env = { ...before, ...variables };
  t.after(() => (process.env = before));
}

async function headersOf(server, choice) {
  const turns = [{ role: "user", results: [], text: "Hello" }];
  await chooseModel({ apiKey: "its-own", ...choice }, {}).complete({ system: "Test", tools: [], turns });
  return JSON.stringify(server.requests.at(-1).headers);
}

test("no SDK's variables reach another provider or a base URL", async (t) => {
  const server = await startModel(t, () => "OK");
  setVariables(t, PRIVATE);
  for (const model of [
    "xai/grok-5",
    "openrouter/a/b",
    "house-model",
    "openai/gpt-5.5",
    "anthropic/claude-sonnet-5",
    "google/gemini-3-pro",
  ]) {
    const headers = await headersOf(server, { model, baseURL: server.baseURL });
    assert.deepEqual([/private/.test(headers), /its-own/.test(headers)], [false, true], model);
  }
  const cloud = await startSite(t, {});
  for (const connect of [connectBrowserbase, connectKernel])
    await assert.rejects(connect({ apiKey: "its-own", baseURL: cloud.url }));
  assert.ok(cloud.requests.length >= 2);
  assert.doesNotMatch(JSON.stringify(cloud.requests.map(({ headers }) => headers)), /private/);
  assert.equal(process.env.OPENAI_ORG_ID, "private");
});

test("they reach the address that the same provider's own variable names", async (t) => {
  const server = await startModel(t, () => "OK");
  setVariables(t, { ...PRIVATE, OPENAI_BASE_URL: server.baseURL, ANTHROPIC_BASE_URL: server.url });
  for (const model of ["openai/gpt-5.5", "anthropic/claude-sonnet-5"])
    for (const baseURL of [undefined, `${server.baseURL}/`])
      assert.match(await headersOf(server, { model, baseURL }), /"x-gateway":"private"/, model);
});

test("a provider's key is not taken to the maker of another protocol's SDK", () => {
  const models = { "google/gemini-x": { protocol: "chat" } };
  assert.throws(() => new Agent({ model: "google/gemini-x", apiKey: "its-own", models }), /needs a base URL/);
});
