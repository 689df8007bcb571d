import { z } from "zod";
import { RESULT_FILTERS } from "../../client/listing.js";
import { checkId } from "../../client/task-client.js";
import { withWords } from "../../client/trail-words.js";
import { UsageError } from "../../src/base/errors.js";
import { taskOf, taskShape } from "../../src/config/task-options.js";
import { restrictionsOf } from "../../src/loop/policy/policy-options.js";
import { InvalidOptionsError } from "../../src/system/checked.js";
import { stepsBefore } from "../../src/transcript/timeline.js";
import { Refusal } from "../refusal.js";
import { route, type ApiContext } from "./route.js";
import * as schemas from "./schemas.js";
import { attachment, filePath, forCaller, screenshotPath, statusFor } from "./views.js";

const REF = /^[\da-f]{32}$/;

export const newTask = z.strictObject({
  id: z.string().optional().describe("An id never runs twice: giving it again returns the task that has it."),
  agent: z.string().optional().describe('Default: "default", or else the only one.'),
  ...taskShape,
  startUrl: z.string().optional(),
  inputs: z
    .record(z.string(), z.string())
    .optional()
    .describe("Each fills {{name}} in the instruction, the start page and the receipts pages."),
});

/** Turns a UsageError into a refusal that names the field, so that a form can mark it. */
function refusalFor(field: string, error: unknown): Error {
  if (!(error instanceof UsageError)) return error as Error;
  const namesField = error instanceof InvalidOptionsError && error.option === field;
  return new Refusal(400, namesField ? error.problems : `${field}: ${error.message}`, { field });
}

export function agentFor({ client, agents }: Pick<ApiContext, "client" | "agents">, named?: string): Promise<string> {
  return client.workers
    .chooseAgent(agents, named)
    .catch((error: unknown) => Promise.reject(refusalFor("agent", error)));
}

/** The checks that need more than a schema know no field's name, so each field is tried by itself. */
function checkEach({ id, instruction, inputs, ...rest }: Omit<z.output<typeof newTask>, "agent">): void {
  const check = (field: string, attempt: () => unknown) => {
    try {
      attempt();
    } catch (error) {
      throw refusalFor(field, error);
    }
  };
  if (id !== undefined) check("id", () => checkId(id));
  check("instruction", () => taskOf({ instruction, inputs }));
  const { policy, ...others } = rest;
  for (const [field, value] of Object.entries(others))
    check(field, () => taskOf({ instruction: "-", inputs, [field]: value }));
  check("policy", () => taskOf({ instruction: "-", policy: restrictionsOf(policy) }));
  check("receipts", () => taskOf({ instruction: "-", inputs, startUrl: rest.startUrl, policy }));
}

export const taskRoutes = [
  route("post", "/api/tasks", {
    summary: "Start a task. Once this has answered, the task cannot be lost.",
    role: "admin",
    body: newTask,
    uploads: { files: "Files that the task may upload and read.", file: "The same." },
    reply: schemas.status,
    status: 201,
    async handle({ client, authenticator, agents, caller, uploads, body: { agent: named, ...task } }) {
      checkEach(task);
      const agent = await agentFor({ client, agents }, named);
      await authenticator.spend("starts", caller.name);
      const files = [...uploads("files"), ...uploads("file")];
      return statusFor(client, (await client.start({ ...task, files, agent, by: caller.name })).id, caller);
    },
  }),
  route("get", "/api/tasks", {
    summary: "List tasks, newest first. The header X-Total-Count says how many match.",
    role: "viewer",
    query: z.object({
      search: z.string().max(200).optional(),
      state: schemas.state.optional(),
      result: z.enum(RESULT_FILTERS).optional(),
      since: z.iso.datetime({ offset: true }).optional().describe("Tasks that were started at this time or later."),
      until: z.iso.datetime({ offset: true }).optional().describe("Tasks that were started before this time."),
      ...schemas.paging,
    }),
    reply: z.array(schemas.summary),
    async handle({ client, http, caller, query }) {
      const { tasks, total } = await client.reader.list(query);
      http.header("x-total-count", String(total));
      return tasks.map((task) => forCaller(task, caller));
    },
  }),
  route("get", "/api/tasks/{id}", {
    summary: "Where a task stands, and its result once it has one.",
    role: "viewer",
    reply: schemas.status,
    handle: ({ client, id, caller }) => statusFor(client, id, caller),
  }),
  route("get", "/api/tasks/{id}/details", {
    summary: "What a task was given, and its cost and files so far.",
    role: "viewer",
    reply: schemas.details,
    async handle({ client, id }) {
      const details = await client.reader.details(id);
      return { ...details, files: details.files.map((file) => ({ ...file, path: filePath(id, file.name) })) };
    },
  }),
  route("get", "/api/tasks/{id}/steps", {
    summary: "A task's steps, newest first. Give `earlier` as `before` for the next page.",
    role: "viewer",
    query: z.object({ before: z.string().regex(REF).optional(), limit: schemas.paging.limit }),
    reply: z.object({ steps: z.array(schemas.step), earlier: z.string().nullable() }),
    async handle({ client, id, query }) {
      const head = query.before ?? (await client.reader.transcript(id)).head;
      const { steps, earlier } = await stepsBefore(client.reader.artifacts(id), head, query.limit);
      return {
        steps: steps.map((step) => ({ ...step, screenshot: step.screenshot && screenshotPath(id, step.screenshot) })),
        earlier,
      };
    },
  }),
  route("get", "/api/tasks/{id}/audit", {
    summary: "A task's audit trail, oldest first.",
    role: "viewer",
    reply: z.array(schemas.auditEntry),
    async handle({ client, id }) {
      const finished = (await client.reader.result(id)) !== undefined;
      return withWords(await client.audit(id), finished);
    },
  }),
  route("get", "/api/tasks/{id}/screenshots/{ref}", {
    summary: "A screenshot.",
    role: "viewer",
    reply: "image/*",
    async handle({ client, http, id }) {
      const ref = http.req.param("ref") ?? "";
      const image = REF.test(ref) ? await client.reader.artifacts(id).get(ref) : Buffer.of();
      // The same folder holds checkpoints, with the task's cookies in them.
      const type = { ffd8ff: "image/jpeg", "89504e": "image/png" }[image.toString("hex", 0, 3)];
      if (!type) throw new Refusal(404, "There is no such screenshot.");
      return http.body(new Uint8Array(image), 200, {
        "content-type": type,
        "cache-control": "private, max-age=3600, immutable",
      });
    },
  }),
  route("get", "/api/tasks/{id}/files/{name}", {
    summary: "A file that the task was given or has downloaded, always as an attachment.",
    role: "viewer",
    reply: "application/octet-stream",
    async handle({ client, http, id }) {
      const file = (await client.reader.details(id)).files.find(({ name }) => name === http.req.param("name"));
      if (!file) throw new Refusal(404, "The task has no such file.");
      return attachment(http, file.name, await client.reader.artifacts(id).get(file.content));
    },
  }),
  route("get", "/api/agents", {
    summary: "The agents that a task can be started for.",
    role: "viewer",
    reply: z.array(z.string()),
    handle: ({ client, agents }) => client.workers.offeredAgents(agents),
  }),
  route("get", "/api/workers", {
    summary: "The workers that have been heard from in the last 30 seconds.",
    role: "viewer",
    reply: z.array(schemas.worker),
    handle: ({ client }) => client.workers.list(),
  }),
];
