import assert from "node:assert/strict";
import { ADMIN, openConsole, personsBrowser, serve } from "./console.js";
import { nextRequest } from "./home.js";
import { startModel } from "./model.js";
import { paymentRoutes, startSite } from "./site.js";
import { finish, navigate } from "./view.js";

export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

const allTold = ({ turns }) =>
  turns.flatMap(({ text, results = [] }) => [text, ...results.map((result) => result.text)]).join("\n");

/** Pays each invoice of "Pay A-1 and B-2" once, whatever becomes of it. For "Ask", it asks a question. */
function clerk(view) {
  const told = allTold(view);
  const giveUp = (result) => [["finish", { status: "failure", result }]];
  if (/did not approve it|Leave it/.test(told)) return giveUp(/did not approve it.*|Leave it/.exec(told)[0]);
  if (told.includes("The person answered")) return [finish(/The person answered.*/.exec(told)[0])];
  const invoices = /Pay ([A-Z]-\d+(?: and [A-Z]-\d+)*)/.exec(told)?.[1].split(" and ");
  if (!invoices) return [["ask_human", { question: "What is the code?" }]];
  const presses = view.turns.flatMap(({ calls = [] }) => calls).filter(({ name }) => name === "browser_click").length;
  const invoice = invoices[presses];
  if (!invoice) return view.shows("Paid") && !told.includes("504") ? [finish()] : giveUp(told);
  if (!view.shows('button "Pay"')) return [navigate(/http:\/\/127\.0\.0\.1:\d+/.exec(view.page)[0])];
  return [
    view.fill('"Invoice"', invoice),
    view.fill('"Amount"', `${invoice.slice(2)}0.00`),
    view.click('button "Pay"'),
  ];
}

/** A console, a site that takes payments, and Ann's phone, on which she is signed in as an approver. */
export async function openInbox(t) {
  const model = await startModel(t, clerk);
  const office = await openConsole(t, { ...model.agent, leaseTimeoutMs: 20_000 }, { slots: 8 });
  const [{ open, complaints }, site] = await Promise.all([personsBrowser(t), startSite(t, paymentRoutes())]);
  const ann = await office.tokenFor("Ann", "approver");
  const page = await open(`${office.url}/#token=${ann}`, PHONE);
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  return {
    ...{ ...office, open, complaints, site, ann, page },
    /** Starts a task that needs an approval for each payment, and resolves with its first request. */
    waiting: async (id, instruction, more) =>
      nextRequest(
        office.client,
        await office.start({ id, instruction, startUrl: site.url, policy: { askBefore: ["Pay"] }, ...more }),
      ),
    paid: (letter) => site.writes.map(({ form }) => form.invoice).filter((invoice) => invoice.startsWith(letter)),
  };
}

export const cardOf = (within, id) => within.getByRole("article", { name: new RegExp(`for ${id}$`) });
export const buttonOf = (within, name) => within.getByRole("button", { name, exact: true });

/** Asserts that `change` leaves an element where it was on the page. The browser's own scroll anchoring does not count. */
export async function assertStays(element, change) {
  const place = () =>
    element.evaluate((each) => each.getBoundingClientRect().top + each.ownerDocument.defaultView.scrollY);
  const before = await place();
  await change();
  const moved = (await place()) - before;
  assert.ok(Math.abs(moved) < 1, `It moved by ${moved} pixels.`);
}

/** Asserts that a phone shows each text above Approve, with nothing unfolded. If `CARDS` names a folder, the card is pictured there. */
export async function assertReadable(page, id, texts) {
  const card = cardOf(page, id);
  if (process.env.CARDS) await card.screenshot({ path: `${process.env.CARDS}/${id}.png` });
  const approve = await buttonOf(card, "Approve").boundingBox();
  for (const text of texts) {
    const box = await card.locator(".proposal").getByText(text).filter({ visible: true }).first().boundingBox();
    assert.ok(
      box.y + box.height <= approve.y && box.x + box.width <= PHONE.viewport.width,
      `${text} is at ${box.x}, ${box.y}`,
    );
  }
}

/** The inbox of a home's console, on an admin's phone. */
export async function phoneAt(t, home) {
  const [{ url }, { open }] = await Promise.all([serve(home), personsBrowser(t)]);
  return open(`${url}/#token=${ADMIN}`, PHONE);
}
