/** A model's view whose `shows` looks only at the page's outline, and not at the notes, which also name controls. */
export function withOutlineOnly(view) {
  const outline = /<page_content>((?![^]*<page_content>)[^]*)<\/page_content>/.exec(view.page)?.[1] ?? "";
  return { ...view, outline, shows: (text) => outline.includes(text) };
}
