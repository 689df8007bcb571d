// Finds the action that caused a request.
import { comparable } from "../../base/text.js";
import type { Matter } from "../../browser/context/entry.js";
import type { QueuedPress } from "../../browser/context/queued-press.js";
import type { RequestSource } from "../../browser/gate/gate-hooks.js";
import { isForeign, type RequestIdentity } from "../../browser/gate/request-identity.js";
import { countStored, countValues, idsHeld, type Ids } from "../../browser/gate/request-keys.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Write } from "../../loop/journal/writes.js";
import type { NamedValue } from "../../loop/requests.js";
import { idsOf, type NewRecords, type Origin } from "./new-records.js";

export interface TrackedAction extends Matter, Pick<QueuedPress, "listed"> {
  id: string;
  control: string;
  site: string;
  /** The tab, how many pages it had shown, and its address. */
  place: { tab: Pick<CDPTab, "attached" | "dialog" | "documents" | "url">; documents: number; url: string };
  /** The address that the action opens, if it does. It is empty for a page of the tab's history. */
  opens?: string;
  /** Where its link leads. */
  link?: string;
  /** The action is under way, or its effects are still being waited for. */
  isOpen: boolean;
  /** It enters something, or clicks on a field, a row or the like. It gives no command, as a button or a shortcut does. */
  isPassive: boolean;
  /** It takes the tick out of a row's box. */
  unticks?: boolean;
  /** The keys of the requests that it has caused, in order. */
  requests: string[];
  /** The key of the first of them that held its values. */
  lead?: string;
  /** One of its requests loads a page. */
  postsPage?: boolean;
  /** It has left a timer running. */
  hasTimer?: boolean;
  /** Present once it has sent its values or record. */
  made?: NewRecords;
  /** It has made a request that holds its values or record. */
  hasSentOwn?: boolean;
  /** What web storage has of it, for any later page to send. `itself`: its values or record. `traces`: only some `storedIds`. */
  inStorage?: "itself" | "traces";
  /** The ids and numbers that it has added to web storage. They may be its values in another form. */
  storedIds?: Ids;
  /** The ids that its page showed, and those in its values. */
  shown: Ids;
  /** The values that its form showed, whoever put them there. */
  inForm?: string[];
}

export interface Attribution<Action> extends Pick<Write, "holds"> {
  action?: Action;
  /** Present if all that the request holds is the id of a record that the action has made. */
  madeFor?: Origin;
}

/**
 * A request belongs to the action whose values it holds the most of, however late it comes, or to the press that has
 * just made its record. Any other belongs to the action under way, unless a page sends it as it loads or it goes to another site.
 * @param actions the latest actions, oldest first
 * @param key the request's own key
 * @param mayRead it is a call to a site that reads by such calls
 * @param usual the ids and numbers that pages have sent by themselves
 */
export function attribute<Action extends TrackedAction>(
  actions: readonly Action[],
  request: RequestIdentity,
  source: RequestSource,
  { key, mayRead, usual }: { key: string; mayRead: boolean; usual: Ids },
): Attribution<Action> {
  const scored = actions.map((action) => {
    const score = scoreOf(action, request, source, usual);
    const isPressing = score >= 1 && action.isOpen && !action.isPassive;
    return { action, score: score + (isPressing ? countValues(request, rememberedBy(action, actions), usual) : 0) };
  });
  const best = Math.max(0, ...scored.map(({ score }) => score));
  const holds = best >= 1 ? "values" : best > 0 ? "record" : undefined;
  const sent = { key, holds, source } as const;
  const current = actions.at(-1);
  const isOwn = current?.isOpen && isEffectOf(current, request, source);
  const maker = holds ? undefined : makerOf(actions, request, source);
  // A later press, such as Post after Save, acts on the new record too. So does each read of an application that reads by calls.
  const isLaters =
    isOwn && (current.isPassive ? mayRead : !current.hasSentOwn && current.control !== maker?.action.control);
  if (maker && !isLaters) return { ...maker, holds: "record" };
  if (!holds) {
    const counting = source.isPage && (!isOwn || current.isPassive) ? countingDown(actions, request) : undefined;
    if (counting) return { action: counting };
    return isOwn ? { action: twinOf(current, actions, sent) ?? current } : fromOutbox(actions, request, key);
  }
  const all = scored.filter(({ score }) => score === best).map(({ action }) => action);
  // A form that is sent late comes of a press on a timer, and not of the typing that has followed that.
  const presses = all.filter(({ isPassive, isOpen }) => !isPassive || isOpen);
  const equals = source.isPage && presses.length > 0 ? presses : all;
  // A press may still be at work on a row whose tick has been taken out since.
  const candidates = equals.filter(
    ({ unticks, control }) => !unticks || equals.every((each) => each.control === control),
  );
  const latest = candidates.at(-1) as Action;
  if (latest.isOpen) return { action: twinOf(latest, candidates, sent) ?? latest, holds };
  const sender = candidates.findLast(({ requests }) => requests.includes(key));
  // Of several equal presses, the first one's timer runs out first.
  const isEqual = (other: Action) => other.control === latest.control && other.about === latest.about;
  // A press that still waits for its dialog's answer has sent nothing, so this is the next request of a slower one.
  const isAtWork = (other: Action) =>
    other.about === latest.about && other.lead !== undefined && !hasLeft(other, source);
  const slower = latest.place.tab.dialog && latest.lead === undefined ? candidates.findLast(isAtWork) : undefined;
  // A press that only tends an outbox, as Remove does, has the values of the form too.
  const listed = latest.inStorage ? undefined : candidates.findLast((each) => each.inStorage && each.listed);
  const first = candidates.find((each) => isEqual(each) && !hasLeft(each, source));
  if (!sender) return { action: slower ?? first ?? listed ?? latest, holds };
  const twin = twinOf(sender, candidates, sent);
  // The page sends this again and again by itself. If it is for a chosen record, the journal must judge it, since the
  // first try may have been given up before the journal heard of it.
  return twin || holds === "values" || sender.inStorage === "itself" || idsHeld(request, sender.chosen).length > 0
    ? { action: twin ?? sender, holds }
    : {};
}

