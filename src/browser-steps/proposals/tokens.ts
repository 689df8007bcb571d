// Finds a page's tokens by observation: they are the hidden values that are new at each load.
import { scriptHeaders } from "../../browser/gate/script-headers.js";
import type { NamedValue } from "../../loop/requests.js";
import type { SecondTab } from "../receipts/second-tab.js";
import { headerSource } from "./parts.js";

/** A load may replace the token of a form that is still open, so call this only for a browser that will be given back. */
export async function tokensAt(address: string, second: SecondTab): Promise<string[]> {
  const { tab } = await second.tabs.active();
  let headers: NamedValue[] = [];
  tab.session.on("Network.requestWillBeSent", ({ request }) => headers.push(...scriptHeaders(request.headers)));
  const load = async () => {
    headers = [];
    await second.load(address);
    const inHeaders = headers.map(({ name, value }) => ({ name: headerSource(name), value }));
    return [...(await tab.frames.main.call("unshownValues")), ...inHeaders];
  };
  const [first, next] = [await load(), await load()];
  const isNew = (name: string) => {
    const [before = [], after = []] = [first, next].map((all) => all.filter((each) => each.name === name));
    return after.length > 0 && before.every(({ value }) => after.every((each) => each.value !== value));
  };
  return [...new Set(first.map(({ name }) => name))].filter(isNew);
}
