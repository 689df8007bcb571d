import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { hangUp, timeOut } from "../support/site-parts.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { withWildcards } from "../support/wildcard-routes.js";
import { instructionFor, think } from "./clerk.js";
import { AT_THE_SITE, SITE_KINDS } from "./plan.js";
import { Rig } from "./rig.js";
import { routesOf } from "./sites.js";

const TIMEOUT_MS_A_FAULT = 60_000;
const STEPS_A_FAULT = 25;
/** Screenshots are much of a step's cost, and the pages are small. */
const VIEWPORT = { width: 640, height: 400 };
/** How long a site's list takes to show a payment, and how long the agent is told that it may take. */
const LAG_MS = { real: 300, stated: 1500 };
/** By default it is twelve. Like that, this outlasts a worker's freeze. */
const RECEIPT_WAIT_IN_LEASES = 1.5;

/**
 * Takes tasks from `queue`, which lanes may share, and runs them one after another. A task is `{ id, faults }`, and pays
 * one invoice for each fault. Each fault gets `struck`, `questions` and `payments`, and each task `result` and `problems`.
 */
export async function runLane(t, queue, options = {}) {
  const { journal = true, leaseTimeoutMs = 2500, everything, receipts, resends, onTask } = options;
  const lane = new Lane();
  await lane.openSites(t);
  const model = await startModel(t, (view) => (everything && manage(view)) || lane.reply(view), { look: insistOnce });
  const receiptWaitMs = leaseTimeoutMs * RECEIPT_WAIT_IN_LEASES;
  const listing = receipts && { policy: { receipts: ["/payments"] }, receiptWaitMs };
  const resending = resends && { resendIfAbsentMs: LAG_MS.stated };
  const home = makeHome(t);
  lane.rig = new Rig(t, {
    home,
    agent: {
      ...model.agent,
      leaseTimeoutMs,
      viewport: VIEWPORT,
      ...listing,
      ...resending,
      ...(everything && everyFeature(home)),
    },
    journal,
    onBoundary: (moment) => lane.reach(moment),
  });
  await lane.rig.start();
  for (let task = queue.shift(); task; task = queue.shift()) {
    await lane.runTask(task);
    task.problems.push(...model.refusals.splice(0), ...(lane.rig.crashes?.splice(0) ?? []));
    onTask?.(task);
  }
}

/** Asked to look for a receipt, the model tries to pay, and then gives up. */
function insistOnce(view) {
  return view.turns.length > 1 ? "I could not pay." : think(view, () => ({ inOneReply: true })).reply;
}

function everyFeature({ folder, file }) {
  file("SKILL.md", "---\nname: paying\ndescription: How to pay\n---\nPay once.");
  return {
    ...{ plannerModel: "planner", compactionModel: "summariser", confidenceGate: true, actionVerifier: true },
    ...{ checkpointInterval: 2, siteKB: "default", skills: [folder] },
    ...{ workflowMemory: join(folder, "memory.json"), cacheDir: join(folder, "cache") },
  };
}

/** Plans, reads a skill, has its steps summarised, and leaves the paying to a helper. */
function manage({ tools, turns, shows }) {
  if (tools.length === 0) return "Have a helper do it.";
  if (turns[0].text.includes("one part of a larger task")) return undefined;
  if (turns.some((turn) => turn.results[0]?.text.includes("The helper has done it"))) return [finish()];
  if (shows("summary of them"))
    return [["delegate", { instruction: /Pay .*\./.exec(turns[0].text)[0], max_steps: 140 }]];
  return {
    calls: [
      ["use_skill", { name: "paying" }],
      ["fold", { summary: "Read the skill." }],
    ],
    usage: { input: 120_000 },
  };
}

class Lane {
  sites = {};
  invoices = new Map();
  /** The books of all the sites. */
  payments = [];
  /** The fault for the invoice that the model is working on. */
  current;
  /** The model's last reply was a try at paying. */
  paying = false;
  healing = [];
  /** The paths whose writes, other than payments, a person has said may be repeated. */
  marked = new Set();
  /** How many of those the sites have received since. Perdure does not record them. */
  unrecorded = 0;

  async openSites(t) {
    const books = {
      current: () => this.current,
      payment: (respond) => (request, response) => this.receive(request, response, respond, true),
      listed: (site) => this.payments.filter((each) => each.site === site && Date.now() - each.at >= LAG_MS.real),
      other: (respond) => (request, response) => this.receive(request, response, respond, false),
    };
    for (const kind of SITE_KINDS) this.sites[kind] = await startSite(t, withWildcards(routesOf(kind, books)));
  }

