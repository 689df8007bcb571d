import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { differencesOf, storeParts, type Part } from "../../approvals/binding.js";
import { proposalText } from "../../approvals/proposal-text.js";
import { comparable } from "../../base/text.js";
import { CdpError, PageError, unlessChanged, unlessGone } from "../../browser/cdp/errors.js";
import type { Checkpointer } from "../../browser/context/checkpoint.js";
import type { Entry } from "../../browser/context/entry.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import { Withdrawn } from "../../browser/gate/gate.js";
import type { Cause, RequestSource } from "../../browser/gate/gate-hooks.js";
import { CONCEALED, shownAddress, shownBody } from "../../browser/gate/request-fields.js";
import { SENSITIVE_PARAMETER, type RequestIdentity } from "../../browser/gate/request-identity.js";
import { scriptHeaders } from "../../browser/gate/script-headers.js";
import { mark } from "../../browser/images/painting.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { Aimed } from "../../browser/page/aiming.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Proposed } from "../../loop/journal/writes.js";
import type { Overview, Proposal } from "../../loop/requests.js";
import type { Artifacts } from "../../store/store.js";
import type { TaskFiles } from "../../store/task-files.js";
import { within } from "../../system/change-notifier.js";
import { cropOf, type Picture } from "./picture.js";
import { actionParts, AGE, CLOCK, lineParts, pageParts, requestParts, type ShownRequest } from "./parts.js";
import { isHeld, overviewOf, redactLines, sceneOf, type Scene } from "./scene.js";
import type { TokenSearch } from "./tokens.js";

const TICKED = "✓";
const TICK_MS = 1100;
const PAGE_WAIT_MS = 3000;
/** How many actions a request that comes late may be shown with. */
const REMEMBERED = 20;

const CHANGED = "the page has changed since a person was shown it, and their approval is only for what they saw";
const LOOK_AGAIN =
  "Look at what is different. If the task still calls for this, do it again, and they will be asked again";

export interface ProposalBuilderOptions {
  tabs: TabGroup;
  files: TaskFiles;
  artifacts: Artifacts;
  checkpointer: Checkpointer;
  entry: Entry;
}

/** Builds what an approver is shown, and the list of parts that binds the approval to exactly that. */
export class ProposalBuilder {
  /** The page just before each of the latest actions, oldest first. A page that has sent its form cannot be looked at. */
  private before: { action: string | undefined; scene: Scene; picture: Picture }[] = [];
  /** For a script's request that waits: the text that was shown of it, and that its page still had when it was made. */
  private readonly standing = new LRUCache<string, { tab: CDPTab; lines: Part[]; shown: Part[] }>({ max: REMEMBERED });
  /** For the latest request. */
  tokenSearch: TokenSearch | undefined;

  constructor(private readonly options: ProposalBuilderOptions) {}

  private get entered(): string[] {
    return Object.values(this.options.entry.data.fields).map(({ value }) => value);
  }

  /** What the task has entered, other than in the fields that the overview lists. */
  private typedBeside(overview: Overview | undefined): Pick<Proposal, "typed"> {
    const { entry, tabs } = this.options;
    const shown = new Set(overview?.entered.map(({ value }) => comparable(value)));
    const fields = Object.entries(entry.data.fields).sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
    const typed = fields.flatMap(([, { name, value: given, sent }]) => {
      const value = tabs.keyring.redactor.redactValue(given === TICKED ? `${given}${sent ?? ""}` : given);
      const isShown = !given.startsWith(TICKED) && shown.has(comparable(value));
      return isShown ? [] : { name: tabs.keyring.redact(name.replace(/\d+/g, "#")), value };
    });
    return typed.length > 0 ? { typed } : {};
  }

  /** Call `confirm` after the approval. It aims again, and throws `Withdrawn` if the page has changed. */
  async forAction<S extends Subject>(
    aimed: Aimed<S>,
    words: string,
    reason: string,
  ): Promise<{ proposed: Proposed; confirm: () => Promise<Aimed<S>> }> {
    const { scene } = await this.steadyLook(aimed);
    const action = this.options.tabs.keyring.redact(`${words} ${scene.details.control ?? ""}`.trim());
    const ageless = (of: Scene) => ({ ...of.details, text: of.details.text.replace(AGE, "") });
    const partsOf = (of: Scene) => [...actionParts(action, of), ...pageParts(of, ageless(of).text)];
    const overview = overviewOf(scene, this.entered);
    const proposal = { reason, action, ...scene.details, overview, ...this.typedBeside(overview) };
    const stored = await this.store(proposal, partsOf(scene), scene, await this.picture());
    const confirm = async () => {
      try {
        const now = await this.steadyLook((await aimed.again?.()) ?? aimed);
        const isSameControl = now.scene.details.control === scene.details.control;
        if (isSameControl && (await differencesOf(partsOf(scene), partsOf(now.scene))).length === 0) return now.aimed;
      } catch (error) {
        if (!(error instanceof PageError || error instanceof CdpError)) throw error;
      }
      throw new Withdrawn(`Not done: ${CHANGED}. ${LOOK_AGAIN}.`);
    };
    return { proposed: { ...stored, digest: this.digest([action, ageless(scene)]) }, confirm };
  }

