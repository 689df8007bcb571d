// What the API answers with. The page takes its types from here.
import { z } from "zod";
import { ALL_DECISIONS, DECISIONS, REQUEST_KINDS } from "../../src/loop/requests.js";
import type { FailureReason } from "../../src/loop/task.js";
import { ROLES } from "../../src/store/tokens.js";

export const time = z.string().meta({ format: "date-time" });
const address = z.string().describe("A path of this API.");
const values = z.array(z.object({ name: z.string(), value: z.string() }));
const overview = z
  .object({
    record: values,
    entered: z.array(z.object({ name: z.string(), value: z.string(), sentAs: z.string().optional() })),
    filled: values,
    tables: z.array(z.object({ columns: z.array(z.string()), rows: z.array(z.array(z.string())) })),
    lines: z.array(z.string()),
    readRequest: z.literal(true).optional(),
  })
  .describe("What is about to be sent, as the page shows it.");
const sheet = z
  .object({
    columns: z.array(z.string()),
    rows: z.array(z.object({ row: z.number(), cells: z.array(z.string()) })),
    totals: z.array(z.object({ column: z.number(), amounts: z.array(z.number()) })),
    computed: z.array(z.string()).describe("The fields that the site works out, which are not compared."),
    unchecked: z
      .array(z.string())
      .describe("The columns that the page does not show. A row that differs in them is asked about."),
  })
  .describe("The rows that this one approval covers.");
const file = z.object({ name: z.string(), bytes: z.number(), sha256: z.string() });
const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number().optional(),
  cacheWriteTokens: z.number().optional(),
});
const receipt = z
  .object({ by: z.enum(["page", "model", "hook", "person"]), url: z.string().optional(), text: z.string().optional() })
  .meta({ id: "Receipt" });
const write = z.object({
  step: z.number(),
  method: z.string(),
  url: z.string(),
  operation: z.string().optional(),
  status: z.number().nullable(),
  outcome: z.enum(["answered", "in_doubt", "blocked", "pending"]),
  why: z.string().optional(),
  signIn: z.literal(true).optional(),
  background: z.literal(true).optional(),
  settled: z.enum(["arrived", "absent"]).optional(),
  refused: z.literal(true).optional(),
  error: z.string().optional().describe("Why the site refused it, in the site's words."),
  receipt: receipt.optional(),
});

export const state = z.enum(["queued", "running", "waiting", "paused", "finished"]);
export const done = z.object({ ok: z.boolean(), text: z.string().optional() });
const reading = z.object({ encoding: z.string(), region: z.string(), sample: z.string() });
export const problem = z
  .object({
    error: z.string(),
    field: z.string().optional(),
    readings: z
      .array(reading)
      .optional()
      .describe("For a file that is not UTF-8: how it would read in other encodings."),
    batch: z.string().optional().describe("For rows that have been sent before: the batch that sent them."),
  })
  .meta({ id: "Problem" });
export const caller = z.object({ name: z.string(), role: z.enum(ROLES) });

