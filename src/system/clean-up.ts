import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";

const SCRIPT = 'read _; kill -9 "-$1"; [ -z "$2" ] || for _ in 1 2 3 4 5; do rm -rf "$2" && break; sleep 1; done';

/**
 * Kills a detached child's process group and deletes `folder`, when the returned function is called or this process
 * ends. A shell waits for its input to close, so this works after `kill -9` too.
 */
export function cleanUpAfter(child: ChildProcess, folder = ""): () => Promise<void> {
  const cleaner = spawn("/bin/sh", ["-c", SCRIPT, "perdure-cleaner", String(child.pid ?? "none"), folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // If the cleaner cannot start, at least kill the child.
  const done = once(cleaner, "exit").catch(() => child.kill("SIGKILL"));
  return async () => {
    cleaner.stdin?.destroy();
    await done;
  };
}
