import type { Protocol } from "devtools-protocol";
import { UsageError } from "../../base/errors.js";
import type { Login } from "../../store/profiles.js";
import { ChangeNotifier } from "../../system/change-notifier.js";
import { ATTACH_TO_PAGES, type CdpSession } from "../cdp/cdp-connection.js";
import { BrowserError, unlessGone } from "../cdp/errors.js";
import { learnPasswords } from "../gate/request-fields.js";
import { identify } from "../gate/request-identity.js";
import { startChromium, type ChromiumProcess } from "../launch/launch.js";
import { Keyring } from "../secrets/keyring.js";
import { scrubLogin } from "../secrets/scrubbing.js";

const READ_INTERVAL_MS = 400;
const READ_PASSWORDS = '[...document.querySelectorAll("[type=password]")].map((field) => field.value)';

/** A browser for a person to sign in with. Its state is lost on closing, so it is recorded as it changes. */
export class SignInWindow {
  private readonly changes = new ChangeNotifier();
  private readonly pages = new Set<CdpSession>();
  /** A site may keep the password itself in its storage, and that must not be saved. */
  private readonly keyring = new Keyring();
  private readonly local = new Map<string, Map<string, string>>();
  private readonly root: CdpSession;
  private cookies: Login["cookies"] = [];
  private finished = false;

  private constructor(private readonly chromium: ChromiumProcess) {
    this.root = chromium.connection.root;
  }

  static async open(env: NodeJS.ProcessEnv): Promise<SignInWindow> {
    try {
      return new SignInWindow(await startChromium({ headless: false }, env));
    } catch (error) {
      if (!(error instanceof BrowserError)) throw error;
      const noDisplay = process.platform === "linux" && !env.DISPLAY && !env.WAYLAND_DISPLAY;
      throw new UsageError(
        `No window could be opened. ${noDisplay ? "This machine has no display." : error.message} Sign in on another, or give --import a Playwright storage state.`,
      );
    }
  }

  readonly finish = (): void => {
    this.finished = true;
    this.changes.notify();
  };

  /** Resolves when the person has closed the window, or after `finish`. */
  async signIn(url = "about:blank"): Promise<Login> {
    const { root, keyring } = this;
    root.onClose(this.finish);
    root.on(
      "Target.attachedToTarget",
      ({ sessionId }) => void unlessGone(this.follow(root.connection.session(sessionId))),
    );
    root.on("Fetch.requestPaused", (event) => void unlessGone(this.pass(event)));
    try {
      await root.send("Fetch.enable", {
        patterns: (["Document", "XHR", "Fetch"] as const).map((resourceType) => ({ resourceType })),
      });
      await root.send("Target.setAutoAttach", ATTACH_TO_PAGES);
      await root.send("Target.createTarget", { url, newWindow: true });
      for (let last = false; !last;) {
        last = await this.changes.until(() => this.finished, READ_INTERVAL_MS);
        for (const page of this.pages) void unlessGone(this.readPasswords(page));
        await this.readCookies();
      }
    } finally {
      await this.chromium.kill();
    }
    const local = [...this.local].filter(([origin, items]) => /^https?:/.test(origin) && items.size > 0);
    return scrubLogin(
      { cookies: this.cookies, local: Object.fromEntries(local.map(([origin, items]) => [origin, [...items]])) },
      keyring.redactor,
    );
  }

  private async follow(page: CdpSession): Promise<void> {
    this.pages.add(page);
    page.onClose(() => this.pages.delete(page) && this.pages.size === 0 && this.finish());
    const itemsOf = ({ securityOrigin = "", isLocalStorage }: Protocol.DOMStorage.StorageId) => {
      const items = (isLocalStorage && this.local.get(securityOrigin)) || new Map<string, string>();
      if (isLocalStorage) this.local.set(securityOrigin, items);
      return items;
    };
    for (const event of ["DOMStorage.domStorageItemAdded", "DOMStorage.domStorageItemUpdated"] as const)
      page.on(event, ({ storageId, key, newValue }) => itemsOf(storageId).set(key, newValue));
    page.on("DOMStorage.domStorageItemRemoved", ({ storageId, key }) => itemsOf(storageId).delete(key));
    page.on("DOMStorage.domStorageItemsCleared", ({ storageId }) => itemsOf(storageId).clear());
    await Promise.all([page.send("DOMStorage.enable"), page.send("Runtime.runIfWaitingForDebugger")]);
  }

  private async pass(event: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    await Promise.all([this.readCookies(), identify(event).then((request) => learnPasswords(request, this.keyring))]);
    await this.root.send("Fetch.continueRequest", { requestId: event.requestId });
  }

  private async readPasswords(page: CdpSession): Promise<void> {
    const { result } = await page.send("Runtime.evaluate", { expression: READ_PASSWORDS, returnByValue: true });
    for (const password of (result.value ?? []) as string[]) this.keyring.learn(password);
  }

  /** A browser drops its session cookies when its last window closes, so vanished session cookies are kept. */
  private async readCookies(): Promise<void> {
    const { cookies = this.cookies } = (await unlessGone(this.root.send("Storage.getCookies", {}))) ?? {};
    const isKnown = ({ name, domain }: Protocol.Network.Cookie) =>
      cookies.some((each) => each.name === name && each.domain === domain);
    this.cookies = [...cookies, ...this.cookies.filter((cookie) => cookie.session && !isKnown(cookie))];
  }
}