export const request = z
  .object({
    id: z.string(),
    kind: z.enum(REQUEST_KINDS),
    summary: z.string(),
    note: z.string().optional(),
    tool: z.string().optional(),
    write: write
      .pick({ method: true, url: true, operation: true })
      .extend({ control: z.string().optional() })
      .optional()
      .describe("For a repeat: what a site rule would be made from."),
    needs: z
      .object({
        quorums: z.array(z.object({ approvers: z.number(), group: z.string().optional() })),
        starter: z.string().optional(),
      })
      .optional()
      .describe("For an approval that not just anybody may give."),
    approvedBy: z.array(z.string()).optional().describe("Who has approved so far."),
    askedAt: time.optional(),
    expiresAt: time.optional(),
    inTakeover: z.literal(true).optional().describe("It is about what a person did in a takeover."),
    proposal: z
      .object({
        reason: z.string(),
        action: z.string(),
        control: z.string().optional(),
        url: z.string(),
        leadsTo: z.string().optional(),
        request: z.object({ method: z.string(), url: z.string(), fields: values }).optional(),
        headers: values.optional().describe("The headers that the page's script has set on the HTTP request."),
        overview: overview.optional(),
        sheet: sheet.optional(),
        differences: z
          .array(
            z.object({
              name: z.string(),
              was: z.string().optional(),
              now: z.string().optional(),
              part: z.string().optional(),
            }),
          )
          .optional()
          .describe("How this differs from what was approved before, and has not been done."),
        values,
        text: z.string(),
        attachments: z.array(file),
        earlier: z
          .object({
            action: z.string(),
            at: time,
            step: z.number(),
            outcome: z.string(),
            why: z.string().optional(),
            values,
            text: z.string(),
          })
          .optional(),
        atFinish: z
          .literal(true)
          .optional()
          .describe("The task is about to finish with `earlier` in doubt. Nothing is held."),
        looked: z
          .array(z.object({ by: z.enum(["page", "model", "hook"]), url: z.string().optional(), found: z.string() }))
          .optional()
          .describe("Where Perdure looked for a receipt, and what it found there."),
        screenshot: address.optional(),
        crop: z
          .object({
            width: z.number(),
            height: z.number(),
            box: z.tuple([z.number(), z.number(), z.number(), z.number()]),
          })
          .optional()
          .describe("The screenshot's size, and the left, top, right and bottom of the form in it."),
      })
      .optional(),
  })
  .meta({ id: "Request" });

export const siteRule = z
  .object({
    id: z.string(),
    origin: z.string().nullable(),
    kind: z.enum(["saves_nothing", "receipts", "varies", "unreadable"]),
    pattern: z.string().nullable(),
    url: z.string().optional().describe("The address of a receipts page."),
    control: z.string().optional().describe("The control whose submissions a receipts page lists, if not all."),
    covers: z.string(),
    by: z.string().nullable(),
    at: time.nullable(),
    task: z.string().nullable(),
  })
  .meta({ id: "SiteRule" });

export const doubt = z
  .object({
    task: z.string(),
    id: z.string(),
    at: time,
    step: z.number(),
    method: z.string(),
    url: z.string(),
    operation: z.string().optional(),
    status: z.number().nullable(),
    why: z.string().optional(),
    control: z.string().nullable(),
    values,
    text: z.string(),
    others: z.number().describe("How many other writes of the same action are settled with this one."),
    ended: z.boolean().describe("Whether its task has ended."),
  })
  .meta({ id: "Doubt" });

export const settled = z.object({
  ok: z.boolean(),
  released: z.array(z.string()).describe("The tasks that were waiting for this answer, and now go on."),
  stillWaiting: z.array(z.string()).describe("The tasks that would send what a released task now sends."),
});

const directed = {
  paused: z.literal(true).optional().describe("The task has been told to pause, even if its state is still another."),
  steering: z.string().optional().describe("The start of a steering message that the model has not read yet."),
};

const outcome = z.enum([...ALL_DECISIONS, "expired", "closed", "receipt"]);

export const inboxItem = request
  .extend({
    task: z.object({ id: z.string(), instruction: z.string(), agent: z.string(), ...directed }),
    screenshot: address.optional(),
    /** Absent while the request is open. */
    outcome: z
      .object({
        decision: outcome.describe("`receipt`: it was withdrawn, because its receipt turned up."),
        by: z.string().nullable(),
        at: time.optional(),
        text: z.string().optional(),
        struck: z.array(z.number()).optional(),
      })
      .optional(),
  })
  .meta({ id: "InboxItem" });

const approval = z.object({
  decision: z.enum(DECISIONS.approval),
  by: z.string().nullable(),
  text: z.string().optional(),
});
/** Any text passes, so that a console can still show the result of a newer worker that knows more reasons. */
const failureReason = z.string() as z.ZodType<FailureReason>;

