import { UsageError } from "../loop/errors.js";
import type { Login } from "../store/profiles.js";
import type { CdpConnection, CdpSession } from "./cdp-connection.js";
import { Changes, within } from "./changes.js";
import { BrowserError, unlessGone } from "./errors.js";
import { startChromium } from "./launch.js";
import { learnPasswords } from "./request-fields.js";
import { identify } from "./request-identity.js";
import { Keyring } from "./secrets/keyring.js";
import { scrubLogin } from "./secrets/scrubbing.js";

/** A window that is closed takes its pages with it, so they are read this often. */
const READ_INTERVAL_MS = 400;
const READ_PAGE = `({
  origin: location.origin,
  items: Object.entries(localStorage),
  passwords: [...document.querySelectorAll("[type=password]")].map((field) => field.value),
})`;

interface PageReading {
  origin: string;
  items: [string, string][];
  passwords: string[];
}

/** Opens a browser for a person. `login` resolves when they have closed it, or after `finish`. */
export async function signInWindow(
  url: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<{ login: Promise<Login>; finish: () => void }> {
  const chromium = await startChromium({ headless: false }, env).catch((error: unknown) => {
    if (!(error instanceof BrowserError)) throw error;
    const cause =
      process.platform === "linux" && !env.DISPLAY && !env.WAYLAND_DISPLAY
        ? "This machine has no display."
        : error.message;
    throw new UsageError(
      `No window could be opened. ${cause} Sign in on another, or give --import a Playwright storage state.`,
    );
  });
  const { connection } = chromium;
  const changes = new Changes();
  const pages = new Set<CdpSession>();
  const keyring = new Keyring();
  let finished = false;
  const finish = () => {
    finished = true;
    changes.notify();
  };
  connection.root.onClose(finish);
  connection.root.on("Target.attachedToTarget", ({ sessionId }) => {
    const page = connection.session(sessionId);
    pages.add(page);
    page.onClose(() => pages.delete(page) && pages.size === 0 && finish());
  });
  // A site may keep the password itself in its storage, and that must not be saved.
  connection.root.on("Fetch.requestPaused", (event) => {
    void learnPasswords(identify(event), keyring).then(() =>
      unlessGone(connection.root.send("Fetch.continueRequest", { requestId: event.requestId })),
    );
  });
  const watch = async () => {
    const login: Login = { cookies: [], local: {} };
    await connection.root.send("Fetch.enable", {
      patterns: (["Document", "XHR", "Fetch"] as const).map((resourceType) => ({ resourceType })),
    });
    await connection.root.send("Target.setAutoAttach", {
      autoAttach: true,
      waitForDebuggerOnStart: false,
      flatten: true,
      filter: [{ type: "page" }],
    });
    await connection.root.send("Target.createTarget", { url: url ?? "about:blank", newWindow: true });
    for (let last = false; !last;) {
      last = await changes.until(() => finished, READ_INTERVAL_MS);
      await read(connection, pages, login, keyring);
    }
    return scrubLogin(login, keyring.redactor);
  };
  return { login: watch().finally(() => chromium.kill()), finish };
}

async function read({ root }: CdpConnection, pages: Set<CdpSession>, login: Login, keyring: Keyring): Promise<void> {
  login.cookies = (await unlessGone(root.send("Storage.getCookies", {})))?.cookies ?? login.cookies;
  for (const page of pages) {
    const answer = await within(
      1000,
      unlessGone(page.send("Runtime.evaluate", { expression: READ_PAGE, returnByValue: true })),
    );
    const { origin = "", items = [], passwords = [] } = (answer?.result.value ?? {}) as Partial<PageReading>;
    for (const password of passwords) keyring.learn(password);
    if (/^https?:/.test(origin) && items.length > 0) login.local[origin] = items;
    else delete login.local[origin];
  }
}
