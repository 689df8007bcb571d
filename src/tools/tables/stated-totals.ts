// How many rows a page says that its list has. It goes by the numbers alone, so the page's language does not matter.

/** How far the reading has come. */
export interface Place {
  /** The rows so far, and how many of them this page has. */
  rows: number;
  onPage: number;
  pages: number;
}

export interface Statement {
  text: string;
  /** Of all the rows, or of all the pages. */
  total: number;
  of: "rows" | "pages";
  /** The number of this page's last row, or of this page. */
  reached: number;
}

const MAX_HINT = 60;
const MAX_HINTS = 2;
/** With spaces between thousands, and without, since a space may also stand between two numbers. */
const INTEGERS = [
  /(?<![\d.,]|\d[-/:]\d+[-/:])(?:\d{1,3}(?:[.,'’ ]\d{3})+|\d+)(?![.,:]?\d|[-/]\d+[-/]\d)/g,
  /(?<![\d.,]|\d[-/:]\d+[-/:])(?:\d{1,3}(?:[.,'’]\d{3})+|\d+)(?![.,:]?\d|[-/]\d+[-/]\d)/g,
];

/** As in "1–7 March 2027". A list that has just so many rows is then checked by a hint. */
const mayBeYear = (value: number) => Math.abs(value - new Date().getFullYear()) <= 10;

/**
 * Each reading of a text's whole numbers. One that only spaces part from the one before it is a link of a pager, and one
 * after a comma counts something else.
 */
function integersIn(text: string): { value: number; isLinked: boolean }[][] {
  const plain = text.normalize("NFKC");
  return INTEGERS.map((pattern) =>
    [...plain.matchAll(pattern)].map(({ 0: digits, index }) => ({
      value: Number(digits.replace(/\D/g, "")),
      isLinked: !/\d[\s|·]*$|[,;|·]\s+$/.test(plain.slice(0, index)),
    })),
  );
}

/** As in "51–100 of 120", "120件中 51–100件", "100 of 120" after 100 rows, or "Page 2 of 3" on the second page. */
export function statementIn(texts: readonly string[], { rows, onPage, pages }: Place): Statement | undefined {
  const readings = texts.flatMap((text) => integersIn(text).map((numbers) => ({ text, numbers })));
  for (const { text, numbers } of readings)
    for (const [at, last] of numbers.entries()) {
      const [outer, first, after] = [numbers[at - 2], numbers[at - 1], numbers[at + 1]];
      const total = after?.isLinked ? after : numbers.length === 3 ? outer : undefined;
      const span = first && last.isLinked ? last.value - first.value + 1 : NaN;
      if (total && mayBeYear(total.value) && pages === 1 && total.value !== rows) continue;
      if (total && total.value >= last.value && (span === onPage || (span === rows && first?.value === 1)))
        return { text, total: total.value, of: "rows", reached: last.value };
    }
  for (const { text, numbers } of readings) {
    const [one, total, third] = numbers;
    if (!one || !total?.isLinked || third || total.value < one.value || /\d\s*\p{Pd}\s*\d/u.test(text)) continue;
    if (one.value === rows && rows > pages) return { text, total: total.value, of: "rows", reached: rows };
    if (one.value === pages && pages > 1) return { text, total: total.value, of: "pages", reached: pages };
  }
  return undefined;
}

/** Short texts whose numbers may count the list, as "120 invoices" and "Page 1 of 3" do, but may as well not. */
export function hintsIn(texts: readonly string[], { rows, pages }: Place): { agreeing?: string; others: string[] } {
  const short = texts
    .filter((text) => text.length <= MAX_HINT && /\p{L}/u.test(text))
    .map((text) => ({ text, values: (integersIn(text)[0] ?? []).map(({ value }) => value) }));
  const isMore = ([one = 0, two, third]: number[]) =>
    two === undefined ? one > rows : one <= two && (third === undefined ? two > pages : third > Math.max(two, rows));
  return {
    agreeing: short.find(({ values }) => values.length === 1 && values[0] === rows)?.text,
    others: short.flatMap(({ text, values }) => (isMore(values) ? text : [])).slice(0, MAX_HINTS),
  };
}
