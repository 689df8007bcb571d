import { createRequire } from "node:module";
import { Argument, Command, Option } from "commander";
import ms from "ms";
import { DECISIONS } from "../src/loop/requests.js";
import { withBatchFlags } from "./batch-flags.js";
import { EXIT } from "./exit.js";
import { duration, port, repeated, rowNumbers, wholeNumber } from "./flag-values.js";
import { baseUrl, config, model, withRunFlags } from "./run-flags.js";
import { USUAL_PORT } from "./usual-port.js";

/** A command's function. It returns its exit status, or nothing if it has succeeded. */
type Handler = (...args: never[]) => Promise<number | void>;

/** Loads a command only when it runs, so that `--help` and a usage error are quick. `name` is the export to call. */
function lazily<Name extends string = "default">(
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
  name = "default" as Name,
) {
  return async (...args: unknown[]): Promise<void> => {
    process.exitCode = (await (await load())[name](...(args as never[]))) ?? EXIT.success;
  };
}

const json = () => new Option("--json", "print one JSON document on stdout");
const slots = () =>
  new Option("--slots <n>", "how many tasks hold a browser at once (default: 4)").argParser(wholeNumber);
const noWorker = () => new Option("--no-worker", "leave the tasks to other workers");
const request = () => new Option("--request <id>", "the request that you mean");
const by = () => new Option("--by <name>", "who you are, for the audit trail (default: your user name)");
const out = () =>
  new Option(
    "--out <file>",
    "write a task's table, or each row's result, to this .csv, .tsv, .xlsx, .json or .jsonl file",
  );

const LOG_LEVELS = ["debug", "info", "warn", "silent"];
const OVERLAPS = ["skip", "queue", "allow"];

const monitored = (command: Command) =>
  command
    .addOption(new Option("--log-level <level>", "of the lines of JSON on stdout (default: info)").choices(LOG_LEVELS))
    .option("--metrics-port <n>", "serve the worker's /metrics, /healthz and /readyz there", port)
    .option("--metrics-host <address>", "where that listens (default: 127.0.0.1)");

