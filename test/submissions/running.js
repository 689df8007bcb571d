// Two ways to run a task on a site, with a scripted model and a scripted person. Both give the same account of it.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { Session } from "perdure";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { adapterFor, openTab } from "../support/session.js";
import { startSite } from "../support/site.js";
import { withOutlineOnly } from "../support/outline.js";
import { eventually, never } from "../support/waiting.js";
import { withWildcards } from "../support/wildcard-routes.js";

const MAX_STEPS = 40;

export const openSite = (t, routes) => startSite(t, withWildcards(routes));

/** The sites of these tests book whatever they receive, so "arrived" is the truth unless a test says otherwise. */
const truthful = ({ kind }) => (kind === "approval" ? "approve" : "arrived");

/** Keeps what the model was shown and what the person was asked. */
function witness(site, brain, person = truthful) {
  const account = { asked: [], views: [], refusals: [] };
  return {
    account,
    think(shown) {
      const view = withOutlineOnly(shown);
      account.views.push(view);
      account.refusals.push(...view.results.filter(({ text }) => text.includes("send_again")).map(({ text }) => text));
      return brain(view, site);
    },
    decide(request) {
      account.asked.push(request);
      return person(request);
    },
  };
}

/** The kinds of the requests that were put to the person. */
export const questions = ({ asked }) => asked.map(({ kind }) => kind);

/** How each request to `path` that may have left the browser is reported in the result. */
export function reported({ result }, path = "/pay") {
  return result.writes
    .filter(({ method, url, outcome }) => method === "POST" && url.includes(path) && outcome !== "blocked")
    .map(({ outcome }) => outcome);
}

/** Runs one task in a `Session`. `person` gives the decision for each request. */
export async function inSession(t, site, brain, { person, look, task, ...agent } = {}) {
  const { account, think, decide } = witness(site, brain, person);
  const [model, tab] = await Promise.all([startModel(t, think, { look }), openTab(t)]);
  const onRequest = async (request) => ({ decision: await decide(request) });
  const session = new Session({ tab, adapter: adapterFor(model), onRequest, env: makeHome(t).env, ...agent });
  const result = await session.run({ instruction: "Work", startUrl: site.url, maxSteps: MAX_STEPS, ...task });
  assert.deepEqual(model.refusals, []);
  return { ...account, result, looks: model.looks, tab };
}

/**
 * One Temporal server and one `perdure worker` for all the tests of a file, which run one at a time. Each site has an
 * origin of its own, so what the store remembers of one test does not touch the next.
 */
export function shareOffice(agent = {}) {
  const cleanUps = [];
  const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };
  let model, worker, think, lookWith;
  const hire = () => office.home.worker({ ...model.agent, maxSteps: MAX_STEPS, leaseTimeoutMs: 3000, ...agent });
  const office = {
    /** Makes `brain` the model of every task from now on. */
    employ: (brain) => void (think = brain),

    /** Kills the worker with SIGKILL and starts another. It never resolves, so a site or a model can return it as its answer. */
    crash() {
      worker = worker.then((victim) => (victim.kill("SIGKILL"), hire()));
      return never();
    },

    /** Runs one task to its end. `person` gives a decision, or `[decision, options]`, for each request. */
    async run(site, brain, { person, look, timeoutMs, ...task } = {}) {
      const { client } = office;
      const witnessed = witness(site, brain, person);
      office.employ(witnessed.think);
      lookWith = look;
      model.looks.length = 0;
      const { id } = await client.start({ instruction: "Work", startUrl: site.url, ...task });
      const answerUntilFinished = async () => {
        const { pending, result } = await client.status(id);
        for (const { id: request, kind } of pending) {
          const [decision, options] = [await witnessed.decide(await client.pendingRequest(id, kind))].flat();
          if (kind === "approval") await client[decision](id, { request });
          else await client.settle(id, decision, { request, ...options });
        }
        return result;
      };
      const result = await eventually(answerUntilFinished, "the task to finish", timeoutMs).catch(async (error) => {
        const status = JSON.stringify(await client.status(id));
        await client.cancel(id);
        throw new Error(`The site has had ${site.writes.length} writes. The task: ${status}`, { cause: error });
      });
      assert.deepEqual(model.refusals.splice(0), []);
      return { ...witnessed.account, result, looks: [...model.looks] };
    },
  };
  before(async () => {
    model = await startModel(scope, (view) => think(view), { look: (view) => lookWith?.(view) ?? "I found nothing." });
    office.home = makeHome(scope);
    office.client = await office.home.client();
    await (worker = hire());
  });
  after(async () => {
    await worker;
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });
  return office;
}
