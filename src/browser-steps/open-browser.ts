import { DialogOpenError, PageError } from "../browser/cdp/errors.js";
import type { Checkpoint, Checkpointer } from "../browser/context/checkpoint.js";
import type { BrowserContext } from "../browser/context/owned-browser.js";
import type { Ref } from "../loop/journal/identity.js";
import { completed, merge, type Profile } from "../store/profiles.js";
import type { Artifacts } from "../store/store.js";
import { open } from "../tools/navigation.js";
import type { InputDispatcher } from "./input-dispatcher.js";

export interface OpenBrowserInput {
  context: BrowserContext;
  checkpointer: Checkpointer;
  dispatcher: InputDispatcher;
  startUrl: string | undefined;
  checkpoint: Checkpoint | undefined;
  logins: Logins | undefined;
  /** The browser's state at the end of the agent's previous run. */
  left: Checkpoint | undefined;
}

/** The agent's saved login: `profile` now, `base` its copy in the task's artifacts, and `old` as the task last had it. */
interface Logins {
  profile: Profile;
  base: Ref;
  old?: Profile;
}

export async function loginsFor(
  artifacts: Artifacts,
  profile: Profile | undefined,
  checkpoint: Checkpoint | undefined,
): Promise<Logins | undefined> {
  if (!profile) return undefined;
  const old = checkpoint?.profile ? await artifacts.getJson<Profile>(checkpoint.profile) : undefined;
  return { profile, base: await artifacts.putJson(profile), old };
}

/** Opens the start page, or restores the checkpoint. Returns a note for the model about a recovery. */
export async function openBrowser(opening: OpenBrowserInput): Promise<string | undefined> {
  const { context, checkpointer, dispatcher, startUrl, checkpoint, logins, left } = opening;
  const { profile, base, old } = logins ?? {};
  if (checkpoint && context.reattached) {
    const note = checkpointer.resume(checkpoint);
    await dispatcher.settle(performance.now());
    return note;
  }
  if (checkpoint) {
    // Other tasks may have renewed the login while this one waited.
    const renewed = profile && old && { ...merge(old, profile, completed(checkpoint, old)), profile: base };
    return checkpointer.restore({ ...checkpoint, ...renewed }, dispatcher.settle);
  }
  const { tabs } = context;
  const isFresh = tabs.list().every(({ tab }) => tab.url() === "about:blank");
  if (left && isFresh) {
    const login = {
      cookies: [...left.cookies, ...(profile?.cookies ?? [])],
      local: { ...left.local, ...profile?.local },
    };
    if (!startUrl) return checkpointer.restore({ ...left, ...login, profile: base }, dispatcher.settle);
    await checkpointer.signIn(login, base);
  } else {
    if (profile && base) await checkpointer.signIn(profile, base);
    if (left) checkpointer.inherit(left);
  }
  if (!startUrl) return undefined;
  const since = performance.now();
  try {
    await open(startUrl, { tab: (await tabs.active()).tab, tabs, connectionFailure: dispatcher.connectionFailure });
  } catch (error) {
    if (!(error instanceof PageError)) throw error;
    if (!(error instanceof DialogOpenError)) tabs.note(`The start page ${error.message}`);
  }
  await dispatcher.settle(since);
  return undefined;
}
