import { randomBytes } from "node:crypto";
import { coloursFor, Narrator } from "../../client/narration.js";
import type { TaskClient } from "../../client/task-client.js";
import { ignoreErrors } from "../../src/base/ignore-errors.js";
import { signInLink } from "../../src/store/tokens.js";
import { say } from "../output.js";
import { askInTerminal } from "../prompt.js";
import { INSTRUCTION, type Ledger } from "./ledger.js";

interface DemoStage {
  ledger: Ledger;
  /** The id of the demo's first task, which is also the name of its agent. */
  id: string;
  startUrl: string;
  signal: AbortSignal;
}

/** Asks whether to go on to the console, and if so keeps it up until `signal` aborts. */
export async function offerConsole(
  client: TaskClient,
  { ledger, id: agent, startUrl, signal }: DemoStage,
): Promise<void> {
  const read = (line: string) => (/^(y(es)?)?$/i.test(line) ? true : /^no?$/i.test(line) ? false : undefined);
  if (!(await askInTerminal("\nOpen the console, with a payment waiting for your approval? [Y/n] ", read, signal)))
    return;
  for (const invoice of ledger.invoices) invoice.approved = true;
  const { startConsole } = await import("../../console/server.js");
  const token = randomBytes(18).toString("base64url");
  const running = await startConsole(client, { host: "127.0.0.1", port: 0, agents: [agent], token });
  const { id } = await client.start({
    id: `${agent}-approval`,
    agent,
    instruction: INSTRUCTION,
    startUrl,
    policy: { askBefore: ["Send payment"] },
  });
  say("\nThe invoice that was on hold has been released. This time a person must approve the payment.");
  const link = signInLink(running.url, token);
  let told = false;
  const invite = () => {
    if (!told) say(`It is waiting in the inbox:\n\n  ${link}\n\nPress Ctrl-C here when you have seen enough.`);
    told = true;
  };
  try {
    const result = await client.result(id, { signal, onStatus: ({ state }) => state === "waiting" && invite() });
    console.error(`${new Narrator(coloursFor(process.stderr)).verdict(result)} The console stays up until Ctrl-C.`);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  } catch (error) {
    if (!signal.aborted) throw error;
    // The site ends with this process, so the task could never go on.
    await client.cancel(id);
    await ignoreErrors(client.result(id, { signal: AbortSignal.timeout(10_000) }));
  } finally {
    await running.stop();
  }
}
