import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import { RATES } from "../../dist/console/authenticator.js";
import { ADMIN, openConsole, serve } from "../support/console.js";
import { nextRequest } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, navigate, stubbornPayer } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";

/** Reads server-sent events until the stream ends, however it does. */
async function readStream(url, { lastId, token, onEvent = () => {} }) {
  const response = await fetch(url, {
    headers: { authorization: `Bearer ${token}`, ...(lastId && { "last-event-id": lastId }) },
  });
  const events = [];
  let text = "";
  const reading = async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      const blocks = (text + chunk).split("\n\n");
      text = blocks.pop();
      for (const block of blocks.filter((each) => each.includes("data: "))) {
        const { event, id, data } = Object.fromEntries(
          block.split("\n").map((line) => /^(\w+): ?(.*)/.exec(line).slice(1)),
        );
        events.push({ event, id, data: JSON.parse(data) });
        onEvent(events.at(-1));
      }
    }
  };
  await Promise.allSettled([reading()]);
  return events;
}

test("the API", async (t) => {
  const site = await startSite(t, paymentRoutes());
  let brain = stubbornPayer(site);
  const model = await startModel(t, (view) => brain(view));
  const { api, url, client, tokenFor } = await openConsole(t, model.agent);
  const [viewer, approver] = [await tokenFor("Vic", "viewer"), await tokenFor("Ann", "approver")];
  const { json: document } = await api("/api/openapi.json");
  const task = { instruction: "Pay A-1", startUrl: site.url };

  await t.test(
    "its OpenAPI document is valid, and each route in it needs a token and the role that it says",
    async () => {
      assert.deepEqual(await new Validator().validate(structuredClone(document)), { valid: true });
      const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
        Object.entries(methods).map(([method, each]) => [path.replace(/\{\w+\}/g, "x"), method.toUpperCase(), each]),
      );
      assert.ok(operations.length > 20);
      for (const [path, method, { description = "" }] of [
        ...operations,
        ["/api/other", "GET", { description: "viewer" }],
      ]) {
        if (!description) continue;
        assert.equal((await api(path, { method, token: null })).status, 401, path);
        if (method !== "GET" && path !== "/api/session") assert.doesNotMatch(description, /viewer/);
        if (!/viewer/.test(description))
          assert.equal(
            (await api(path, { method, token: /admin/.test(description) ? approver : viewer })).status,
            403,
            path,
          );
      }
      assert.equal((await api("/healthz", { token: null })).status, 200);
    },
  );

  await t.test("what is wrong is refused with its status and its field, and starts nothing", async () => {
    for (const [options, status, field] of [
      [{ token: "wrong" }, 401],
      [{ token: approver }, 403],
      [{ headers: { origin: "http://evil.example" } }, 403],
      [{ body: "{" }, 400],
      [{ body: "[]" }, 400],
      [{ body: {} }, 400, "instruction"],
      [{ body: { ...task, instruction: "Pay {{n}}" } }, 400, "instruction"],
      [{ body: { ...task, startUrl: "file:///secrets" } }, 400, "startUrl"],
      [{ body: { ...task, id: "a\nb" } }, 400, "id"],
      [{ body: { ...task, agent: "nobody" } }, 400, "agent"],
      [{ body: { ...task, files: ["/etc/passwd"] } }, 400, "files"],
      [{ body: { ...task, policy: { allowedDomains: ["http://x"] } } }, 400, "policy"],
      [
        { body: `{"instruction":"Pay","outputSchema":${'{"items":'.repeat(9000)}{}${"}".repeat(9001)}` },
        400,
        "outputSchema",
      ],
      [{ body: { instruction: "x".repeat(2 ** 20) } }, 413],
    ]) {
      const answer = await api("/api/tasks", { body: task, ...options });
      assert.deepEqual([answer.status, answer.json.field], [status, field], answer.text);
    }
    const byName = await new Promise((resolve) =>
      http.get(`${url}/api/tasks`, { headers: { host: "rebound.example", authorization: `Bearer ${ADMIN}` } }, resolve),
    );
    const cookie = (await api("/api/session", { token: null, body: { token: ADMIN } })).headers
      .get("set-cookie")
      .split(";")[0];
    const byCookie = (options) => api("/api/tasks", { token: null, headers: { cookie }, ...options });
    assert.deepEqual(
      [byName.resume().statusCode, (await byCookie({ body: task })).status, (await byCookie()).json],
      [403, 403, []],
    );
    assert.match((await api("/")).headers.get("content-security-policy"), /default-src 'none'; script-src 'self';/);
  });

  await t.test("a program starts a task, an id runs once, and a decision counts once", async () => {
    const body = { ...task, id: "bill", policy: { askBefore: ["Pay"] } };
    assert.deepEqual(
      [(await api("/api/tasks", { body })).status, (await api("/api/tasks", { body })).json.id],
      [201, "bill"],
    );
    assert.equal((await api("/api/tasks", { body: { ...body, instruction: "Other" } })).status, 409);
    const { id: request } = await nextRequest(client, "bill");
    const [{ screenshot }] = await eventually(
      async () =>
        (await api("/api/requests")).json.filter(({ id }) => id === request).at(0) && (await api("/api/requests")).json,
      "the inbox",
    );
    assert.equal((await api(screenshot, { token: viewer })).headers.get("content-type"), "image/jpeg");
    const decide = async (more) =>
      (await api("/api/tasks/bill/decisions", { token: approver, body: { request, decision: "approve", ...more } }))
        .status;
    assert.deepEqual(
      [
        await decide({ decision: "yes" }),
        await decide({ request: "nope" }),
        await decide({ decision: "resend" }),
        await decide(),
        await decide(),
      ],
      [400, 409, 409, 200, 409],
    );
    const result = await client.result("bill");
    assert.deepEqual(
      [(await api("/api/tasks/bill")).json.result, site.writes.length, (await api("/api/tasks/none")).status],
      [result, 1, 404],
    );
    assert.deepEqual(
      (await api("/api/tasks/bill/audit")).json.flatMap(({ type, by }) => (by ? `${type} ${by}` : [])),
      ["started admin", "decided Ann"],
    );
  });

  await t.test("steps come in pages, and no address gives an artifact that is not what it should be", async () => {
    const first = (await api("/api/tasks/bill/steps?limit=3")).json;
    const rest = (await api(`/api/tasks/bill/steps?before=${first.earlier}`)).json;
    assert.deepEqual([[...first.steps, ...rest.steps].map(({ step }) => step), rest.earlier], [[3, 2, 1, 0], null]);
    const checkpoint = await client.services.store.artifacts("bill").putJson({ cookies: [{ value: "private" }] });
    for (const path of [
      `screenshots/${checkpoint}`,
      `steps?before=${checkpoint}`,
      "screenshots/..%2F..%2Fformat",
      "files/..%2Fformat",
    ])
      assert.match(String((await api(`/api/tasks/bill/${path}`)).status), /40[04]/, path);
  });

  await t.test("a task's browser cannot reach the console", async () => {
    brain = inTurn((view) =>
      view.results.length === 0 ? [navigate(url.replace("127.0.0.1", "localhost"))] : [finish(view.results[0].text)],
    );
    assert.match(
      (await client.result((await api("/api/tasks", { body: task })).json.id)).result,
      /one of Perdure's own servers/,
    );
  });

  await t.test("too many requests or guesses get 429, and lock out nobody else", async () => {
    const until429 = async (options) => {
      for (let count = 0; count < RATES.requests * 3; count++) {
        const { status, headers } = await api("/api/session", options);
        if (status === 429) return Number(headers.get("retry-after")) > 0;
      }
    };
    const greedy = await tokenFor("Greedy", "admin");
    assert.deepEqual([await until429({ token: greedy }), await until429({ token: "guess" })], [true, true]);
    assert.deepEqual(
      [(await api("/api/tasks", { token: greedy, body: task })).status, (await api("/api/tasks")).json.length],
      [429, 2],
    );
  });
});

