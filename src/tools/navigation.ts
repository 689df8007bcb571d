import { clip } from "../base/text.js";
import { PageError } from "../browser/cdp/errors.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import type { ActionContext, Handler } from "./handler.js";
import { tabTool, urlArgument } from "./tool.js";

export const browserNavigate = tabTool({
  name: "browser_navigate",
  description: 'Open an http or https URL, or go "back", go "forward" or "reload".',
  effect: "input",
  shape: () => ({ url: urlArgument }),
  toAction: ({ url }) => ({ type: "goto", url }),
});

export const goto: Handler<"goto"> = async ({ url }, context) => {
  const { tab } = context;
  const subject = (address: string) => ({ control: `the address ${clip(address, 200)}`, text: address });
  if (url === "reload") {
    await context.perform(subject(tab.url()), () => tab.send("Page.reload"), { opens: "" });
  } else if (url === "back" || url === "forward") {
    const { currentIndex, entries } = await tab.send("Page.getNavigationHistory");
    const entry = entries[currentIndex + (url === "back" ? -1 : 1)];
    if (!entry || entry.url === "about:blank") throw new PageError(`There is no page to go ${url} to.`);
    await context.perform(subject(entry.url), () => tab.send("Page.navigateToHistoryEntry", { entryId: entry.id }), {
      opens: "",
    });
  } else {
    const address = webAddress(url, tab.url());
    await context.perform(subject(address), () => open(address, context), { opens: address });
  }
  if (tab.dialog) return "The page has opened a dialog, which must be answered first.";
  if (tab.unreachable) throw new PageError(`${tab.url()} could not be opened: ${tab.loadError}.`);
  return `Now at ${clip(tab.url(), 300)}.`;
};

export const url: Handler<"url"> = async (_, { tab }) => clip(tab.url(), 8000);

/** Starts loading `url`. If that fails, the error gives the underlying reason. */
export async function open(
  url: string,
  context: Pick<ActionContext, "tab" | "tabs" | "connectionFailure">,
): Promise<void> {
  const since = performance.now();
  try {
    await context.tab.goto(url);
  } catch (error) {
    const reason =
      error instanceof PageError &&
      (context.tabs.networkPolicy.pageRefusedSince(since) ?? context.connectionFailure(url));
    throw reason ? new PageError(`${url} could not be opened: ${reason}.`) : error;
  }
}

function webAddress(given: string, current: string): string {
  const text = given.trim();
  if (placeholdersIn(text).length > 0)
    throw new PageError("A secret can be typed into a field, and never put in an address.");
  const bareHost = /^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)|^localhost(:\d+)?(\/|$)/.test(text);
  const scheme = /^(localhost|127\.)/.test(text) ? "http" : "https";
  const base = /^[/?#]/.test(text) ? current : undefined;
  const whole = bareHost ? `${scheme}://${text}` : text;
  const url = URL.parse(whole, base);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.href;
  throw new PageError(`${JSON.stringify(clip(given, 100))} is refused: only http and https addresses can be opened.`);
}
