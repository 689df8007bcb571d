import { z } from "zod";
import { scheduleShape } from "../../client/schedules/schedule-options.js";
import { agentsOf } from "../../src/batches/batch-setup.js";
import type { ScheduleRecord } from "../../src/schedules/schedule-records.js";
import * as office from "./office-schemas.js";
import { nameIn, route, type ApiContext } from "./route.js";
import * as schemas from "./schemas.js";
import { agentFor, newTask } from "./tasks.js";
import { checkPaths, filesFor, rowFiles } from "./uploads.js";
import { statusFor } from "./views.js";

const newSchedule = newTask.omit({ id: true }).extend({ ...scheduleShape, rowFiles });

const UPLOADS = { files: "Files that every task gets." };

/** A request may name only the paths and the agents that the console offers, and those that the schedule has already. */
async function checkReach(call: ApiContext, { batch }: ScheduleRecord, before?: ScheduleRecord): Promise<void> {
  checkPaths(batch?.setup, call.folder, before?.batch?.setup);
  const known = before?.batch ? agentsOf(before.batch.setup) : [before?.template.agent];
  for (const agent of batch ? agentsOf(batch.setup) : []) if (!known.includes(agent)) await agentFor(call, agent);
}

export const scheduleRoutes = [
  route("post", "/api/schedules", {
    summary: "Create a schedule. {{plannedDate}} and {{plannedTime}} are filled in for each run.",
    role: "admin",
    body: newSchedule,
    uploads: UPLOADS,
    reply: office.schedule,
    status: 201,
    async handle(call) {
      const { client, authenticator, caller, folder, uploads } = call;
      const { rowFiles: own, ...body } = call.body;
      const agent = await agentFor(call, body.agent);
      await authenticator.spend("starts", caller.name);
      const files = await filesFor(uploads("files"), own);
      const draft = await client.schedules.draft({ ...body, files, agent, by: caller.name }, { folder });
      await checkReach(call, draft.record);
      return client.schedules.createFrom(draft);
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
    uploads: UPLOADS,
    reply: office.schedule,
    async handle(call) {
      const { client, authenticator, caller, http, folder, uploads } = call;
      const { rowFiles: own, ...body } = call.body;
      const agent = body.agent === undefined ? undefined : await agentFor(call, body.agent);
      await authenticator.spend("starts", caller.name);
      const before = await client.schedules.recordOf(nameIn(http));
      const kept = { shared: () => client.schedules.sharedFilesOf(before), own: before.batch?.setup.rowFiles };
      const files = await filesFor(uploads("files"), own, body.resetSettings ? undefined : kept);
      const draft = await client.schedules.draftChange(
        before.name,
        { ...body, files, agent, by: caller.name },
        { folder },
      );
      await checkReach(call, draft.record, before);
      return client.schedules.updateFrom(draft);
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
    summary: "Run it now. The answer is the task's status, or the batch's if it runs one.",
    role: "admin",
    reply: z.union([schemas.status, office.batch]),
    status: 201,
    async handle({ client, authenticator, http, caller }) {
      await authenticator.spend("starts", caller.name);
      const { id, batch } = await client.schedules.trigger(nameIn(http), { by: caller.name });
      return batch === undefined ? statusFor(client, id, caller) : client.batches.status(batch);
    },
  }),
  route("delete", "/api/schedules/{name}", {
    summary: "Delete it. A run that is under way goes on.",
    role: "admin",
    reply: schemas.done,
    handle: async ({ client, http }) => (await client.schedules.delete(nameIn(http)), { ok: true }),
  }),
];
