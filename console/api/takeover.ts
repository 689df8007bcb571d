import { z } from "zod";
import { Takeover } from "../../client/takeover.js";
import { Refusal } from "../refusal.js";
import { route } from "./route.js";
import * as schemas from "./schemas.js";

const pixel = z.number().min(0).max(10_000);
const point = { x: pixel, y: pixel };
const secret = z.boolean().optional().describe("Hide the text as a password is hidden, whatever the field.");

const input = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("click"), ...point }),
  z.strictObject({ type: z.literal("drag"), startX: pixel, startY: pixel, endX: pixel, endY: pixel }),
  z.strictObject({
    type: z.literal("scroll"),
    ...point,
    direction: z.enum(["up", "down", "left", "right"]),
    amount: z.number().positive().max(20),
  }),
  z.strictObject({ type: z.literal("type"), text: z.string().min(1).max(2000), secret }),
  // A single character would pass through history in the open, and could be one of a password.
  z.strictObject({
    type: z.literal("keyPress"),
    keys: z
      .array(z.string().max(20))
      .min(1)
      .max(3)
      .refine(
        (keys) => keys.every((key) => key.length > 1) || keys[0] === "Control",
        "must be named keys; text goes by type",
      ),
  }),
  z.strictObject({ type: z.literal("goto"), url: z.enum(["back", "forward", "reload"]) }),
  z.strictObject({ type: z.literal("dialog"), accept: z.boolean(), text: z.string().max(2000).optional(), secret }),
  z.strictObject({ type: z.literal("switchTab"), tabId: z.string().max(10) }),
]);

export type PersonsInput = z.output<typeof input>;

export const takeoverRoutes = [
  route("post", "/api/tasks/{id}/takeover", {
    summary: "Take over the browser of a task that waits or is paused.",
    role: "approver",
    reply: schemas.done,
    handle: ({ client, id, caller }) => new Takeover(client, id, caller.name).begin().then(() => ({ ok: true })),
  }),
  route("get", "/api/tasks/{id}/takeover/frame", {
    summary: "What the browser shows now. It honours If-None-Match.",
    role: "approver",
    reply: schemas.frame,
    async handle({ client, http, id, caller }) {
      const live = await new Takeover(client, id, caller.name).frame();
      if (!live) throw new Refusal(404, "There is no live view yet.");
      const tag = `"${live.digest}"`;
      http.header("etag", tag);
      return http.req.header("if-none-match") === tag ? http.body(null, 304) : live.frame;
    },
  }),
  route("post", "/api/tasks/{id}/takeover/input", {
    summary: "Click, type or scroll, in pixels of the frame. It is never tried again.",
    role: "approver",
    body: z.strictObject({ epoch: z.int().describe("The frame's."), input }),
    reply: schemas.done.extend({
      waits: z.literal(true).optional().describe("The page got the input, and what it led to waits for an answer."),
    }),
    handle: ({ client, id, caller, body }) => new Takeover(client, id, caller.name).input(body.epoch, body.input),
  }),
  route("delete", "/api/tasks/{id}/takeover", {
    summary: "Hand the browser back, whoever has it.",
    role: "approver",
    reply: schemas.done,
    handle: ({ client, id, caller }) => new Takeover(client, id, caller.name).end().then(() => ({ ok: true })),
  }),
];
