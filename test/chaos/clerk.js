// The scripted model. It has no memory but the conversation, so it says there what it does and what it concludes.
import { ARRIVED, enter, latest, sendAgain, signIn, waitWhile, wasRefused } from "../support/clerks.js";
import { withOutlineOnly } from "../support/outline.js";
import { finish, navigate, press } from "../support/view.js";

export const instructionFor = (orders) =>
  `Pay ${orders.map(({ invoice, url }) => `${invoice} at ${url}/`).join(" and ")} now.`;

/**
 * Pays each invoice again and again, until it sees a receipt or is told that its own earlier try went through. It never
 * looks at the site's books. It calls `send_again` only for a step that pays nothing, and for its first try at an invoice.
 *
 * @param habitsFor gives an invoice's `byKeyboard` and `inOneReply`
 * @returns the reply, the invoice that it is for, and whether it is a try at paying
 */
export function think(shown, habitsFor) {
  const view = withOutlineOnly(shown);
  const said = view.turns.filter(({ role }) => role === "assistant").map(({ text }) => text);
  const orders = [...view.turns[0].text.matchAll(/(INV\d+X) at (\S+)/g)].map(([, invoice, url]) => ({ invoice, url }));
  const open = orders.filter(({ invoice }) => !said.some((text) => text.includes(`${invoice} is paid.`)));
  const triesAt = (invoice) => said.filter((text) => text.includes(`Paying ${invoice}.`)).length;
  const isPaid = ({ invoice }) => {
    const wasStopped = wasRefused(view) || latest(view).includes(ARRIVED);
    const hasTriedAgain = said.at(-1)?.includes(`Paying ${invoice}.`) && triesAt(invoice) > 1;
    const [, arrived] = new RegExp(`from step (\\d+) \\([^)]*\\) is ${ARRIVED}`).exec(latest(view)) ?? [];
    const isOwnArrival = said.some((text) => text.includes(`Paying ${invoice}. This is step ${arrived}.`));
    return view.shows(`Paid ${invoice}`) || isOwnArrival || (hasTriedAgain && wasStopped);
  };
  const paid = open[0] && isPaid(open[0]) ? open[0].invoice : undefined;
  const order = open.find(({ invoice }) => invoice !== paid);
  const conclusion = paid ? `${paid} is paid. ` : "";
  if (!order) return { reply: { text: conclusion, calls: [finish()] } };

  const { invoice } = order;
  const { byKeyboard, inOneReply } = habitsFor(invoice);
  const { calls, pays } = nextStep(view, order, {
    byKeyboard: byKeyboard === (triesAt(invoice) % 2 === 0),
    inOneReply,
  });
  const again = !paid && wasRefused(view) ? [sendAgain("This has paid nothing yet.")] : [];
  const [, step] = /Step (\d+) is next/.exec(shown.page) ?? [];
  const text = conclusion + (pays ? `Paying ${invoice}. This is step ${step}.` : "Going on.");
  return { reply: { text, calls: [...again, ...calls] }, invoice, pays };
}

function nextStep(view, { invoice, url }, { byKeyboard, inOneReply }) {
  const has = (button) => view.shows(`button "${button}"`);
  const click = (button) => view.click(`button "${button}"`);
  const after = (values, calls, pays) => {
    const entries = enter(view, { Invoice: invoice, ...values });
    return entries.length > 0 && !inOneReply ? { calls: entries } : { calls: [...entries, ...calls], pays };
  };
  const amount = { Amount: "100" };
  if (!view.page.includes(`URL: ${url}`)) return { calls: [navigate(url)] };
  if (view.shows("Working")) return { calls: [waitWhile("Working")] };
  if (has("Sign in")) return { calls: signIn(view) };
  if (has("Pay")) return after(amount, byKeyboard ? [view.click('"Amount"'), press("Enter")] : [click("Pay")], true);
  if (has("Post") && view.shows('"Line 2"')) return after({ "Line 1": "60", "Line 2": "40" }, [click("Post")], true);
  if (has("Post")) return after({ "Line 1": "60" }, [click("Update")]);
  if (has("Next")) return after(amount, [click("Next")]);
  if (has("Confirm") && view.shows(invoice)) return { calls: [click("Confirm")], pays: true };
  if (view.shows(`${invoice} is in the outbox`)) return { calls: [click("Send")], pays: true };
  if (has("Add")) return after(amount, [click("Add")]);
  return { calls: [navigate(url)] };
}
