import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { TaskClient } from "perdure";
import { eventually } from "./waiting.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");

/** The processes whose command line names `text`, as `{ pid, command }`. */
export function processesNaming(text) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const command = /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") : "";
      return command.includes(text) ? { pid: Number(pid), command } : [];
    } catch {
      // It ended while we were looking.
      return [];
    }
  });
}

/** A home, a working folder and a temporary folder of the test's own, and an environment with no real key in it. */
export function makeHome(t, extra = {}) {
  const folder = mkdtempSync(join(tmpdir(), "pt-"));
  const temporary = join(folder, "tmp");
  mkdirSync(temporary);
  const inherited = Object.entries(process.env).filter(([name]) => {
    return (
      /^PERDURE_(CHROME|TEMPORAL)_PATH$/.test(name) ||
      !/^(PERDURE|TEMPORAL|ANTHROPIC|OPENAI|GEMINI|GOOGLE|XAI|META|MOONSHOT|OPENROUTER|TZAFON|YUTORI|BROWSERBASE|KERNEL|AWS|npm|NODE_TEST)_/.test(
        name,
      )
    );
  });
  const env = { ...Object.fromEntries(inherited), PERDURE_HOME: join(folder, "home"), TMPDIR: temporary, ...extra };
  const children = new Set();
  const closers = [];

  /** Starts a Node program. `done` resolves with its exit status and output. */
  function node(args, { env: more, ipc, cwd = folder } = {}) {
    const child = spawn(process.execPath, args, {
      cwd,
      // It reaches only loopback, and Node would read a machine's extra certificates at every start.
      env: { ...env, NODE_EXTRA_CA_CERTS: undefined, ...more },
      stdio: ["ignore", "pipe", "pipe", ...(ipc ? ["ipc"] : [])],
    });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => (output[stream] += text));
    children.add(child);
    const done = once(child, "close").then(([code]) => {
      children.delete(child);
      return {
        code,
        ...output,
        get json() {
          return JSON.parse(output.stdout);
        },
      };
    });
    const says = (text) =>
      eventually(() => output.stderr.includes(text), `"${text}"`).catch((error) =>
        Promise.reject(new Error(`${error.message}\n${output.stderr}`)),
      );
    return Object.assign(child, { done, says, output });
  }

  const home = {
    folder,
    temporary,
    env,
    node,
    start: (args, options) => node([CLI, ...args], options),
    run: (...args) => home.start(args).done,
    file(name, content) {
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    },
    /** Closed before the home is removed. */
    closing(thing) {
      closers.push(() => (thing.close ?? thing.stop).call(thing));
      return thing;
    },
    client: async () => home.closing(await TaskClient.connect({ env })),
    /** A `perdure worker` for one agent, named "default", with a temporary folder that tells its browser from others'. */
    async worker(agent, { flags = [], env: more, settings = {} } = {}) {
      const own = mkdtempSync(join(temporary, "w"));
      const config = home.file(
        `${own.slice(-6)}.mjs`,
        `export default ${JSON.stringify({ agents: { default: agent }, worker: settings })}`,
      );
      const worker = home.start(["worker", "--config", config, ...flags], { env: { TMPDIR: own, ...more } });
      await worker.says("Serving");
      return Object.assign(worker, { temporary: own });
    },
    server: () => JSON.parse(readFileSync(join(env.PERDURE_HOME, "temporal/server.json"), "utf8")),
    processes: () => processesNaming(folder),
  };
  t.after(async () => {
    for (const child of children) child.kill("SIGKILL");
    for (const close of closers.reverse()) await close();
    // The server would end by itself in two seconds. This one is ours, so the tests need not wait for that.
    for (const { pid, command } of home.processes())
      if (/embedded\/\w+\.js/.test(command)) process.kill(pid, "SIGKILL");
    await eventually(() => home.processes().length === 0, "the test's processes to end");
    rmSync(folder, { recursive: true, force: true });
  });
  return home;
}

export function waitForState(client, id, state) {
  let status;
  return eventually(async () => {
    status = await client.status(id);
    if (status.state === "finished" && state !== "finished") throw new Error("It has finished.");
    return status.state === state && status;
  }, `${id} to be ${state}`).catch((error) => Promise.reject(new Error(`${error.message} ${JSON.stringify(status)}`)));
}

/** The task's pending request, once that is another than `last`. The task need not have been started yet. */
export function nextRequest(client, id, last) {
  return eventually(async () => {
    if (!(await client.services.records.readClaim(id))) return undefined;
    const { pending, result } = await client.status(id);
    if (result) throw new Error(`It finished: ${JSON.stringify(result)}`);
    return pending.find((request) => request.id !== last?.id);
  }, `a request of ${id}`);
}

/** Resolves once a waiting task has no browser. */
export async function browserGivenBack(client, id) {
  const handle = (await client.services.temporal()).client.workflow.getHandle(id);
  await eventually(async () => !(await handle.describe()).raw.pendingActivities.length, "the browser to be given back");
}
