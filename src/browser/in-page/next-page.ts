// Finds the way to the next page of a list. Call `pageRecords` first.
import { oneLine } from "../../base/text.js";
import { descendants, isTag, textOf } from "./dom.js";
import { listedEntries, looseControls } from "./page-records.js";

const ARROW = /^[\p{L} ]{0,20}[›»>→❯]$/u;
/** The name that markup gives to such a control, whatever language the page is in. */
const NAMED_NEXT = "[rel~=next], [class*=next i], [id*=next i]";

/**
 * Gives the address of the next page. Where a button or scrolling brings more, `press` has that done. At the end,
 * `unfollowed` counts the links to other parts of the list, of which it is not known whether they come next.
 * @param page the number of the present page, from 1
 */
export function nextPage(
  page: number,
  press: boolean,
): { url: string } | { by: "button" | "scrolling" } | { unfollowed: number } {
  const controls = looseControls().filter((each) => !each.closest(".disabled, th"));
  const links = controls.filter((each) => isTag(each, "a") && leadsAway(each)) as HTMLAnchorElement[];
  const declared = document.querySelector<HTMLLinkElement>("link[rel~=next]");
  const link =
    links.find((each) => each.matches("[rel~=next]")) ?? declared ?? links.find((each) => goesOn(new URL(each.href)));
  if (link && new URL(link.href).origin === location.origin) return { url: link.href };
  const nameOf = (each: Element) => oneLine(textOf(each));
  const isNextNumber = (each: Element) =>
    nameOf(each) === `${page + 1}` &&
    new RegExp(`(^|\\D)${page}\\D+${page + 1}(\\D|$)`).test(spaced(each.closest("nav, ul, div, p")));
  const isNext = (each: Element) =>
    each.matches(NAMED_NEXT) || ARROW.test(nameOf(each)) || /^next\b/i.test(each.ariaLabel ?? nameOf(each));
  const control = controls.find(isNextNumber) ?? controls.find(isNext);
  const last = listedEntries().at(-1);
  const end = { unfollowed: links.filter(isNumberedView).length };
  if (!last) return end;
  if (!control) {
    if (!mayLoadMore()) return end;
    const { top } = last.getBoundingClientRect();
    if (press) last.scrollIntoView({ block: "start", behavior: "instant" });
    return last.getBoundingClientRect().top < top ? { by: "scrolling" } : end;
  }
  if (isTag(control, "a") && leadsAway(control))
    return control.pathname === location.pathname ? { url: control.href } : end;
  if (press) control.click();
  return { by: "button" };
}

/** Scrolling brings nothing to a page that has no script and no frame. A script may have taken its own element out. */
function mayLoadMore(): boolean {
  const isActive = (each: Element) =>
    each.matches("script, iframe, frame, object, embed") || each.getAttributeNames().some((name) => /^on/.test(name));
  return (
    performance.getEntriesByType("resource").some(isScript) || [...descendants(document.documentElement)].some(isActive)
  );
}

const isScript = (entry: PerformanceEntry) =>
  /^(script|fetch|xmlhttprequest)$/.test((entry as PerformanceResourceTiming).initiatorType);

const spaced = (box: Element | null) => [...(box?.childNodes ?? [])].map((each) => each.textContent).join(" ");

function isNumberedView({ href, pathname }: HTMLAnchorElement): boolean {
  const here = new URL(location.href).searchParams;
  const isNew = ([name, value]: [string, string]) => /^\d+$/.test(value) && Number(value) > Number(here.get(name) ?? 1);
  return pathname === location.pathname && [...new URL(href).searchParams].some(isNew);
}

function leadsAway(link: HTMLAnchorElement): boolean {
  return (
    link.origin === location.origin && !/^#?$/.test(link.getAttribute("href") ?? "") && link.href !== location.href
  );
}

/** Whether an address is the present one but for a number that has gone up by a page, or the id of the last entry. */
function goesOn(url: URL): boolean {
  const here = new URL(location.href);
  const last = listedEntries().at(-1);
  const isStep = (from: string | null | undefined, to: string) =>
    from
      ? [1, listedEntries().length].includes(Number(to) - Number(from))
      : ["2", `${listedEntries().length}`].includes(to);
  if (url.pathname !== here.pathname) {
    const [, stem, to = ""] = /^(.*\/\D+\/)(\d+)\/?$/.exec(url.pathname) ?? [];
    const from = here.pathname.startsWith(stem ?? "?") ? here.pathname.slice(stem?.length).replace("/", "") : undefined;
    const isBelow = stem?.replace(/[^/]+\/$/, "") === here.pathname.replace(/\/?$/, "/");
    return (Boolean(from) || (isBelow && to === "2")) && isStep(from, to);
  }
  // A link to another page may spell out, as empty, the filters that the present address leaves out.
  const changed = [...url.searchParams].filter(
    ([name, value]) => value !== (here.searchParams.get(name) ?? "") && value !== "0",
  );
  const isKept = [...here.searchParams.keys()].every((name) => url.searchParams.has(name));
  const isCursor = (to: string) => to.length >= 3 && /\d/.test(to) && last?.outerHTML.includes(to) === true;
  // The size of a page, which the present address leaves out, is the number of its entries.
  const isSize = ([name, to]: [string, string]) => !here.searchParams.has(name) && to === `${listedEntries().length}`;
  const steps = changed.filter(([name, to]) => isStep(here.searchParams.get(name), to) || isCursor(to));
  return (
    isKept && steps.length > 0 && changed.every((each) => each === steps.find((step) => !isSize(step)) || isSize(each))
  );
}
