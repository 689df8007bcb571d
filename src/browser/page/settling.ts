import type { CdpSession } from "../cdp/cdp-connection.js";
import type { ChangeNotifier } from "../../system/change-notifier.js";
import { CdpError, DialogOpenError } from "../cdp/errors.js";
import { isLive, type Frames } from "./frames.js";
import type { Stillness } from "../in-page/watch.js";
import type { PageActivity } from "./page-activity.js";

/** How long the requests that an action caused are waited for. */
const SETTLE_TIMEOUT_MS = 5000;

/** What waiting needs of a tab. */
interface Settling {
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
 * @param meanwhile is begun as the wait for stillness begins, unless something had to be waited for before that
 * @returns what `meanwhile` gave, if the page did not change after it was called
 */
export async function settle<T>(tab: Settling, since: number, meanwhile?: () => T): Promise<T | undefined> {
  const { activity } = tab;
  const frozen = () => tab.dialog !== undefined || tab.session.closedBy !== undefined;
  const idle = () => frozen() || activity.pendingRequests === 0;
  let deadline = performance.now() + SETTLE_TIMEOUT_MS;
  let hopeful = !activity.navigating && activity.pendingRequests === 0;
  for (let navigations = 0; !frozen(); hopeful = false) {
    if (activity.navigating) {
      await tab.owner.changes.until(() => frozen() || !activity.navigating);
      if (++navigations <= 10) deadline = performance.now() + SETTLE_TIMEOUT_MS;
    }
    await tab.owner.changes.until(() => idle() || tab.owner.awaitsPerson(), deadline - performance.now());
    // The time that a person takes is not the site's, which has its whole wait once the request has left.
    if (!idle() && tab.owner.awaitsPerson()) {
      await tab.owner.changes.until(() => idle() || !tab.owner.awaitsPerson());
      deadline = performance.now() + SETTLE_TIMEOUT_MS;
      continue;
    }
    const started = activity.started;
    const holding = holdsStill(tab, since);
    const begun = hopeful ? meanwhile?.() : undefined;
    const still = await holding;
    if (still && started === activity.started && !activity.navigating && activity.pendingRequests === 0)
      return still.calm ? begun : undefined;
    if (performance.now() <= deadline) continue;
    // What has had its whole wait, as a long poll has, gets no second one.
    activity.beginAction();
    tab.owner.note("The page is still loading something.");
    break;
  }
  return undefined;
}

/** Undefined if the document went away meanwhile. */
async function holdsStill(tab: Settling, since: number): Promise<Partial<Stillness> | undefined> {
  const actionAgeMs = Math.ceil(performance.now() - since);
  const expression = `window[Symbol.for("perdure.still")]?.(${actionAgeMs})`;
  try {
    const { touched } = tab.frames;
    const inFrame = touched && isLive(touched) && tab.activity.frames.size > 0;
    const [{ result }] = await Promise.all([
      tab.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }),
      inFrame && touched.wait("frameStill", actionAgeMs),
    ]);
    const still = (result.value ?? {}) as Partial<Stillness>;
    if (still.download) tab.owner.expectDownload(SETTLE_TIMEOUT_MS, since);
    return still;
  } catch (error) {
    if (error instanceof CdpError || error instanceof DialogOpenError) return undefined;
    throw error;
  }
}
