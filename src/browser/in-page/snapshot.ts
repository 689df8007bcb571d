import { clip, oneLine } from "../../loop/text.js";
import { controlLine, detailLines, isControlRole, nameOf, roleOf } from "./aria.js";
import { childrenOf, isElement, isField, isFrame, isShown, isTag, isToggle, type Box } from "./dom.js";
import { elementOf, refOf } from "./refs.js";

export interface SnapshotOptions {
  /** Leave out what is scrolled out of sight. */
  inView: boolean;
  interactive: boolean;
  ref?: string;
  depth: number;
  /** In characters. */
  limit: number;
}

/** A run of text, or an element with what is under it. */
type Item = string | { line: string; children: Item[] };

const GROUP_ROLES = new Set(
  `alert alertdialog dialog form group radiogroup list menu menubar navigation search status table grid treegrid
   tablist tabpanel toolbar tree listbox`.split(/\s+/),
);
const UNDRAWN = new Set(["script", "style", "template", "noscript", "head", "datalist"]);
const EVERYWHERE: Box = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
/** Ends a run of text, and separates the cells of a row. */
const BREAK = "\n";
const CELL = "\t";
const MAX_NESTING = 400;

/** The page as an outline, one element a line, in the form that Playwright's snapshots have. */
export function snapshot(options: SnapshotOptions): string {
  // Nothing behind a modal dialog can be used.
  const modal = options.inView ? [...document.querySelectorAll("dialog:modal")].at(-1) : undefined;
  const root = options.ref ? elementOf(options.ref) : (modal ?? document.body ?? document.documentElement);
  const walker = new Walker(options);
  const items: Item[] = [];
  if (root) walker.visit(root, { view: walker.viewOf(root), pointer: false, muted: false, nesting: 0 }, items);
  const whole = render(items, 0, options).join("\n");
  if (whole.length <= options.limit && walker.budget > 0) return whole;
  const cut = whole.slice(0, whole.lastIndexOf("\n", options.limit));
  return `${cut}\n(Cut short here. Use browser_find, or browser_snapshot with a ref, for the rest.)`;
}

interface Context {
  /** The part of the element's own frame that can be seen. */
  view: Box;
  /** An ancestor shows the pointing hand, so that it says nothing about this element. */
  pointer: boolean;
  /** The text here is already given as some control's name. */
  muted: boolean;
  nesting: number;
}

class Walker {
  budget: number;

  constructor(private readonly options: SnapshotOptions) {
    this.budget = options.limit;
  }

  viewOf(element: Element): Box {
    const { innerWidth = 0, innerHeight = 0 } = element.ownerDocument.defaultView ?? {};
    return this.options.inView ? { left: 0, top: 0, right: innerWidth, bottom: innerHeight } : EVERYWHERE;
  }

