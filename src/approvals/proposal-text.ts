import { sheetWords } from "../loop/approval.js";
import { clip, count, oneLine, sizeOf } from "../base/text.js";
import type { Difference, NamedValue, Overview, Proposal, SheetToApprove, Table } from "../loop/requests.js";

/** A summary is short, because it travels in the workflow's memo. */
const LIMITS = { value: 300, values: 30, lines: 12, text: 800 };
const NO_LIMITS = { value: Infinity, values: Infinity, lines: Infinity, text: Infinity };
/** A longer request is left out of a summary, unless the page may not show what it holds. */
const FEW_FIELDS = 8;

/** A proposal as text. Each text from the page is kept to one line, so that it cannot imitate a line of Perdure's. */
export function proposalText(proposal: Proposal, { whole = false } = {}): string {
  const { reason, action, url, leadsTo, request, headers = [], overview, differences, values, text } = proposal;
  const writer = new Writer(whole ? NO_LIMITS : LIMITS);
  const files = proposal.attachments.map(({ name, bytes }) => ({ name, value: sizeOf(bytes) }));
  const fields = request?.fields ?? [];
  const isFolded = !whole && overview && !overview.readRequest && fields.length > FEW_FIELDS;
  const changes = () => writer.items("What has changed", differences ?? [], (each) => writer.difference(each));
  const heading = () => [oneLine(reason), ...writer.line("Action", action), ...writer.line("Page", url)];
  const lines =
    differences && !whole
      ? [...changes(), ...heading(), "All else is as it was approved. The show command prints all of it."]
      : [
          ...changes(),
          ...(proposal.sheet ? writer.sheet(proposal.sheet) : []),
          ...(overview ? writer.overview(overview) : []),
          ...writer.list("Attached", files),
          ...heading(),
          ...writer.line("Leads to", leadsTo),
          ...(isFolded
            ? [`It would send ${count(fields.length, "field")}, which the show command prints.`]
            : [...writer.list("It would send", fields), ...writer.list("With the headers", headers)]),
          ...(overview ? [] : [...writer.list("Values on the page", values), ...writer.line("Text around it", text)]),
        ];
  return [...lines, ...(writer.hasCut ? ["This is cut short. The show command prints all of it."] : [])].join("\n");
}

class Writer {
  hasCut = false;

  constructor(private readonly limits: typeof LIMITS) {}

  overview({ record, entered, filled, tables, lines }: Overview): string[] {
    const withSent = ({ sentAs, ...field }: Overview["entered"][number]) =>
      this.field(field) + (sentAs === undefined ? "" : `, which is sent as ${this.value(sentAs)}`);
    const written = tables.flatMap((table) => this.table(table));
    return [
      ...this.list("The record", record),
      ...this.items("Entered", entered, withSent),
      ...(record.length + entered.length > 0
        ? [...written, ...this.list("Also in the form", filled)]
        : [...this.list("In the form", filled), ...written]),
      ...this.items("On the page", lines, (line) => this.short(oneLine(line)), this.limits.lines),
    ];
  }

  sheet(sheet: SheetToApprove): string[] {
    const rows = sheet.rows.map(({ row, cells }) => [`${row}`, ...cells]);
    return [
      `This approves ${this.short(oneLine(sheetWords(sheet)), this.limits.text)}.`,
      ...this.table({ columns: ["Row", ...sheet.columns], rows }),
      ...this.line("Worked out by the site, and not compared", sheet.computed.join(", ")),
      ...this.line("Not shown by the page, so a row that differs in these is asked about", sheet.unchecked.join(", ")),
      `Row ${sheet.rows[0]?.row} would send this. A row that sends anything but its own values in the same way is asked about.`,
    ];
  }

  line(label: string, content: string | undefined): string[] {
    return content ? [`${label}: ${this.short(oneLine(content), this.limits.text)}`] : [];
  }

  list(label: string, items: NamedValue[]): string[] {
    return this.items(label, items, (item) => this.field(item));
  }

  items<T>(label: string, items: T[], write: (item: T) => string, limit = this.limits.values): string[] {
    this.hasCut ||= items.length > limit;
    return items.length > 0 ? [`${label}:`, ...items.slice(0, limit).map((item) => `  ${write(item)}`)] : [];
  }

  difference({ name, was, now }: Difference): string {
    const [before, after] = [was, now].map((value) => (value === undefined ? "(nothing)" : this.value(value)));
    return `${this.named(name)}${before} → ${after}`;
  }

  private table({ columns, rows }: Table): string[] {
    const cells = (row: string[]) => this.short(row.map(oneLine).join(" | "));
    return this.items(`Table (${cells(columns)})`, rows, cells, this.limits.lines);
  }

  private field({ name, value }: NamedValue): string {
    return this.named(name) + this.value(value);
  }

  private named(name: string): string {
    return name ? `${this.short(oneLine(name))}: ` : "";
  }

  private value(value: string): string {
    return this.short(value === oneLine(value) && value !== "" ? value : JSON.stringify(value));
  }

  private short(text: string, limit = this.limits.value): string {
    this.hasCut ||= text.length > limit;
    return clip(text, limit);
  }
}