  /** Whether the fault is due at a write that is under way now. */
  isDue(fault) {
    return fault && fault === this.current && !fault.struck && (this.paying || fault.atFirstWrite);
  }

  async receive(request, response, respond, isPayment) {
    const fault = isPayment ? this.invoices.get(request.form.invoice) : this.current;
    if (isPayment && !fault) return "No such invoice";
    if (!isPayment && this.marked.has(request.path)) this.unrecorded++;
    const isDue = this.isDue(fault);
    const fails = isDue && AT_THE_SITE.includes(fault.kind);
    if (isPayment && (!fails || fault.booked)) {
      fault.payments++;
      this.payments.push({ site: fault.site, invoice: fault.invoice, at: Date.now() });
    }
    if (fails) {
      fault.struck = true;
      return (fault.kind === "504" ? timeOut : hangUp)(request, response);
    }
    if (isDue) await this.reach("sent");
    if (isDue) fault.hasAnswer = true;
    return respond(request, response);
  }

  async reach(moment) {
    const fault = this.current;
    if (!this.isDue(fault) || fault.moment !== moment || AT_THE_SITE.includes(fault.kind)) return;
    if (moment !== "answered" || fault.hasAnswer) await this.strike(fault);
  }

  async strike(fault) {
    fault.struck = true;
    const striking = this.rig.strike(fault.kind);
    this.healing.push(striking.then(({ healed }) => healed));
    await striking;
    // A signal is not instant, and the fault is to fall on this side of the boundary.
    await sleep(100);
  }

  async heal() {
    while (this.healing.length > 0) await Promise.all(this.healing.splice(0));
  }

  async reply(view) {
    const { reply, invoice, pays } = think(view, (each) => this.invoices.get(each));
    const fault = this.invoices.get(invoice);
    if (fault !== this.current) await this.heal();
    if (fault?.moment === "random" && !fault.timer) {
      fault.timer = sleep(fault.delayMs).then(() => this.strike(fault));
      this.healing.push(fault.timer);
    }
    fault?.steps.push(Number(/Step (\d+) is next/.exec(view.page)?.[1]));
    this.current = fault;
    this.paying = pays;
    return reply;
  }

  async runTask(task) {
    const { id, faults } = task;
    const { client } = this.rig;
    for (const fault of faults)
      this.invoices.set(fault.invoice, Object.assign(fault, { payments: 0, questions: [], saidAbsent: 0, steps: [] }));
    const orders = faults.map(({ invoice, site }) => ({ invoice, url: this.sites[site].url }));
    const writesSoFar = () => Object.values(this.sites).flatMap(({ writes }) => writes).length - this.unrecorded;
    const before = writesSoFar();
    const maxSteps = STEPS_A_FAULT * (faults.length + 1);
    await client.start({ id, instruction: instructionFor(orders), startUrl: orders[0].url, maxSteps });
    const settled = new Set();
    const finished = async () => {
      const status = await client.status(id);
      if (status.pending.some((request) => !settled.has(request.id))) settled.add(await this.answer(task));
      return status.result;
    };
    // The server and the store are at times down for this client too.
    const patiently = () => finished().catch(() => undefined);
    task.result = await eventually(patiently, id, TIMEOUT_MS_A_FAULT * (faults.length + 1)).catch(() => undefined);
    await this.heal();
    this.current = undefined;
    task.received = writesSoFar() - before;
    task.audit = task.result ? (await client.show(id)).audit : [];
    const ending = task.result ? { ...task.result, writes: undefined } : await client.status(id);
    task.problems = task.result?.status === "success" ? [] : [`${id} was lost: ${JSON.stringify(ending)}`];
    if (!task.result) await client.cancel(id);
  }

  /**
   * The person: reads which invoice the earlier write was for, looks it up in the site's books, and says what is true.
   * Of an Update or a draft, that is that it may be repeated.
   */
  async answer({ id, faults }) {
    const { client } = this.rig;
    const request = await client.pendingRequest(id, "repeat");
    const [named] = /INV\d+X/.exec(JSON.stringify([request.proposal?.earlier?.values, request.summary])) ?? [];
    const fault = this.invoices.get(named) ?? this.current ?? faults[0];
    const answer = fault.payments > 0 ? "arrived" : "resend";
    const { operation, url } = request.write;
    const markSafe = answer === "resend" && (operation === "action=update" || url.endsWith("/drafts"));
    await client.settle(id, answer, { request: request.id, markSafe });
    if (markSafe) this.marked.add(new URL(url).pathname);
    fault.questions.push(request.summary);
    if (answer === "resend") fault.saidAbsent++;
    return request.id;
  }
}