test("with no token set, serve makes one, and its event stream resumes after a restart with nothing missed or doubled", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const killed = latch();
  const model = await startModel(
    t,
    async (view) => (view.number === 2 && (await killed.opened), stubbornPayer(site)(view)),
  );
  const { home, client, start } = await openOffice(t, model.agent);
  const first = await serve(home, { env: {} });
  await first.process.says("#token=");
  const token = /#token=(\S+)/.exec(first.process.output.stderr)[1];
  const id = await start({ startUrl: site.url });
  const address = `${first.url}/api/tasks/${id}/events`;
  const before = await readStream(address, {
    token,
    onEvent: ({ data }) => data.type === "result" && first.process.kill("SIGKILL"),
  });
  killed.open();
  await client.result(id);
  const { api } = await serve(home, { env: {}, port: new URL(first.url).port });
  const own = (events) => events.filter(({ event }) => !event);
  const after = await readStream(address, { token, lastId: own(before).at(-1).id });
  assert.ok(own(after).length > 2 && own(before).length > 2);
  assert.deepEqual(
    own([...before, ...after]).map(({ data }) => data),
    await client.events(id),
  );
  assert.deepEqual(
    [before.some(({ event }) => event === "status"), after.at(-1).event, after.at(-1).data.result.status],
    [true, "end", "success"],
  );
  assert.equal(
    (await api(`/api/tasks/${id}/events`, { token, headers: { "last-event-id": after.at(-1).id } })).status,
    204,
  );
  // The id of an event that a crash had replaced.
  const again = await readStream(address, { token, lastId: "2-0123456789ab" });
  assert.deepEqual([again[0].event, own(again).length], ["reset", own([...before, ...after]).length]);
});
