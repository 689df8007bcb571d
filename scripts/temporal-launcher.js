// Temporal's server hashes its own executable each time it starts, which for a file of 600 MB is a second of CPU, and
// the tests start more than a hundred servers. Started through the system's loader, the same server hashes the loader.
import { spawnSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./set-up.js";

const quoted = (path) => `'${path.replaceAll("'", "'\\''")}'`;

/** The environment that has the tests start Temporal that way. It is empty wherever that does not work. */
export async function temporalLauncher(env) {
  const { findProgram } = await import("../dist/src/system/program-cache.js");
  const { temporalProgram } = await import("../dist/temporal/embedded/temporal-program.js");
  const temporal = await findProgram(await temporalProgram(env), env);
  const loader = process.report.getReport().sharedObjects.find((path) => /\/ld-linux[^/]*$/.test(path));
  if (!temporal || !loader || spawnSync(loader, [temporal, "--version"]).status !== 0) return {};
  const launcher = join(root, "node_modules/.cache/perdure/temporal");
  const draft = `${launcher}.${process.pid}`;
  mkdirSync(dirname(launcher), { recursive: true });
  writeFileSync(draft, `#!/bin/sh\nexec ${quoted(loader)} ${quoted(temporal)} "$@"\n`, { mode: 0o755 });
  // Another run of the tests may be using it.
  renameSync(draft, launcher);
  return { PERDURE_TEMPORAL_PATH: launcher };
}
