import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, PAY_FORM, redirect, startSite } from "../support/site.js";
import { finish, navigate, press } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { AT_THE_SITE } from "./plan.js";
import { Rig } from "./rig.js";

/** Each task pays this many invoices through one form, and meets one fault for each. */
const INVOICES_A_TASK = 4;
const TASK_TIMEOUT_MS = 240_000;

/** Runs the faults one after another. Each gets `struck`, `asked`, `payments` and perhaps `problems`. */
export async function runLane(
  t,
  faults,
  { journal = true, leaseTimeoutMs = 2500, everything, name = "lane", onTask } = {},
) {
  const lane = new Lane();
  const site = await startSite(t, lane.routes());
  const model = await startModel(t, (view) => (everything && manage(view)) || lane.think(view, site));
  const home = makeHome(t);
  lane.rig = new Rig(t, {
    home,
    agent: { ...model.agent, leaseTimeoutMs, maxSteps: 150, ...(everything && everyFeature(home)) },
    journal,
    onBoundary: (moment) => lane.reach(moment),
  });
  await lane.rig.start();
  const tasks = [];
  for (let first = 0; first < faults.length; first += INVOICES_A_TASK) {
    const own = faults.slice(first, first + INVOICES_A_TASK);
    own.forEach((fault, index) =>
      Object.assign(fault, { invoice: `INV${first + index}X`, payments: 0, received: 0, answered: 0, asked: 0 }),
    );
    tasks.push(await lane.runTask(`${name}-${first}`, own, site));
    onTask?.(tasks.at(-1));
  }
  // A worker that was frozen has had time to do its worst by now, so the count is taken last.
  return tasks.map((task) => ({
    ...task,
    problems: [...task.problems, ...model.refusals.splice(0), ...(lane.rig.crashes?.splice(0) ?? [])],
  }));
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
  invoices = new Map();
  /** The fault for the invoice that the model is working on. */
  current;
  healing = [];

  routes() {
    // The query says which invoice a reported write was for. It is no part of the endpoint.
    const tagged =
      '<script>addEventListener("submit", ({ target }) => (target.action = "/pay?for=" + target.invoice.value), true)</script>';
    return {
      "/": ({ query }) => tagged + (query.has("script") ? FETCH_FORM : PAY_FORM),
      "/receipt": ({ query }) => `<h1>Paid ${query.get("invoice")}</h1>`,
      "POST /pay": async ({ form, raw }, response) => {
        const fault = this.invoices.get(form.invoice);
        if (!fault) return "No such invoice";
        const failing = AT_THE_SITE.includes(fault.kind) && !fault.struck;
        fault.received++;
        if (!failing || fault.booked) fault.payments++;
        if (failing) {
          fault.struck = true;
          return void (fault.kind === "504" ? response.writeHead(504).end("Gateway timeout") : raw.socket.destroy());
        }
        await this.reach("sent");
        fault.answered++;
        redirect(response, `/receipt?invoice=${form.invoice}`);
      },
    };
  }

  async reach(moment, fault = this.current) {
    if (!fault || fault.struck || fault.moment !== moment || AT_THE_SITE.includes(fault.kind)) return;
    fault.struck = true;
    const striking = this.rig.strike(fault.kind);
    this.healing.push(striking.then(({ healed }) => healed));
    await striking;
    // A signal is not instant, and the fault is to fall on this side of the boundary.
    await sleep(100);
  }

  /** It takes an invoice for paid only on the site's or a person's word, and otherwise pays it again. */
  async think(view, site) {
    const told = view.turns.flatMap(({ role, text }) => (role === "user" ? text : [])).join("\n");
    const wanted = /Pay (.*)\./.exec(view.turns[0].text)[1].split(" ");
    const invoice = wanted.find(
      (each) => !new RegExp(`Paid ${each}|for=${each} .*(confirmed to have|had already) arrived`).test(told),
    );
    const fault = this.invoices.get(invoice);
    if (fault !== this.current) await Promise.all(this.healing.splice(0));
    if (fault && fault !== this.current && fault.moment === "random")
      this.healing.push(sleep(fault.delayMs).then(() => this.reach("random", fault)));
    this.current = fault;
    if (!invoice) return [finish()];
    if (!view.shows('button "Pay"') || view.shows("URL: " + site.url + "/pay"))
      return [navigate(site.url + (fault.byScript ? "/?script" : "/"))];
    if (!view.shows(`]: ${invoice}`)) return [view.fill('"Invoice"', invoice), view.fill('"Amount"', "100")];
    const retrying = view.results.some(({ ok }) => !ok);
    return fault.byKeyboard === retrying ? [view.click('"Amount"'), press("Enter")] : [view.click('button "Pay"')];
  }

  async runTask(id, faults, site) {
    const { client } = this.rig;
    for (const fault of faults) this.invoices.set(fault.invoice, fault);
    await client.start({
      id,
      instruction: `Pay ${faults.map(({ invoice }) => invoice).join(" ")}.`,
      startUrl: site.url,
    });
    const settled = new Set();
    const finished = async () => {
      const status = await client.status(id);
      for (const request of status.pending) if (!settled.has(request.id)) await this.answer(id, request, settled);
      return status.result;
    };
    // The server and the store are at times down for this client too.
    const result = await eventually(() => finished().catch(() => undefined), id, TASK_TIMEOUT_MS).catch(
      () => undefined,
    );
    while (this.healing.length > 0) await Promise.all(this.healing.splice(0));
    this.current = undefined;
    if (!result) await client.cancel(id);
    return {
      id,
      faults,
      result,
      problems:
        result?.status === "success" ? [] : [`${id} was lost: ${JSON.stringify(result ?? (await client.status(id)))}`],
    };
  }

  /** The person: looks the held invoice up on the site, and says what is true. */
  async answer(id, request, settled) {
    const [earlier, held] = ["Earlier", "Held now"].map((line) =>
      this.invoices.get(new RegExp(`${line}: POST \\S+for=(\\w+)`).exec(request.summary)[1]),
    );
    await this.rig.client.settle(id, held.payments > 0 ? "arrived" : "resend", { request: request.id });
    settled.add(request.id);
    earlier.asked++;
  }
}

/** What went wrong with one invoice, judged by what the site received. */
export function judge({ faults, result }) {
  const verdict = { duplicates: 0, unpaid: 0, unreported: 0 };
  for (const { invoice, payments, received, answered } of faults) {
    const reported = (result?.writes ?? []).filter(
      ({ url, outcome }) => url.endsWith(`for=${invoice}`) && outcome !== "blocked",
    );
    const confirmed = reported.filter(({ status }) => status === 303).length;
    verdict.duplicates += Math.max(0, payments - 1);
    verdict.unpaid += payments === 0;
    // Every request that the site got is in the result, and none is called confirmed that the site did not confirm.
    verdict.unreported += Math.max(0, received - reported.length, confirmed - answered);
  }
  return verdict;
}
