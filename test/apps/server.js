import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cleanUpAfter } from "../../dist/src/system/clean-up.js";
import { eventually } from "../support/waiting.js";

/** A temporary folder for an application, and a way to run its processes there. `t.after` ends them, then removes it. */
export function makeServer(t, name, parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, `pt-${name.toLowerCase()}-`));
  const stops = [];
  t.after(async () => {
    for (const stop of stops.reverse()) await stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  /**
   * Resolves once `readyUrl` answers, or `isUp` says so. Rejects with the end of the process's log if it exits first.
   * `shutDown` is for a process that would leave something behind if it were killed. Other options go to `spawn`.
   */
  async function start(command, args, { readyUrl, isUp = () => answers(readyUrl), shutDown, ...options }) {
    const child = spawn(command, args, { cwd: folder, ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    // A test that crashes never reaches `t.after`, and a server would run for ever. The first to start is the last to end.
    const dismiss = cleanUpAfter(child, stops.length === 0 ? folder : undefined);
    let log = "";
    let ended = false;
    const note = (text) => (log = (log + text).slice(-2000));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", note);
    child.on("error", note);
    const closed = new Promise((resolve) => child.on("close", resolve)).then(() => (ended = true));
    stops.push(async () => {
      try {
        if (!ended) await shutDown?.();
      } finally {
        await Promise.all([dismiss(), closed]);
      }
    });
    await eventually(() => {
      if (ended) throw new Error(`${name} exited: ${log}`);
      return isUp();
    }, `${name} to start`);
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

/** Outside a test, gives `work` something with a test's `after`, and runs those steps when the work ends. */
export async function withCleanUp(work) {
  const steps = [];
  try {
    return await work({ after: (step) => steps.push(step) });
  } finally {
    for (const step of steps.reverse()) await step();
  }
}
