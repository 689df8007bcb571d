// The kinds of site on which invoices are paid. Each is a function from the lane's `books` to its routes.
import { randomUUID } from "node:crypto";
import { answer, FIELDS, ledgerRoutes, outboxPage, scriptedForm, SIGN_IN_FORM } from "../support/site-parts.js";
import { redirect } from "../support/site.js";

const plainForm = (action, button = "Pay") =>
  `<form method="post" action="${action}">${FIELDS} <button>${button}</button></form>`;

const RECEIPT = { "/receipt": ({ query }) => `<h1>Paid ${query.get("invoice")}</h1>` };

const toReceipt = ({ form }, response) => redirect(response, `/receipt?invoice=${form.invoice}`);

const inWords = ({ form }) => `Paid ${form.invoice}`;

/**
 * `books.payment(respond)` is a route that books the form's invoice, and `books.other(respond)` is one for a write that
 * books nothing. A fault may strike in either. `books.current()` is the fault of the invoice that is being paid.
 */
const SITES = {
  "fixed path": (books) => ({
    "/": () => (books.current()?.byScript ? scriptedForm() : plainForm("/pay")),
    "POST /pay": books.payment(toReceipt),
    ...RECEIPT,
  }),

  "changing path": (books) => ({
    "/": () =>
      books.current()?.byScript
        ? scriptedForm('() => post("/payments/" + crypto.randomUUID())')
        : plainForm(`/pay;jsessionid=${randomUUID().replaceAll("-", "")}`),
    "POST /payments/*": books.payment(inWords),
    "POST /pay;*": books.payment(toReceipt),
    ...RECEIPT,
  }),

  "one path": (books) =>
    ledgerRoutes({
      onUpdate: (request, response, page) => books.other(() => page)(request, response),
      onPost: books.payment(inWords),
    }),

  "page retries": (books) => ({
    "/": scriptedForm('() => retrying(() => post("/pay"))'),
    "POST /pay": books.payment(inWords),
  }),

  outbox: (books) => ({
    "/": outboxPage('post("/pay", localStorage.outbox)'),
    "POST /pay": books.payment(inWords),
  }),

  wizard(books) {
    const drafts = [];
    const draftOf = ({ path }) => drafts[path.split("/")[2] - 4001];
    return {
      "/": plainForm("/drafts", "Next"),
      "POST /drafts": books.other(({ form }, response) => redirect(response, `/drafts/${4000 + drafts.push(form)}`)),
      "/drafts/*": (request) => `<h1>Draft ${request.path.split("/")[2]}</h1><p>For ${draftOf(request).invoice}</p>
        <form method="post" action="${request.path}/confirm"><button>Confirm</button></form>`,
      "POST /drafts/*/confirm": (request, response) =>
        books.payment(toReceipt)({ ...request, form: draftOf(request) }, response),
      ...RECEIPT,
    };
  },

  // It never shows a receipt, so the model presses again for every invoice.
  "answers 202": (books) => ({
    "/": scriptedForm(),
    "POST /pay": books.payment(answer(202, "Accepted")),
  }),

  "expiring session"(books, list) {
    let session;
    const expired = new Set();
    /** Ends the session once for each invoice, at the point that its fault names. */
    const expireAt = (point) => {
      const fault = books.current();
      if (fault?.expiry !== point || expired.has(fault)) return;
      expired.add(fault);
      session = undefined;
    };
    const signedIn = (route) => (request, response) => {
      if (books.current()?.struck) expireAt("with the fault");
      const isValid = session && request.headers.cookie?.includes(session);
      return isValid ? route(request, response) : redirect(response, "/login");
    };
    return {
      "/": signedIn(() => plainForm("/pay")),
      "/payments": signedIn(list),
      "/login": SIGN_IN_FORM,
      "POST /login": books.other((_, response) =>
        redirect(response.setHeader("set-cookie", `session=${(session = randomUUID())}`), "/"),
      ),
      "POST /pay": (request, response) => {
        expireAt("before the payment");
        return signedIn(books.payment(toReceipt))(request, response);
      },
      "/receipt": (request, response) => {
        expireAt("before the receipt");
        return signedIn(RECEIPT["/receipt"])(request, response);
      },
    };
  },
};

const LISTED = 25;

/** Every site lists its latest payments, newest first. */
export function routesOf(kind, books) {
  const rowOf = ({ invoice, at }) => `<tr><td>${new Date(at).toLocaleDateString("de")}<td>${invoice}<td>100,00 €`;
  const rows = () => books.listed(kind).slice(-LISTED).reverse().map(rowOf).join("");
  const list = () => `<h1>Payments</h1><table><tr><th>Day<th>Reference<th>Sum${rows()}</table>`;
  return { "/payments": list, ...SITES[kind](books, list) };
}
