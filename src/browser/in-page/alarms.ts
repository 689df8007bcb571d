// Whether a text is marked or coloured as an error, in any language.
import { parentOf, ROWS } from "./dom.js";
import { ALARMS } from "./signs.js";

/** So many rows must alternate in colour for that to be a pattern. */
const STRIPES = 6;
/** By how much of 255 a colour must lean to its hue: as the colour of text, and as a background. */
const MARGIN = { text: 40, background: 12 };

type Hue = "red" | "amber" | "green";

/** @param warns amber counts too. In a list it only means that something is pending. */
export function isAlarming(holder: Element, warns: boolean): boolean {
  const hues = [hueOf(getComputedStyle(holder).color, MARGIN.text)];
  for (let [box, level]: [Element | null, number] = [holder, 0]; box && level < 3; box = parentOf(box), level++) {
    const hue = hueOf(getComputedStyle(box).backgroundColor, MARGIN.background);
    if (hue && !isStripe(box)) hues.push(hue);
  }
  if (hues.includes("red") || (warns && hues.includes("amber"))) return true;
  // Some kits give their messages of success the role of an alert too.
  return !hues.includes("green") && holder.closest(`${ALARMS}, [role=alertdialog], [aria-live=assertive]`) !== null;
}

/** A row that is red behind all its cells is marked, whatever they hold. */
export function isMarkedRow(row: Element): boolean {
  return hueOf(getComputedStyle(row).backgroundColor, MARGIN.background) === "red" && !isStripe(row);
}

function hueOf(colour: string, margin: number): Hue | undefined {
  const parts = colour.startsWith("rgb") ? (colour.match(/[\d.]+/g) ?? []) : [];
  const [red = 0, green = 0, blue = 0, alpha = 1] = parts.map(Number);
  const lead = red - Math.max(green, blue);
  if (alpha === 0) return undefined;
  if (lead >= margin && Math.abs(green - blue) < lead) return "red";
  if (red >= green && green - blue >= margin + 10) return "amber";
  return green - red >= margin && green > blue ? "green" : undefined;
}

/** Whether a row has its colour from its place: the next is marked up the same, or every second of many has it. */
function isStripe(box: Element): boolean {
  const row = box.closest(ROWS);
  if (!row || (box !== row && box.parentElement !== row)) return false;
  const rows = [...(row.parentElement?.children ?? [])];
  const [at, column] = [rows.indexOf(row), [...row.children].indexOf(box)];
  const partOf = (each: Element) => each.children[column] ?? each;
  const isColoured = (each: Element) =>
    getComputedStyle(partOf(each)).backgroundColor === getComputedStyle(box).backgroundColor;
  const markupOf = (each: Element) =>
    [each, partOf(each)]
      .flatMap(({ attributes }) => [...attributes].map(({ name, value }) => (name === "id" ? "" : `${name}=${value}`)))
      .join(" ");
  const near = rows.slice(Math.max(0, at - STRIPES), at + STRIPES);
  const alternates = near.every((each) => isColoured(each) === ((rows.indexOf(each) - at) % 2 === 0));
  const isTwin = (each: Element | undefined) => each && !isColoured(each) && markupOf(each) === markupOf(row);
  return Boolean(isTwin(rows[at - 1]) || isTwin(rows[at + 1])) || (alternates && near.length >= STRIPES);
}
