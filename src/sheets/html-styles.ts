// As much of CSS as exports use to hide or strike out text: the page's own rules, with selectors of tags, classes and ids.
export type Attributes = Record<string, string | undefined>;

/** An element as a selector can name it, such as `tr`, `.paid` and `#first`. */
export type Names = string[];

interface Rule {
  /** The steps of its selector, from the outermost element to the one that is styled. */
  path: Names[];
  style: string;
}

export function namesOf(tag: string, { class: classes = "", id = "" }: Attributes): Names {
  return [tag, `#${id}`, ...classes.split(/\s+/).map((name) => `.${name}`)].map((name) => name.toLowerCase());
}

/** The rules that hold on a screen and bear on what is shown, the strongest last. */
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

/** @param elements from the outermost to the one that is asked about, whose own style is `inline` */
export function lookOf(rules: Rule[], elements: Names[], inline = ""): { hidden: boolean; struck: boolean } {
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