/** The press that may post a form when its timer runs out. Of several equal presses, the first one's runs out first. */
function countingDown<Action extends TrackedAction>(
  actions: readonly Action[],
  request: RequestIdentity,
): Action | undefined {
  const presses = actions.filter((action) => {
    const { hasTimer, postsPage, isPassive, opens, place } = action;
    const isLoaded = place.tab.documents === place.documents;
    return hasTimer && !postsPage && !isPassive && opens === undefined && isLoaded && isOwnApi(action, request);
  });
  const latest = presses.at(-1);
  return presses.find(({ control, about }) => control === latest?.control && about === latest.about);
}

/** A request with no other cause belongs to the press that stored the most of it. An outbox sends its oldest entry first. */
function fromOutbox<Action extends TrackedAction>(
  actions: readonly Action[],
  request: RequestIdentity,
  key: string,
): Attribution<Action> {
  const counts = actions.map((action) =>
    action.storedIds && isOwnApi(action, request) ? countStored(request, action.storedIds, action.values) : 0,
  );
  const most = Math.max(1, ...counts);
  const presses = actions.filter((_, at) => counts[at] === most);
  const action = presses.find(({ requests }) => !requests.includes(key)) ?? presses.at(-1);
  return action ? { action, holds: "record" } : {};
}

/** The press that has made a record whose id the request holds. */
function makerOf<Action extends TrackedAction>(
  actions: readonly Action[],
  request: RequestIdentity,
  source: RequestSource,
): { action: Action; madeFor: Origin } | undefined {
  const presses = actions.filter(
    (action) =>
      action.made && (action.isOpen || mayStillSend(action, source)) && (source.isPage || isOwnApi(action, request)),
  );
  const ids = presses.length > 0 ? idsOf(request) : [];
  // An id that is the page's own for as long as it is loaded is in the requests of each of its presses.
  const most = Math.max(0, ...presses.map(({ made }) => made?.countOf(ids) ?? 0));
  for (const action of presses.toReversed()) {
    const { made } = action;
    const madeFor = most > 0 ? made?.countOf(ids) === most && made.originOf(ids) : made?.likelyOriginOf(ids);
    if (madeFor) return { action, madeFor };
  }
  return undefined;
}

/** The number of values that the request holds, or a half if it holds only the record. */
function scoreOf(action: TrackedAction, request: RequestIdentity, source: RequestSource, usual: Ids): number {
  if (action.opens !== undefined && !source.isPage) return 0;
  const isAbroad = !source.isPage && isForeign(request.url, action.site);
  const values = countValues(
    request,
    action.link && !source.isPage && hasLeft(action, source) ? [] : action.values,
    usual,
  );
  if (values > 0) return values;
  // A short number is there by chance in a count of visits, and in a request that comes long after a click on a row.
  const ids = idsHeld(request, action.ids, isAbroad || (action.isPassive && !action.isOpen));
  return (source.isPage || mayStillSend(action, source)) && ids.length > 0 ? 0.5 : 0;
}

/** The values that were entered for an earlier press, and that the site has since put in this one's form by itself. */
function rememberedBy({ values, inForm = [] }: TrackedAction, actions: readonly TrackedAction[]): NamedValue[] {
  const [own, shown] = [values.map(({ value }) => comparable(value)), inForm.map(comparable)];
  const earlier = new Map(actions.flatMap((action) => action.values.map((each) => [comparable(each.value), each])));
  return [...earlier].flatMap(([value, each]) => (shown.includes(value) && !own.includes(value) ? each : []));
}

function isEffectOf(action: TrackedAction, request: RequestIdentity, source: RequestSource): boolean {
  return source.isPage || (action.opens === undefined && isOwnApi(action, request) && !hasLeft(action, source));
}

/** An application's own API may be on another site. A count of visits needs no credentials. */
function isOwnApi(action: TrackedAction, request: RequestIdentity): boolean {
  const isOwnSite = !isForeign(request.url, action.site) || request.headers.authorization !== undefined;
  return isOwnSite && !request.beacon;
}

const mayStillSend = (action: TrackedAction, source: RequestSource) =>
  action.inStorage === "itself" || !hasLeft(action, source);

/** Whether the request comes from another page than the action's. A link may show its page without loading one. */
function hasLeft({ place, link }: TrackedAction, { tab }: RequestSource): boolean {
  if (!tab) return false;
  return tab !== place.tab || tab.documents !== place.documents || (tab.url() === link && link !== place.url);
}

/**
 * If an action makes a request a second time, that is the request of an equal press on this page, which has not made it
 * yet. Values are so telling that the press may be of another control, such as a shortcut, if that began alike.
 */
function twinOf<Action extends TrackedAction>(
  sender: Action,
  actions: readonly Action[],
  { key, holds, source }: Pick<Write, "holds"> & { key: string; source: RequestSource },
): Action | undefined {
  const isTwin = (other: Action) =>
    !other.requests.includes(key) &&
    mayStillSend(other, source) &&
    (other.control === sender.control
      ? holds !== undefined || other.about === sender.about
      : holds === "values" && other.about === sender.about && (other.lead ?? sender.lead) === sender.lead);
  return sender.requests.includes(key) ? actions.findLast(isTwin) : undefined;
}
