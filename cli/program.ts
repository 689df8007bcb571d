import { createRequire } from "node:module";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import ms from "ms";
import { AGENT_FLAGS } from "./agent-flags.js";

/** Each command is loaded only when it runs, so that `--help` and a usage error are quick. It returns its exit status. */
function lazily<Args extends unknown[]>(load: () => Promise<{ default: (...args: Args) => Promise<number> }>) {
  return async (...args: unknown[]): Promise<void> => {
    process.exitCode = await (await load()).default(...(args as Args));
  };
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
}

function duration(text: string): number {
  const milliseconds: number | undefined = /^[\d.]{1,20} ?[a-z]{1,12}$/i.test(text)
    ? ms(text as ms.StringValue)
    : undefined;
  if (milliseconds !== undefined) return Math.round(milliseconds);
  throw new InvalidArgumentError("Give a number with a unit, such as 90s, 15m, 2h or 30d.");
}

function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key) return { ...earlier, [key]: value };
  throw new InvalidArgumentError("Give NAME=VALUE.");
}

function dollars(text: string): number {
  const amount = /^\$?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text.replace("$", "")) : 0;
  if (amount > 0) return amount;
  throw new InvalidArgumentError("Give an amount of US dollars above 0, such as 2.50.");
}

const repeated = (text: string, earlier: string[] = []) => [...earlier, text];
const json = () => new Option("--json", "print one JSON document on stdout");
const config = () => new Option("--config <file>", "where agents are defined (default: perdure.config.ts)");
const model = () =>
  new Option("--model <name>", "PROVIDER/ID, as anthropic/claude-sonnet-5, or any name with --base-url");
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
  command("show <id>", "print a task's steps and endpoints")
    .addOption(json())
    .action(lazily(() => import("./commands/show.js")));
  command("approve <id>", "allow the action that a task waits on")
    .option("--request <id>", "the request that you mean")
    .action(lazily(() => import("./commands/approve.js")));
  command("reject <id>", "refuse the action that a task waits on")
    .option("--reason <text>", "what the model is told")
    .option("--request <id>", "the request that you mean")
    .action(lazily(() => import("./commands/reject.js")));
  command("settle <id>", "answer a repeat: resend the write, say the first one arrived, or stop")
    .addArgument(new Argument("<answer>").choices(["resend", "arrived", "stop"]))
    .option("--request <id>", "the request that you mean")
    .option("--mark-safe", "with resend: never ask about this endpoint again")
    .action(lazily(() => import("./commands/settle.js")));
  command("cancel <id>", "end a task after the action under way")
    .addOption(json())
    .action(lazily(() => import("./commands/cancel.js")));
  command("worker", "serve the agents of the config file")
    .addOption(config())
    .option("--slots <n>", "how many tasks hold a browser at once (default: 4)", wholeNumber)
    .addOption(new Option("--role <role>", "run only one half of a worker").choices(["all", "workflows", "browsers"]))
    .action(lazily(() => import("./commands/worker.js")));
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
