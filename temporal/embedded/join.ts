import { spawn } from "node:child_process";
import { mkdir, readFile, realpath } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { messageOf, UsageError } from "../../src/base/errors.js";
import { homeOf } from "../../src/store/open-store.js";
import { ensureProgram } from "../../src/system/program-cache.js";
import { supervisorSocket, recordFile, type Greeting, type ServerRecord } from "./server-record.js";
import { temporalProgram } from "./temporal-program.js";

const JOIN_TIMEOUT_MS = 90_000;
const SUPERVISOR = fileURLToPath(new URL("supervisor.js", import.meta.url));

export interface EmbeddedServer {
  address: string;
  /** Every port on which the server takes clients. */
  ports: number[];
  leave(): void;
}

/**
 * Starts the home's Temporal server unless it is running, and keeps it so until `leave` or the end of this process.
 * @param onStarting called once the server is on its way, if it has to be started
 */
export async function joinEmbeddedServer(env: NodeJS.ProcessEnv, onStarting?: () => void): Promise<EmbeddedServer> {
  const made = join(homeOf(env), "temporal");
  await mkdir(made, { recursive: true, mode: 0o700 });
  const folder = await realpath(made);
  let socket: Socket;
  let left = false;
  const stay = async () => {
    socket = await reachKeeper(folder, env, onStarting);
    if (left) socket.destroy();
    // A new supervisor brings the server back on the same port.
    socket.unref().once("close", () => {
      if (!left) stay().catch((error: unknown) => console.error(messageOf(error)));
    });
  };
  await stay();
  const { port, httpPort, metricsPort } = JSON.parse(await readFile(recordFile(folder), "utf8")) as ServerRecord;
  const leave = () => {
    left = true;
    socket.destroy();
  };
  return { address: `127.0.0.1:${port}`, ports: [port, httpPort, metricsPort], leave };
}

async function reachKeeper(folder: string, env: NodeJS.ProcessEnv, onStarting?: () => void): Promise<Socket> {
  let candidate: { exitCode: number | null } | undefined;
  for (let deadline = Date.now() + JOIN_TIMEOUT_MS; Date.now() < deadline; await sleep(20)) {
    const socket = connect(supervisorSocket(folder));
    const greeting = await greetingOf(socket);
    if (greeting && !greeting.error) return socket;
    socket.destroy();
    if (greeting) throw new UsageError(`The embedded Temporal server did not start. ${greeting.error}`);
    // If several supervisors start at once, all but one find the socket taken and exit.
    if (candidate?.exitCode === null) continue;
    const executable = await ensureProgram(await temporalProgram(env), env);
    const supervisor = spawn(process.execPath, [SUPERVISOR, folder, executable], {
      detached: true,
      stdio: "ignore",
      cwd: "/",
      env: { PATH: env.PATH, HOME: env.HOME, TMPDIR: process.env.TMPDIR },
    });
    supervisor.unref();
    onStarting?.();
    if (!candidate) deadline = Date.now() + JOIN_TIMEOUT_MS;
    candidate = supervisor;
  }
  throw new UsageError(`The embedded Temporal server did not start in time. Its log is in ${folder}.`);
}

/** Undefined if there is no supervisor, or it is on its way out. */
function greetingOf(socket: Socket): Promise<Greeting | undefined> {
  return new Promise((resolve) => {
    let text = "";
    socket.setEncoding("utf8").setTimeout(JOIN_TIMEOUT_MS, () => resolve(undefined));
    socket.on("error", () => resolve(undefined)).on("close", () => resolve(undefined));
    socket.on("data", (chunk: string) => {
      if (!(text += chunk).endsWith("\n")) return;
      socket.setTimeout(0);
      resolve(JSON.parse(text) as Greeting);
    });
  });
}
