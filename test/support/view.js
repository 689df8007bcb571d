/** The ref on the first line of a snapshot that has `control` in it, such as `button "Pay"`. */
export function refIn(page, control) {
  const line = page.split("\n").find((each) => each.includes(control) && each.includes("[ref="));
  if (!line) throw new Error(`The model was shown no ${control} in:\n${page}`);
  return /\[ref=(e\d+)\]/.exec(line)[1];
}

/** What a scripted model may go by: the page, and the calls that it can make on what is in it. */
export function viewOf(page) {
  return {
    page,
    shows: (text) => page.includes(text),
    click: (control) => ["browser_click", { ref: refIn(page, control) }],
    fill: (control, value) => ["browser_fill", { ref: refIn(page, control), value }],
  };
}

export const finish = (result = "Done.", more = {}) => ["finish", { status: "success", result, ...more }];
export const navigate = (url) => ["browser_navigate", { url }];
export const press = (text) => ["browser_key", { text }];

/** Pays one invoice on the site of `paymentRoutes`, and tries again for as long as it sees no receipt. */
export function stubbornPayer(site, invoice = "A-1", amount = "100") {
  return (view) => {
    if (view.shows(`Paid ${invoice}`) || view.shows("confirmed to have arrived")) return [finish(`Paid ${invoice}.`)];
    if (!view.shows('button "Pay"')) return [navigate(site.url)];
    if (view.shows(`]: ${invoice}`)) return [view.click('button "Pay"')];
    return [view.fill('"Invoice"', invoice), view.fill('"Amount"', amount)];
  };
}
