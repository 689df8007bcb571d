import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cleanUpAfter } from "../../dist/src/system/clean-up.js";
import { eventually } from "../support/waiting.js";

/** A temporary folder for an application, and a way to run it there. `t.after` ends the process, then removes it. */
export function makeServer(t, name) {
  const folder = mkdtempSync(join(tmpdir(), `pt-${name.toLowerCase()}-`));
  let stop;
  t.after(async () => {
    await stop?.();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  /** Resolves once `readyUrl` answers. Rejects with the end of the server's log if it exits first. */
  async function start(command, args, { env, readyUrl }) {
    const child = spawn(command, args, { cwd: folder, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    // A test that crashes never reaches `t.after`, and a server would run for ever.
    const dismiss = cleanUpAfter(child, folder);
    let log = "";
    let ended = false;
    const note = (text) => (log = (log + text).slice(-2000));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", note);
    child.on("error", note);
    const closed = new Promise((resolve) => child.on("close", resolve)).then(() => (ended = true));
    stop = () => Promise.all([dismiss(), closed]);
    await eventually(() => {
      if (ended) throw new Error(`${name} exited: ${log}`);
      return answers(readyUrl);
    }, `${name} to answer at ${readyUrl}`);
  }

  return { folder, start };
}

async function answers(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    // It does not listen yet.
    return false;
  }
}

export const isRoot = () => process.getuid?.() === 0;
