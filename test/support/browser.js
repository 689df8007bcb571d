import { after } from "node:test";
import { OwnedBrowser } from "../../dist/src/browser/context/owned-browser.js";
import { startChromium } from "../../dist/src/browser/launch/launch.js";
import { matchRequests } from "../../dist/src/browser/gate/request-patterns.js";
import { emptyJournal } from "../../dist/src/loop/journal/journal-data.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { SessionPolicy } from "../../dist/src/loop/policy/policy.js";
import { BrowserSteps } from "../../dist/src/browser-steps/browser-steps.js";
import { receiptSettingsOf } from "../../dist/src/config/resolved-agent.js";
import { readGivenFiles, withFiles } from "../../dist/src/config/given-files.js";
import { SecretSources } from "../../dist/src/rules/secret-sources.js";
import { AuditLog } from "../../dist/src/store/audit-log.js";
import { Store } from "../../dist/src/store/store.js";
import { Catalog } from "../../dist/src/tools/catalog.js";
import { startSite } from "./site.js";
import { viewOf } from "./view.js";

const launched = new Map();
after(() => Promise.all([...launched.values()].map(async (each) => (await each).chromium.kill())));

/** One Chromium for each list of flags, shared by a file's tests. */
async function hostWith(args, env, trusting = true) {
  const launch = async () => {
    const chromium = await startChromium(
      { args: [...(trusting ? ["--ignore-certificate-errors"] : []), ...args] },
      { ...process.env, ...env },
    );
    return { chromium, host: await OwnedBrowser.own(chromium) };
  };
  const key = JSON.stringify([args, env, trusting]);
  if (!launched.has(key)) launched.set(key, launch());
  return (await launched.get(key)).host;
}

const usualCatalog = Catalog.compile();

/** A pooled browser with its gate and proxy, driven by tool calls as a model would, but with no loop around it. */
export async function openBrowser(t, startUrl, options = {}) {
  const { safeToRepeat = [], admit, from, tools, files = [], args = [], env, policy, preActionHook, secrets } = options;
  const secretSources = new SecretSources(secrets);
  const audit = from?.audit ?? new AuditLog(Store.inMemory(), "test");
  const catalog = tools ? Catalog.compile(tools) : usualCatalog;
  const context = await (await hostWith(args, env, options.trusting)).createContext();
  t.after(() => context.close());
  const artifacts = from?.artifacts ?? Store.inMemory().artifacts("test");
  const data = from?.data ?? emptyJournal();
  const journal = new Journal(data);
  const epoch = (from?.epoch ?? 0) + 1;
  if (from) journal.closeEpoch();
  journal.openEpoch(epoch);
  const steps = new BrowserSteps({
    context,
    artifacts,
    epoch,
    audit,
    receipts: receiptSettingsOf({}, Store.inMemory(), "test"),
    secrets: await secretSources.read(),
    rules: { policy: new SessionPolicy(policy), preActionHook, hasCredentials: secrets !== undefined },
    safeToRepeat: matchRequests(safeToRepeat),
    task: async () => withFiles({ instruction: "Test", startUrl }, await readGivenFiles(files), artifacts),
    admit: admit ?? (async (application) => journal.admit(application)),
  });
  let step = 0;
  const browser = { context, artifacts, audit, data, journal, epoch, steps };

  async function absorb({ sight, endings, results = [], kind }) {
    journal.end(endings);
    const held = kind === "held" || !sight ? journal.nextHeld() : undefined;
    browser.held = held?.repeats && journal.repeatOf(held);
    browser.proposed = held?.proposal && held;
    browser.proposal = held?.proposal && (await artifacts.getJson(held.proposal.stored));
    browser.checkpoint = held?.proposal?.saved?.checkpoint ?? browser.checkpoint;
    if (!sight) return undefined;
    const { text, notes, screenshot } = await artifacts.getJson(sight.observation);
    Object.assign(browser, viewOf(text), {
      notes: notes.join("\n"),
      screenshot,
      checkpoint: sight.checkpoint ?? browser.checkpoint,
      downloads: sight.downloads,
      files: sight.downloads ? await artifacts.getJson(sight.downloads) : [],
    });
    const last = results.at(-1);
    return (
      last && {
        ok: last.ok,
        ran: results.length,
        text: last.full ? (await artifacts.get(last.full)).toString() : last.text,
        ...(last.images && { images: await Promise.all(last.images.map((image) => artifacts.get(image))) }),
      }
    );
  }

  /** Returns the result of the last call that ran, or undefined if something is held. */
  browser.call = async (...calls) => {
    journal.acknowledge([]);
    const lowered = catalog.lower(calls.map(([name, input = {}]) => ({ name, input })));
    const refused = lowered.find((call) => call.error);
    if (refused) return { ok: false, ran: 0, text: refused.error };
    return absorb(await steps.act({ step: ++step, epoch, actions: lowered.map(({ action }) => action) }));
  };
  browser.settle = async (settlement) => {
    journal.settle(browser.held, settlement);
    const writes = journal.release(browser.held.write.entry);
    return absorb(await steps.act({ step, epoch, actions: [], release: { writes } }));
  };
  browser.sendAgain = () => (journal.acknowledge(journal.news()), journal.allowAgain(step));
  /** Approves what is proposed, or with a reason rejects it. */
  browser.decide = async (refusal) => {
    const { id } = browser.proposed;
    journal.decide(browser.proposed, refusal);
    return absorb(await steps.act({ step, epoch, actions: [], release: { writes: [id], refusal } }));
  };
  browser.look = async () =>
    absorb(await steps.observe({ step, checkpoint: from?.checkpoint ?? null, downloads: from?.downloads }));
  browser.outcomes = () => data.entries.map(({ state, status }) => `${state} ${status}`);
  /** The same task in a new browser, as after a crash. */
  browser.recover = async () => {
    await context.close();
    return openBrowser(t, startUrl, { ...options, admit: undefined, from: browser });
  };
  await browser.look();
  return browser;
}

/** `routes` may be just the HTML of "/". */
export async function openSite(t, routes, options = {}) {
  const site = await startSite(
    t,
    typeof routes === "string" ? { "/": routes, "POST /pay": "<h1>Sent</h1>" } : routes,
    options,
  );
  return { site, browser: await openBrowser(t, site.url, options) };
}
