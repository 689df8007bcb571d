// The flags that describe a task and its agent. `run`, `batch` and `schedule create` all take them from here.
// Every command loads this file, so it imports zod and the option schemas only as types, or lazily.
import { Option, type Command } from "commander";
import type { TaskOptions } from "../src/config/task-options.js";
import type { SessionPolicyOptions } from "../src/loop/policy/policy-options.js";
import type { AgentConfig } from "../worker/agent-config.js";
import { browserFrom, secretsFrom } from "./agent-flags.js";
import { cap, dollars, duration, keyValue, repeated, tier, wholeNumber } from "./flag-values.js";

/** The flags that code reads by name. The others reach their options through `RUN_FLAGS` alone. */
export interface RunFlags {
  url?: string;
  model?: string;
  baseUrl?: string;
  agent?: string;
  config?: string;
  file?: string[];
  schema?: string;
  browser?: string;
  browserSession?: string;
  safeToRepeat?: string[];
  secret?: string[];
  httpAuth?: string[];
  holdBrowser?: number;
  /** Not a flag: says whether any flag was given that an agent from a config file would not obey. */
  describesAgent?: boolean;
}

interface Row {
  usage: string;
  help: string;
  /** The flag's parser, or its choices. Without either, the value is the text, or true for a switch. */
  parse?: ((text: string, earlier: never) => unknown) | string[];
  target?: "agent" | "task" | "policy";
  /** The name of the target's option that takes the value, or a function that makes options from several flags. */
  sets?: string | ((flags: RunFlags) => object);
  /** A batch has this option too, so there the flag also goes with an agent from a config file. */
  batchHasIt?: boolean;
}

/** Makes the rows for one target. The compiler checks that the option exists, and that the parser gives its type. */
const rowsFor =
  <Options>(target: Row["target"]) =>
  <Name extends keyof Options & string>(
    sets: Name | ((flags: RunFlags) => Partial<Options>),
    usage: string,
    help: string,
    parse?: ((text: string, earlier: never) => Options[Name]) | (Options[Name] & string)[],
  ): Row => ({ target, sets, usage, help, parse });
const agent = rowsFor<AgentConfig>("agent");
const task = rowsFor<TaskOptions>("task");
const policy = rowsFor<SessionPolicyOptions>("policy");

const browser = (flags: RunFlags) => ({ browser: browserFrom(flags.browser, flags.browserSession) });
const secrets = (flags: RunFlags) => ({ secrets: secretsFrom(flags.secret, flags.httpAuth) });

const MODEL = agent(
  "model",
  "--model <name>",
  "PROVIDER/ID, as anthropic/claude-sonnet-5, or any name with --base-url",
);
const BASE_URL = agent("baseURL", "--base-url <url>", "where the model is served, as http://localhost:11434/v1");
const AGENT = { usage: "--agent <name>", help: "an agent from the config file" };
const CONFIG = { usage: "--config <file>", help: "where agents are defined (default: perdure.config.ts)" };

