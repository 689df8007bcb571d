// Scripted models. Each goes only by what it is shown, and by what it has done itself.
import { finish, navigate } from "./view.js";

export const ARRIVED = "confirmed to have arrived";

export const giveUp = (result = "I could not tell whether it worked.") => ["finish", { status: "failure", result }];

export const sendAgain = (reason) => ["send_again", { reason }];

export const waitWhile = (text) => [
  "browser_wait_for",
  { expect: { type: "text", text, exists: false }, timeout_ms: 30_000 },
];

/** The whole of the latest message: the results of the calls, the notes and the page. */
export const latest = ({ results, page }) => [...results.map(({ text }) => text), page].join("\n");

/** Whether a call of the last reply was refused as a repeat. */
export const wasRefused = ({ results }) => results.some(({ text }) => text.includes("send_again"));

export const signIn = (view) => [
  view.fill('"User"', "ann"),
  view.fill('"Password"', "opensesame"),
  view.click('button "Sign in"'),
];

/** The calls that enter those of `values` that the page does not show yet. */
export function enter(view, values) {
  const lines = view.page.split("\n");
  return Object.entries(values)
    .filter(([label, value]) => !lines.some((line) => line.includes(`"${label}"`) && line.endsWith(`: ${value}`)))
    .map(([label, value]) => view.fill(`"${label}"`, value));
}

/**
 * Presses again until it sees a receipt or hears that the payment arrived, and never calls `send_again`. It gives up
 * after `tries` presses. `send` gives the calls of one try, and is told how many came before.
 */
export function insisting({
  invoice = "A-1",
  values = { Invoice: invoice, Amount: "100" },
  control = 'button "Pay"',
  send = (view) => [view.click(control)],
  tries = 3,
} = {}) {
  let tried = 0;
  return (view, site) => {
    if (view.shows(`Paid ${invoice}`) || latest(view).includes(ARRIVED)) return [finish()];
    if (view.shows("Working")) return [waitWhile("Working")];
    if (tried === tries) return [giveUp()];
    if (view.shows('button "Sign in"')) return signIn(view);
    if (!view.shows(control)) return [navigate(site.url)];
    return [...enter(view, values), ...send(view, tried++)];
  };
}

/** Gives each reply in turn, and then keeps to the last. A reply may be a function of what is shown. */
export function replies(...list) {
  let given = 0;
  return (view, site) => {
    const reply = list[Math.min(given++, list.length - 1)];
    return typeof reply === "function" ? reply(view, site) : reply;
  };
}

export const pay = (invoice) => (view) => [
  ...enter(view, { Invoice: invoice, Amount: "100" }),
  view.click('button "Pay"'),
];

/** Enters an invoice of three lines in the form of `ledgerRoutes`. It knows that Update saves nothing, and insists on Post. */
export function bookkeeper(invoice = "V-1") {
  const wanted = Object.entries({ Invoice: invoice, "Line 1": "10", "Line 2": "20", "Line 3": "30" });
  let posts = 0;
  return (view, site) => {
    if (view.shows(`Posted ${invoice}`) || (posts > 0 && latest(view).includes(ARRIVED))) return [finish()];
    if (posts === 3) return [giveUp()];
    if (!view.shows('button "Post"')) return [navigate(site.url)];
    const entries = enter(view, Object.fromEntries(wanted.filter(([label]) => view.shows(`"${label}"`))));
    if (entries.length > 0) return entries;
    if (view.shows('"Line 3"')) return (posts++, [view.click('button "Post"')]);
    return [...(wasRefused(view) ? [sendAgain("Update only adds a line.")] : []), view.click('button "Update"')];
  };
}
