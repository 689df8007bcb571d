import { clip, oneLine } from "../../base/text.js";
import { controlLine, describe, detailLines, isControlRole, nameOf, roleOf } from "./aria.js";
import {
  childrenOf,
  isElement,
  isField,
  isForeignFrame,
  isFrame,
  isShown,
  isTag,
  isToggle,
  textOf,
  type Box,
} from "./dom.js";
import { intersection, intoFrame, overlaps } from "./geometry.js";
import { hintFor } from "./hints.js";
import { suspect } from "./hosts.js";
import { scrollMark } from "./out-of-view.js";
import { BREAK, CELL, leaf, render, runsOf, type Item, type Line } from "./outline.js";
import { elementOf, refOf } from "./refs.js";
import { tellTwinsApart, type ListedControl } from "./twins.js";

export interface SnapshotOptions {
  /** Leave out what is scrolled out of sight. */
  inView: boolean;
  interactive: boolean;
  ref?: string;
  depth: number;
  /** In characters. */
  limit: number;
  /** For a frame, the part of it that its parent shows. */
  view?: Box;
}

interface Snapshot {
  text: string;
  /** The cross-origin frames. Each frame's outline belongs under its line in `text`. */
  frames: { ref: string; view: Box | undefined }[];
}

const GROUP_ROLES = new Set(
  `alert alertdialog dialog form group radiogroup list menu menubar navigation search status table grid treegrid
   tablist tabpanel toolbar tree listbox`.split(/\s+/),
);
const ADDRESSED_GROUPS = new Set(["form", "dialog", "table", "grid", "treegrid", "listbox"]);
const CELL_ROLE = /^(cell|gridcell|columnheader|rowheader)$/;
const UNDRAWN = new Set(["script", "style", "template", "noscript", "head", "datalist"]);
const EVERYWHERE: Box = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const MAX_NESTING = 400;
/** A form with more buttons has one for each row, and they mean nothing without their rows. */
const MAX_FORM_BUTTONS = 6;

/** The page as an outline, one element a line, in the form that Playwright's snapshots have. */
export function snapshot(options: SnapshotOptions): Snapshot {
  // Nothing behind a modal dialog can be used.
  const modal = options.inView ? [...document.querySelectorAll("dialog:modal")].at(-1) : undefined;
  const root = options.ref ? elementOf(options.ref) : (modal ?? document.body ?? document.documentElement);
  const walker = new Walker(options);
  const items: Item[] = [];
  if (root) walker.visit(root, { view: walker.viewOf(root), pointer: false, muted: false, nesting: 0 }, items);
  tellTwinsApart(walker.controls);
  const { frames } = walker;
  const whole = render(items, 0, options).join("\n");
  if (whole.length <= options.limit && walker.budget > 0) return { text: whole, frames };
  const cut = whole.slice(0, whole.lastIndexOf("\n", options.limit));
  return { text: `${cut}\n(Cut short here. Use browser_find, or browser_snapshot with a ref, for the rest.)`, frames };
}

interface Context {
  /** The part of the element's own frame that can be seen. */
  view: Box;
  /** An ancestor has a pointer cursor, so this element's cursor does not show that it is clickable. */
  pointer: boolean;
  /** The text here is already given as some control's name. */
  muted: boolean;
  nesting: number;
}

class Walker {
  budget: number;
  readonly controls: ListedControl[] = [];
  readonly frames: Snapshot["frames"] = [];

  constructor(private readonly options: SnapshotOptions) {
    this.budget = options.limit;
  }

  viewOf(element: Element): Box {
    const { innerWidth = 0, innerHeight = 0 } = element.ownerDocument.defaultView ?? {};
    if (!this.options.inView) return EVERYWHERE;
    const shown = (element.ownerDocument === document && this.options.view) || EVERYWHERE;
    return intersection({ left: 0, top: 0, right: innerWidth, bottom: innerHeight }, shown);
  }

