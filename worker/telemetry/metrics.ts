import { once } from "node:events";
import { createServer } from "node:http";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { messageOf, UsageError } from "../../src/base/errors.js";
import { ignoreErrors } from "../../src/base/ignore-errors.js";
import { REQUEST_KINDS } from "../../src/loop/requests.js";
import type { Services } from "../../temporal/services.js";
import { statusMemosOf } from "../../temporal/status-memos.js";
import type { StatusMemo } from "../../workflows/definitions.js";
import type { Sink } from "./events.js";

const SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

export interface Monitored {
  services: Services;
  slots(): { all: number; used: number };
  /** Why the worker takes no work now. */
  obstacle(): string | undefined;
}

/** Serves `/metrics` for Prometheus, `/healthz` and `/readyz`. */
export async function metricsSink({ host, port }: { host: string; port: number }, worker: Monitored): Promise<Sink> {
  const registry = new Registry();
  const take = instruments(registry, worker);
  const answer = async (path: string | undefined): Promise<[status: number, text: string]> => {
    if (path === "/metrics") return [200, await registry.metrics()];
    if (path !== "/readyz")
      return path === "/healthz" ? [200, "ok\n"] : [404, "There are /metrics, /healthz and /readyz.\n"];
    const obstacle = worker.obstacle() ?? (await worker.services.obstacle());
    return obstacle ? [503, `${obstacle}\n`] : [200, "ok\n"];
  };
  const server = createServer(({ url }, response) => {
    answer(url?.split("?")[0]).then(
      ([status, text]) => response.writeHead(status, { "content-type": registry.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UsageError(`The metrics cannot be served on ${host}:${port}: ${messageOf(error)}.`);
  });
  const close = async () => {
    const closed = once(server.close(), "close");
    server.closeAllConnections();
    await closed;
  };
  return { take, close };
}

function instruments(registry: Registry, worker: Monitored): Sink["take"] {
  const of = (name: string, help: string, ...labelNames: string[]) => ({
    name: `perdure_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  collectDefaultMetrics({ register: registry });
  const slots: Gauge = new Gauge({
    ...of("slots", "Browser slots of this worker", "state"),
    collect() {
      const { all, used } = worker.slots();
      slots.set({ state: "used" }, used);
      slots.set({ state: "free" }, Math.max(0, all - used));
    },
  });
  // The two gauges of one scrape share one listing.
  let listing: ReturnType<typeof statusMemosOf> | undefined;
  const tally =
    (gauge: Gauge, label: string, values: readonly string[], pick: (statusMemo: StatusMemo) => string[]) =>
    async () => {
      const listed = await ignoreErrors(
        (listing ??= statusMemosOf(worker.services).finally(() => (listing = undefined))),
      );
      gauge.reset();
      if (!listed) return;
      const all = [...listed.values()].flatMap(pick);
      for (const value of values) gauge.set({ [label]: value }, all.filter((each) => each === value).length);
    };
  const tasks: Gauge = new Gauge({
    ...of("tasks", "Unfinished tasks of all workers", "state"),
    collect: () => tally(tasks, "state", ["queued", "running", "waiting", "paused"], ({ state }) => [state])(),
  });
  const requests: Gauge = new Gauge({
    ...of("waiting_requests", "Requests of all workers that wait for a person", "kind"),
    collect: () => tally(requests, "kind", REQUEST_KINDS, ({ pending }) => pending.map(({ kind }) => kind))(),
  });
  const steps = new Histogram({
    ...of("step_seconds", "From asking the model to having the next page", "agent"),
    buckets: SECONDS,
  });
  const calls = new Histogram({
    ...of("model_call_seconds", "Calls of a model", "model", "outcome"),
    buckets: SECONDS,
  });
  const ended = new Counter(of("tasks_ended_total", "Tasks that this worker ended", "agent", "outcome"));
  const doubts = new Counter(of("writes_in_doubt_total", "Writes that were in doubt when their task ended", "agent"));
  const recoveries = new Counter(
    of("recoveries_total", "Times that an ended task had gone on in a new browser", "agent"),
  );
  const refusals = new Counter(of("notices_refused_total", "Notices that a mail server or Teams refused", "agent"));
  const cost = new Counter(
    of("model_cost_usd_total", "Cost of the calls of models with a known price", "agent", "model"),
  );
  const tokens = new Counter(of("model_tokens_total", "Tokens of model calls", "agent", "model", "direction"));
  return (event) => {
    // A batch or schedule with flags for its model has an agent of its own. Without this, each would be a new metric
    // series.
    const agent = (event.agent ?? "").replace(/-[\da-f-]{12,}$/, "");
    if (event.type === "step") steps.observe({ agent }, (event.ended - event.began) / 1000);
    if (event.type === "notice_refused") refusals.inc({ agent });
    if (event.type === "ended") {
      ended.inc({ agent, outcome: event.reason ?? event.status });
      doubts.inc({ agent }, event.doubts);
      recoveries.inc({ agent }, event.recoveries);
    }
    if (event.type !== "model") return;
    const { model, usage, costUsd, failed } = event;
    calls.observe({ model, outcome: failed ? "failed" : "answered" }, (event.ended - event.began) / 1000);
    cost.inc({ agent, model }, costUsd ?? 0);
    tokens.inc({ agent, model, direction: "input" }, usage.inputTokens);
    tokens.inc({ agent, model, direction: "output" }, usage.outputTokens);
  };
}