  /** Makes an approved input, unless a field rewrites itself before the click lands. */
  async keepingValues<T>({ frame }: Aimed, input: () => Promise<T>): Promise<T> {
    if (!frame) return input();
    await frame.call("guardValues");
    const lift = () =>
      frame.gone ? undefined : within(PAGE_WAIT_MS, unlessGone(unlessChanged(frame.call("liftValuesGuard"))));
    const done = await input().catch(async (error: unknown) => (await lift(), Promise.reject(error as Error)));
    const rewritten = await lift();
    if (!rewritten) return done;
    const { name, was, now } = rewritten;
    const change = `${JSON.stringify(name)} changed from ${JSON.stringify(was)} to ${JSON.stringify(now)}`;
    throw new Withdrawn(`Not done: ${change} as it lost the focus, so ${CHANGED}. ${LOOK_AGAIN}.`);
  }

  /** Records the page before an action, in case the action makes a request that needs approval. */
  async remember(aimed: Aimed, action: string | undefined): Promise<void> {
    const { tabs, files } = this.options;
    const [scene, picture] = [await sceneOf(aimed, tabs, files), await this.picture()];
    this.before = [...this.before.slice(1 - REMEMBERED), { action, scene, picture }];
  }

  async forRequest(identity: RequestIdentity, cause: Cause | undefined, source: RequestSource): Promise<Proposed> {
    const { tabs, files } = this.options;
    const [latest, by] = [this.before.at(-1), cause?.submission?.id];
    const own = this.before.findLast(({ action }) => by !== undefined && action === by);
    const before = own ?? latest;
    const scene = before?.scene ?? (await sceneOf({ control: "", text: "" }, tabs, files));
    const { details } = scene;
    const { shown, digest } = await this.show(identity, scene);
    const { method, url, fields } = shown;
    const overview = overviewOf(scene, this.entered, identity);
    for (const field of overview?.entered ?? []) field.sentAs &&= tabs.keyring.redactor.redactValue(field.sentAs);
    const typed = scene.page.fields.filter(({ entered, typedAs }) => entered && typedAs !== undefined);
    const lacksValue = cause?.holds === "values" && !typed.every((field) => isHeld(field, identity));
    const proposal: Proposal = {
      reason: "A rule asks for approval of this request.",
      action: `Send ${method} ${url}${details.control ? `, after ${details.control}` : ""}`,
      ...details,
      ...this.typedBeside(overview),
      leadsTo: undefined,
      request: { method, url, fields },
      ...(shown.headers.length > 0 && { headers: shown.headers.map(({ name, value }) => ({ name, value })) }),
      overview: overview && { ...overview, ...((!own || cause?.late || lacksValue) && { readRequest: true }) },
    };
    const wording = details.text.replace(AGE, "").replace(CLOCK, "");
    const parts = [...pageParts(scene, wording), ...requestParts(shown, scene)];
    const picture = {
      ...(before?.picture ?? (await this.picture())),
      ...(latest && { checkpoint: latest.picture.checkpoint }),
    };
    const stored = await this.store(proposal, parts, scene, picture);
    if (!source.isPage) await this.noteStanding(stored.stored, scene);
    const sources = parts.flatMap(({ from = [] }) => from);
    this.tokenSearch = { names: sources, addresses: this.firstPageWith(sources, scene).addresses };
    const context = before && this.digest([details.values, details.attachments, wording]);
    return { ...stored, digest, context, ...(sources.length > 0 && { mayHaveTokens: true }) };
  }

  /** A page goes on while its script's request waits. It may add to its text or close its form, but not replace what was shown. */
  async whyOutdated({ stored }: Proposed): Promise<string | undefined> {
    const standing = this.standing.get(stored);
    const now = standing && (await this.linesOf(standing.tab));
    if (!standing || !now) return undefined;
    const isReplaced = ({ was, now }: { was?: string; now?: string }) =>
      now !== undefined && standing.shown.some(({ value }) => value === was);
    return (await differencesOf(standing.lines, now)).some(isReplaced) ? `${CHANGED}. ${LOOK_AGAIN}` : undefined;
  }

