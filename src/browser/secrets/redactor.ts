/** A shorter secret is hidden only in its own field. Hiding every "7" would garble the page and reveal it. */
const SHORTEST = 3;
/** A shorter secret matches only as a whole word, and only in its own letter case. */
const DISTINCTIVE = 6;
/** A longer secret is matched piece by piece, which keeps each pattern small. */
const PIECE = 48;
const SHORTEST_CUT = 4;

const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
const ESCAPES: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t" };

/** Our own markup in what the model reads. It is never redacted, even if a secret is the same word. */
const OWN_MARKUP = [
  String.raw`\{\{(?:secret|totp):\w+\}\}`,
  String.raw`\[(?:ref=e\d+|type=(?:password|date|time|file))\]`,
  String.raw`<\/?page_content>`,
  String.raw`(?<=^ *- )(?:textbox|button|link|text|heading|form|row|table|option|checkbox|combobox|dialog)(?=[ :]|$)`,
].join("|");

export interface Hidden {
  value: string;
  /** The text that replaces the value. */
  label: string;
  /** The value is a number that does not count inside a longer number. */
  wholeNumber?: boolean;
}

export interface Finding {
  start: number;
  end: number;
  label: string;
}

/** Finds secrets in text: as they are, in any letter case, escaped for a URL, HTML or JSON, and in base64 or hex. */
export class Redactor {
  private readonly sought: (Hidden & { patterns: RegExp[] })[];
  private readonly ours = new RegExp(OWN_MARKUP, "gm");

  constructor(private readonly hidden: readonly Hidden[]) {
    this.sought = hidden
      .filter(({ value }) => value.length >= SHORTEST)
      .map((each) => ({ ...each, patterns: patternsOf(each) }));
  }

  /** In order, and without overlaps. */
  find(text: string): Finding[] {
    const found = this.sought.flatMap(({ value, label, patterns }) => [
      ...patterns.flatMap((pattern) => spansOf(pattern, text)).map((span) => ({ ...span, label })),
      ...clippedSpans(value, text).map((span) => ({ ...span, label })),
    ]);
    const ours = found.length > 0 ? spansOf(this.ours, text) : [];
    const merged: Finding[] = [];
    let next = 0;
    for (const each of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
      while ((ours[next]?.end ?? Infinity) <= each.start) next++;
      const around = ours[next];
      if (around && around.start <= each.start && each.end <= around.end) continue;
      const last = merged.at(-1);
      if (last && each.start < last.end) last.end = Math.max(last.end, each.end);
      else merged.push(each);
    }
    return merged;
  }

  redact(text: string): string {
    let [redacted, from] = ["", 0];
    for (const { start, end, label } of this.find(text)) {
      redacted += text.slice(from, start) + label;
      from = end;
    }
    return redacted + text.slice(from);
  }

  /** Redacts the whole value of a field, where even the shortest secret can be recognised. */
  redactValue(value: string): string {
    return this.hidden.find((each) => each.value === value)?.label ?? this.redact(value);
  }

  /** For content that is too large or too binary to search as text. */
  occursIn(bytes: Buffer): boolean {
    return this.sought.some(
      ({ value, wholeNumber }) =>
        value.length >= DISTINCTIVE &&
        !wholeNumber &&
        [value, Buffer.from(value, "utf16le"), ...escapesOf(value), ...encodingsOf(value)].some((form) =>
          bytes.includes(form),
        ),
    );
  }
}

function spansOf(pattern: RegExp, text: string): { start: number; end: number }[] {
  return [...text.matchAll(pattern)].map(({ index, 0: match }) => ({ start: index, end: index + match.length }));
}

function patternsOf({ value, wholeNumber }: Hidden): RegExp[] {
  if (value.length < DISTINCTIVE) {
    const word = String.raw`(?:(?<![\p{L}\p{N}]|\d[.,])|(?<=%[\dA-F]{2}))${spelling(value)}(?![\p{L}\p{N}]|[.,]\d)`;
    const coded = Buffer.from(value).toString("base64").replace(/=+$/, "");
    return [new RegExp(`${word}|(?<![\\w+/])${spelling(coded)}(?![\\w+/])`, "gu")];
  }
  const whole = wholeNumber
    ? [new RegExp(String.raw`(?:(?<!\d)|(?<=%[\dA-F]{2}))${spelling(value)}(?!\d)`, "gu")]
    : piecesOf(value).map(
        (piece) => new RegExp(spelling(piece, { spaced: true, thorough: value.length <= 2 * PIECE }), "giu"),
      );
  // The characters on either side of a run of base64 hold some of its bits.
  const edge = String.raw`[\w+/-]{0,2}`;
  const encoded = encodingsOf(value).map((piece) =>
    piece.replace(/[+/]/g, (sign) => (sign === "+" ? "(?:[+ -]|%(?:25)?2B)" : String.raw`(?:\\?/|_|%(?:25)?2F)`)),
  );
  return [...whole, new RegExp(`${edge}(?:${encoded.join("|")})${edge}={0,2}`, "gi")];
}

