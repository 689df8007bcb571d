import type { TaskClient } from "../client/task-client.js";
import { ConflictError } from "../src/base/errors.js";
import type { RequestKind } from "../src/loop/requests.js";
import { EXIT } from "./exit.js";
import { commandFor, requestLines, say } from "./output.js";
import { askInTerminal, hasTerminal, yesOrNo } from "./prompt.js";
import { sayIfUnserved } from "./serving.js";
import { lastShown } from "./shown-requests.js";
import { withClient } from "./with-client.js";

/** For a command that tells a task something. `tell` returns what to print, or nothing if the user has backed out. */
export function reply(id: string, tell: (client: TaskClient) => Promise<string | undefined>): Promise<number> {
  return withClient(async (client) => {
    const said = await tell(client);
    say(said ?? "Nothing was answered. The task still waits.");
    if (said === undefined) return EXIT.failure;
    await sayIfUnserved(client, id);
    return EXIT.success;
  });
}

interface Answering {
  kind: RequestKind;
  /** From `--request`. */
  request: string | undefined;
  /** What a terminal asks. */
  question: string;
  /** A terminal asks even about a request that has been printed before. */
  alwaysAsk?: boolean;
}

/**
 * For a command that answers a request. What is pending may have changed since the user looked, so without `--request`
 * the answer goes only to a request that they have been shown, or to the task's first.
 */
export function replyToRequest(
  id: string,
  { kind, request: named, question, alwaysAsk }: Answering,
  answer: (client: TaskClient, request: string | undefined) => Promise<string>,
): Promise<number> {
  return reply(id, async (client) => {
    if (named !== undefined) return answer(client, named);
    const request = await client.pendingRequest(id, kind);
    const isFirst = async () =>
      (await client.audit(id)).find((entry) => entry.type === "asked")?.request === request.id;
    const isKnown = (await lastShown(id)).includes(request.id) || (await isFirst());
    if (hasTerminal() && (alwaysAsk || !isKnown)) {
      requestLines(request, { whole: true }).forEach(say);
      const agreed = await askInTerminal(`${question} Type "yes" or "no": `, yesOrNo, new AbortController().signal);
      return agreed ? answer(client, request.id) : undefined;
    }
    if (isKnown) return answer(client, request.id);
    throw new ConflictError(
      `The task "${id}" waits for the ${kind} ${request.id}, which has not been shown here, so nothing was answered. ` +
        `Read it with "${commandFor("status", id)}", and give --request.`,
    );
  });
}
