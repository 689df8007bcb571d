import { z } from "zod";
import { scheduleShape } from "../../client/schedules/schedule-options.js";
import * as office from "./office-schemas.js";
import { nameIn, route } from "./route.js";
import * as schemas from "./schemas.js";
import { agentFor, newTask } from "./tasks.js";
import { statusFor } from "./views.js";

const newSchedule = newTask.omit({ id: true }).extend(scheduleShape);

export const scheduleRoutes = [
  route("post", "/api/schedules", {
    summary: "Create a schedule. {{plannedDate}} and {{plannedTime}} are filled in for each run.",
    role: "admin",
    body: newSchedule,
    reply: office.schedule,
    status: 201,
    async handle(call) {
      const { client, authenticator, caller, body } = call;
      const agent = await agentFor(call, body.agent);
      await authenticator.spend("starts", caller.name);
      return client.schedules.create({ ...body, agent, by: caller.name });
    },
  }),
  route("get", "/api/schedules", {
    summary: "List the schedules, with their next times and last results.",
    role: "viewer",
    reply: z.array(office.schedule),
    handle: ({ client }) => client.schedules.list(),
  }),
  route("get", "/api/schedules/{name}", {
    summary: "One schedule.",
    role: "viewer",
    reply: office.schedule,
    handle: ({ client, http }) => client.schedules.status(nameIn(http)),
  }),
  route("post", "/api/schedules/{name}/update", {
    summary: "Change what is given, and keep the rest.",
    role: "admin",
    body: newSchedule.omit({ name: true }).partial().extend({ resetSettings: z.boolean().optional() }),
    reply: office.schedule,
    async handle(call) {
      const { client, authenticator, caller, http, body } = call;
      const agent = body.agent === undefined ? undefined : await agentFor(call, body.agent);
      await authenticator.spend("starts", caller.name);
      return client.schedules.update(nameIn(http), { ...body, agent, by: caller.name });
    },
  }),
  route("post", "/api/schedules/{name}/pause", {
    summary: "Start no runs until it is resumed.",
    role: "approver",
    reply: office.schedule,
    async handle({ client, http, caller }) {
      await client.schedules.pause(nameIn(http), { by: caller.name });
      return client.schedules.status(nameIn(http));
    },
  }),
  route("post", "/api/schedules/{name}/resume", {
    summary: "Let a paused one go on.",
    role: "admin",
    reply: office.schedule,
    async handle({ client, http }) {
      await client.schedules.resume(nameIn(http));
      return client.schedules.status(nameIn(http));
    },
  }),
  route("post", "/api/schedules/{name}/trigger", {
    summary: "Run it now. The answer is the task's status.",
    role: "admin",
    reply: schemas.status,
    status: 201,
    async handle({ client, authenticator, http, caller }) {
      await authenticator.spend("starts", caller.name);
      return statusFor(client, (await client.schedules.trigger(nameIn(http), { by: caller.name })).id, caller);
    },
  }),
  route("delete", "/api/schedules/{name}", {
    summary: "Delete it. A run that is under way goes on.",
    role: "admin",
    reply: schemas.done,
    handle: async ({ client, http }) => (await client.schedules.delete(nameIn(http)), { ok: true }),
  }),
];
