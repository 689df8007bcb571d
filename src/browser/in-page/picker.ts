import { closest, isTag } from "./dom.js";

const MARK = "data-perdure-picker";
const STYLE = `
  [${MARK}], [${MARK}]::picker(select) { appearance: base-select !important }
  [${MARK}] { box-sizing: border-box !important; min-block-size: 0; align-items: center; overflow: hidden }
  [${MARK}]::picker(select) { color: CanvasText; background: Canvas }`;

let drawn: { select: Element; undo(): void } | undefined;

/**
 * A select's list opens in its own window, which no screenshot shows and our clicks cannot reach. So while the select
 * is in use, it is restyled to draw its list inside the page.
 */
export function drawPickerInPage(target: Element, pressed: boolean): void {
  const select = closest(target, (each) => isTag(each, "select"));
  if (drawn && drawn.select === select && pressed) return;
  drawn?.undo();
  drawn = undefined;
  const view = select?.ownerDocument.defaultView;
  if (!pressed || !view || !isTag(select, "select") || select.multiple || select.size > 1) return;
  const root = select.getRootNode() as Document | ShadowRoot;
  const sheet = new view.CSSStyleSheet();
  const size = `width: ${select.offsetWidth}px !important; height: ${select.offsetHeight}px !important`;
  sheet.replaceSync(`${STYLE} [${MARK}] { ${size} }`);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  select.setAttribute(MARK, "");
  const undo = () => {
    select.removeAttribute(MARK);
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  };
  drawn = { select, undo };
}
