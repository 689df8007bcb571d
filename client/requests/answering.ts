import type { PendingRequest } from "../../src/approvals/pending.js";
import { messageOf } from "../../src/base/errors.js";
import type { Decided } from "../../src/loop/requests.js";
import type { TaskStatus } from "../status.js";
import type { TaskClient } from "../task-client.js";

interface Answerer {
  /** `signal` aborts when the request has been answered elsewhere, or has expired. */
  ask(request: PendingRequest, signal: AbortSignal): Decided | undefined | Promise<Decided | undefined>;
  complain(problem: string): void;
  signal: AbortSignal;
}

/** Returns a listener for a task's status, which puts each new request to `ask`, and delivers what that answers. */
export function answering(client: TaskClient, answerer: Answerer): (status: TaskStatus) => void {
  const asking = new Map<string, AbortController>();
  return ({ id, pending }) => {
    for (const [request, controller] of asking) if (!pending.some((each) => each.id === request)) controller.abort();
    for (const request of pending.filter((each) => !asking.has(each.id))) {
      const controller = new AbortController();
      asking.set(request.id, controller);
      const answer = async () => {
        const decided = await answerer.ask(request, AbortSignal.any([controller.signal, answerer.signal]));
        if (decided) await client.decide(id, decided, { request: request.id });
      };
      answer().catch((error: unknown) => answerer.complain(messageOf(error)));
    }
  };
}
