import { spawn } from "node:child_process";
import { once } from "node:events";
import { CLI } from "./home.js";
import { eventually } from "./waiting.js";

/** Runs a command on a terminal of its own. `prompted` waits for a text, and gives what has been shown since the last. */
export function inTerminal(t, home, ...args) {
  const command = [process.execPath, CLI, ...args].map((word) => `'${word}'`).join(" ");
  const terminal = spawn("script", ["-qec", `exec ${command}`, "/dev/null"], { env: home.env });
  t.after(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.stdout.on("data", (text) => (screen += text));
  const prompted = async (prompt) => {
    await eventually(() => screen.includes(prompt), prompt);
    const shown = screen;
    screen = "";
    return shown;
  };
  return { terminal, closed: once(terminal, "close"), prompted };
}
