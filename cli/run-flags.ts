// The flags that describe a task and its agent. `run`, `batch` and `schedule create` all take them from here.
import { Option, type Command } from "commander";
import type { TaskOptions } from "../src/config/task-options.js";
import { AGENT_FLAGS } from "./agent-flags.js";
import { dollars, duration, keyValue, repeated, wholeNumber } from "./flag-values.js";
import type { AgentFlags } from "./saved-agents.js";

export interface RunFlags {
  url?: string;
  model?: string;
  baseUrl?: string;
  agent?: string;
  config?: string;
  input?: Record<string, string>;
  file?: string[];
  toolset?: AgentFlags["tools"];
  fallbackModel?: string[];
  maxCost?: number;
  browser?: string;
  browserSession?: string;
  schema?: string;
  safeToRepeat?: string[];
  allow?: string[];
  block?: string[];
  askBefore?: string[];
  askBeforeRequest?: string[];
  secret?: string[];
  httpAuth?: string[];
  profile?: string;
  holdBrowser?: number;
  answerTimeout?: number;
  maxSteps?: number;
  timeout?: number;
  routine?: string;
  summary: boolean;
}

export const config = () => new Option("--config <file>", "where agents are defined (default: perdure.config.ts)");
export const model = () =>
  new Option("--model <name>", "PROVIDER/ID, as anthropic/claude-sonnet-5, or any name with --base-url");
export const baseUrl = () => new Option("--base-url <url>", "where the model is served, as http://localhost:11434/v1");

export function withRunFlags(command: Command): Command {
  return command
    .option("--url <url>", "the start page")
    .addOption(model())
    .addOption(baseUrl())
    .option("--fallback-model <name>", "a model to go on with if that one keeps failing (repeats)", repeated)
    .option("--browser <kind>", "local, browserbase, kernel, or the ws:// or http:// address of a running browser")
    .option("--browser-session <id>", "a running cloud session to use, and to leave running")
    .addOption(new Option("--agent <name>", "an agent from the config file").conflicts([...AGENT_FLAGS]))
    .addOption(config().conflicts([...AGENT_FLAGS]))
    .option("--input <name=value>", "fill {{name}} in the instruction and the URL (repeats)", keyValue)
    .option("--file <path>", "a file that the task may upload or read (repeats)", repeated)
    .addOption(
      new Option("--toolset <name>", "act by refs, by points, by both, or by the provider's own tools").choices([
        "browser",
        "computer",
        "mixed",
        "native",
      ]),
    )
    .option("--schema <file>", "JSON Schema of the result's output")
    .option(
      "--safe-to-repeat <pattern>",
      'a request that changes nothing, as "POST /search*", or a preset: gitea, tryton (repeats)',
      repeated,
    )
    .option("--ask-before <text>", "ask a person before using a control whose name contains this (repeats)", repeated)
    .option(
      "--ask-before-request <pattern>",
      'ask a person before such a request, as "POST /pay*", or with "writes" before all but signing in (repeats)',
      repeated,
    )
    .option("--answer-timeout <duration>", "how long a request waits for a person (default: 7d)", duration)
    .option(
      "--hold-browser <duration>",
      "how long a waiting task keeps its browser (default: 5m; in a batch 5s)",
      duration,
    )
    .option("--allow <domain>", "reach only these, as example.com or *.example.com (repeats)", repeated)
    .option("--block <domain>", "never reach these (repeats)", repeated)
    .option("--secret <name@host>", "the variable NAME, typed as {{secret:NAME}} on that host only (repeats)", repeated)
    .option(
      "--http-auth <user:name@host>",
      "answer that host's HTTP sign-in with the variable NAME (repeats)",
      repeated,
    )
    .option("--routine <name>", "record the task the first time, and replay it afterwards")
    .option("--no-summary", "end a replay without its one call of the model")
    .option("--profile <name>", "begin with a login that perdure login has saved")
    .option("--max-steps <n>", "the most replies that the model may give (default: 30)", wholeNumber)
    .option("--max-cost <usd>", "fail the task once its model calls have cost this much", dollars)
    .option("--timeout <duration>", "fail the task after this long, as 15m", duration);
}

/** The options of the task. What it needs is loaded only now, since every command loads this file. */
export async function runOptionsFrom(instruction: string, flags: RunFlags): Promise<TaskOptions> {
  const [{ z }, { checked }, { webUrl }, { readGivenFiles }, { readSchemaFile }] = await Promise.all([
    import("zod"),
    import("../src/system/checked.js"),
    import("../src/config/task-options.js"),
    import("../src/config/given-files.js"),
    import("./schema-file.js"),
  ]);
  const { url: startUrl, input: inputs, maxSteps, timeout: timeoutMs, maxCost: maxCostUsd } = flags;
  const urls = { "--url": startUrl?.includes("{{") ? undefined : startUrl, "--base-url": flags.baseUrl };
  checked(z.object({ "--url": webUrl.optional(), "--base-url": webUrl.optional() }), urls, "A flag");
  const outputSchema = flags.schema === undefined ? undefined : await readSchemaFile(flags.schema);
  const { allow: allowedDomains, block: blockedDomains, askBefore, askBeforeRequest } = flags;
  const policy = { allowedDomains, blockedDomains, askBefore, askBeforeRequest };
  return {
    ...(Object.values(policy).some(Boolean) && { policy }),
    instruction,
    startUrl,
    inputs,
    files: await readGivenFiles(flags.file),
    outputSchema,
    maxSteps,
    timeoutMs,
    maxCostUsd,
    routine: flags.routine,
    ...(flags.summary === false && { summary: false }),
  };
}
