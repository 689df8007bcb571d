import { randomBytes } from "node:crypto";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags, type Attributes } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOnSampler, BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import type { Cipher } from "../../src/store/cipher.js";
import type { Period, Sink } from "./events.js";

interface Described extends Period {
  name: string;
  /** The keys of the span and of its parent within the task. A span with no `own` has no children. */
  own?: string;
  parent?: string;
  attributes: Attributes;
  failed?: boolean;
  kind?: SpanKind;
}

/**
 * One trace for each task: task, step, and under that its model calls and activities. Ids are worked out from the task's,
 * so the spans of several workers fit together with nothing passed between them.
 */
export function traceSink(url: string, cipher: Cipher): Sink {
  const next = { traceId: "", spanId: "" };
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "perdure" }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    sampler: new AlwaysOnSampler(),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
  const tracer = provider.getTracer("perdure");

  const emit = (task: string, { name, own, parent, attributes, began, ended, failed, kind }: Described) => {
    const idOf = (part: string) => cipher.digest(`span ${part} of ${task}`).slice(0, 16);
    const traceId = cipher.digest(`trace of ${task}`);
    Object.assign(next, { traceId, spanId: own ? idOf(own) : randomBytes(8).toString("hex") });
    const context = parent
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: idOf(parent), traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const span = tracer.startSpan(
      name,
      { startTime: new Date(began), kind, attributes: { "perdure.task.id": task, ...attributes } },
      context,
    );
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(ended));
  };

  return {
    close: () => provider.shutdown(),
    take(event) {
      const { task, step } = event;
      const parent = step ? `step ${step}` : "task";
      if (event.type === "ended") {
        const { status, reason, steps, recoveries, writes, doubts, costUsd, agent } = event;
        const facts = {
          status,
          reason,
          steps,
          recoveries,
          writes,
          writes_in_doubt: doubts,
          cost_usd: costUsd ?? undefined,
        };
        const attributes = Object.fromEntries(
          Object.entries(facts).map(([name, value]) => [`perdure.task.${name}`, value]),
        );
        emit(task, {
          ...event,
          name: "task",
          own: "task",
          attributes: { ...attributes, "gen_ai.agent.name": agent },
          failed: status !== "success",
        });
      } else if (event.type === "step") {
        emit(task, { ...event, name: "step", own: parent, parent: "task", attributes: { "perdure.step": step } });
      } else if (event.type === "model") {
        const attributes = {
          "gen_ai.operation.name": "chat",
          "gen_ai.provider.name": event.provider,
          "gen_ai.request.model": event.model,
          "gen_ai.usage.input_tokens": event.usage.inputTokens,
          "gen_ai.usage.output_tokens": event.usage.outputTokens,
          "perdure.cost_usd": event.costUsd ?? undefined,
        };
        emit(task, { ...event, name: `chat ${event.model}`, parent, attributes, kind: SpanKind.CLIENT });
      } else if (event.type === "activity" && event.name !== "decide") {
        const attributes = { "perdure.attempt": event.attempt, "error.type": event.failure };
        emit(task, { ...event, parent, attributes, failed: event.failure !== undefined });
      }
    },
  };
}