  visit(element: Element, outer: Context, items: Item[]): void {
    if (this.budget <= 0 || UNDRAWN.has(element.localName) || outer.nesting > MAX_NESTING) return;
    const box = element.getBoundingClientRect();
    // Rows come in thousands, and do not hold things that are drawn elsewhere.
    if ((isTag(element, "tr") || isTag(element, "li")) && box.height > 0 && !overlaps(box, outer.view)) return;
    const style = getComputedStyle(element);
    if (style.display !== "contents" && !element.checkVisibility() && !(isToggle(element) && isShown(element))) return;
    const view = style.position === "fixed" || style.position === "absolute" ? this.viewOf(element) : outer.view;
    const face =
      (isToggle(element) && (box.width < 2 || box.right < 0) && element.labels?.[0]?.getBoundingClientRect()) || box;
    const seen = overlaps(face, view) && isShown(element);
    if (seen || style.display === "contents") suspect(element, box);
    const labelling = isTag(element, "label") && element.control !== null && isShown(element.control);
    const inner: Context = {
      view: isFrame(element) ? this.frameView(element) : this.clipped(element, style, box, view),
      pointer: style.cursor === "pointer",
      muted: outer.muted || labelling || element.localName === "legend",
      nesting: outer.nesting + 1,
    };
    const children = (context = inner, into: Item[] = []): Item[] => {
      for (const child of childrenOf(element)) {
        if (isElement(child)) this.visit(child, context, into);
        else if (!context.muted && style.visibility === "visible") this.addText(child, context.view, style, into);
      }
      return into;
    };
    const add = (line: string, under: Item[] = []): Line => {
      const item = { line, children: under };
      this.budget -= line.length;
      items.push(item);
      return item;
    };

    const role = isLayout(element) ? "generic" : roleOf(element);
    const clickable =
      !labelling && ((inner.pointer && !outer.pointer) || element.hasAttribute("onclick") || isFileLabel(element));
    const scrolls = seen && !isField(element) ? scrollMark(element, style) : "";
    if (isField(element) || (isControlRole(role) && role !== "listbox")) {
      if (!seen) return;
      const label = describe(element);
      // A bare number, such as a count on an icon, does not count as a name.
      const hint = !isField(element) && !/"[^]*\p{L}/u.test(label) ? hintFor(element, label) : "";
      const line = controlLine(element, label + hint, refOf(element, label));
      const under = isField(element) ? detailLines(element).map(leaf) : children({ ...inner, muted: true });
      this.controls.push({ element, label, item: add(line, under) });
    } else if (role === "row") {
      const under = children();
      const cells = runsOf(under).split(CELL).slice(0, -1).map(oneLine);
      const text = clip(cells.join(" | ") || oneLine(runsOf(under)), 600);
      const elements = under.filter((item) => typeof item !== "string");
      const ref = clickable ? pointerMark(element) : "";
      if (/[^ |]/.test(text) || elements.length > 0)
        add(`row${quoted(/[^ |]/.test(text) ? text : "")}${ref}`, elements);
    } else if (role === "heading" || role === "img") {
      const name = seen ? nameOf(element) : "";
      const level = /^h(\d)$/.exec(element.localName)?.[1];
      const marks = (level ? ` [level=${level}]` : "") + (clickable ? pointerMark(element) : "");
      const under = children({ ...inner, muted: true });
      if ((name && !outer.muted) || (seen && clickable)) add(`${role} ${JSON.stringify(name)}${marks}`, under);
      else items.push(...under);
    } else if (isTag(element, "embed") || isTag(element, "object")) {
      const source = isTag(element, "embed") ? element.src : element.data;
      if (seen && source.startsWith("http")) add(`embed [url=${JSON.stringify(clip(source, 300))}]`);
    } else if (isFrame(element)) {
      if (seen) add(`iframe${quoted(nameOf(element))}${this.frameMark(element, box, view)}`, children());
    } else if (clickable && seen && element !== document.body) {
      const under = children({ ...inner, muted: false });
      const blank = under.every((item) => typeof item === "string" && !item.trim());
      const hint = blank ? hintFor(element) : "";
      // A grid whose every cell can be clicked must still fit, and a cell that only wraps a control adds nothing.
      if (!CELL_ROLE.test(role)) add(`generic${hint}${pointerMark(element)}`, under);
      else if (blank || runsOf(under).trim()) add(`cell${hint} [ref=${refOf(element)}]`, under);
      else items.push(...under);
    } else if (GROUP_ROLES.has(role) || scrolls) {
      const under = children();
      if (!under.some((item) => typeof item !== "string" || item.trim())) return;
      if (isTag(element, "form")) under.push(...this.buttonsOutOfView(element));
      if (role === "group" && !scrolls && !nameOf(element)) return void items.push(BREAK, ...under, BREAK);
      const partly = isTag(element, "table") && (box.top < view.top || box.bottom > view.bottom);
      const marks = (element.matches(":modal") ? " [modal]" : "") + (partly ? ` [rows=${element.rows.length}]` : "");
      const ref = scrolls || ADDRESSED_GROUPS.has(role) ? ` [ref=${refOf(element)}]` : "";
      add((GROUP_ROLES.has(role) ? role + quoted(nameOf(element)) : "generic") + marks + scrolls + ref, under);
    } else {
      const cell = CELL_ROLE.test(role);
      const block = !cell && (element.localName === "br" || !/^(inline|contents)/.test(style.display));
      if (block) items.push(BREAK);
      const start = items.length;
      children(inner, items);
      // A heading that sorts its column has a line of its own, and still names the column in its row.
      if (role === "columnheader" && seen && !runsOf(items.slice(start)).trim()) items.push(oneLine(textOf(element)));
      if (block || cell) items.push(cell ? CELL : BREAK);
    }
  }