export const status = z
  .object({
    id: z.string(),
    state,
    step: z.number(),
    url: z.string().nullable(),
    pending: z.array(request),
    problem: z.string().optional(),
    takenBy: z.string().optional(),
    ...directed,
    liveViewUrl: z.string().optional().describe("Not for a viewer, since it also controls the cloud browser."),
    result: z
      .object({
        id: z.string(),
        status: z.enum(["success", "failure", "maxSteps"]),
        outcome: z.string().optional().describe("One of the task's named outcomes. The status is then `success`."),
        reason: failureReason.optional(),
        result: z.string(),
        output: z.unknown().optional(),
        steps: z.number(),
        agentState: z.record(z.string(), z.unknown()).nullable(),
        tokenUsage: usage,
        costUsd: z.number().nullable(),
        recoveries: z.number(),
        files: z.array(file.extend({ path: address })),
        writes: z.array(write),
        verified: z
          .boolean()
          .describe("The task sent something, and every submission that changed something has a receipt."),
        approvals: z.array(approval).optional(),
        notes: z.array(z.string()).optional(),
      })
      .optional(),
  })
  .meta({ id: "Status" });

export const summary = status
  .extend({ instruction: z.string(), agent: z.string(), createdAt: time })
  .meta({ id: "Summary" });

export const details = z.object({
  instruction: z.string(),
  startUrl: z.string().optional(),
  agent: z.string(),
  createdAt: time,
  finishedAt: time.optional(),
  tokenUsage: usage,
  costUsd: z.number().nullable(),
  recoveries: z.number(),
  files: z.array(file.extend({ path: address, given: z.boolean() })),
});

export const step = z
  .object({
    step: z.number(),
    at: time,
    reasoning: z.string(),
    calls: z.array(
      z.object({
        tool: z.string(),
        input: z.unknown().optional(),
        result: z.object({ ok: z.boolean(), text: z.string() }).optional(),
      }),
    ),
    writes: z.array(write),
    notes: z.array(z.string()),
    steering: z.array(z.string()),
    recovered: z.boolean(),
    compacted: z.boolean(),
    url: z.string().optional(),
    screenshot: address.optional(),
    usage: usage.optional(),
  })
  .meta({ id: "Step" });

export const auditEntry = z.looseObject({
  type: z.string(),
  at: time,
  words: z.string(),
  request: z.string().optional().describe("The request that the entry is about."),
  approval: z.string().optional().describe("For a write: the request whose approval let it go."),
});

export const frame = z.object({
  epoch: z.number(),
  image: z.string().describe("In base64."),
  format: z.enum(["jpeg", "png"]),
  width: z.number(),
  height: z.number(),
  tabs: z.array(z.object({ id: z.string(), url: z.string(), active: z.boolean() })),
  dialog: z.object({ type: z.string(), message: z.string() }).optional(),
});

export const worker = z.object({
  host: z.string(),
  pid: z.number(),
  role: z.string(),
  agents: z.array(z.string()),
  slots: z.number(),
  tasks: z.array(z.string()),
  startedAt: time,
});

export const paging = {
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(200).default(50),
};

export type Caller = z.output<typeof caller>;
export type InboxItem = z.output<typeof inboxItem>;
export type Status = z.output<typeof status>;
export type Summary = z.output<typeof summary>;
export type Details = z.output<typeof details>;
export type Step = z.output<typeof step>;
export type AuditLine = z.output<typeof auditEntry>;
export type Frame = z.output<typeof frame>;
export type Worker = z.output<typeof worker>;
export type Reading = z.output<typeof reading>;
export type Refused = z.output<typeof problem>;
export type SiteRule = z.infer<typeof siteRule>;
export type Doubt = z.infer<typeof doubt>;
export type Settled = z.infer<typeof settled>;
