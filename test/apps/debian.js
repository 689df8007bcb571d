// What the applications that come from Debian's packages have in common.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { cacheOf } from "../../dist/src/system/program-cache.js";
import { isRoot } from "./server.js";

export const run = promisify(execFile);

function cacheFolder() {
  const folder = join(cacheOf(process.env), "applications");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** The packages' versions, or nothing if one of them is not installed. */
async function installedVersions(packages) {
  const query = run("dpkg-query", ["--show", "--showformat=${db:Status-Status} ${Version}\n", ...packages]);
  const { stdout } = await query.catch(() => ({ stdout: "" }));
  const versions = [...stdout.matchAll(/^installed (\S+)$/gm)].map(([, version]) => version);
  return versions.length === packages.length ? versions : undefined;
}

/** Installs the packages that `application` needs, if one is missing, and resolves with their versions. */
export async function ensurePackages(application, packages) {
  const versions = await installedVersions(packages);
  if (versions) return versions;
  const install = ["install", "-y", "-qq", "--no-install-recommends", ...packages];
  const advice = `It comes from Debian's packages. As root, run: apt-get ${install.join(" ")}`;
  if (!isRoot()) throw new Error(`${application} is not installed. ${advice}`);
  console.error(`Installing ${application} with apt-get`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  // Two test files may install at once, and apt-get fails rather than wait for another.
  const lock = join(cacheFolder(), "apt.lock");
  try {
    for (const args of [["update", "-qq"], install]) await run("flock", [lock, "apt-get", ...args], { env });
  } catch (error) {
    throw new Error(`${application} could not be installed: ${error.message.trim()}\n${advice}`);
  }
  return installedVersions(packages);
}

/** A folder that is slow to make, and is kept between runs. `fill` makes it. It appears whole or not at all. */
export async function cached(name, fill) {
  const folder = join(cacheFolder(), name);
  if (existsSync(folder)) return folder;
  console.error(`Making ${folder}, which later runs will reuse`);
  const scratch = mkdtempSync(`${folder}.partial-`);
  try {
    await fill(scratch);
    if (!existsSync(folder)) renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}
