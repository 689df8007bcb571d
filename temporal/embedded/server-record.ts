import { createHash } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Ports {
  port: number;
  /** These two cannot be switched off, and are fixed so that browsers can be kept from them. */
  httpPort: number;
  metricsPort: number;
}

/** What a supervisor writes to `server.json`. Only the home's owner can write there, so only this is believed. */
export interface ServerRecord extends Ports {
  pid: number;
}

/** What a supervisor tells each process that joins it, as one line of JSON. */
export interface Greeting {
  error?: string;
}

export function recordFile(folder: string): string {
  return join(folder, "server.json");
}

/**
 * The socket of the supervisor of the server in `folder`. Whoever binds it is that supervisor. On Linux it has no file, so it
 * is free again the moment its owner dies.
 */
export function supervisorSocket(folder: string): string {
  const name = `perdure-${createHash("sha256").update(folder).digest("hex").slice(0, 24)}`;
  return process.platform === "linux" ? `\0${name}` : join(tmpdir(), name);
}
