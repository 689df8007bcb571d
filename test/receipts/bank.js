// A site with books, a form and a list of payments, and the scripted models that use it.
import { enter } from "../support/clerks.js";
import { FIELDS, scriptedForm } from "../support/site-parts.js";
import { finish, navigate } from "../support/view.js";
import { openSite } from "../submissions/running.js";

export const TODAY = new Date().toISOString().slice(0, 10);
export const LAST_MONTH = new Date(Date.now() - 31 * 86_400_000).toISOString().slice(0, 10);

const LINK = '<a href="/payments">Payments</a>';

export const rowOf = ({ date = TODAY, invoice, amount }) =>
  `<tr><td>${date}</td><td>${invoice}</td><td>${Number(amount).toFixed(2)}</td></tr>`;

export const tableOf = (payments, row = rowOf) =>
  `<h1>Payments</h1><table><tr><th>Date</th><th>Reference</th><th>Sum</th></tr>${payments.map(row).join("")}</table>`;

/** What the site may do with a payment. Each is given `book`, which enters it in the books. */
export const fates = {
  booked: (book, response) => (book(), void response.writeHead(204).end()),
  timedOut: (book, response) => (book(), void response.writeHead(504).end()),
  lost: (_, response) => void response.writeHead(502).end(),
  refused: (_, response) =>
    void response.writeHead(422, { "content-type": "application/json" }).end('{"error":"period closed"}'),
};

/**
 * Each payment meets the next of `fates`, and then the last. `list` draws "/payments" from the books and the request.
 * `books` is the truth, and begins with the payments of `before`.
 */
export async function openBank(
  t,
  { fates: plan, before = [], list = (books) => tableOf(books), fields = FIELDS, routes },
) {
  const books = [...before];
  let received = 0;
  const site = await openSite(t, {
    "/": scriptedForm(undefined, { fields }) + LINK,
    "POST /pay": ({ form }, response) =>
      plan[Math.min(received++, plan.length - 1)](() => books.push(form), response, form),
    "/payments": (request, response) => list(books, request, response),
    ...routes?.(books),
  });
  const readings = () => site.requests.filter(({ path }) => path.startsWith("/payments")).length;
  return Object.assign(site, { books, readings, paid: () => books.slice(before.length).map(({ invoice }) => invoice) });
}

export const pay =
  (invoice, amount = "100") =>
  (view) => [...enter(view, { Invoice: invoice, Amount: amount }), view.click('button "Pay"')];

export const quote = (text) => ["confirm_write", { quote: text }];

export const openList = (_, site) => [navigate(`${site.url}/payments`)];

/** Follows the link to the list, and quotes the first row that has `invoice`. */
export const finder = (invoice) => (view) => {
  if (view.results.some(({ text }) => text.startsWith("Not confirmed")))
    return [finish("Not there.", { status: "failure" })];
  if (view.shows('link "Payments"')) return [view.click('link "Payments"')];
  const row = view.page
    .slice(view.page.lastIndexOf("<page_content>"))
    .split("\n")
    .findLast((line) => line.includes(invoice));
  return row ? [quote(row.replace(/^\s*- \w+:? ?/, ""))] : [finish("It is not listed.", { status: "failure" })];
};

/** For an agent that does not wait long for a list that lags. */
export const LISTED = { policy: { receipts: ["/payments"] }, receiptWaitMs: 0 };

export const receiptsOf = ({ result }) => result.writes.flatMap(({ receipt }) => receipt?.by ?? []);

/** The status and the reason of a result, and whether it is verified. */
export const endOf = ({ result }) => [result.reason ?? result.status, result.verified];
