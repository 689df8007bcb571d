import { pino, type Level } from "pino";
import type { Sink, WorkerEvent } from "./events.js";

/** One line of JSON on stdout for each event at that level or above. */
export function logSink(level: Level): Sink {
  const formatters = { level: (name: string) => ({ level: name }) };
  const logger = pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters }, process.stdout);
  return {
    take(event) {
      const [severity, message] = wordsFor(event);
      const { type, began, ended, ...facts } = { began: undefined, ended: undefined, ...event };
      logger[severity]({ event: type, ...facts, ms: ended && began && ended - began }, message);
    },
  };
}

function wordsFor(event: WorkerEvent): [Level, string] {
  switch (event.type) {
    case "began":
      return ["info", "A task began"];
    case "ended":
      return [event.status === "success" && event.doubts === 0 ? "info" : "warn", "A task ended"];
    case "request":
      return ["info", "A task waits for a person"];
    case "notice_refused":
      return ["warn", "A notice was refused, and is not sent again. The task's audit trail says why"];
    case "setback":
      return ["warn", "A model call failed"];
    case "lease":
      return /^(expired|fault)$/.test(event.why)
        ? ["warn", "A browser was lost"]
        : ["debug", "A browser was given back"];
    case "activity":
      return event.failure ? ["warn", "An activity failed"] : ["debug", "An activity ended"];
    case "model":
      return ["debug", "A model was called"];
    case "step":
      return ["debug", "A step ended"];
  }
}