/** The pieces overlap, so that their findings merge into one. */
function piecesOf(text: string): string[] {
  const characters = [...text];
  const pieces = [characters.slice(-PIECE).join("")];
  for (let start = 0; start + PIECE < characters.length; start += PIECE - 1) {
    pieces.push(characters.slice(start, start + PIECE).join(""));
  }
  return pieces;
}

function escapesOf(value: string): string[] {
  return [...new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])];
}

/** Base64 depends on the secret's offset in the encoded text, so each form has three encodings. */
function encodingsOf(value: string): string[] {
  // A page's `btoa` takes each character as one byte.
  const forms = [...escapesOf(value).map((text) => Buffer.from(text)), Buffer.from(value, "latin1")];
  const base64 = forms.flatMap((form) =>
    [0, 1, 2].map((offset) => {
      const bytes = Buffer.concat([Buffer.alloc(offset), form]);
      return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
    }),
  );
  return [...new Set([...base64, Buffer.from(value).toString("hex")])];
}

/**
 * A pattern for `text` with each character in any of its forms. To avoid catastrophic backtracking, no text may match
 * in two ways, so a run of spaces or backslashes counts as one character and consumes the whole run.
 */
function spelling(text: string, { spaced = false, thorough = true } = {}): string {
  const runs = text.match(/\s+|\\+|[^]/gu) ?? [];
  const parts = runs.map((run, index) => {
    const forms = [...new Set([...run].flatMap((character) => formsOf(character, thorough)))].join("|");
    if (/\s/.test(run)) return `(?:${forms}){1,64}(?!\\s)`;
    if (run.startsWith("\\")) return `(?:${forms}){1,64}(?!\\\\)`;
    const gap = spaced && index > 0 ? String.raw`\s{0,3}` : "";
    return `${gap}(?:${forms})`;
  });
  return parts.join("");
}

/**
 * The patterns for one character, longest first, since an escape may begin with the character itself.
 * @param thorough include escapes for letters and digits, which hardly any encoder escapes
 */
function formsOf(character: string, thorough: boolean): string[] {
  const code = character.codePointAt(0) ?? 0;
  const literal = `\\u{${code.toString(16)}}`;
  const plain = /[a-z\d]/i.test(character);
  if (plain && !thorough) return [literal];
  const hex = (number: number, width: number) =>
    number
      .toString(16)
      .padStart(width, "0")
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  // A preceding run of backslashes has already consumed this escape's backslash.
  const slash = character === "\\" ? String.raw`(?<=\\)` : String.raw`\\{0,4}(?<=\\)`;
  const units = character.split("").map((unit) => `${slash}u${hex(unit.charCodeAt(0), 4)}`);
  const bytes = [...Buffer.from(character)].map((byte) => `%(?:25){0,2}${hex(byte, 2)}`);
  const forms = [bytes.join(""), `&(?:amp;)?#(?:0{0,3}${code}|[xX]0{0,3}${hex(code, 1)});`, units.join("")];
  if (plain) return [...forms, literal];
  if (code < 256) forms.push(`${slash}x${hex(code, 2)}`);
  // A form in a Western code page, and a page's `escape`, send one byte where UTF-8 has two.
  if (code >= 128 && code < 256) forms.push(`%(?:25){0,2}${hex(code, 2)}`);
  if (ENTITIES[character]) forms.push(`&(?:amp;)?${ENTITIES[character]};`);
  if (ESCAPES[character]) forms.push(slash + ESCAPES[character]);
  if (/\s/.test(character)) return [...forms, String.raw`[\s+]`];
  return [...forms, character === "\\" ? literal : String.raw`\\{0,4}` + literal];
}

/** Long texts are clipped before they come here, and the cut may fall inside a secret. */
function clippedSpans(value: string, text: string): { start: number; end: number }[] {
  const forms = escapesOf(value);
  return spansOf(/…/g, text).flatMap(({ start: end }) =>
    forms.flatMap((form) => {
      const tail = text.slice(Math.max(0, end - form.length), end);
      const head = form.slice(0, SHORTEST_CUT);
      for (let at = tail.indexOf(head); at >= 0 && head.length === SHORTEST_CUT; at = tail.indexOf(head, at + 1)) {
        if (form.startsWith(tail.slice(at))) return { start: end - tail.length + at, end };
      }
      return [];
    }),
  );
}