  private addText(node: Node, view: Box, style: CSSStyleDeclaration, items: Item[]): void {
    if (node.nodeType !== Node.TEXT_NODE) return;
    const spaces = style.whiteSpace.startsWith("pre") ? /[^\S\n]+/g : /\s+/g;
    const text = (node.nodeValue ?? "").slice(0, this.options.limit).replace(spaces, " ");
    if (text.trim()) {
      const range = document.createRange();
      range.selectNodeContents(node);
      if (!overlaps(range.getBoundingClientRect(), view)) return;
      if (!this.options.interactive) this.budget -= Math.min(text.length, 2000);
    }
    items.push(text);
  }

  /** The button that sends a form is what the model needs next, and is often just below the view. */
  private buttonsOutOfView(form: HTMLFormElement): Item[] {
    const buttons = [...form.querySelectorAll("[type=submit], button:not([type])")].filter(isShown);
    const unseen = buttons.filter((button) => !this.controls.some(({ element }) => element === button));
    if (!this.options.inView || buttons.length > MAX_FORM_BUTTONS) return [];
    return unseen.map((button) => {
      const label = describe(button);
      return leaf(controlLine(button, `${label} [offscreen]`, refOf(button, label)));
    });
  }

  private frameMark(frame: Element, box: Box, view: Box): string {
    if (!isForeignFrame(frame) || box.right - box.left < 4 || box.bottom - box.top < 4) return "";
    const shown = intersection(box, view);
    const [from, to] = [intoFrame(frame, shown.left, shown.top), intoFrame(frame, shown.right, shown.bottom)];
    const inner = { left: from.x, top: from.y, right: to.x, bottom: to.y };
    this.frames.push({ ref: refOf(frame), view: this.options.inView ? inner : undefined });
    return ` [ref=${refOf(frame)}]`;
  }

  private frameView(frame: HTMLIFrameElement): Box {
    return frame.contentDocument?.body ? this.viewOf(frame.contentDocument.body) : EVERYWHERE;
  }

  private clipped(element: Element, style: CSSStyleDeclaration, box: Box, view: Box): Box {
    if (!this.options.inView || style.overflow === "visible" || isTag(element, "body")) return view;
    return intersection(box, view);
  }
}

const pointerMark = (element: Element): string => ` [ref=${refOf(element)}] [cursor=pointer]`;
const quoted = (name: string): string => name && ` ${JSON.stringify(name)}`;

/** A layout table, or a row of one, has no headers, and holds tables or (if it is nested) labelled fields. */
function isLayout(element: Element): boolean {
  const table = /^(table|tr)$/.test(element.localName) && !element.role ? element.closest("table") : null;
  const first = table?.rows[0];
  if (!table || !first || table.rows.length > 50 || first.querySelector(":scope > th")) return false;
  return table.querySelector(table.parentElement?.closest("table") ? "table, label" : "table") !== null;
}

/** A hidden file input is opened by its label, which is then the only thing to click. */
function isFileLabel(element: Element): boolean {
  return isTag(element, "label") && isTag(element.control, "input") && element.control.type === "file";
}
