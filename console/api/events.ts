import { setTimeout as sleep } from "node:timers/promises";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { CURSOR, EventFeed } from "../../client/event-feed.js";
import { refusalOf, Refusal } from "../refusal.js";
import { route } from "./route.js";
import { statusFor } from "./views.js";

const POLL_MS = 250;
const POLLS_A_STATUS = 4;
const POLLS_A_PING = 60;
const MAX_STREAMS = 100;

/** How many streams are open, by the caller's name. */
const streams = new Map<string, number>();

export const eventRoute = route("get", "/api/tasks/{id}/events", {
  summary:
    "Server-sent events. Each of the task's has an id, and Last-Event-ID resumes after it. " +
    "Besides those come `status`, `reset` and, last, `end`.",
  role: "viewer",
  query: z.object({ after: z.string().optional().describe("In place of the header.") }),
  reply: "text/event-stream",
  async handle({ client, authenticator, closing, http, id, caller, query }) {
    const given = http.req.header("last-event-id") || query.after;
    // The id of `end`. An EventSource connects again whenever a stream closes, unless it gets a 204.
    if (given === "end") return http.body(null, 204);
    if (given !== undefined && !CURSOR.test(given))
      throw new Refusal(400, "Last-Event-ID: is not the id of an event", { field: "Last-Event-ID" });
    const count = (change: number) => streams.set(caller.name, (streams.get(caller.name) ?? 0) + change);
    if ((streams.get(caller.name) ?? 0) >= MAX_STREAMS)
      throw new Refusal(429, `A token may have ${MAX_STREAMS} streams open.`);
    const feed = new EventFeed(client.reader.artifacts(id), given);
    count(1);
    http.header("x-accel-buffering", "no");
    return streamSSE(http, async (stream) => {
      let told = "";
      const poll = async (round: number): Promise<boolean> => {
        const { head, final } = await client.reader.transcript(id);
        const { reset, events } = await feed.read(head, final);
        if (reset) await stream.writeSSE({ event: "reset", data: "{}", id: "" });
        for (const { cursor, event } of events) await stream.writeSSE({ id: cursor, data: JSON.stringify(event) });
        if (!final && round % POLLS_A_STATUS > 0) return false;
        const status = await statusFor(client, id, caller);
        const data = JSON.stringify(status);
        if (final) await stream.writeSSE({ event: "end", id: "end", data });
        else if (data !== told && !status.result) await stream.writeSSE({ event: "status", data: (told = data) });
        return final || !(await authenticator.isStillKnown(caller));
      };
      try {
        await stream.write("retry: 1000\n\n");
        for (let round = 0; !stream.aborted && !closing.aborted; round++) {
          // The stream goes on through an outage of the store or of Temporal.
          const over = await poll(round).catch((error: Error) => refusalOf(error)?.status !== 503);
          if (over) return;
          if (round % POLLS_A_PING === POLLS_A_PING - 1) await stream.write(":\n\n");
          await sleep(POLL_MS);
        }
      } finally {
        count(-1);
      }
    });
  },
});
