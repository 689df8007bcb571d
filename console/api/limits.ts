import { z } from "zod";
import { LIMIT_KINDS } from "../../src/limits/task-limits.js";
import * as office from "./office-schemas.js";
import { nameIn, route } from "./route.js";
import * as schemas from "./schemas.js";

const subject = z.strictObject({ kind: z.enum(LIMIT_KINDS), name: z.string().max(300) });

export const limitRoutes = [
  route("get", "/api/limits", {
    summary: "List the limits on how many tasks use one agent, login or site at once.",
    role: "viewer",
    reply: z.array(office.limit),
    handle: ({ client }) => client.limits.list(),
  }),
  route("post", "/api/limits", {
    summary: "Set a limit. With no `max`, take it away.",
    role: "admin",
    body: subject.extend({ max: z.number().optional() }),
    reply: z.array(office.limit),
    async handle({ client: { limits }, body: { max, ...named } }) {
      await (max === undefined ? limits.remove(named) : limits.set({ ...named, max }));
      return limits.list();
    },
  }),
  route("get", "/api/paused-logins", {
    summary: "List the logins that are paused because a site refused a sign-in.",
    role: "viewer",
    reply: z.array(office.pausedLogin),
    handle: ({ client }) => client.limits.paused(),
  }),
  route("delete", "/api/paused-logins/{name}", {
    summary: "Let tasks sign in again with the secret of that name.",
    role: "admin",
    reply: schemas.done,
    handle: ({ client, http }) => client.limits.resume(nameIn(http)).then(() => ({ ok: true })),
  }),
];