/** In the order of `--help`. An `agent` row is saved in the clear with the agent, and conflicts with `--agent`. */
const RUN_FLAGS: Row[] = [
  task("startUrl", "--url <url>", "the start page"),
  MODEL,
  BASE_URL,
  agent(
    "fallbackModels",
    "--fallback-model <name>",
    "a model to go on with if that one keeps failing (repeats)",
    repeated,
  ),
  agent(
    browser,
    "--browser <kind>",
    "local, browserbase, kernel, cdp, or the ws:// or http:// address of a running browser",
  ),
  agent(browser, "--browser-session <id>", "a running cloud session to use, and to leave running"),
  AGENT,
  CONFIG,
  task("inputs", "--input <name=value>", "fill {{name}} in the instruction and the URLs (repeats)", keyValue),
  task("files", "--file <path>", "a file that the task may upload or read (repeats)", repeated),
  agent("tools", "--toolset <name>", "act by refs, by points, by both, or by the provider's own tools", [
    "browser",
    "computer",
    "mixed",
    "native",
  ]),
  { usage: "--schema <file>", help: "JSON Schema of the result's output" },
  task("outcomes", "--outcome <name>", "an ending that is no failure, as already_paid (repeats)", repeated),
  agent(
    ({ safeToRepeat }) => ({ policy: { safeToRepeat } }),
    "--safe-to-repeat <pattern>",
    'a request that changes nothing, as "POST /search*", or a preset: gitea, tryton (repeats)',
    repeated,
  ),
  policy("receipts", "--receipts <url>", "a page that lists what the task's submissions make (repeats)", repeated),
  agent(
    "resendIfAbsentMs",
    "--resend-if-absent <duration>",
    "assume that the site shows a submission within this time, and resend one that it does not",
    duration,
  ),
  policy(
    "askBefore",
    "--ask-before <text>",
    "ask a person before using a control whose name contains this (repeats)",
    repeated,
  ),
  policy(
    "askBeforeRequest",
    "--ask-before-request <pattern>",
    'ask a person before such a request, as "POST /pay*", or with "writes" before all but signing in (repeats)',
    repeated,
  ),
  policy(
    "approvers",
    "--approvers <n>",
    "an approval needs this many people, none of whom started the task",
    wholeNumber,
  ),
  policy("approverGroup", "--approver-group <name>", "only people whose tokens have this group may approve"),
  policy(
    "tiers",
    "--tier <amount=n[:group]>",
    'from this amount, need so many approvers, as "1000 EUR=2" (repeats)',
    tier,
  ),
  policy("caps", "--cap <amount/period>", 'approve no more than this, as "5000 EUR/day" or "800/batch" (repeats)', cap),
  policy(
    "amountFields",
    "--amount-field <label>",
    "where the page shows the amount, for tiers and caps (repeats)",
    repeated,
  ),
  agent(
    "answerTimeoutMs",
    "--answer-timeout <duration>",
    "how long a request waits for a person (default: 7d)",
    duration,
  ),
  {
    ...agent(
      "holdBrowserMs",
      "--hold-browser <duration>",
      "how long a waiting task keeps its browser, if no other task needs it (default: 5m)",
      duration,
    ),
    batchHasIt: true,
  },
  policy("allowedDomains", "--allow <domain>", "reach only these, as example.com or *.example.com (repeats)", repeated),
  policy("blockedDomains", "--block <domain>", "never reach these (repeats)", repeated),
  agent(
    secrets,
    "--secret <name@host>",
    "the variable NAME, typed as {{secret:NAME}} on that host only (repeats)",
    repeated,
  ),
  agent(
    secrets,
    "--http-auth <user:name@host>",
    "answer that host's HTTP sign-in with the variable NAME (repeats)",
    repeated,
  ),
  task("routine", "--routine <name>", "record the task the first time, and replay it afterwards"),
  task("summary", "--no-summary", "end a replay without its one call of the model"),
  agent("profile", "--profile <name>", "begin with a login that perdure login has saved"),
  task("maxSteps", "--max-steps <n>", "the most replies that the model may give (default: 30)", wholeNumber),
  task("maxCostUsd", "--max-cost <usd>", "fail the task once its model calls have cost this much", dollars),
  task("timeoutMs", "--timeout <duration>", "fail the task after this long, as 15m", duration),
];

function optionOf({ usage, help, parse }: Row): Option {
  const option = new Option(usage, help);
  if (Array.isArray(parse)) return option.choices(parse);
  return parse ? option.argParser(parse as (text: string) => unknown) : option;
}

export const config = () => optionOf(CONFIG);
export const model = () => optionOf(MODEL);
export const baseUrl = () => optionOf(BASE_URL);

export function withRunFlags(command: Command): Command {
  const agentFlags = RUN_FLAGS.filter((row) => row.target === "agent")
    .filter((row) => !(row.batchHasIt && command.name() === "batch"))
    .map((row) => optionOf(row).attributeName());
  for (const row of RUN_FLAGS)
    command.addOption(optionOf(row).conflicts(row === AGENT || row === CONFIG ? agentFlags : []));
  const isGiven = (name: string) => command.getOptionValueSource(name) === "cli";
  return command.hook("preAction", () => void command.setOptionValue("describesAgent", agentFlags.some(isGiven)));
}

/** The options that the given flags set on one target. */
function optionsFrom(flags: RunFlags, target: Row["target"]): object {
  const options = {};
  for (const { sets, ...row } of RUN_FLAGS.filter((each) => each.target === target)) {
    const flag = optionOf(row);
    const value: unknown = flags[flag.attributeName() as keyof RunFlags];
    // Commander gives true for a --no-… flag that is absent.
    if (!sets || value === undefined || (flag.negate && value)) continue;
    Object.assign(options, typeof sets === "string" ? { [sets]: value } : sets(flags));
  }
  return options;
}

export const agentOptionsFrom = (flags: RunFlags): Partial<AgentConfig> => optionsFrom(flags, "agent");

/** The options of the task, with the files that the flags name read in. */
export async function runOptionsFrom(instruction: string, flags: RunFlags): Promise<TaskOptions> {
  const [{ z }, { checked }, { webUrl }, { readGivenFiles }, { readSchemaFile }] = await Promise.all([
    import("zod"),
    import("../src/system/checked.js"),
    import("../src/config/option-shapes.js"),
    import("../src/config/given-files.js"),
    import("./schema-file.js"),
  ]);
  const urls = { "--url": flags.url?.includes("{{") ? undefined : flags.url, "--base-url": flags.baseUrl };
  checked(z.object({ "--url": webUrl.optional(), "--base-url": webUrl.optional() }), urls, "A flag");
  const policy = optionsFrom(flags, "policy");
  return {
    ...optionsFrom(flags, "task"),
    ...(Object.keys(policy).length > 0 && { policy }),
    instruction,
    outputSchema: flags.schema === undefined ? undefined : await readSchemaFile(flags.schema),
    files: await readGivenFiles(flags.file),
  };
}
