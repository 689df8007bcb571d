import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, statfsSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { ignoreErrors } from "../../src/base/ignore-errors.js";
import { within } from "../../src/system/change-notifier.js";
import { cleanUpAfter } from "../../src/system/clean-up.js";
import type { Ports } from "./server-record.js";

const LEAST_FREE_BYTES = 2 ** 20;

const TUNING = [
  // The stock rate of 20 adds about 100 ms to every activity.
  "history.transferProcessorMaxPollRPS=1000",
  // The model's call goes to the worker that ran the workflow, with no trip through a queue.
  "system.enableActivityEagerExecution=true",
  "matching.numTaskqueueReadPartitions=1",
  "matching.numTaskqueueWritePartitions=1",
  "frontend.enableServerVersionCheck=false",
];

export interface DevServer {
  pid: number;
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

/** Starts Temporal's own single-process server on loopback, with its database in `folder`. */
export async function startDevServer(executable: string, folder: string, ports: Ports): Promise<DevServer> {
  const { port, httpPort, metricsPort } = ports;
  const logFile = join(folder, "server.log");
  const args = [
    ...["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port), "--log-level", "error"],
    ...["--http-port", String(httpPort), "--metrics-port", String(metricsPort)],
    ...["--db-filename", join(folder, "temporal.db")],
    // A write is let go once its record is committed, so a commit has to survive a power cut.
    ...["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL"],
    ...TUNING.flatMap((setting) => ["--dynamic-config-value", setting]),
  ];
  const log = openSync(logFile, "w", 0o600);
  // The server's heap is small, and Go's default would collect it every few steps.
  const env = { GOGC: "300", ...process.env };
  const child = spawn(executable, args, { env, detached: true, stdio: ["ignore", "pipe", log] });
  closeSync(log);
  const dismiss = cleanUpAfter(child);
  const exited = ignoreErrors(once(child, "exit")).then(dismiss);
  // It prints its address once it serves requests.
  const announced = new Promise<boolean>((resolve) => {
    child.stdout?.on("data", (chunk: Buffer) => chunk.includes(`:${port}`) && resolve(true));
  });
  if (!(await within(60_000, Promise.race([announced, exited])))) {
    await dismiss();
    // A server that cannot bind a port may go on to panic, and the stack trace would hide the cause.
    const said = readFileSync(logFile, "utf8").trim();
    const cause = /.{0,300}address already in use/.exec(said)?.[0] ?? said.slice(-600);
    // On a full disk the server cannot write its log either.
    const { bavail, bsize } = statfsSync(folder);
    if (bavail * bsize < LEAST_FREE_BYTES) throw new Error(`The disk of ${folder} is full. Free some space.`);
    throw new Error(`${executable} said: ${cause || "nothing"}`);
  }
  const stop = async () => {
    child.kill("SIGTERM");
    await within(1500, exited);
    await dismiss();
    await exited;
  };
  return { pid: child.pid ?? 0, exited, stop };
}

/** `preferred` if it is free, else any port that is. */
export async function freePort(preferred = 0): Promise<number> {
  const server = createServer().listen(preferred, "127.0.0.1");
  const [listening] = await Promise.allSettled([once(server, "listening")]);
  if (listening.status === "rejected") return preferred ? freePort() : Promise.reject(listening.reason as Error);
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
