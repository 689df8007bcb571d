import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Command } from "commander";
import { chooseAgent } from "../../dist/cli/choose-agent.js";
import { runOptionsFrom, withRunFlags } from "../../dist/cli/run-flags.js";
import { makeAgent } from "../../dist/cli/saved-agents.js";
import { makeHome } from "../support/home.js";

const LOCAL = { model: "local", baseURL: "http://127.0.0.1:1/v1" };

/** The flags as the command's action gets them. */
function flagsOf(name, line) {
  const command = new Command(name).exitOverride().configureOutput({ writeErr() {} });
  return withRunFlags(command)
    .action(() => {})
    .parse(line.split(" "), { from: "user" })
    .opts();
}

const asStored = (value) => JSON.parse(JSON.stringify(value));

test("each agent flag reaches the saved agent under the key that release 0.1 used, and the agent made from that", async () => {
  const flags = flagsOf(
    "run",
    `--model local --base-url ${LOCAL.baseURL} --toolset mixed --safe-to-repeat gitea --browser ws://127.0.0.1:1/` +
      " --secret PIN@a.example --http-auth ann:PIN@b.example --profile bank --hold-browser 1m --answer-timeout 1h",
  );
  const { source } = await chooseAgent(flags, "own");
  assert.deepEqual(asStored(source), {
    flags: {
      ...LOCAL,
      tools: "mixed",
      policy: { safeToRepeat: ["gitea"] },
      browser: { type: "cdp", url: "ws://127.0.0.1:1/" },
      secrets: { PIN: { hosts: ["a.example", "b.example"], httpUser: "ann" } },
      profile: "bank",
      holdBrowserMs: 60_000,
      answerTimeoutMs: 3_600_000,
    },
  });
  const { agent } = await makeAgent("own", asStored(source));
  assert.deepEqual([agent.holdBrowserMs, agent.leaseTimeoutMs, agent.maxSteps], [60_000, 5000, 30]);
});

test("an agent carries its options, but not the keys among them", async () => {
  const keyed = { ...LOCAL, apiKey: "sk-hidden" };
  const { agent } = await makeAgent("own", { flags: { ...keyed, fallbackModels: [keyed] } });
  assert.doesNotMatch(inspect(agent, { depth: 8 }), /sk-hidden/);
});

test("the task gets only the options whose flags are given", async () => {
  const optionsOf = async (line) => asStored(await runOptionsFrom("Pay", flagsOf("run", line)));
  assert.deepEqual(await optionsOf("--max-steps 3"), { instruction: "Pay", maxSteps: 3, files: [] });
  assert.deepEqual(await optionsOf("--no-summary --allow a.example --allow b.example --timeout 1s"), {
    instruction: "Pay",
    summary: false,
    policy: { allowedDomains: ["a.example", "b.example"] },
    timeoutMs: 1000,
    files: [],
  });
});

test("--help lists cdp among the browsers", async (t) => {
  assert.match((await makeHome(t).run("run", "--help")).stdout, /--browser <kind>\s+local, browserbase, kernel, cdp,/);
});

test("only a batch takes --hold-browser together with an agent from the config file", async (t) => {
  for (const name of ["run", "create"])
    assert.throws(() => flagsOf(name, "--agent ap --hold-browser 5m"), /cannot be used with option '--hold-browser/);
  assert.throws(() => flagsOf("batch", "--agent ap --profile bank"), /cannot be used with option '--profile/);

  const home = makeHome(t);
  const config = home.file("agents.mjs", `export default ${JSON.stringify({ agents: { ap: LOCAL } })}`);
  const flags = flagsOf("batch", `--config ${config} --agent ap --hold-browser 5m`);
  assert.deepEqual([await chooseAgent(flags, "own"), flags.holdBrowser], [{ name: "ap", source: { config } }, 300_000]);
});
