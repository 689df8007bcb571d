import { z } from "zod";
import { route } from "./route.js";
import * as schemas from "./schemas.js";

export const doubtRoutes = [
  route("get", "/api/doubts", {
    summary:
      "The writes of all tasks whose outcome nobody knows, oldest first. The header X-Total-Count says how many.",
    role: "viewer",
    query: z.object({ task: z.string().max(200).optional(), ...schemas.paging }),
    reply: z.array(schemas.doubt),
    async handle({ client, http, query: { task, offset, limit } }) {
      const doubts = (await client.doubts()).filter((doubt) => task === undefined || doubt.task === task);
      http.header("x-total-count", String(doubts.length));
      return doubts.slice(offset, offset + limit);
    },
  }),
  route("post", "/api/tasks/{id}/settle", {
    summary: "Say whether a write of a task that has ended arrived. A doubt that is unknown or settled gets 409.",
    role: "approver",
    body: z.strictObject({
      answer: z.enum(["arrived", "absent"]),
      doubt: z.string().min(1).max(100).optional().describe("The doubt's id. It is needed if the task has several."),
    }),
    reply: schemas.settled,
    async handle({ client, id, caller, body: { answer, doubt } }) {
      const { released = [], stillWaiting = [] } = await client.settleDoubt(id, answer, doubt, caller.name);
      return { ok: true, released, stillWaiting };
    },
  }),
];
