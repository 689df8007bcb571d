// A process of its own, one for each home. It runs that home's Temporal server while any process is connected to its
// socket, starts it again if it dies, and ends with it soon after the last of them has gone.
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { connect, createServer, type Server, type Socket } from "node:net";
import { messageOf } from "../../src/base/errors.js";
import { succeeds } from "../../src/base/ignore-errors.js";
import { ChangeNotifier } from "../../src/system/change-notifier.js";
import { readIfPresent, replaceFile } from "../../src/system/files.js";
import { freePort, startDevServer, type DevServer } from "./dev-server.js";
import { supervisorSocket, recordFile, type Greeting, type Ports, type ServerRecord } from "./server-record.js";

const LINGER_MS = 2000;

const [folder = "", executable = ""] = process.argv.slice(2);
const members = new Set<Socket>();
const changes = new ChangeNotifier();
let greeting: Greeting | undefined;
let leaving = false;

function welcome(member: Socket): void {
  if (leaving) return void member.destroy();
  members.add(member);
  member.on("error", () => member.destroy()).resume();
  member.on("close", () => {
    members.delete(member);
    changes.notify();
  });
  changes.notify();
  void changes.until(() => greeting !== undefined).then(() => member.write(`${JSON.stringify(greeting)}\n`));
}

async function bind(socket: string): Promise<Server | undefined> {
  const server = createServer(welcome);
  if (await succeeds(once(server.listen(socket), "listening"))) return server;
  if (socket.startsWith("\0") || (await succeeds(once(connect(socket), "connect")))) return undefined;
  // The file of a supervisor that was killed.
  await rm(socket, { force: true });
  return (await succeeds(once(server.listen(socket), "listening"))) ? server : undefined;
}

async function abandoned(): Promise<void> {
  do await changes.until(() => members.size === 0);
  while (await changes.until(() => members.size > 0, LINGER_MS));
  leaving = true;
}

async function freePorts(): Promise<Ports> {
  const last = await readIfPresent(recordFile(folder));
  const asBefore = (name: string) =>
    freePort(Number(new RegExp(`"${name}":(\\d+)`).exec(last?.toString() ?? "")?.[1] ?? 0));
  const [port, httpPort, metricsPort] = await Promise.all([
    asBefore("port"),
    asBefore("httpPort"),
    asBefore("metricsPort"),
  ]);
  return { port, httpPort, metricsPort };
}

/** Another program can take a port between its being found free and the server's binding it. */
async function start(choose: () => Promise<Ports>): Promise<[DevServer, Ports]> {
  for (let attempt = 1; ; attempt++) {
    const ports = await choose();
    try {
      return [await startDevServer(executable, folder, ports), ports];
    } catch (error) {
      if (attempt === 4 || !/address already in use|grpc\.\(\*Server\)\.Serve/.test(messageOf(error))) throw error;
    }
  }
}

async function keep(): Promise<void> {
  const over = abandoned();
  let known: Ports | undefined;
  while (!leaving) {
    // Members reconnect to the ports that they were told.
    const [server, ports] = await start(async () => known ?? freePorts());
    known = ports;
    await replaceFile(recordFile(folder), JSON.stringify({ ...ports, pid: server.pid } satisfies ServerRecord));
    greeting = {};
    changes.notify();
    await Promise.race([over, server.exited]);
    greeting = undefined;
    await server.stop();
  }
}

const lock = await bind(supervisorSocket(folder));
try {
  if (lock) await keep();
} catch (error) {
  greeting = { error: messageOf(error) };
  changes.notify();
  await changes.until(() => members.size === 0, LINGER_MS);
}
lock?.close();
process.exit();
