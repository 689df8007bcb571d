import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { CLI, makeHome } from "../support/home.js";

const RUN = ["run", "Pay", "--model", "scripted", "--base-url", "http://127.0.0.1:9/v1"];

/** Runs the command after `prelude`, a line of shell. */
function runAfter(home, prelude, ...args) {
  const script = `${prelude}; exec "$0" "$@"`;
  const { status, stderr } = spawnSync("sh", ["-c", script, process.execPath, CLI, ...args], {
    env: home.env,
    encoding: "utf8",
  });
  assert.doesNotMatch(stderr, /\n\s+at /);
  return `${status} ${stderr}`;
}

test("a disk with no room, or a home that cannot be written, gives one line that names the cause, and no stack", async (t) => {
  const home = makeHome(t);
  assert.match(runAfter(home, "ulimit -f 0", ...RUN), /^2 perdure: EFBIG: file too large.*encryption\.key\n$/);
  assert.match(
    runAfter(home, "exec >/dev/full", "list", "--json"),
    /^2 perdure: The output cannot be written. The disk is full/,
  );
  home.file("home/agents", "");
  assert.match(runAfter(home, "true", ...RUN), /^2 perdure: E[A-Z]+: .*home\/agents.*\n$/);
});
