// Runs in the page's own world, before its scripts, since only there can its timers be seen. The page could tamper
// with it, which would change how long we wait and nothing else.

const LONGEST_TIMER_MS = 1000;
const TIMER_BUDGET_MS = 1500;
const MOTION_BUDGET_MS = 400;
/** A timer that is set this many times with no input between is a clock, not an effect. */
const CLOCK_STREAK = 3;
/** Timers with no delay are one chain of work while each is set within this time of the last one's end. */
const CHAIN_GAP_MS = 50;
const MAX_DELAYED = 100;
const INPUT_EVENTS =
  /^(click|dblclick|mouse(down|up)|pointer(down|up)|key|input|change|submit|focus|blur|scroll|wheel)/;

export interface Stillness {
  /** Nothing changed from the beginning of the wait to its end. */
  calm: boolean;
  /** The page has asked for a download since the action. */
  download: boolean;
  /** The page has set a timer since the action, which had not fired when the wait began. */
  timerLeft: boolean;
}

interface Chain {
  began: number;
  lastEnded: number;
  pending: number;
}

function install(key: symbol): void {
  const [later, cancel, nextFrame] = [setTimeout, clearTimeout, requestAnimationFrame];
  const now = performance.now.bind(performance);
  /** The timers that are set and the responses that are being read, with when each began. */
  const timers = new Map<number | object, number>();
  const streaks = new Map<string, number>();
  const clocks = new Set<string>();
  /** The timers with no delay that are set, by which libraries run their promises, with the chain that each is part of. */
  const steps = new Map<number | object, Chain>();
  const chains = new Map<string, Chain>();
  /** The latest timers and intervals with a delay, whether they are waited for or not. */
  const delayed = new Map<number, { setAt: number; due: number }>();
  let pageChanged = false;
  let downloadAskedAt = -Infinity;
  /** The time of the first input that has not been waited for. */
  let inputAt = Infinity;
  let timerEnded: (() => void) | undefined;

  const forget = (id: number | object) => {
    const chain = steps.get(id);
    if (chain) Object.assign(chain, { pending: chain.pending - 1, lastEnded: now() });
    if ([timers.delete(id), steps.delete(id)].includes(true)) timerEnded?.();
  };
  const noteDelayed = (id: number, delay: number) => {
    delayed.set(id, { setAt: now(), due: now() + delay });
    if (delayed.size > MAX_DELAYED) delayed.delete(delayed.keys().next().value ?? id);
  };
  const siteOf = (callback: () => void) => Function.prototype.toString.call(callback).slice(0, 200);
  const chainOf = (callback: () => void): Chain => {
    const [site, time] = [siteOf(callback), now()];
    const last = chains.get(site);
    const goesOn = last && (last.pending > 0 || time - last.lastEnded < CHAIN_GAP_MS);
    const chain = goesOn ? last : { began: time, lastEnded: time, pending: 0 };
    if (chains.size > 1000) chains.clear();
    chains.set(site, chain);
    chain.pending++;
    return chain;
  };
  const isEffect = (callback: () => void, delay: number): boolean => {
    if (INPUT_EVENTS.test(window.event?.type ?? "")) return true;
    const site = `${delay} ${siteOf(callback)}`;
    if (streaks.size > 1000) streaks.clear();
    streaks.set(site, (streaks.get(site) ?? 0) + 1);
    if ((streaks.get(site) ?? 0) >= CLOCK_STREAK && clocks.size < 1000) clocks.add(site);
    return !clocks.has(site);
  };

  window.setTimeout = new Proxy(later, {
    apply(target, _self, args: [unknown, unknown]) {
      const id = Reflect.apply(target, window, args) as number;
      const delay = Number(args[1]) || 0;
      if (delay > 0) noteDelayed(id, delay);
      if (typeof args[0] !== "function" || delay > LONGEST_TIMER_MS) return id;
      const callback = args[0] as () => void;
      if (isEffect(callback, delay)) timers.set(id, now());
      if (delay === 0) steps.set(id, chainOf(callback));
      // Timers of one delay fire in the order they were set.
      if (timers.has(id) || steps.has(id)) later(() => forget(id), delay);
      return id;
    },
  });
  window.setInterval = new Proxy(setInterval, {
    apply(target, _self, args: unknown[]) {
      const id = Reflect.apply(target, window, args) as number;
      noteDelayed(id, Infinity);
      return id;
    },
  });
  const clearing = {
    apply(target: typeof cancel, _self: unknown, args: [number]) {
      forget(args[0]);
      delayed.delete(args[0]);
      Reflect.apply(target, window, args);
    },
  };
  window.clearTimeout = new Proxy(cancel, clearing);
  window.clearInterval = new Proxy(clearInterval, clearing);
  for (const method of ["json", "text", "arrayBuffer", "blob", "formData"]) {
    const read = Reflect.get(Response.prototype, method) as () => Promise<unknown>;
    const apply = (target: typeof read, response: Response) => {
      const body = Reflect.apply(target, response, []);
      timers.set(body, now());
      return body.finally(() => forget(body));
    };
    Reflect.set(Response.prototype, method, new Proxy(read, { apply }));
  }
  const noteInput = () => {
    streaks.clear();
    inputAt = Math.min(inputAt, now());
  };
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, noteInput, true);
  addEventListener("scroll", () => (pageChanged = true), { capture: true, passive: true });

  // A link with `download` makes no request that the page's network events show.
  (window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
    if ("downloadRequest" in event && event.downloadRequest !== null) downloadAskedAt = now();
  });

  const race = (start: (done: () => void) => void, ms: number) =>
    new Promise<void>((resolve) => {
      start(resolve);
      later(resolve, ms);
    });
  const isBrief = ({ effect }: Animation) => Number(effect?.getComputedTiming().endTime) <= LONGEST_TIMER_MS;
  const animating = () => document.getAnimations().some((each) => each.playState === "running" && isBrief(each));

  /** Resolves when the timers set since the action have fired and a frame has passed in which nothing changed. */
  async function still(actionAgeMs: number): Promise<Stillness> {
    // The age does not count the time that this call took to get here, which on a busy machine can be long.
    const since = Math.min(now() - actionAgeMs, Math.max(inputAt, now() - actionAgeMs - LONGEST_TIMER_MS));
    inputAt = Infinity;
    const calledAt = now();
    const isRecent = (time: number) => now() - time < TIMER_BUDGET_MS + LONGEST_TIMER_MS;
    // A chain may follow a slow answer, so its time runs from now. One that began before the action never ends.
    const awaitingTimer = () =>
      (isRecent(Math.max(since, 0)) && [...timers.values()].some((setAt) => setAt >= since)) ||
      (isRecent(calledAt) && [...steps.values()].some(({ began }) => began >= since));
    const observer = new MutationObserver(() => (pageChanged = true));
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    let calm = document.readyState === "complete" && !animating();
    if (document.readyState === "loading") await race((done) => addEventListener("DOMContentLoaded", done), 2000);
    let motionEnds = now() + MOTION_BUDGET_MS;
    // The first frame only ends what the action began, so it takes a second to show that all is still.
    for (let frames = 0; ; frames++) {
      while (awaitingTimer()) {
        calm = false;
        await race((done) => (timerEnded = done), LONGEST_TIMER_MS);
        motionEnds = now() + MOTION_BUDGET_MS;
      }
      pageChanged = false;
      await race((done) => nextFrame(done), 100);
      const moved = pageChanged || animating();
      calm &&= !moved;
      if (((frames === 0 || moved) && now() < motionEnds) || awaitingTimer()) continue;
      observer.disconnect();
      const timerLeft = [...delayed.values()].some(({ setAt, due }) => setAt >= since && due > calledAt);
      return { calm, download: downloadAskedAt >= since, timerLeft };
    }
  }

  Object.defineProperty(window, key, { value: still });
  // Our isolated world shares no objects with the page's world, so in a frame it calls `still` by an event.
  addEventListener("perdure-still", (event) => {
    event.preventDefault();
    void still((event as CustomEvent<number>).detail).then(() => dispatchEvent(new Event("perdure-stilled")));
  });
}

const key = Symbol.for("perdure.still");
if (!(key in window)) install(key);
