import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { homeOf } from "../src/store/open-store.js";

/** Starts an `attach` that outlives this process, and returns its process id. */
export function serveInBackground(id: string, agent: string, flags: string[] = []): number | undefined {
  const folder = join(homeOf(process.env), "logs");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const log = openSync(join(folder, `${agent}.log`), "a", 0o600);
  const main = fileURLToPath(new URL("main.js", import.meta.url));
  const child = spawn(process.execPath, [main, "attach", "--quiet", ...flags, "--", id], {
    detached: true,
    stdio: ["ignore", "ignore", log],
  });
  child.unref();
  closeSync(log);
  return child.pid;
}
