import { z } from "zod";
import { NotFoundError, UsageError } from "../src/base/errors.js";
import { readStorageState } from "../src/config/storage-state.js";
import { webUrl } from "../src/config/task-options.js";
import { checkProfileName, Profiles, type Login } from "../src/store/profiles.js";
import type { Store } from "../src/store/store.js";
import { checked } from "../src/system/checked.js";

export interface SavedLogin {
  cookies: number;
  /** How many sites' web storage it has. */
  origins: number;
}

export interface SignInOptions {
  /** The page to open. @default a blank one */
  url?: string;
  /** Called once the window is open, with a function that does what closing it would. */
  onOpen?: (finish: () => void) => void;
  /** Closes the window and saves nothing. */
  signal?: AbortSignal;
}

/** The saved logins that an agent's `profile` names. */
export class Logins {
  /** @internal */
  readonly profiles: Profiles;
  readonly #env: NodeJS.ProcessEnv;

  /** @internal */
  constructor(store: Store, env: NodeJS.ProcessEnv) {
    this.profiles = new Profiles(store);
    this.#env = env;
  }

  /** Opens a window for a person to sign in, and saves the login when the window is closed. */
  async signIn(name: string, { url, onOpen, signal }: SignInOptions = {}): Promise<SavedLogin> {
    checkProfileName(name);
    checked(z.object({ url: webUrl.optional() }), { url }, "The sign-in");
    const window = await (await import("../src/browser/context/sign-in-window.js")).SignInWindow.open(this.#env);
    signal?.addEventListener("abort", window.finish);
    if (signal?.aborted) window.finish();
    onOpen?.(window.finish);
    const login = await window.signIn(url);
    signal?.throwIfAborted();
    return this.save(name, login);
  }

  /** Saves what Playwright's `context.storageState()` has written. @param warn told of what is left out */
  async import(name: string, file: string, warn: (text: string) => void = () => undefined): Promise<SavedLogin> {
    return this.save(checkProfileName(name), await readStorageState(file, warn));
  }

  /** The site itself is not signed out of. */
  async delete(name: string): Promise<void> {
    if (!(await this.profiles.delete(checkProfileName(name))))
      throw new NotFoundError(`There is no saved login "${name}".`);
  }

  private async save(name: string, login: Login): Promise<SavedLogin> {
    const saved = { cookies: login.cookies.length, origins: Object.keys(login.local).length };
    if (saved.cookies + saved.origins === 0)
      throw new UsageError("Nothing was saved, since there is no cookie and no web storage to save.");
    await this.profiles.save(name, login);
    return saved;
  }
}
