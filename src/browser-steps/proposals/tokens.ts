// Finds a page's tokens by observation: they are the hidden values that are new at each load.
import { ignoreErrors } from "../../base/ignore-errors.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import { scriptHeaders } from "../../browser/gate/script-headers.js";
import type { NamedValue } from "../../loop/requests.js";
import { headerSource } from "./parts.js";

export interface TokenSearch {
  /** The hidden fields and headers whose values a request holds. */
  names: string[];
  /** The form's page, and then the HTML that a script had loaded into that page. */
  addresses: string[];
}

interface SpareTab {
  tabs: TabGroup;
  load(address: string): Promise<unknown>;
}

/** A load may replace the token of a form that is still open, so call this only for a browser that will be given back. */
export async function findTokens({ names, addresses }: TokenSearch, spare: SpareTab): Promise<string[]> {
  const { tab } = await spare.tabs.active();
  let headers: NamedValue[] = [];
  tab.session.on("Network.requestWillBeSent", ({ request }) => headers.push(...scriptHeaders(request.headers)));
  const load = async (address: string) => {
    headers = [];
    const unshown = await ignoreErrors(spare.load(address).then(() => tab.frames.main.call("unshownValues")));
    const inHeaders = headers.map(({ name, value }) => ({ name: headerSource(name), value }));
    return [...(unshown ?? []), ...inHeaders].filter(({ name }) => names.includes(name));
  };
  const tokens = new Set<string>();
  for (const address of addresses) {
    const first = await load(address);
    const next = first.length > 0 ? await load(address) : [];
    const isSame = (one: NamedValue) => first.some(({ name, value }) => name === one.name && value === one.value);
    const kept = new Set(next.filter(isSame).map(({ name }) => name));
    for (const { name } of next) if (!kept.has(name) && first.some((each) => each.name === name)) tokens.add(name);
  }
  return [...tokens];
}