  visit(element: Element, outer: Context, items: Item[]): void {
    if (this.budget <= 0 || UNDRAWN.has(element.localName) || outer.nesting > MAX_NESTING) return;
    const box = element.getBoundingClientRect();
    // Rows come in thousands, and do not hold things that are drawn elsewhere.
    if ((isTag(element, "tr") || isTag(element, "li")) && box.height > 0 && !overlaps(box, outer.view)) return;
    const style = getComputedStyle(element);
    if (style.display !== "contents" && !element.checkVisibility() && !(isToggle(element) && isShown(element))) return;
    const view = style.position === "fixed" || style.position === "absolute" ? this.viewOf(element) : outer.view;
    const face = (isToggle(element) && box.width < 2 && element.labels?.[0]?.getBoundingClientRect()) || box;
    const seen = overlaps(face, view) && isShown(element);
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
        else if (!context.muted && style.visibility === "visible") this.addText(child, context.view, into);
      }
      return into;
    };
    const add = (line: string, under: Item[] = []) => {
      this.budget -= line.length;
      items.push({ line, children: under });
    };

    const role = roleOf(element);
    const clickable = !labelling && ((inner.pointer && !outer.pointer) || element.hasAttribute("onclick"));
    if (isField(element) || (isControlRole(role) && role !== "listbox")) {
      if (seen)
        add(
          controlLine(element),
          isField(element) ? detailLines(element).map(leaf) : children({ ...inner, muted: true }),
        );
    } else if (role === "row") {
      const under = children();
      const cells = textOf(under).split(CELL).slice(0, -1).map(oneLine);
      const text = clip(cells.join(" | ") || oneLine(textOf(under)), 600);
      const elements = under.filter((item) => typeof item !== "string");
      const ref = clickable ? ` [ref=${refOf(element)}] [cursor=pointer]` : "";
      if (/[^ |]/.test(text) || elements.length > 0) add(`row ${JSON.stringify(text)}${ref}`, elements);
    } else if (role === "heading" || role === "img") {
      const name = seen ? nameOf(element) : "";
      const level = /^h(\d)$/.exec(element.localName)?.[1];
      const marks = (level ? ` [level=${level}]` : "") + (clickable ? ` [ref=${refOf(element)}] [cursor=pointer]` : "");
      const under = children({ ...inner, muted: true });
      if ((name && !outer.muted) || (seen && clickable)) add(`${role} ${JSON.stringify(name)}${marks}`, under);
      else items.push(...under);
    } else if (isFrame(element)) {
      const content = element.contentDocument ? [] : ["From another site. Use the screenshot and coordinates for it."];
      if (seen) add(`iframe${quoted(nameOf(element))}`, children(inner, content));
    } else if (clickable && seen && element !== document.body) {
      add(
        `generic [ref=${refOf(element)}] [cursor=pointer]`,
        children(inner, element.textContent?.trim() ? [] : [nameOf(element)]),
      );
    } else if (GROUP_ROLES.has(role)) {
      const under = children();
      const ref = ["form", "dialog", "table", "grid"].includes(role) ? () => ` [ref=${refOf(element)}]` : () => "";
      if (under.some((item) => typeof item !== "string" || item.trim()))
        add(role + quoted(nameOf(element)) + (element.matches(":modal") ? " [modal]" : "") + ref(), under);
    } else {
      const cell = /^(cell|gridcell|columnheader|rowheader)$/.test(role);
      const block = !cell && (element.localName === "br" || !/^(inline|contents)/.test(style.display));
      if (block) items.push(BREAK);
      children(inner, items);
      if (block || cell) items.push(cell ? CELL : BREAK);
    }
  }

  private addText(node: Node, view: Box, items: Item[]): void {
    if (node.nodeType !== Node.TEXT_NODE) return;
    const text = (node.nodeValue ?? "").replace(/\s+/g, " ");
    if (text.trim()) {
      const range = document.createRange();
      range.selectNodeContents(node);
      if (!overlaps(range.getBoundingClientRect(), view)) return;
      if (!this.options.interactive) this.budget -= Math.min(text.length, 2000);
    }
    items.push(text);
  }

  private frameView(frame: HTMLIFrameElement): Box {
    return frame.contentDocument?.body ? this.viewOf(frame.contentDocument.body) : EVERYWHERE;
  }

  private clipped(element: Element, style: CSSStyleDeclaration, box: Box, view: Box): Box {
    if (!this.options.inView || style.overflow === "visible" || isTag(element, "body")) return view;
    return {
      left: Math.max(box.left, view.left),
      top: Math.max(box.top, view.top),
      right: Math.min(box.right, view.right),
      bottom: Math.min(box.bottom, view.bottom),
    };
  }
}

function overlaps(box: Box, view: Box): boolean {
  return box.right > view.left && box.left < view.right && box.bottom > view.top && box.top < view.bottom;
}

const leaf = (line: string): Item => ({ line, children: [] });
const quoted = (name: string): string => name && ` ${JSON.stringify(name)}`;
const textOf = (items: Item[]): string => items.filter((item) => typeof item === "string").join("");

function render(items: Item[], depth: number, options: SnapshotOptions): string[] {
  const indent = "  ".repeat(depth);
  const lines: string[] = [];
  let run = "";
  const endRun = () => {
    const texts = options.interactive ? [] : run.split(BREAK).map(oneLine).filter(Boolean);
    for (const text of texts) lines.push(`${indent}- text: ${clip(text, 2000)}`);
    run = "";
  };
  for (const item of items) {
    if (typeof item === "string") {
      run += item;
      continue;
    }
    endRun();
    const under = depth + 1 < options.depth ? render(item.children, depth + 1, options) : [];
    const onlyText = under.length === 1 && /^\s*- text: (.*)/.exec(under[0] ?? "")?.[1];
    if (onlyText) lines.push(`${indent}- ${item.line}: ${onlyText}`);
    else if (under.length > 0) lines.push(`${indent}- ${item.line}${item.line.includes("]: ") ? "" : ":"}`, ...under);
    else if (!options.interactive || /\[ref=|^option/.test(item.line)) lines.push(`${indent}- ${item.line}`);
  }
  endRun();
  return lines;
}
