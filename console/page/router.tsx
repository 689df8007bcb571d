import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** The link by which a page was left: which of the links to `to` it was, and how far down the window. */
interface Place {
  to: string;
  nth: number;
  top: number;
}

/** The state of an entry in the browser's history. */
interface Visit {
  id?: string;
  place?: Place;
}

const visit = (): Visit => (history.state as Visit | null) ?? {};
const linksTo = (to: string) =>
  [...document.querySelectorAll<HTMLElement>("main a")].filter((link) => link.getAttribute("href") === to);

/** It is new for each link that is followed, and the same again after Back. */
export const visitId = (): string => visit().id ?? location.search;

/** Whether Back has led to this page, which then has a place to return to. */
export const isReturning = (): boolean => visit().place !== undefined;

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"]({ id: String(Math.random()) } satisfies Visit, "", to);
  history.scrollRestoration = "auto";
  if (!replace) scrollTo(0, 0);
  dispatchEvent(new Event("popstate"));
}

function keepPlace(link: HTMLElement, to: string): void {
  const place = { to, nth: linksTo(to).indexOf(link), top: link.getBoundingClientRect().top };
  history.replaceState({ ...visit(), place: place.nth < 0 ? undefined : place } satisfies Visit, "");
  history.scrollRestoration = place.nth < 0 ? "auto" : "manual";
}

/**
 * The browser restores a position before the page's list has loaded, and the list may have changed since. So this waits
 * for the link that was followed, and puts it back where it was. It gives up once the person does anything.
 */
function returnTo({ to, nth, top }: Place): () => void {
  const stop = new AbortController();
  const attempt = () => {
    const link = linksTo(to)[nth];
    if (!link) return;
    scrollBy(0, link.getBoundingClientRect().top - top);
    link.focus({ preventScroll: true });
    stop.abort();
  };
  const observer = new MutationObserver(attempt);
  observer.observe(document.body, { childList: true, subtree: true });
  stop.signal.onabort = () => observer.disconnect();
  for (const type of ["pointerdown", "wheel", "keydown"])
    addEventListener(type, () => stop.abort(), { signal: stop.signal });
  attempt();
  return () => stop.abort();
}

export function useAddress(): URL {
  const [current, setCurrent] = useState({ href: location.href });
  useEffect(() => {
    const update = () => setCurrent({ href: location.href });
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  useLayoutEffect(() => {
    const { place } = visit();
    return place && returnTo(place);
  }, [current]);
  return new URL(current.href);
}

type LinkProps = { to: string; class?: string; "aria-current"?: "page"; children: ComponentChildren };

export function Link({ to, ...rest }: LinkProps): JSX.Element {
  const follow = (event: JSX.TargetedMouseEvent<HTMLAnchorElement>) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    keepPlace(event.currentTarget, to);
    navigate(to);
  };
  return <a href={to} onClick={follow} {...rest} />;
}
