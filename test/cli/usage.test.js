import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { listen } from "../support/site.js";

const LOCAL = ["--model", "local", "--base-url", "http://127.0.0.1:1/v1"];

longTest("wrong usage exits 2, names the mistake, and starts nothing", async (t) => {
  const home = makeHome(t);
  const run = (...flags) => ["run", "Pay", ...LOCAL, ...flags];
  const config = (name, text) => ["run", "Pay", "--config", home.file(name, text)];
  for (const [args, complaint] of [
    [["rnu"], /unknown command 'rnu'[^]*Did you mean run/],
    [["run"], /missing required argument 'instruction'/],
    [["run", " ", ...LOCAL], /instruction: must not be empty/],
    [run("--ulr", "x"), /unknown option '--ulr'[^]*--url/],
    [run("--url", "erp.example"), /--url: must be a whole http:\/\/ or https:\/\/ address, not "erp.example"/],
    [run("--url", "file:///secrets"), /--url: must be/],
    [run("--base-url", "localhost:1"), /--base-url: must be/],
    [run("--max-steps", "0"), /--max-steps.*'0' is invalid. Give a whole number/],
    [run("--timeout", "10"), /--timeout.*a number with a unit/],
    [run("--input", "novalue"), /--input.*NAME=VALUE/],
    [run("--id", "a\nb"), /is not an id/],
    [run("--safe-to-repeat", "/search"), /"\/search" is not a request pattern/],
    [["run", "Pay {{who}}", "--input", "whom=x", ...LOCAL], /\{\{who\}\} has no input. The inputs given are: whom/],
    [run("--schema", "none.json"), /--schema.*none.json.*no such file/],
    [run("--schema", home.file("broken.json", "{")), /broken.json cannot be used/],
    [
      run("--schema", home.file("wrong.json", '{"type": "text"}')),
      /schema\/type must be equal to one of the allowed values \(\["array"/,
    ],
    [
      run("--id", "", "--schema", home.file("typo.json", '{"type": "object", "requird": []}')),
      /Warning.*unknown keyword: "requird"/,
    ],
    [run("--schema", home.file("sample.json", '{"total": 12}')), /none of the keywords/],
    [run("--schema", home.file("deep.json", `${'{"items":'.repeat(5000)}{}${"}".repeat(5000)}`)), /40 levels/],
    [["run", "Pay"], /No model is named.*PROVIDER\/ID/],
    [
      ["run", "Pay", "--model", "antropic/x"],
      /"antropic\/x" is not a model's name.*PROVIDER\/ID.*anthropic, openai, google/,
    ],
    [["run", "Pay", "--model", "anthropic/claude-sonnet-5"], /Set ANTHROPIC_API_KEY/],
    [["run", "Pay", "--model", "google:gemini-3.5-flash"], /Set GEMINI_API_KEY or GOOGLE_API_KEY/],
    [["run", "Pay", "--agent", "ap"], /no perdure.config.ts here/],
    [
      [...config("a.ts", "export default { agents: { ar: { model: 'x' } } }"), "--agent", "ap"],
      /no agent "ap" in \S+a.ts. It has: ar/,
    ],
    [
      config("b.ts", "export default { agents: { default: { model: 'x', maxStep: 1 } } }"),
      /agents.default: Unrecognized key: "maxStep"/,
    ],
    [config("c.ts", "export default {"), /c.ts could not be loaded/],
    [run("--allow", "https://erp.example"), /"https:\/\/erp.example" is not a domain pattern/],
    [run("--url", "http://erp.example", "--block", "*.example"), /start page cannot be opened: the policy blocks/],
    [run("--ask-before-request", "/pay"), /"\/pay" is not a request pattern/],
    [run("--secret", "hunter2!"), /^(?![^]*hunter2).*--secret takes NAME@HOST/],
    [run("--secret", "UNSET_PASSWORD@erp.example"), /secret UNSET_PASSWORD is missing: the variable/],
    [run("--profile", "bank"), /no saved login "bank"/],
    [["login", "bank", "--import", home.file("state.json", '{"cookies": [{"name": "s"}]}')], /cookies.0.value/],
    [["batch", "none.csv", "Pay {{A}}", ...LOCAL], /There is no file none.csv/],
    [["batch", home.file("a.csv", "A\n1"), "Pay {{A}}", "--out", "a.csv"], /--out names the batch's own file/],
    [["batch", "a.csv", "Pay {{A}}", "--rate", "10"], /--rate.*such as 30\/m/],
    [["schedule", "create", "s", "Pay", "--cron", "0 6 * *", ...LOCAL], /"0 6 \* \*" is not a cron line/],
    [["worker"], /no agent to serve/],
    [["status", "nobody"], /no task "nobody"/],
    [["attach", "nobody"], /no task "nobody"/],
    [["settle", "nobody", "maybe"], /resend, arrived, stop/],
  ]) {
    const { code, stdout, stderr } = await home.run(...args);
    assert.match(stderr, complaint);
    assert.deepEqual([code, stdout], [2, ""], stderr);
  }
  assert.deepEqual([(await home.run("list", "--json")).json, home.processes()], [[], []]);
});

test("a wrong set-up exits 2 and names its cause, and uses up no id", async (t) => {
  const home = makeHome(t);
  const server = createServer();
  const address = (await listen(t, server)).replace("http://", "");
  server.close();
  const fails = async (env, complaint) => {
    const { code, stderr } = await home.start(["run", "Pay", ...LOCAL], { env }).done;
    assert.match(stderr, complaint);
    assert.equal(code, 2);
  };
  await fails(
    { TEMPORAL_ADDRESS: address },
    /Cannot reach the Temporal server at 127.0.0.1:\d+ \(from TEMPORAL_ADDRESS\)/,
  );
  await fails({ PERDURE_CHROME_PATH: "/no/chrome" }, /PERDURE_CHROME_PATH is "\/no\/chrome"/);
  await fails({ PERDURE_TEMPORAL_PATH: "/bin/false" }, /embedded Temporal server did not start/);
  await fails({ PERDURE_STORE: "ftp://files" }, /must be a folder or s3:/);
  await fails(
    {
      PERDURE_STORE: "s3://bucket",
      AWS_ENDPOINT_URL: `http://${address}`,
      AWS_ACCESS_KEY_ID: "a",
      AWS_SECRET_ACCESS_KEY: "b",
    },
    /Cannot reach the store s3:\/\/bucket/,
  );
  await fails({ PERDURE_ENCRYPTION_KEY: "hunter2" }, /PERDURE_ENCRYPTION_KEY must be 32 bytes/);
  await fails(
    { PERDURE_ENCRYPTION_KEY: "ab".repeat(32) },
    /PERDURE_ENCRYPTION_KEY is not the key that the store at \S+ is encrypted with/,
  );
  assert.deepEqual((await home.run("list", "--json")).json, []);
  rmSync(join(home.env.PERDURE_HOME, "encryption.key"));
  await fails({}, /its key is missing. Set PERDURE_ENCRYPTION_KEY/);
});

test("doctor tries each part, and names the one that is broken", async (t) => {
  const home = makeHome(t);
  const well = await home.run("doctor");
  assert.match(well.stdout, /✓ node[^]*✓ store[^]*✓ chromium .*Chrome\/\d+[^]*✓ temporal server \d[^]*✓ models/);
  const ill = await home.start(["doctor", "--json"], { env: { PERDURE_CHROME_PATH: "/bin/false" } }).done;
  assert.deepEqual(
    [well.code, ill.code, ill.json.checks.filter(({ ok }) => !ok).map(({ name }) => name)],
    [0, 2, ["chromium"]],
  );
});