  private async noteStanding(key: string, scene: Scene): Promise<void> {
    const { tab } = await this.options.tabs.active();
    const lines = await this.linesOf(tab);
    if (lines) this.standing.set(key, { tab, lines, shown: lineParts(scene.page.lines) });
  }

  /** Undefined while the page cannot be read. */
  private async linesOf(tab: CDPTab): Promise<Part[] | undefined> {
    const reading = tab.isBusy ? undefined : unlessGone(unlessChanged(tab.frames.main.call("pageLines")));
    const lines = reading && (await within(PAGE_WAIT_MS, reading));
    return lines && lineParts(redactLines(lines, this.options.tabs).filter(({ passing }) => !passing));
  }

  /** A form that has been posted back, as by an Update, may no longer be at an address that shows it. */
  private firstPageWith(names: string[], scene: Scene): Scene {
    const scenes = this.before.map((each) => each.scene);
    const hasAny = ({ unshown }: Scene) => unshown.some(({ name }) => names.includes(name));
    const earlier = scenes.slice(0, scenes.indexOf(scene) + 1);
    return earlier[earlier.findLastIndex((each) => !hasAny(each)) + 1] ?? scene;
  }

  private async show(identity: RequestIdentity, { details }: Scene): Promise<{ shown: ShownRequest; digest: string }> {
    const { keyring } = this.options.tabs;
    const onPage = details.values.map(({ value }) => value).filter(Boolean);
    const { fields, concealed } = await shownBody(identity, keyring, onPage);
    const request = {
      method: identity.method,
      url: keyring.redact(shownAddress(identity.url, onPage)),
      fields: fields ?? [{ name: "body", value: "(It is a stream, which cannot be shown.)" }],
    };
    const headers = scriptHeaders(identity.headers).map(({ name, value: raw }) => {
      const isSecret = SENSITIVE_PARAMETER.test(name) || keyring.modelsPasswords.has(raw);
      const value = isSecret ? CONCEALED : keyring.redactor.redactValue(raw);
      return { name, value, raw, ...(value !== raw && { sealed: this.digest(raw) }) };
    });
    // A body that cannot be read gets a random digest, so that no earlier approval covers it.
    const unseen = fields ? concealed : [randomUUID()];
    const sealed = unseen.length > 0 ? this.digest(unseen) : undefined;
    return { shown: { ...request, headers, sealed }, digest: this.digest(sealed ? [request, unseen] : request) };
  }

  /** A clock in the form is left out of a grant only if it is seen to change. */
  private async steadyLook<S extends Subject>(aimed: Aimed<S>): Promise<{ aimed: Aimed<S>; scene: Scene }> {
    const { tabs, files } = this.options;
    const first = await sceneOf(aimed, tabs, files);
    const clocks = first.details.text.match(CLOCK);
    if (!clocks || !aimed.again) return { aimed, scene: first };
    await sleep(TICK_MS);
    const again = await aimed.again();
    const scene = await sceneOf(again, tabs, files);
    const isAlike = scene.details.text.match(CLOCK)?.length === clocks.length;
    scene.details.text = scene.details.text.replace(CLOCK, (clock) =>
      !isAlike || clock === clocks.shift() ? clock : "(a running clock)",
    );
    return { aimed: again, scene };
  }

  private async picture(): Promise<Picture> {
    const { tab } = await this.options.tabs.active();
    if (tab.isBusy) return {};
    const taking = unlessChanged(Promise.all([tab.screenshot(), this.options.checkpointer.capture(tab)]));
    const [screenshot, checkpoint] = (await within(PAGE_WAIT_MS, taking)) ?? [];
    return { screenshot, checkpoint };
  }

  private async store(
    proposal: Proposal,
    parts: Part[],
    scene: Scene,
    picture: Picture,
  ): Promise<Omit<Proposed, "digest">> {
    const { artifacts, files, tabs } = this.options;
    const { screenshot: taken, checkpoint } = picture;
    const screenshot = taken && (await artifacts.put(await mark(taken.data, scene.box)));
    const whole = {
      ...proposal,
      reason: tabs.keyring.redact(proposal.reason),
      screenshot,
      crop: cropOf(scene, picture),
    };
    const [stored, bound, saved, downloads] = await Promise.all([
      artifacts.putJson(whole),
      storeParts(parts, artifacts),
      checkpoint && artifacts.putJson(checkpoint),
      files.save(),
    ]);
    return { summary: proposalText(whole), stored, bound, ...(saved && { saved: { checkpoint: saved, downloads } }) };
  }

  private digest(content: unknown): string {
    return this.options.artifacts.digest(JSON.stringify(content));
  }
}
