import { ApplicationFailure, Context } from "@temporalio/activity";
import { ActivityCancelledError, ActivityNotFoundError, type Client } from "@temporalio/client";
import { messageOf } from "../src/base/errors.js";
import type { ReceiptFinder } from "../src/browser-steps/receipts/receipt-finder.js";
import type { WriteVerdict, RecordWriteInput } from "../src/loop/journal/writes.js";
import type { LeaseEnd, LeaseRequest, ReleaseReason } from "../src/loop/leases.js";
import type { BrowseInput, QuoteInput, SeekInput } from "../src/loop/receipts/receipt-steps.js";
import type { Acted, ActInput, Observed, ObserveInput } from "../src/loop/steps.js";
import { leaseGrantedSignal, recordWriteUpdate } from "../workflows/definitions.js";
import { activity } from "./activity.js";
import type { ServedAgent } from "./agent.js";

/** A write that cannot be recorded in this time is not sent. */
const RECORD_TIMEOUT_MS = 30_000;

type Epoch = Pick<LeaseRequest, "epoch">;

/** How the holder of a browser reaches the workflow that leased it. */
export interface WorkflowLink {
  /** Resolves only on the server's word: true if the lease stands, false if it is over. */
  renew(): Promise<boolean>;
  grant(queue: string): Promise<void>;
  /** Whether the workflow was ended from outside, with no chance to clean up. */
  wasTerminated(): Promise<boolean>;
  admit(input: RecordWriteInput): Promise<WriteVerdict[]>;
}

/** The browsers of one worker. */
export interface Browsers {
  hold(id: string, request: LeaseRequest, link: WorkflowLink, agent?: ServedAgent): Promise<LeaseEnd>;
  observe(id: string, input: ObserveInput & Epoch): Promise<Observed>;
  act(id: string, input: ActInput & { serial: number }): Promise<Acted>;
  receipts<T>(id: string, epoch: number, step: (finder: ReceiptFinder) => Promise<T>): Promise<T>;
  findTokens(id: string, epoch: number): Promise<string[]>;
  showLive(id: string, epoch: number, signal: AbortSignal): Promise<void>;
  /** Resolves once another task needs the slot. */
  awaitDemand(id: string, epoch: number, signal: AbortSignal): Promise<void>;
  halt(id: string, epoch: number, step: number): boolean;
  release(id: string, epoch: number, why: ReleaseReason): boolean;
}

export type LeaseActivities = ReturnType<typeof leaseActivities>;
export type BrowserActivities = ReturnType<typeof browserActivities>;

/** An activity whose unexpected errors mean that the browser is lost. */
const browserActivity: typeof activity = (work) =>
  activity(work, (error) => ApplicationFailure.nonRetryable(messageOf(error), "BrowserLost"));

/** @param agent absent on the queue where leases are only adopted */
export function leaseActivities(browsers: Browsers, client: Client, agent?: ServedAgent) {
  const lease = browserActivity((request: LeaseRequest, { id }) =>
    browsers.hold(id, request, linkTo(client, id, request), agent),
  );
  return { lease };
}

/** The activities on the queue of the worker that holds the browser. */
export function browserActivities(browsers: Browsers) {
  return {
    observe: browserActivity((input: ObserveInput & Epoch, { id }) => browsers.observe(id, input)),
    act: browserActivity((input: ActInput & { serial: number }, { id }) => browsers.act(id, input)),
    seek: browserActivity((input: SeekInput & Epoch, { id }) =>
      browsers.receipts(id, input.epoch, (finder) => finder.seek(input)),
    ),
    browse: browserActivity((input: BrowseInput & Epoch, { id }) =>
      browsers.receipts(id, input.epoch, (finder) => finder.browse(input)),
    ),
    checkQuote: browserActivity((input: QuoteInput & Epoch, { id }) =>
      browsers.receipts(id, input.epoch, (finder) => finder.checkQuote(input)),
    ),
    findTokens: browserActivity(({ epoch }: Epoch, { id }) => browsers.findTokens(id, epoch)),
    showLive: browserActivity(({ epoch }: Epoch, { id, signal }) =>
      browsers.showLive(id, epoch, signal).then(() => true),
    ),
    awaitDemand: browserActivity(({ epoch }: Epoch, { id, signal }) =>
      browsers.awaitDemand(id, epoch, signal).then(() => true),
    ),
    halt: browserActivity(async ({ epoch, step }: Epoch & { step: number }, { id }) => browsers.halt(id, epoch, step)),
    release: browserActivity(async ({ epoch, why }: Epoch & { why: ReleaseReason }, { id }) =>
      browsers.release(id, epoch, why),
    ),
  };
}

function linkTo(client: Client, id: string, { epoch, timeoutMs }: LeaseRequest): WorkflowLink {
  const { taskToken } = Context.current().info;
  const workflow = client.workflow.getHandle(id);
  const within = <T>(ms: number, call: () => Promise<T>) => client.withDeadline(Date.now() + ms, call);
  return {
    // An activity's own heartbeat is never confirmed, and the browser may stay open only while renewals are.
    async renew() {
      try {
        await within(timeoutMs, () => client.activity.heartbeat(taskToken));
        return true;
      } catch (error) {
        if (error instanceof ActivityNotFoundError || error instanceof ActivityCancelledError) return false;
        throw error;
      }
    },
    wasTerminated: async () => (await within(timeoutMs, () => workflow.describe())).status.name === "TERMINATED",
    grant: (queue) => within(RECORD_TIMEOUT_MS, () => workflow.signal(leaseGrantedSignal, { epoch, queue })),
    admit: (input) => within(RECORD_TIMEOUT_MS, () => workflow.executeUpdate(recordWriteUpdate, { args: [input] })),
  };
}