export function program(): Command {
  const about = createRequire(import.meta.url)("perdure/package.json") as { version: string; description: string };
  const perdure = new Command("perdure").description(about.description).version(about.version).exitOverride();
  const command = (usage: string, does: string) => {
    const help = `Run "perdure ${usage.split(" ")[0]} --help" to see what it accepts.`;
    return perdure.command(usage).description(does).showHelpAfterError(help);
  };
  perdure.showHelpAfterError('Run "perdure --help" to see the commands.');

  withRunFlags(command("run <instruction>", "run a task and follow it"))
    .showHelpAfterError('Put the instruction in quotes. Run "perdure run --help" to see the flags.')
    .option("--id <id>", "an id never runs twice: a second run joins the task, or prints its result")
    .option("--detach", "hand the task to a background worker and return")
    .addOption(out())
    .addOption(json())
    .action(lazily(() => import("./commands/run.js")));
  const batch = command("batch [file] [instruction]", "run one task for each row of a sheet; {{Column}} is filled in")
    .usage("[options] <file> <instruction>, or --find <instruction> <instruction>")
    .showHelpAfterError('Put the instruction in quotes. Run "perdure batch --help" to see the flags.');
  withBatchFlags(batch)
    .addOption(out())
    .option("--id <name>", "the batch's name: running it again does only what is not done")
    .option("--max-failures <n>", "stop once this many rows in a row have failed (default: 5)", wholeNumber)
    .option("--resend <task>", "run this failed task's row again although it had sent a write (repeats)", repeated)
    .option("--reset-settings", "forget the settings and rules that the batch has, and use only these flags")
    .addOption(new Option("--dry-run", "check the file and print the first instructions").conflicts("detach"))
    .option("--detach", "hand the batch to a background worker and return")
    .addOption(json());
  withRunFlags(batch.optionsGroup("For each row, as for run:")).action(lazily(() => import("./commands/batch.js")));
  const schedule = command("schedule", "run a task or a batch at planned times");
  const schedules = () => import("./commands/schedule.js");
  const withTimes = (command: Command) =>
    command
      .addOption(
        new Option("--cron <line>", 'minute, hour, day, month and weekday, as "0 6 * * MON"').conflicts("every"),
      )
      .option("--every <duration>", "an interval, counted from now, as 15m", duration)
      .option("--timezone <zone>", "as Europe/Berlin (default: this machine's)")
      .addOption(new Option("--overlap <what>", "for a time that comes during a run (default: skip)").choices(OVERLAPS))
      .option("--catch-up <duration>", "how late a run may still begin (default: 24h)", duration)
      .option("--max-failures <n>", "pause once this many runs in a row have failed (default: 3)", wholeNumber)
      .addOption(json());
  const withRuns = (command: Command) => {
    withTimes(command)
      .optionsGroup("For a batch at each run:")
      .option("--from <file>", "the sheet, which the worker reads at each run");
    return withRunFlags(withBatchFlags(command).optionsGroup("For each task, as for run:"));
  };
  const create = schedule
    .command("create <name> <instruction>")
    .description("make one; {{plannedDate}} and {{plannedTime}} are filled in");
  withRuns(create).action(lazily(schedules, "create"));
  const update = schedule
    .command("update <name> [instruction]")
    .description("change what is given, and keep the rest")
    .option("--reset-settings", "forget the start page, rules, limits and files of its runs, and use only these flags");
  withRuns(update).action(lazily(schedules, "update"));
  schedule
    .command("list")
    .description("list them, with their next times and last results")
    .addOption(json())
    .action(lazily(schedules, "list"));
  schedule
    .command("pause <name>")
    .description("start no runs until it is resumed")
    .addOption(by())
    .action(lazily(schedules, "pause"));
  schedule.command("resume <name>").description("let a paused one go on").action(lazily(schedules, "resume"));
  schedule
    .command("trigger <name>")
    .description("run it now, and print its task's id, or its batch's name")
    .addOption(by())
    .addOption(json())
    .action(lazily(schedules, "trigger"));
  schedule
    .command("delete <name>")
    .description("delete it; the tasks that it has started stay")
    .action(lazily(schedules, "remove"));
  const routine = command("routine", "list, show and delete recorded routines");
  const routines = () => import("./commands/routine.js");
  routine.command("list").description("list them").addOption(json()).action(lazily(routines, "list"));
  routine.command("show <name>").description("print its steps").addOption(json()).action(lazily(routines, "show"));
  routine
    .command("delete <name>")
    .description("delete it, so that the next run records it afresh")
    .action(lazily(routines, "remove"));
  const site = command("site", "list, add and forget the rules that are kept for each site");
  const sites = () => import("./commands/site.js");
  site.command("list").description("list the sites that have rules").addOption(json()).action(lazily(sites, "list"));
  site.command("show <host>").description("print a site's rules").addOption(json()).action(lazily(sites, "show"));
  site
    .command("receipts <url>")
    .description("name a page that lists what the site's submissions make")
    .option("--control <control>", `only for this control's submissions, as 'button "Pay"'`)
    .option("--origin <origin>", "where the submissions go (default: the page's own origin)")
    .addOption(by())
    .addOption(json())
    .action(lazily(sites, "receipts"));
  site
    .command("forget <host> [rule]")
    .description("delete the rule with that id, or all of the site's rules")
    .addOption(json())
    .action(lazily(sites, "forget"));
  const limit = command(
    "limit",
    "limit how many tasks use one agent, login or site at once, and resume a paused login",
  );
  const limits = () => import("./commands/limit.js");
  const withSubject = (name: string, does: string) =>
    limit
      .command(name)
      .description(does)
      .addArgument(new Argument("<kind>").choices(["agent", "login", "site"]))
      .argument("<name>", "an agent's name, the name of a secret or of a saved login, or a host");
  withSubject("set", "set one").argument("<n>", "the most tasks at once", wholeNumber).action(lazily(limits, "set"));
  withSubject("remove", "take one away").action(lazily(limits, "remove"));
  limit
    .command("list")
    .description("list the limits and the paused logins")
    .addOption(json())
    .action(lazily(limits, "list"));
  limit
    .command("resume <secret>")
    .description("let tasks sign in again with a secret that a site has refused")
    .action(lazily(limits, "resume"));
  command("attach <id>", "follow a task or a batch again, and serve it if nothing else does")
    .addOption(out())
    .addOption(config())
    .option("--quiet", "print only the result")
    .addOption(json())
    .action(lazily(() => import("./commands/attach.js")));
  command("status <id>", "say where a task or a batch stands")
    .addOption(json())
    .action(lazily(() => import("./commands/status.js")));
  command("list", "list all tasks, newest first")
    .option("--batches", "list the batches instead")
    .addOption(json())
    .action(lazily(() => import("./commands/list.js")));
  command("doubts", "list the writes of all tasks whose outcome nobody knows")
    .addOption(json())
    .action(lazily(() => import("./commands/doubts.js")));
  command("show <id>", "print a task's steps, audit trail and endpoints")
    .addOption(new Option("--html <file>", "write it all, with screenshots, as one page").conflicts("json"))
    .addOption(json())
    .action(lazily(() => import("./commands/show.js")));
  command("approve <id>", "allow the action that a task waits on")
    .addOption(request())
    .addOption(by())
    .option("--strike <rows>", "leave these rows of a sheet out, as 3,7 (repeats)", rowNumbers)
    .option("--ignore-differences", "make the site rules that what differs from the first approval changes by itself")
    .action(lazily(() => import("./commands/approve.js")));
  command("reject <id>", "refuse the action that a task waits on")
    .option("--reason <text>", "what the model is told")
    .addOption(request())
    .addOption(by())
    .action(lazily(() => import("./commands/reject.js")));
  command("settle <id>", "answer a repeat, or say whether a write of a task that has ended arrived")
    .addArgument(new Argument("<answer>").choices([...DECISIONS.repeat, "absent"]))
    .addOption(request())
    .addOption(by())
    .option("--mark-safe", "with resend: make the site rule that this request saves nothing")
    .action(lazily(() => import("./commands/settle.js")));
  command("answer <id> <text>", "answer the model's question")
    .addOption(request())
    .addOption(by())
    .action(lazily(() => import("./commands/answer.js")));
  command("steer <id> <text>", "tell the model something before its next action")
    .option("--follow-up", "keep it until the model would finish")
    .addOption(by())
    .action(lazily(() => import("./commands/steer.js")));
  command("pause <id>", "stop a task after the action under way, until it is resumed")
    .addOption(by())
    .action(lazily(() => import("./commands/pause.js")));
  command("resume <id>", "let a paused task go on")
    .addOption(by())
    .action(lazily(() => import("./commands/resume.js")));
  command("seal <id>", "print an answer or a direction as sealed JSON, for Temporal's own CLI to send")
    .argument("<message>", "approve, reject, answer, resend, arrived, stop, steer, compact, pause or resume")
    .argument("[text]", "the answer, the reason or the steering message")
    .addOption(request())
    .option("--follow-up", "with steer: keep it until the model would finish")
    .addOption(by())
    .action(lazily(() => import("./commands/seal.js")));
  command("cancel <id>", "end a task, or a batch and its rows, after the action under way")
    .addOption(by())
    .addOption(json())
    .action(lazily(() => import("./commands/cancel.js")));
  command("login <profile>", "open a window to sign in, and save that login for tasks")
    .option("--url <url>", "the page to open")
    .addOption(new Option("--import <file>", "save a Playwright storage state instead").conflicts("url"))
    .addOption(new Option("--delete", "delete the saved login").conflicts(["url", "import"]))
    .action(lazily(() => import("./commands/login.js")));
  monitored(command("worker", "serve the agents of the config file, and this home's schedules"))
    .addOption(config())
    .addOption(slots())
    .addOption(new Option("--role <role>", "run only one half of a worker").choices(["all", "workflows", "browsers"]))
    .action(lazily(() => import("./commands/worker.js")));
  monitored(command("serve", "run the console and its API, and serve the agents of the config file"))
    .option("--port <n>", "where it listens", port, USUAL_PORT)
    .option("--host <address>", "where it listens; 0.0.0.0 is everywhere", "127.0.0.1")
    .option("--files <folder>", "where a schedule that is made in the console may read its sheet and its rows' files")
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
    .option("--group <name>", "a group of approvers that its holder belongs to (repeats)", repeated)
    .action(lazily(tokens, "create"));
  token.command("list").description("list their names and roles").addOption(json()).action(lazily(tokens, "list"));
  token.command("revoke <name>").description("make one useless").action(lazily(tokens, "revoke"));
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
    .addOption(
      new Option("--serve [port]", "only serve the sample site and the scripted model, for tasks of your own")
        .preset("7374")
        .argParser(port)
        .conflicts(["model", "baseUrl", "json"]),
    )
    .addOption(model())
    .addOption(baseUrl())
    .addOption(json())
    .action(lazily(() => import("./commands/demo.js")));
  return perdure;
}
