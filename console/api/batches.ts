import mime from "mime";
import { z } from "zod";
import type { BatchDraft } from "../../client/batches/batch-draft.js";
import { batchShape, retryShape, type BatchOptions } from "../../client/batches/batch-options.js";
import { dueOf } from "../../client/batches/batch-outline.js";
import { resultSheet } from "../../client/batches/batch-rows.js";
import { settingsOf } from "../../client/batches/kept-settings.js";
import { numbersOf, sumOf } from "../../src/approvals/controls/numbers.js";
import { columnIndex, MAX_FILE_BYTES, SHEET_FORMATS } from "../../src/sheets/sheet.js";
import { safeName } from "../../src/store/task-files.js";
import { Refusal } from "../refusal.js";
import * as office from "./office-schemas.js";
import { nameIn, route, type Call } from "./route.js";
import * as schemas from "./schemas.js";
import { agentFor, newTask } from "./tasks.js";
import { attachment, withAddresses } from "./views.js";

const newBatch = newTask.omit({ id: true }).extend(batchShape);

/** Counts the call towards the rate of starts, which a preview shares because it reads the whole file. */
async function admitted(call: Call<unknown, z.output<typeof newBatch>>): Promise<BatchOptions> {
  await call.authenticator.spend("starts", call.caller.name);
  const options = { ...call.body, file: call.file, by: call.caller.name };
  const last = await call.client.batches.records.read(call.client.batches.nameOf(options));
  return { ...options, agent: await agentFor(call, options.agent ?? last?.template.agent) };
}

function previewOf({ plan, sheet: { columns }, rows, keyColumn = plan.likelyKey ?? "" }: BatchDraft) {
  const due = dueOf(rows);
  const totals = columns.flatMap((column, place) => {
    const cells = place === columnIndex(columns, keyColumn) ? [] : due.flatMap(({ cells }) => cells[place] || []);
    const amounts = cells.length > 0 ? numbersOf(cells) : undefined;
    return amounts ? { column, amount: sumOf(amounts) } : [];
  });
  return { ...plan, columns, totals, lines: rows.map(({ number, cells, need }) => ({ row: number, cells, need })) };
}

export const batchRoutes = [
  route("post", "/api/batches", {
    summary: "Start one task for each row of a file. For a name that has run, only what is not done is done.",
    role: "admin",
    body: newBatch,
    uploadBytes: MAX_FILE_BYTES,
    reply: office.batchPlan,
    status: 201,
    handle: async (call) => call.client.batches.start(await admitted(call)),
  }),
  route("post", "/api/batch-previews", {
    summary: "Check a file, and say what starting its batch would do.",
    role: "admin",
    body: newBatch,
    uploadBytes: MAX_FILE_BYTES,
    reply: office.batchPreview,
    handle: async (call) => previewOf(await call.client.batches.draft(await admitted(call))),
  }),
  route("get", "/api/batches", {
    summary: "List batches, newest first. The header X-Total-Count says how many there are.",
    role: "viewer",
    query: z.object(schemas.paging),
    reply: z.array(office.batch),
    async handle({ client, http, query: { offset, limit } }) {
      const batches = await client.batches.list();
      http.header("x-total-count", String(batches.length));
      return batches.slice(offset, offset + limit);
    },
  }),
  route("get", "/api/batches/{name}", {
    summary: "A batch's progress.",
    role: "viewer",
    reply: office.batch,
    handle: ({ client, http }) => client.batches.status(nameIn(http)),
  }),
  route("get", "/api/batches/{name}/settings", {
    summary: "The settings and rules that a further file would run under.",
    role: "viewer",
    reply: office.batchSettings,
    async handle({ client, http }) {
      const batch = await client.batches.runOf(nameIn(http));
      return { ...settingsOf(batch), agent: batch.template.agent };
    },
  }),
  route("get", "/api/batches/{name}/rows", {
    summary: "Its rows with their results, in the file's order. The header X-Total-Count says how many match.",
    role: "viewer",
    query: z.object({ status: office.rowStatus.optional(), ...schemas.paging }),
    reply: z.array(office.batchRow),
    async handle({ client: { batches }, http, query }) {
      const { rows, total } = await batches.reader.read(await batches.runOf(nameIn(http)), query);
      http.header("x-total-count", String(total));
      return rows.map(withAddresses);
    },
  }),
  route("get", "/api/batches/{name}/results", {
    summary: "The same as one file, as `--out` writes it.",
    role: "viewer",
    query: z.object({ format: z.enum(SHEET_FORMATS).default("csv") }),
    reply: "application/octet-stream",
    async handle({ client: { batches }, http, query: { format } }) {
      const batch = await batches.runOf(nameIn(http));
      const content = await resultSheet(batch, (await batches.reader.read(batch)).rows.map(withAddresses), format);
      return attachment(http, safeName(`${batch.name}.${format}`), content, mime.getType(format));
    },
  }),
  route("post", "/api/batches/{name}/stop", {
    summary: "Start no more rows. Those under way go on, unless `cancel` is set.",
    role: "approver",
    body: z.strictObject({ cancel: z.boolean().optional() }),
    reply: office.batch,
    async handle({ client, http, caller, body }) {
      await client.batches.stop(nameIn(http), { ...body, by: caller.name });
      return client.batches.status(nameIn(http));
    },
  }),
  route("post", "/api/batches/{name}/resume", {
    summary: "Start it again, with the rows and options that it last had.",
    role: "admin",
    body: z.strictObject(retryShape),
    reply: office.batchPlan,
    async handle({ client, authenticator, agents, http, caller, body }) {
      const { agent } = (await client.batches.runOf(nameIn(http))).template;
      if (!(await client.workers.offeredAgents(agents)).includes(agent))
        throw new Refusal(409, "No worker offers this batch's agent. If a command started it, run that command again.");
      await authenticator.spend("starts", caller.name);
      return client.batches.resume(nameIn(http), { ...body, by: caller.name });
    },
  }),
];
