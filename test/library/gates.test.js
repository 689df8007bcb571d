import assert from "node:assert/strict";
import { test } from "node:test";
import { CustomAdapter, CustomGate, ModelVerifier, UrlMatchesGate } from "perdure";
import { z } from "zod";
import { inTurn, startModel } from "../support/model.js";
import { adapterFor, openSession } from "../support/session.js";
import { finish, navigate } from "../support/view.js";

const ROUTES = { "/": "<h1>Basket</h1>", "/done": "<h1>Ordered</h1>" };
/** Calls the task done at once, and does it only when told why it is not. */
const hasty = (view) => (view.results.at(-1)?.text.includes("/done") ? [navigate("/done"), finish()] : [finish()]);

test("each gate's reason reaches the model, which then does the rest of the task", async (t) => {
  const judge = await startModel(t, (view) =>
    view.shows("/done") && view.images.length === 1 ? "**PASS**" : "FAIL: open /done first.",
  );
  const { another, tab } = await openSession(t, ROUTES, hasty);
  const global = new UrlMatchesGate(new RegExp("[/done]{5}", "g"));
  const gates = [
    ...[global, global],
    new CustomGate(async (_, url) => (url.includes("/done") ? { pass: true } : { pass: false, reason: "See /done" })),
    new CustomGate(({ data }, url) => data.length > 0 && url.includes("/done"), "Not at /done"),
    new ModelVerifier(adapterFor(judge), "Place the order"),
  ];
  const results = [];
  for (const verifier of gates) {
    const { status, steps, tokenUsage } = await another({ verifier }).run();
    results.push([status, steps, tokenUsage.inputTokens, tab.url().endsWith("/done")]);
  }
  assert.deepEqual(results, [...Array(4).fill(["success", 2, 200, true]), ["success", 2, 400, true]]);
});

test("a gate that never passes, throws, or gives no plain yes never lets the task end in success", async (t) => {
  const judge = await startModel(t, inTurn("FAIL", "It might pass.", "PASS or FAIL, hard to say", { status: 500 }));
  const { another, model } = await openSession(t, ROUTES, () => [finish()]);
  const gates = [
    new ModelVerifier(adapterFor(judge), "Place the order"),
    new CustomGate(() => ({ pass: false })),
    new CustomGate(() => ({ pass: "yes" })),
    new CustomGate(() => Promise.reject(new Error("no database"))),
    { verify: () => undefined },
  ];
  for (const verifier of gates) assert.equal((await another({ verifier }).run({ maxSteps: 4 })).status, "maxSteps");
  assert.equal(judge.requests.length, 4);
  assert.ok(model.requests.some(({ results }) => results[0]?.text.includes("the check itself failed: no database")));
  assert.throws(() => new UrlMatchesGate("/done"), /takes a regular expression/);
});

test("a gate's model needs a price under a budget, and is not called once that is spent", async (t) => {
  const judge = await startModel(t, () => "PASS");
  const { another, model } = await openSession(t, ROUTES, () => [finish()]);
  const models = { dear: { price: { input: 10_000, output: 0 } } };
  const adapter = new CustomAdapter("dear", model.baseURL, "", { models });
  assert.throws(
    () => another({ adapter, maxCostUsd: 5, verifier: new ModelVerifier(adapterFor(judge), "Do") }),
    /price of scripted is not known/,
  );
  const verifier = new ModelVerifier(new CustomAdapter("dear", judge.baseURL, "", { models }), "Do");
  assert.equal((await another({ adapter, verifier }).run({ maxCostUsd: 5 })).costUsd, 2);
  assert.deepEqual(
    [(await another({ adapter, verifier }).run({ maxCostUsd: 1 })).reason, judge.requests.length],
    ["budget", 1],
  );
});

test("a zod schema shapes the output, and its refinements and transforms hold too", async (t) => {
  const outputs = [{ due: 1 }, { due: "2020-01-01" }, { due: "2031-01-01" }];
  const { run, model } = await openSession(
    t,
    ROUTES,
    inTurn(...outputs.map((output) => [finish("Found.", { output })])),
  );
  const due = z.iso
    .date()
    .refine((day) => day > "2030", "must be to come")
    .transform((day) => new Date(day));
  assert.deepEqual((await run({ outputSchema: z.object({ due }) })).output, { due: new Date("2031-01-01") });
  assert.match(model.requests[2].results[0].text, /due: must be to come/);
  await assert.rejects(run({ outputSchema: z.object({ at: z.date() }) }), /cannot be shown to a model/);
});
