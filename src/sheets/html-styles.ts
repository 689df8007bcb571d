// The CSS that exports use to hide or strike out text: the page's own rules, with tag, class and id selectors.
export type Attributes = Record<string, string | undefined>;

/** The selectors of an element, such as `tr`, `.paid` and `#first`. */
export type Names = string[];

interface Rule {
  /** The selector's steps, outermost element first. */
  path: Names[];
  style: string;
}

export function namesOf(tag: string, { class: classes = "", id = "" }: Attributes): Names {
  return [tag, `#${id}`, ...classes.split(/\s+/).map((name) => `.${name}`)].map((name) => name.toLowerCase());
}

/** The screen rules that hide or strike out text, most specific last. */
export function rulesIn(html: string): Rule[] {
  const css = [...html.matchAll(/<style\b[^>]*>(.*?)<\/style>/gis)]
    .map(([, sheet]) => sheet)
    .join("")
    .toLowerCase()
    .replace(/\/\*.*?\*\/|<!--|-->|@(?!media\s+(screen|all)\s*\{)[^{;]*(;|\{([^{}]|\{[^{}]*\})*\})/gs, "");
  const weight = ({ path }: Rule) =>
    path.flat().reduce((sum, name) => sum + ({ "#": 1e4, ".": 100 }[name.charAt(0)] ?? 1), 0);
  return css
    .split("}")
    .map((rule) => rule.split("{").slice(-2))
    .filter(([, style = ""]) => /display|visibility|text-decoration/.test(style))
    .flatMap(([selectors = "", style = ""]) =>
      selectors.split(",").map((selector) => ({
        path: selector
          .trim()
          .split(/[\s>]+/)
          .map((step) => step.split(/(?=[.#])/)),
        style,
      })),
    )
    .sort((a, b) => weight(a) - weight(b));
}

/** @param elements the element's ancestors, outermost first, and then the element, whose own style is `inline` */
export function styleOf(rules: Rule[], elements: Names[], inline = ""): { hidden: boolean; struck: boolean } {
  const fits = (step: Names = [], element: Names = []) => step.every((name) => element.includes(name));
  const applies = ({ path }: Rule) =>
    fits(path.at(-1), elements.at(-1)) &&
    elements.slice(0, -1).reduce((found, each) => found + Number(fits(path[found], each)), 0) >= path.length - 1;
  const style = [...rules.filter(applies).map((rule) => rule.style), inline.toLowerCase()].join(";");
  const value = (property: RegExp) => style.split(";").findLast((each) => property.test(each)) ?? "";
  return {
    hidden: /none/.test(value(/^\s*display\s*:/)) || /hidden|collapse/.test(value(/^\s*visibility\s*:/)),
    struck: /line-through/.test(value(/^\s*text-decoration(-line)?\s*:/)),
  };
}
