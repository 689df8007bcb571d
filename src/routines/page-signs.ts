import { callsIn, UNNAMED_CALL } from "../base/pattern-writing.js";
import { oneLine } from "../base/text.js";
import { unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { inEachFrame, textsOf } from "../browser/page/page-reading.js";
import { UNSEEN_ACTION } from "../loop/journal/writes.js";
import type { Locator } from "../loop/routine.js";
import { placeOf, sourceOf, type Inputs } from "./patterns.js";

/** What a routine checks on a page, with every secret taken out. */
export interface Signs {
  url: string;
  lines: string[];
  notices: { text: string; alarm: boolean; heading: boolean }[];
}

export async function signsOf(tabs: TabGroup): Promise<Signs> {
  const { tab } = await tabs.active();
  const { redact } = tabs.keyring;
  const reading = () => Promise.all([textsOf(tab.frames), tab.frames.main.call("notices")]);
  const [texts, notices = []] = (tab.dialog ? undefined : await unlessChanged(reading())) ?? [];
  return {
    url: redact(tab.url()),
    lines: redact(texts?.values.join("\n") ?? "")
      .split("\n")
      .map(oneLine)
      .filter(Boolean),
    notices: notices.map((notice) => ({ ...notice, text: redact(notice.text) })),
  };
}

/**
 * The write requests that began after the time `since`. `path` is `barePath` followed by the names of the request's
 * calls. A form's operation is left out: it may hold a row's own values, and the step names the button anyway.
 */
export function writesSince(
  { gate }: TabGroup,
  since: number,
): { method: string; origin: string; path: string; barePath: string; taken: boolean; refused: boolean }[] {
  return [...gate.endedSince(since), ...gate.openSince(since)].flatMap(
    ({ shown: { method, url, operation }, ending, status }) => {
      if (method === UNSEEN_ACTION || ending?.cancelled) return [];
      const { origin, path } = placeOf(url.replace(/;….*/, ""));
      const calls = callsIn(operation)
        .filter((call) => call !== UNNAMED_CALL)
        .join(",");
      return {
        method,
        origin,
        path: calls ? `${path} (${calls})` : path,
        barePath: path,
        taken: ending?.outcome === "answered" && !ending.refused && (status ?? 0) < 400,
        refused: (status ?? 0) >= 400 || ending?.refused === true || ending?.outcome === "blocked",
      };
    },
  );
}

/** The refs of the controls that fit, in any frame. Undefined while the page cannot be read. */
export async function refsOf(
  tab: CDPTab,
  { role, name, within, beside }: Locator,
  inputs: Inputs,
): Promise<string[] | undefined> {
  const source = (pattern: string) => sourceOf(pattern, inputs);
  const sources = { role, name: source(name), within: within && source(within), beside: beside?.map(source) };
  return (await unlessChanged(inEachFrame(tab.frames, (frame) => frame.call("locate", sources))))?.values.flat();
}
