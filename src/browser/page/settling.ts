import type { ChangeNotifier } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { unlessChanged } from "../cdp/errors.js";
import type { Stillness } from "../in-page/watch.js";
import { isLive, type Frames } from "./frames.js";
import type { PageActivity } from "./page-activity.js";

export const SETTLE_TIMEOUT_MS = 5000;

interface SettlingTab {
  activity: PageActivity;
  frames: Frames;
  session: CdpSession;
  send: CdpSession["send"];
  dialog: object | undefined;
  owner: {
    changes: ChangeNotifier;
    awaitsPerson(): boolean;
    note(text: string): void;
    expectDownload(withinMs: number, askedAt: number): void;
  };
}

/**
 * @param meanwhile called as the wait for stillness begins, unless a navigation or request came first
 * @returns the result of `meanwhile`, if the page did not change after it was called
 */
export async function settle<T>(tab: SettlingTab, since: number, meanwhile?: () => T): Promise<T | undefined> {
  const { activity } = tab;
  const frozen = () => tab.dialog !== undefined || tab.session.closedBy !== undefined;
  const idle = () => frozen() || activity.pendingRequests === 0;
  let deadline = performance.now() + SETTLE_TIMEOUT_MS;
  let startedIdle = !activity.navigating && activity.pendingRequests === 0;
  for (let navigations = 0; !frozen(); startedIdle = false) {
    if (activity.navigating) {
      await tab.owner.changes.until(() => frozen() || !activity.navigating);
      if (++navigations <= 10) deadline = performance.now() + SETTLE_TIMEOUT_MS;
    }
    await tab.owner.changes.until(() => idle() || tab.owner.awaitsPerson(), deadline - performance.now());
    // Time spent waiting for a person does not count: the site gets its full timeout once the request has left.
    if (!idle() && tab.owner.awaitsPerson()) {
      await tab.owner.changes.until(() => idle() || !tab.owner.awaitsPerson());
      deadline = performance.now() + SETTLE_TIMEOUT_MS;
      continue;
    }
    const started = activity.started;
    const holding = unlessChanged(holdsStill(tab, since));
    const begun = startedIdle ? meanwhile?.() : undefined;
    const still = await holding;
    if (still && started === activity.started && !activity.navigating && activity.pendingRequests === 0)
      return still.calm ? begun : undefined;
    if (performance.now() <= deadline) continue;
    activity.overrun();
    tab.owner.note("The page is still loading something.");
    break;
  }
  return undefined;
}

async function holdsStill(tab: SettlingTab, since: number): Promise<Partial<Stillness>> {
  const actionAgeMs = Math.ceil(performance.now() - since);
  const expression = `window[Symbol.for("perdure.still")]?.(${actionAgeMs})`;
  const { touched } = tab.frames;
  const inFrame = touched && isLive(touched) && tab.activity.frames.size > 0;
  const [{ result }] = await Promise.all([
    tab.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }),
    inFrame && touched.wait("frameStill", actionAgeMs),
  ]);
  const still = (result.value ?? {}) as Partial<Stillness>;
  if (still.download) tab.owner.expectDownload(SETTLE_TIMEOUT_MS, since);
  if (still.timerLeft) tab.activity.timerLeft = true;
  return still;
}
