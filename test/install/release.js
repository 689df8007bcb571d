import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { root } from "../../scripts/set-up.js";

/** The commit of each release, whose homes every later one must take up. */
export const RELEASES = { "0.1.0": "c81dd64c96fe2354bc9808618ab2e1dfa397a1d5" };

/** Builds a commit from git, once for each machine, and gives the path of its `perdure` command. */
export function buildRelease(commit) {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "perdure-releases", commit);
  if (!existsSync(folder)) {
    const draft = `${folder}.${process.pid}`;
    const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, stdio: ["ignore", 2, 2] });
    mkdirSync(draft, { recursive: true });
    try {
      if (!hasCommit(commit)) run(root, "git", "fetch", "--depth=1", "origin", commit);
      run(root, "git", "archive", `--output=${join(draft, "source.tar")}`, commit);
      run(draft, "tar", "-xf", "source.tar");
      run(draft, "npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
      run(draft, process.execPath, "scripts/build.js");
      renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, "dist/cli/main.js");
}

/** A shallow clone may lack it. */
function hasCommit(commit) {
  const found = execFileSync("git", ["cat-file", "--batch-check"], { cwd: root, input: commit, encoding: "utf8" });
  return !found.includes("missing");
}
