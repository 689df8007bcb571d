import { createRequire } from "node:module";
import { Argument, Command, Option } from "commander";
import ms from "ms";
import { AGENT_FLAGS } from "./agent-flags.js";
import { dollars, duration, keyValue, port, repeated, wholeNumber } from "./flag-values.js";
import { USUAL_PORT } from "./usual-port.js";

/** Each command is loaded only when it runs, so that `--help` and a usage error are quick. It returns its exit status. */
function lazily<Args extends unknown[]>(load: () => Promise<{ default: (...args: Args) => Promise<number> }>) {
  return async (...args: unknown[]): Promise<void> => {
    process.exitCode = await (await load()).default(...(args as Args));
  };
}

const json = () => new Option("--json", "print one JSON document on stdout");
const config = () => new Option("--config <file>", "where agents are defined (default: perdure.config.ts)");
const model = () =>
  new Option("--model <name>", "PROVIDER/ID, as anthropic/claude-sonnet-5, or any name with --base-url");
const slots = () =>
  new Option("--slots <n>", "how many tasks hold a browser at once (default: 4)").argParser(wholeNumber);
const noWorker = () => new Option("--no-worker", "leave the tasks to other workers");
const request = () => new Option("--request <id>", "the request that you mean");
const by = () => new Option("--by <name>", "who you are, for the audit trail (default: your user name)");
const baseUrl = () => new Option("--base-url <url>", "where the model is served, as http://localhost:11434/v1");

