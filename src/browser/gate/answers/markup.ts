import { Parser } from "htmlparser2";

/** Deeper elements are merged into their ancestor, so that no answer can overflow the stack. */
const MAX_DEPTH = 100;

export interface Element {
  /** Without its namespace. */
  name: string;
  attributes: Record<string, string>;
  content: (Element | string)[];
}

/** Returns a nameless element that holds the whole document. */
export function parseMarkup(text: string, xmlMode: boolean): Element {
  const root: Element = { name: "", attributes: {}, content: [] };
  const open = [root];
  const add = (item: Element | string) => open[Math.min(open.length - 1, MAX_DEPTH)]?.content.push(item);
  const onopentag = (name: string, attributes: Record<string, string>) => {
    const element = { name: name.slice(name.indexOf(":") + 1), attributes, content: [] };
    add(element);
    open.push(element);
  };
  new Parser({ onopentag, ontext: add, onclosetag: () => open.pop() }, { xmlMode }).end(text);
  return root;
}

export const childrenOf = ({ content }: Element): Element[] => content.filter((item) => typeof item !== "string");

/** The elements that a path of names leads to. */
export function at(from: Element, ...path: string[]): Element[] {
  return path.reduce((found, step) => found.flatMap(childrenOf).filter(({ name }) => name === step), [from]);
}

/** The outermost elements that fit. */
export function find(from: Element, fits: (element: Element) => boolean): Element[] {
  return childrenOf(from).flatMap((child) => (fits(child) ? child : find(child, fits)));
}

export function textOf(elements: Element[]): string {
  const inner = ({ content }: Element) => content.map((item) => (typeof item === "string" ? item : textOf([item])));
  return elements.map((element) => inner(element).join("")).join(" ");
}
