import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import http2 from "node:http2";
import { join } from "node:path";
import { test } from "node:test";
import { TaskClient } from "perdure";
import { generate } from "selfsigned";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { makeHome, nextRequest } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { FETCH_FORM, listen, paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const [API_KEY, PASSWORD] = ["cloud-api-key-4471", "hunter2-the-secret"];

/** What Temporal Cloud asks of a client, in front of the real server: TLS, and an API key with every call. */
async function startGateway(t, address) {
  const extensions = [{ name: "subjectAltName", altNames: [{ type: 2, value: "localhost" }] }];
  const { private: key, cert } = await generate([{ name: "commonName", value: "localhost" }], {
    extensions,
    algorithm: "sha256",
  });
  const upstream = http2.connect(`http://${address}`).on("error", () => {});
  t.after(() => upstream.destroy());
  const server = http2.createSecureServer({ key, cert }).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${API_KEY}`)
      return stream.respond(
        { "content-type": "application/grpc", "grpc-status": "16", "grpc-message": "Wrong key" },
        { endStream: true },
      );
    const call = stream.pipe(upstream.request({ ...headers, ":scheme": "http" })).on("error", () => stream.destroy());
    let trailers = {};
    call.on("trailers", (given) => (trailers = given));
    call.on("response", (answer) => {
      if (stream.destroyed) return;
      const isWhole = "grpc-status" in answer;
      stream.respond(answer, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) call.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
    });
    stream.on("close", () => call.close(http2.constants.NGHTTP2_CANCEL));
  });
  const { port } = new URL(await listen(t, server));
  return { TEMPORAL_ADDRESS: `localhost:${port}`, TEMPORAL_API_KEY: API_KEY, TEMPORAL_TLS_SERVER_CA_CERT_DATA: cert };
}

test("a worker behind TLS and an API key gives logs, metrics, readiness and a trace, none with a secret or a page's text", async (t) => {
  const home = makeHome(t);
  const form = FETCH_FORM.replace("<button>", '<label>PIN <input type="password" name="pin"></label><button>');
  const site = await startSite(
    t,
    paymentRoutes((_, response) => Boolean(response.writeHead(504).end()), form),
  );
  const receiver = await startSite(t, { "POST /v1/traces": (_, response) => void response.end("{}") });
  const enter = (view) => [view.fill("Invoice", "INV-CONFIDENTIAL"), view.fill("PIN", "{{secret:PIN}}")];
  const model = await startModel(
    t,
    inTurn({ status: 529 }, enter, (view) => [view.click('button "Pay"')], [
      finish("No answer.", { status: "failure" }),
    ]),
  );
  const client = await home.client();
  const { target, client: temporal } = await client.services.temporal();
  const [cloud, port] = await Promise.all([startGateway(t, target.address), freePort()]);
  const agent = {
    ...model.agent,
    secrets: { PIN: { hosts: ["127.0.0.1"] } },
    policy: { askBefore: ["pay"] },
    models: { scripted: { price: { input: 1000, output: 0 } } },
  };
  const env = { ...cloud, PIN: PASSWORD, OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url };
  const worker = await home.worker(agent, { env, flags: ["--metrics-port", String(port), "--log-level", "debug"] });
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  const metrics = async () => (await get("/metrics")).text();

  await client.start({ id: "bill", instruction: "Pay INV-CONFIDENTIAL", startUrl: site.url });
  await nextRequest(client, "bill");
  await eventually(
    async () => (await metrics()).includes('perdure_waiting_requests{kind="approval"} 1'),
    "the request to be counted",
  );
  assert.match(
    await metrics(),
    /perdure_slots\{state="used"\} 1\nperdure_slots\{state="free"\} 3[^]*perdure_tasks\{state="waiting"\} 1/,
  );
  await client.approve("bill");
  await temporal.workflow.getHandle("bill").result();
  const counted = await metrics();
  for (const line of [
    'step_seconds_count{agent="default"} 3',
    'writes_in_doubt_total{agent="default"} 1',
    'model_cost_usd_total{agent="default",model="scripted"} 0.3',
  ])
    assert.ok(counted.includes(`perdure_${line}`), line);

  assert.equal((await get("/readyz")).status, 200);
  const marker = join(home.env.PERDURE_HOME, "store/format");
  renameSync(marker, `${marker}.away`);
  assert.deepEqual(
    [await (await get("/readyz")).text(), (await get("/healthz")).status],
    ["The store cannot be read.\n", 200],
  );
  renameSync(`${marker}.away`, marker);
  worker.kill("SIGTERM");
  const { stdout } = await worker.done;

  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    lines.filter(({ level }) => level !== "debug").map(({ task, event }) => `${task} ${event}`),
    ["bill began", "bill setback", "bill request", "bill ended"],
  );
  const sent = receiver.writes.map(({ body }) => body);
  const spans = sent.flatMap((body) =>
    JSON.parse(body).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((each) => each.spans)),
  );
  const pathOf = (span) =>
    [span.parentSpanId && pathOf(spans.find(({ spanId }) => spanId === span.parentSpanId)), span.name]
      .filter(Boolean)
      .join(" > ");
  const paths = spans.map(pathOf);
  assert.equal(new Set(spans.map(({ traceId }) => traceId)).size, 1);
  assert.deepEqual(
    ["task", "task > step", "task > step > chat scripted", "task > step > act"].map(
      (path) => paths.filter((each) => each === path).length,
    ),
    [1, 3, 4, 3],
  );
  assert.doesNotMatch([...sent, stdout, counted].join(), new RegExp(`${PASSWORD}|${API_KEY}|CONFIDENTIAL`));
  assert.equal(site.writes[0].form.pin, PASSWORD);

  const { events } = await temporal.workflow.getHandle("bill").fetchHistory();
  const readable = events.flatMap(({ userMetadata }) =>
    userMetadata?.summary ? JSON.parse(Buffer.from(userMetadata.summary.data)) : [],
  );
  assert.deepEqual(readable.slice(0, 6), [
    "A task of the agent default",
    "Browser 1",
    "Step 0: look at the page",
    "Step 1: decide",
    "Step 1: decide",
    "Step 1: type",
  ]);
  const stranger = home.closing(
    await TaskClient.connect({ env: { ...home.env, ...cloud, TEMPORAL_API_KEY: "wrong" } }),
  );
  await assert.rejects(stranger.start({ instruction: "Pay" }), /Cannot reach the Temporal server.*Wrong key/);
});