export function program(): Command {
  const { version, description } = createRequire(import.meta.url)("perdure/package.json") as Record<
    "version" | "description",
    string
  >;
  const perdure = new Command("perdure").description(description).version(version).exitOverride();
  const command = (usage: string, does: string) => {
    const help = `Run "perdure ${usage.split(" ")[0]} --help" to see what it accepts.`;
    return perdure.command(usage).description(does).showHelpAfterError(help);
  };
  perdure.showHelpAfterError('Run "perdure --help" to see the commands.');

  command("run <instruction>", "run a task and follow it")
    .showHelpAfterError('Put the instruction in quotes. Run "perdure run --help" to see the flags.')
    .option("--url <url>", "the start page")
    .addOption(model())
    .addOption(baseUrl())
    .option("--fallback-model <name>", "a model to go on with if that one keeps failing (repeats)", repeated)
    .option("--browser <kind>", "local, browserbase, kernel, or the ws:// or http:// address of a running browser")
    .option("--browser-session <id>", "a running cloud session to use, and to leave running")
    .option("--id <id>", "an id never runs twice: a second run joins the task, or prints its result")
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
    .option("--ask-before-request <pattern>", 'ask a person before such a request, as "POST /pay*" (repeats)', repeated)
    .option("--answer-timeout <duration>", "how long a request waits for a person (default: 7d)", duration)
    .option("--hold-browser <duration>", "how long a waiting task keeps its browser (default: 5m)", duration)
    .option("--allow <domain>", "reach only these, as example.com or *.example.com (repeats)", repeated)
    .option("--block <domain>", "never reach these (repeats)", repeated)
    .option("--secret <name@host>", "the variable NAME, typed as {{secret:NAME}} on that host only (repeats)", repeated)
    .option(
      "--http-auth <user:name@host>",
      "answer that host's HTTP sign-in with the variable NAME (repeats)",
      repeated,
    )
    .option("--profile <name>", "begin with a login that perdure login has saved")
    .option("--max-steps <n>", "the most replies that the model may give (default: 30)", wholeNumber)
    .option("--max-cost <usd>", "fail the task once its model calls have cost this much", dollars)
    .option("--timeout <duration>", "fail the task after this long, as 15m", duration)
    .option("--detach", "hand the task to a background worker and return")
    .addOption(json())
    .action(lazily(() => import("./commands/run.js")));
  command("attach <id>", "follow a task again, and serve it if nothing else does")
    .addOption(config())
    .option("--quiet", "print only the result")
    .addOption(json())
    .action(lazily(() => import("./commands/attach.js")));
  command("status <id>", "say where a task stands")
    .addOption(json())
    .action(lazily(() => import("./commands/status.js")));
  command("list", "list all tasks, newest first")
    .addOption(json())
    .action(lazily(() => import("./commands/list.js")));
  command("show <id>", "print a task's steps, audit trail and endpoints")
    .addOption(new Option("--html <file>", "write it all, with screenshots, as one page").conflicts("json"))
    .addOption(json())
    .action(lazily(() => import("./commands/show.js")));
  command("approve <id>", "allow the action that a task waits on")
    .addOption(request())
    .addOption(by())
    .action(lazily(() => import("./commands/approve.js")));
  command("reject <id>", "refuse the action that a task waits on")
    .option("--reason <text>", "what the model is told")
    .addOption(request())
    .addOption(by())
    .action(lazily(() => import("./commands/reject.js")));
  command("settle <id>", "answer a repeat: resend the write, say the first one arrived, or stop")
    .addArgument(new Argument("<answer>").choices(["resend", "arrived", "stop"]))
    .addOption(request())
    .addOption(by())
    .option("--mark-safe", "with resend: never ask about this endpoint again")
    .action(lazily(() => import("./commands/settle.js")));
  command("answer <id> <text>", "answer the model's question")
    .addOption(request())
    .addOption(by())
    .action(lazily(() => import("./commands/answer.js")));
  command("steer <id> <text>", "tell the model something before its next action")
    .addOption(by())
    .action(lazily(() => import("./commands/steer.js")));
  command("pause <id>", "stop a task after the action under way, until it is resumed")
    .addOption(by())
    .action(lazily(() => import("./commands/pause.js")));
  command("resume <id>", "let a paused task go on")
    .addOption(by())
    .action(lazily(() => import("./commands/resume.js")));
  command("cancel <id>", "end a task after the action under way")
    .addOption(by())
    .addOption(json())
    .action(lazily(() => import("./commands/cancel.js")));
  command("login <profile>", "open a window to sign in, and save that login for tasks")
    .option("--url <url>", "the page to open")
    .addOption(new Option("--import <file>", "save a Playwright storage state instead").conflicts("url"))
    .addOption(new Option("--delete", "delete the saved login").conflicts(["url", "import"]))
    .action(lazily(() => import("./commands/login.js")));
  command("worker", "serve the agents of the config file")
    .addOption(config())
    .addOption(slots())
    .addOption(new Option("--role <role>", "run only one half of a worker").choices(["all", "workflows", "browsers"]))
    .action(lazily(() => import("./commands/worker.js")));
  command("serve", "run the console and its API, and serve the agents of the config file")
    .option("--port <n>", "where it listens", port, USUAL_PORT)
    .option("--host <address>", "where it listens; 0.0.0.0 is everywhere", "127.0.0.1")
    .addOption(config())
    .addOption(slots())
    .addOption(noWorker())
    .action(lazily(() => import("./commands/serve.js")));
  const token = command("token", "make, list and revoke the console's named tokens");
  const tokens = () => import("./commands/token.js");
  token
    .command("create <name>")
    .description("make one for a person or a program, and print it")
    .addOption(
      new Option("--role <role>", "what it may do").choices(["viewer", "approver", "admin"]).makeOptionMandatory(),
    )
    .action(lazily(async () => ({ default: (await tokens()).create })));
  token
    .command("list")
    .description("list their names and roles")
    .addOption(json())
    .action(lazily(async () => ({ default: (await tokens()).list })));
  token
    .command("revoke <name>")
    .description("make one useless")
    .action(lazily(async () => ({ default: (await tokens()).revoke })));
  command("mcp", "offer tasks to another model, by MCP on stdio, and serve the agents of the config file")
    .addOption(config())
    .addOption(slots())
    .addOption(noWorker())
    .action(lazily(() => import("./commands/mcp.js")));
  command("prune", "delete the screenshots, checkpoints, transcripts and files of old finished tasks")
    .addOption(
      new Option("--older-than <duration>", "how long ago they finished").argParser(duration).default(ms("30d"), "30d"),
    )
    .addOption(json())
    .action(lazily(() => import("./commands/prune.js")));
  command("doctor", "check the set-up")
    .option("--model <name>", "make one small real call to this model, to check its key")
    .addOption(baseUrl())
    .addOption(json())
    .action(lazily(() => import("./commands/doctor.js")));
  command("demo", "pay some invoices on a sample site, through a crash; needs no key")
    .addOption(model())
    .addOption(baseUrl())
    .addOption(json())
    .action(lazily(() => import("./commands/demo.js")));
  return perdure;
}
