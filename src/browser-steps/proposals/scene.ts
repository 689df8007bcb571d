// What a page showed at one moment, as a proposal has it.
import { clip, comparable } from "../../base/text.js";
import { unlessChanged } from "../../browser/cdp/errors.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import { shownAddress } from "../../browser/gate/request-fields.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { countValues } from "../../browser/gate/request-keys.js";
import type { Box } from "../../browser/in-page/dom.js";
import type { PageField, PageLine, PageOverview } from "../../browser/in-page/overview.js";
import { inViewport, type Aimed } from "../../browser/page/aiming.js";
import type { Frame } from "../../browser/page/frame.js";
import type { NamedValue, Overview, Proposal, Table } from "../../loop/requests.js";
import type { TaskFiles } from "../../store/task-files.js";
import { within } from "../../system/change-notifier.js";

const MAX_LINE = 2000;
const FRAME_WAIT_MS = 3000;
const NOTHING: PageOverview = { record: [], fields: [], tables: [], lines: [] };

export type PageDetails = Pick<Proposal, "control" | "url" | "leadsTo" | "values" | "text" | "attachments">;

export interface Scene {
  details: PageDetails;
  page: PageOverview;
  /** Where the form may have come from, and the hidden values. They are not redacted, so they are never stored. */
  addresses: string[];
  unshown: NamedValue[];
  /** Where the control is in the viewport, and where its form is. */
  box?: Box;
  around?: Box;
}

export async function sceneOf(aimed: Aimed, tabs: TabGroup, files: TaskFiles): Promise<Scene> {
  const { frame, control, guarded, text } = aimed;
  const { tab } = await tabs.active();
  const seen = await frame?.call("formDetails");
  // The payee may stand in a frame of another site, or on the page around such a frame.
  const linesOf = (other: Frame) => within(FRAME_WAIT_MS, unlessChanged(other.call("pageLines")));
  const others = frame ? tab.frames.known.filter((each) => each !== frame) : [];
  const outside = (await Promise.all(others.map(linesOf))).flatMap((lines) => lines ?? []);
  const { redact, redactor } = tabs.keyring;
  const address = (url: string) => redact(/^https?:/.test(url) ? shownAddress(new URL(url)) + new URL(url).hash : url);
  const redacted = <T extends NamedValue>(each: T): T => ({
    ...each,
    name: redactor.redact(each.name),
    value: redactor.redactValue(each.value),
  });
  const cells = (row: string[]) => row.map((cell) => clip(redactor.redactValue(cell), MAX_LINE));
  const { record, fields, tables, lines } = seen?.overview ?? NOTHING;
  const names = [...new Set([...(seen?.files ?? []), ...tab.attached])].sort();
  const place = async (box: Box | undefined) => frame && box && (await inViewport(frame, box));
  return {
    details: {
      control: redact(guarded ?? control) || undefined,
      url: address(seen?.url ?? tab.url()),
      leadsTo: seen?.leadsTo && `${seen.leadsTo.method} ${address(seen.leadsTo.url)}`,
      values: (seen?.values ?? []).map(redacted),
      text: redact(seen?.text ?? text),
      attachments: names.map((name) => {
        const { bytes = 0, sha256 = "" } = files.find(name) ?? {};
        return { name: redact(name), bytes, sha256 };
      }),
    },
    page: {
      record: record.map(redacted),
      fields: fields.map(redacted),
      tables: tables.map((table) => ({ ...table, columns: cells(table.columns), rows: table.rows.map(cells) })),
      lines: redactLines([...lines, ...outside], tabs),
    },
    addresses: [tab.url(), tab.activity.lastFragment ?? []].flat(),
    unshown: seen?.unshown ?? [],
    box: await place(seen?.box),
    around: await place(seen?.around),
  };
}

export function redactLines(lines: PageLine[], { keyring }: TabGroup): PageLine[] {
  return lines.map((line) => ({ ...line, text: clip(keyring.redact(line.text), MAX_LINE) }));
}

/**
 * Undefined if the page shows nothing.
 * @param typed the values that the task has entered. A page that the site has drawn anew no longer knows them.
 */
export function overviewOf({ page }: Scene, typed: string[], request?: RequestIdentity): Overview | undefined {
  const { record, fields, tables, lines } = page;
  if (record.length + fields.length + tables.length + lines.length === 0) return undefined;
  const known = new Set(typed.map(comparable).filter(Boolean));
  const isEntered = ({ entered, value }: PageField) => entered || known.has(comparable(value));
  const plain = ({ name, value }: NamedValue) => ({ name, value });
  return {
    record,
    entered: fields.filter(isEntered).map((field) => ({ ...plain(field), ...(request && sentAs(field, request)) })),
    filled: fields.filter((field) => !isEntered(field)).map(plain),
    tables: tables.map((table) => ({ ...table, ...enteredIn(table, known) })),
    lines: [...new Set([...lines.filter(({ isOwn }) => isOwn), ...lines].map(({ text }) => text))],
  };
}

function enteredIn({ rows }: Table, known: Set<string>): Pick<Table, "hasEntered"> | undefined {
  return rows.flat().some((cell) => known.has(comparable(cell))) ? { hasEntered: true } : undefined;
}

export const isHeld = ({ typedAs = "", value }: PageField, request: RequestIdentity): boolean =>
  countValues(request, [{ name: typedAs, value }], new Set()) > 0;

/** A field may rewrite itself after the page was read, as it loses the focus. */
function sentAs(field: PageField, request: RequestIdentity): { sentAs: string } | undefined {
  const sent = request.fields.filter(({ name }) => field.typedAs && name.replace(/^.*\./, "") === field.typedAs);
  const isSecret = /\{\{|••/.test(field.value);
  return sent.length === 1 && sent[0] && !isSecret && !isHeld(field, request) ? { sentAs: sent[0].value } : undefined;
}
