import { z } from "zod";
import type { TaskClient } from "../../client/task-client.js";
import { describeRequest, type PendingRequest } from "../../src/approvals/pending.js";
import { receiptWords } from "../../src/approvals/receipt-words.js";
import { clip } from "../../src/base/text.js";
import { ALL_DECISIONS, MAX_MESSAGE } from "../../src/loop/requests.js";
import { inBatches } from "../../src/store/store.js";
import { personOf } from "../../src/store/tokens.js";
import { stepsBefore } from "../../src/transcript/timeline.js";
import { Refusal } from "../refusal.js";
import { route } from "./route.js";
import * as schemas from "./schemas.js";
import type { InboxItem } from "./schemas.js";
import { screenshotPath, statusFor } from "./views.js";

const message = z.string().max(MAX_MESSAGE);

/** A request with no screenshot of its own gets that of the page as the model last saw it. */
async function itemOf(client: TaskClient, id: string, request: PendingRequest, isOpen = true): Promise<InboxItem> {
  const { instruction, agent, transcript } = await client.reader.details(id);
  let screenshot = request.proposal?.screenshot;
  if (!request.proposal && isOpen) {
    const { steps } = await stepsBefore(client.reader.artifacts(id), transcript, 2);
    const seen = steps.find((step) => step.screenshot && step.url !== "about:blank")?.screenshot;
    screenshot = seen && screenshotPath(id, seen);
  }
  const directed = isOpen && !request.inTakeover ? await client.reader.directed(id) : {};
  return { ...request, screenshot, task: { id, instruction: clip(instruction, 2000), agent, ...directed } };
}

/** From the audit trail, so that a link goes on working when its request has been answered. */
async function pastItem(client: TaskClient, id: string, request: string): Promise<InboxItem> {
  const entries = (await client.reader.auditLog(id)).filter((entry) => "request" in entry && entry.request === request);
  const asked = entries.find((entry) => entry.type === "asked");
  if (!asked) throw new Refusal(404, "The task has made no such request.");
  const { kind, summary, at: askedAt } = asked;
  const proposal = asked.proposal && {
    ...asked.proposal,
    screenshot: asked.proposal.screenshot && screenshotPath(id, asked.proposal.screenshot),
  };
  const decided = entries.find((entry) => entry.type === "decided");
  const lapsed = entries.some(({ type }) => type === "expired") ? "expired" : "closed";
  const [found] = entries.flatMap((entry) =>
    entry.type === "withdrawn" && entry.receipt
      ? { decision: "receipt" as const, by: null, at: entry.at, text: receiptWords(entry.receipt) }
      : [],
  );
  return {
    ...(await itemOf(client, id, { id: request, kind, summary, askedAt, proposal }, false)),
    outcome: decided ?? found ?? { decision: lapsed, by: null },
  };
}

export const requestRoutes = [
  route("get", "/api/requests", {
    summary: "What waits for a person, oldest first. The header X-Total-Count says how much.",
    role: "viewer",
    query: z.object(schemas.paging),
    reply: z.array(schemas.inboxItem),
    async handle({ client, http, query: { offset, limit } }) {
      const open = await client.reader.requests();
      http.header("x-total-count", String(open.length));
      return inBatches(open.slice(offset, offset + limit), async ({ task, request }) => {
        const address = async (ref: string) => screenshotPath(task, ref);
        return itemOf(client, task, await describeRequest(request, client.reader.artifacts(task), address));
      });
    },
  }),
  route("get", "/api/tasks/{id}/requests/{request}", {
    summary: "One request, with its outcome if it is no longer open.",
    role: "viewer",
    reply: schemas.inboxItem,
    async handle({ client, http, id, caller }) {
      const wanted = http.req.param("request") ?? "";
      const open = (await statusFor(client, id, caller)).pending.find((request) => request.id === wanted);
      return open ? itemOf(client, id, open) : pastItem(client, id, wanted);
    },
  }),
  route("post", "/api/tasks/{id}/decisions", {
    summary:
      "Answer a request. One that is unknown, answered or expired gets 409, and so does a person who has no say.",
    role: "approver",
    body: z
      .strictObject({
        request: z.string().min(1).max(100),
        decision: z.enum([...ALL_DECISIONS, "absent"]).describe("absent is another word for resend."),
        text: message.optional().describe("The reason for a rejection, or the answer to a question."),
        markSafe: z
          .boolean()
          .optional()
          .describe("With resend: make the site rule that the request saves nothing. It needs the role admin."),
        strike: z.array(z.int()).max(1000).optional().describe("With approve of a sheet: the rows to leave out."),
        ignoreDifferences: z
          .boolean()
          .optional()
          .describe("With approve: make site rules for the differences that have a `part`. It needs the role admin."),
      })
      .refine(({ decision, text }) => decision !== "answer" || text?.trim(), {
        path: ["text"],
        error: "is needed for an answer",
      }),
    reply: schemas.done.extend({
      rule: schemas.siteRule.optional(),
      stillNeeds: z.string().optional().describe("Whom the request still needs, if this approval was not the last."),
    }),
    async handle({ client, id, caller, body: { decision, text, strike, ...options } }) {
      const decided = { decision: decision === "absent" ? "resend" : decision, text, struck: strike } as const;
      if (options.markSafe && caller.role !== "admin")
        throw new Refusal(403, "Only an admin can say that a request saves nothing.", { field: "markSafe" });
      if (options.ignoreDifferences && caller.role !== "admin")
        throw new Refusal(403, "Only an admin can have differences ignored.", { field: "ignoreDifferences" });
      const who = { by: caller.name, person: personOf(caller) ?? null };
      const { rule, stillNeeds } = await client.decide(id, decided, { ...options, ...who });
      return { ok: true, rule, stillNeeds };
    },
  }),
  route("post", "/api/tasks/{id}/steer", {
    summary: "Tell the model something before its next action.",
    role: "approver",
    body: z.strictObject({ text: message.trim().min(1, "A steering message must not be empty.") }),
    reply: schemas.done,
    handle: ({ client, id, caller, body }) =>
      client.steer(id, body.text, { by: caller.name }).then(() => ({ ok: true })),
  }),
  ...(["pause", "resume", "cancel"] as const).map((verb) =>
    route("post", `/api/tasks/{id}/${verb}`, {
      summary: `${verb[0]?.toUpperCase()}${verb.slice(1)} a task, between two actions.`,
      role: "approver",
      reply: schemas.done,
      handle: ({ client, id, caller }) => client[verb](id, { by: caller.name }).then(() => ({ ok: true })),
    }),
  ),
];
