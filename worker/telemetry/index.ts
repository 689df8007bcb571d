import { messageOf } from "../../src/base/errors.js";
import { requirePackages } from "../../src/system/optional-packages.js";
import { type WorkerSettings, WORKER_DEFAULTS } from "../worker-options.js";
import type { Sink } from "./events.js";
import type { Monitored } from "./metrics.js";
import { Watcher } from "./watcher.js";

const OPEN_TELEMETRY = ["api", "sdk-trace-base", "resources", "exporter-trace-otlp-http"].map(
  (name) => `@opentelemetry/${name}`,
);

/** Loads only what is switched on. */
export async function startTelemetry(
  { logLevel = WORKER_DEFAULTS.logLevel, metrics }: WorkerSettings,
  worker: Monitored,
): Promise<Watcher> {
  const { env, store } = worker.services;
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/?$/, "/v1/traces");
  const isOff = env.OTEL_SDK_DISABLED === "true" || env.OTEL_TRACES_EXPORTER === "none";
  const traces = isOff
    ? undefined
    : env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || (env.OTEL_EXPORTER_OTLP_ENDPOINT && base);
  const sinks: Sink[] = [];
  if (logLevel !== "silent") sinks.push((await import("./log.js")).logSink(logLevel));
  try {
    if (traces) requirePackages("Sending traces", ...OPEN_TELEMETRY);
    if (traces) sinks.push((await import("./traces.js")).traceSink(traces, store.cipher));
  } catch (error) {
    // The variable may be meant for another program, and is no reason to do no work.
    process.emitWarning(`No traces are sent. ${messageOf(error)}`);
  }
  if (metrics)
    sinks.push(
      await (
        await import("./metrics.js")
      ).metricsSink({ port: metrics.port, host: metrics.host ?? "127.0.0.1" }, worker),
    );
  return new Watcher(worker.services, sinks);
}
