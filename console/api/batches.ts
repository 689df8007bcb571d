import mime from "mime";
import { z } from "zod";
import type { BatchDraft } from "../../client/batches/batch-draft.js";
import { batchShape, resumeShape } from "../../client/batches/batch-options.js";
import type { BatchRow } from "../../client/batches/batch-rows.js";
import { settingsOf } from "../../client/batches/kept-settings.js";
import { resultSheet } from "../../client/batches/result-sheet.js";
import { numbersOf, sumOf } from "../../src/approvals/controls/numbers.js";
import { sizeOf } from "../../src/base/text.js";
import { dueOf } from "../../src/batches/batch-plan.js";
import { agentsOf } from "../../src/batches/batch-setup.js";
import { filesOf } from "../../src/batches/task-template.js";
import { columnIndex, MAX_FILE_BYTES, SHEET_FORMATS } from "../../src/sheets/sheet.js";
import { safeName } from "../../src/store/task-files.js";
import { Refusal } from "../refusal.js";
import * as office from "./office-schemas.js";
import { nameIn, route, type Call } from "./route.js";
import * as schemas from "./schemas.js";
import { agentFor, newTask } from "./tasks.js";
import { checkPaths, filesFor, rowFiles } from "./uploads.js";
import { attachment, withAddresses } from "./views.js";

const newBatch = newTask.omit({ id: true }).extend({ ...batchShape, rowFiles });

const UPLOADS = {
  file: "The sheet. Give this or `find`.",
  files: "Files that every row gets.",
  rowFiles: "The files among which the option `rowFiles` chooses.",
};

/** Counts the call towards the rate of starts, which a preview shares because it reads the whole file. */
async function draftFor(call: Call<unknown, z.output<typeof newBatch>>): Promise<BatchDraft> {
  const { client, caller, folder, uploads } = call;
  const { batches } = client;
  const [{ rowFiles: own, ...body }, [file]] = [call.body, uploads("file")];
  if (!file && body.find === undefined)
    throw new Refusal(400, "file: There is none. Upload it as multipart/form-data, or give find.", { field: "file" });
  if (file && file.data.length > MAX_FILE_BYTES)
    throw new Refusal(413, `The file may have ${sizeOf(MAX_FILE_BYTES)}.`, { field: "file" });
  await call.authenticator.spend("starts", caller.name);
  const last = await batches.records.read(batches.nameOf(body));
  const kept =
    last && !body.resetSettings
      ? { shared: () => filesOf(last.template, batches.records.artifacts(last.name)) }
      : undefined;
  const agent = await agentFor(call, body.agent ?? last?.template.agent);
  const pool = uploads("rowFiles").map(({ name, data }) => ({ name, read: async () => data }));
  const draft = await batches.draft(
    { ...body, file, agent, files: await filesFor(uploads("files"), own, kept), by: caller.name },
    { files: file ? { pool: { files: pool, what: "that were uploaded" } } : { folder } },
  );
  checkPaths(draft.setup, folder);
  for (const each of agentsOf(draft.setup)) await agentFor(call, each);
  return draft;
}

const rowWithAddresses = (row: BatchRow): BatchRow => ({
  ...withAddresses(row),
  earlierStages: row.earlierStages?.flatMap((result) => withAddresses({ result }).result),
});

function previewOf({ plan, sheet: { columns }, rows, setup }: BatchDraft) {
  const { keyColumn = plan.likelyKey ?? "" } = setup;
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
    summary:
      "Start one task for each row of a file, or for each row that a task finds. For a name that has run, only what is not done is done.",
    role: "admin",
    body: newBatch,
    uploads: UPLOADS,
    reply: office.batchPlan,
    status: 201,
    handle: async (call) => call.client.batches.begin(await draftFor(call)),
  }),
  route("post", "/api/batch-previews", {
    summary: "Check a file, and say what starting its batch would do.",
    role: "admin",
    body: newBatch,
    uploads: UPLOADS,
    reply: office.batchPreview,
    handle: async (call) => previewOf(await draftFor(call)),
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
      return {
        ...settingsOf(batch),
        agent: batch.template.agent,
        find: batch.source?.find,
        from: batch.source?.from,
        then: batch.stages,
        rowFiles: batch.rowFiles,
      };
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
      return rows.map(rowWithAddresses);
    },
  }),
  route("get", "/api/batches/{name}/results", {
    summary: "The same as one file, as `--out` writes it.",
    role: "viewer",
    query: z.object({ format: z.enum(SHEET_FORMATS).default("csv") }),
    reply: "application/octet-stream",
    async handle({ client: { batches }, http, query: { format } }) {
      const batch = await batches.runOf(nameIn(http));
      const content = await resultSheet(batch, (await batches.reader.read(batch)).rows.map(rowWithAddresses), format);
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
    body: z.strictObject(resumeShape),
    reply: office.batchPlan,
    async handle({ client, authenticator, agents, http, caller, body }) {
      const offered = await client.workers.offeredAgents(agents);
      if (!agentsOf(await client.batches.runOf(nameIn(http))).every((agent) => offered.includes(agent)))
        throw new Refusal(409, "No worker offers this batch's agent. If a command started it, run that command again.");
      await authenticator.spend("starts", caller.name);
      return client.batches.resume(nameIn(http), { ...body, by: caller.name });
    },
  }),
];
