import { unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { Located } from "../browser/in-page/locating.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { isCompound, type BrowserAction, type Target } from "../loop/actions.js";
import type { Locator, RoutineStep } from "../loop/routine.js";
import type { ActionCheck } from "../tools/handler.js";
import { refsOf, signsOf, writesSince, type Signs } from "./page-signs.js";
import { inputsIn, literalOf, loosely, mentions, pagePattern } from "./patterns.js";
import type { Provenance } from "./provenance.js";

/** These actions only help the model find its way, so a replay does not need them. */
const UNRECORDED = /^(snapshot|find|readFile|queryFile|screenshot|url|cursorPosition|listTabs|scrollTo|waitFor)$/;
const USUAL_WAIT_FOR_MS = 10_000;
const MAX_MESSAGES = 3;

const BY_MODEL = {
  value: "its value is neither an input nor in the instruction",
  target: "what it is aimed at was chosen by reading the page, or has no name of its own",
  kind: "such an action is not replayed",
};

type Draft = Pick<RoutineStep, "action" | "target" | "atFocus" | "wasChecked" | "byModel">;

/** Writes down each action that succeeds as a step of a routine. */
export class Recorder {
  private steps: RoutineStep[] = [];
  private patienceMs: number | undefined;

  constructor(
    private readonly tabs: TabGroup,
    private readonly provenance: Provenance,
  ) {}

  get soFar(): readonly RoutineStep[] {
    return this.steps;
  }

  take(): RoutineStep[] {
    return this.steps.splice(0);
  }

  readonly record: ActionCheck = async (action, { tab, byPerson, paging, replaying }, run) => {
    if (byPerson || paging) return run();
    if (action.type === "waitFor") this.patienceMs = action.timeoutMs ?? USUAL_WAIT_FOR_MS;
    if (isCompound(action) || UNRECORDED.test(action.type)) return run();
    const { patienceMs, steps } = this;
    const before = await signsOf(this.tabs);
    const draft = replaying ?? (await this.draft(action, tab));
    const [since, recorded] = [performance.now(), steps.length];
    const outcome = await run();
    // Text with an Enter in it has been recorded piece by piece.
    if (!outcome.ok || !draft || steps.length > recorded) return outcome;
    const { inputs } = this.provenance;
    const showing = Object.keys(inputs).filter((name) =>
      before.lines.some((line) => mentions(line, inputs[name] ?? "")),
    );
    const sent = writesSince(this.tabs, since);
    // What the site refused was a mistake, which the steps after it put right.
    if (sent.length > 0 && sent.every(({ refused }) => refused)) return outcome;
    const ledTo = this.effects(before, await signsOf(this.tabs), sent);
    const telling = ledTo.writes || (await this.tabs.active()).tab.dialog ? showing : [];
    const page = pagePattern(before.url, inputs);
    steps.push({
      page,
      ...(telling.length > 0 && { showing: telling }),
      ...draft,
      ...(this.tabs.gate.endedSince(since).some(({ again }) => again) && { again: true }),
      ...(patienceMs && { patienceMs }),
      ledTo,
    });
    this.patienceMs = undefined;
    return outcome;
  };

  private effects(
    before: Signs,
    after: Signs,
    sent: ReturnType<typeof writesSince>,
  ): NonNullable<RoutineStep["ledTo"]> {
    const { inputs } = this.provenance;
    const page = pagePattern(after.url, inputs);
    const writes = sent.flatMap(({ method, origin, path, refused }) =>
      refused ? [] : `${method} ${origin}${loosely(path, inputs)}`,
    );
    if (writes.length === 0) return { page };
    const notices = after.notices.filter(({ text }) => !before.notices.some((old) => old.text === text));
    const lines = after.lines
      .filter((line) => line.length <= 200 && !before.lines.includes(line))
      .map((line) => loosely(line, inputs));
    const said = notices.map(({ text }) => loosely(text, inputs));
    // A heading is often the same for a refusal, so a line of the text must be there too.
    const isTelling = (pattern: string) => inputsIn(pattern).length > 0 && /\p{L}/u.test(literalOf(pattern));
    const isEnough = said.some(isTelling) || notices.some(({ heading }) => !heading);
    const line = isEnough ? undefined : (lines.find(isTelling) ?? lines.find((each) => !said.includes(each)));
    const messages = [...(line ? [line] : []), ...said.filter(isTelling), ...said];
    return {
      page,
      writes: [...new Set(writes)],
      ...(messages.length > 0 && { messages: [...new Set(messages)].slice(0, MAX_MESSAGES) }),
    };
  }

  /** Undefined for an action that a replay can do without. */
  private async draft(action: BrowserAction, tab: CDPTab): Promise<Draft | undefined> {
    const { provenance } = this;
    const { type } = action;
    const aimed = async (target: Target | null, own: object): Promise<Draft> => {
      const { found, locator } = await this.locatorOf(tab, target);
      const { text } = own as { text?: string };
      const isJudged = text !== undefined && inputsIn(text).length === 0 && provenance.weighs(found?.choices ?? []);
      const values = isJudged ? { ...own, text: undefined } : own;
      const aim = locator ? { target: locator } : { byModel: BY_MODEL.target };
      const toggled = (type !== "type" || !target) &&
        type !== "hover" &&
        found?.checked !== undefined && { wasChecked: found.checked };
      return valued({ action: { type, ...values }, ...aim, ...(!target && { atFocus: true }), ...toggled }, values);
    };
    switch (type) {
      case "click":
      case "doubleClick":
      case "hover": {
        const { ref, x = tab.mouse.position.x, y = tab.mouse.position.y, ...how } = { ref: undefined, ...action };
        return aimed(ref === undefined ? { x, y } : { ref }, definedIn(how));
      }
      case "type": {
        const { ref, text } = action;
        const ticks = ref !== undefined && /^(true|false)$/.test(text);
        const own = { text: ticks || /^[\r\n\t]+$/.test(text) ? text : provenance.value(text) };
        return aimed(ref === undefined ? null : { ref }, own);
      }
      case "keyPress": {
        // A letter is a value, and an arrow picks from a list.
        const chooses = /^(.|Arrow(Up|Down))$/u.test(action.keys.join("+"));
        if (action.keys.join() === "Escape") return { action };
        return aimed(null, { ...definedIn(action), keys: chooses ? undefined : action.keys });
      }
      case "upload": {
        const files = action.files.map((name) => provenance.file(name));
        const own = { files: files.includes(undefined) ? undefined : (files as string[]) };
        return action.ref === undefined ? valued({ action: { type, ...own } }, own) : aimed({ ref: action.ref }, own);
      }
      case "goto": {
        const own = { url: provenance.address(action.url) };
        return valued({ action: { type, ...own } }, own);
      }
      case "dialog": {
        const own = action.text === undefined ? {} : { text: provenance.value(action.text) };
        const target = {
          role: "dialog",
          name: loosely(this.tabs.keyring.redact(tab.dialog?.message ?? ""), provenance.inputs),
        };
        return valued({ action: { ...definedIn(action), type, ...own }, target }, own);
      }
      case "scroll":
      case "readText":
        return action.ref === undefined ? { action } : undefined;
      case "wait":
      case "newTab":
      case "switchTab":
      case "closeTab":
        return { action };
      default:
        return { action: { type }, byModel: BY_MODEL.kind };
    }
  }

  /** A locator that finds this control and no other. */
  private async locatorOf(tab: CDPTab, target: Target | null): Promise<{ found?: Located; locator?: Locator }> {
    const { redact } = this.tabs.keyring;
    const found = await unlessChanged(tab.frames.of(target?.ref).call("describeTarget", target));
    const locator = found && this.provenance.locator(found);
    const isClean = locator && redact(JSON.stringify(locator)) === JSON.stringify(locator);
    const isOnly = isClean && (await refsOf(tab, locator, this.provenance.inputs))?.length === 1;
    return isOnly ? { found, locator } : { found };
  }
}

function definedIn(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => value !== undefined && key !== "tabId"));
}

function valued(draft: Draft, values: object): Draft {
  return Object.values(values).includes(undefined) ? { byModel: BY_MODEL.value, ...draft } : draft;
}
