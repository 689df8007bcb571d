// npm run test:topology: the services of docker-compose.yml as plain processes, each with its own command, environment
// and health check. It needs `docker-compose`, but no engine. Temporal is its CLI's server, on SQLite.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { setUp } from "../../scripts/set-up.js";

await setUp();
const { parse } = await import("yaml");
const { ensureProgram } = await import("../../dist/src/system/program-cache.js");
const { temporalProgram } = await import("../../dist/temporal/embedded/temporal-program.js");
const { condaProgram } = await import("../support/conda.js");
const { CLI, makeHome, ROOT } = await import("../support/home.js");
const { startModel } = await import("../support/model.js");
const { sparePort } = await import("../support/ports.js");
const { SEAWEEDFS } = await import("../support/s3.js");
const { paymentRoutes, startSite } = await import("../support/site.js");
const { stubbornPayer } = await import("../support/view.js");
const { eventually } = await import("../support/waiting.js");

const PASSWORDS = {
  PERDURE_ENCRYPTION_KEY: "7c".repeat(32),
  PERDURE_TOKEN: "the-admins-token-for-this-test",
  STORE_PASSWORD: "the-stores-password",
  POSTGRES_PASSWORD: "the-databases-password",
};

await test("the compose file's services pay an approved invoice once, though its browser worker is killed", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const children = [];
  t.after(() => Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit"))));
  const home = makeHome(t);
  for (const name of ["docker-compose.yml", "deploy"])
    cpSync(join(ROOT, name), join(home.folder, name), { recursive: true });
  home.file("deploy/agents.env", `PERDURE_MODEL=${model.agent.model}\nPERDURE_BASE_URL=${model.agent.baseURL}\n`);
  const compose = await ensureProgram(condaProgram("docker-compose"), process.env);
  const config = (env) =>
    execFileSync(compose, ["config", "--format", "json"], {
      cwd: home.folder,
      env: { PATH: process.env.PATH, ...env },
      stdio: "pipe",
    });
  for (const name of Object.keys(PASSWORDS)) assert.throws(() => config({ ...PASSWORDS, [name]: "" }), /is not set/);
  const { services } = JSON.parse(config(PASSWORDS));
  assert.deepEqual(
    Object.keys(services).filter((name) => services[name].ports),
    ["console"],
  );

  const [weed, temporal] = await Promise.all(
    [SEAWEEDFS, await temporalProgram(process.env)].map((program) => ensureProgram(program, process.env)),
  );
  const ports = { 7233: await sparePort(), 8333: await sparePort(), 7373: await sparePort() };
  async function start(name, command, extra = []) {
    const { command: args, environment, healthcheck } = services[name];
    const cwd = mkdtempSync(join(home.folder, name));
    const own = { ...ports, 9464: await sparePort() };
    const local = (text) =>
      text
        .replaceAll("$$", "$")
        .replace(/\b(temporal|store)(?=:\d)|0\.0\.0\.0/g, "127.0.0.1")
        .replace(/\b(7233|8333|9333|7373|9464)\b/g, (port) => own[port])
        .replace("=/data", `=${cwd}`);
    const env = {
      ...Object.fromEntries(Object.entries(environment).map(([key, value]) => [key, local(value)])),
      ...{ PATH: [dirname(weed), dirname(temporal), process.env.PATH].join(":"), HOME: process.env.HOME },
      ...{ PERDURE_HOME: join(cwd, "home"), TMPDIR: cwd },
    };
    cpSync(join(ROOT, "deploy/perdure.config.mjs"), join(cwd, "perdure.config.mjs"));
    const child = spawn(command, [...(args ?? []).map(local), ...extra], { cwd, env });
    children.push(child);
    Object.assign(child, { log: "", metrics: local("http://127.0.0.1:9464/metrics") });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (child.log += text));
    const [kind, ...check] = healthcheck.test.map(local);
    const [program, ...words] = kind === "CMD" ? check : ["sh", "-c", ...check];
    await eventually(() => {
      if (child.exitCode !== null) throw new Error(`${name} ended: ${child.log}`);
      return promisify(execFile)(program, words, { cwd, env, timeout: 10_000 }).catch(() => false);
    }, `${name} to be healthy`);
    return child;
  }

  const tuning = Object.entries(parse(readFileSync(join(ROOT, "deploy/temporal.yaml"), "utf8")));
  const inner = { "s3.port": ports[8333], "s3.port.grpc": await sparePort() };
  for (const part of ["master", "volume", "filer"])
    for (const name of [`${part}.port`, `${part}.port.grpc`]) inner[name] = await sparePort();
  ports[9333] = `${inner["master.port"]}.${inner["master.port.grpc"]}`;
  await Promise.all([
    start("temporal", temporal, [
      ...["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(ports[7233])],
      ...tuning.flatMap(([key, [{ value }]]) => ["--dynamic-config-value", `${key}=${value}`]),
    ]),
    start(
      "store",
      weed,
      Object.entries(inner).map(([name, port]) => `-${name}=${port}`),
    ),
  ]);
  const [, , ...browsers] = await Promise.all(
    ["console", "workflows", "browsers", "browsers"].map((name) => start(name, CLI)),
  );

  const api = async (path, body) => {
    const response = await fetch(`http://127.0.0.1:${ports[7373]}/api${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${PASSWORDS.PERDURE_TOKEN}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  };
  await api("/tasks", { id: "bill", instruction: "Pay A-1", startUrl: site.url, policy: { askBefore: ["pay"] } });
  const request = await eventually(async () => (await api("/tasks/bill")).pending[0], "the approval");
  const holders = [];
  for (const worker of browsers)
    if ((await (await fetch(worker.metrics)).text()).includes('perdure_slots{state="used"} 1')) holders.push(worker);
  assert.equal(holders.length, 1);
  holders[0].kill("SIGKILL");
  await once(holders[0], "exit");
  await api("/tasks/bill/decisions", { request: request.id, decision: "approve" });
  const result = await eventually(async () => (await api("/tasks/bill")).result, "the result");
  assert.deepEqual([result.status, site.writes.length], ["success", 1]);
  assert.equal((await fetch(`http://127.0.0.1:${ports[8333]}/perdure/format`)).status, 403);
});
