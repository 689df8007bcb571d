// The stages of the scripted models that work in Tryton.
import assert from "node:assert/strict";
import { press, refIn } from "../support/view.js";
import { hasDialog, heardOfArrival, heardOfOther, inFront, saves, WAIT, wasInterrupted } from "./models.js";
import { PAYMENT_METHOD } from "./tryton-books.js";

const doubleClick = (view, control) => ["browser_click", { ref: refIn(view.page, control), num_clicks: 2 }];

function* closeDialogs(view) {
  while (hasDialog(view) && !view.shows('"User name"')) {
    const dialog = inFront(view);
    const ways = ["No", "Cancel", "Delete", "Close", "OK"].map((name) => `button "${name}"`);
    view = yield [dialog.click(ways.find(dialog.shows))];
  }
  return view;
}

export const signIn = ({ user, password }) =>
  function* (view) {
    if (view.shows('"User name"')) {
      assert.ok(view.shows("textbox [readonly]"), "The form offers no database.");
      view = yield [view.fill('"User name"', user), view.click('button "Login"')];
    }
    if (view.shows('"Password')) yield [view.fill('"Password', password), press("Enter")];
  };

export function* signOut(view) {
  view = yield* closeDialogs(view);
  if (view.shows('"User name"')) return;
  view = yield [view.click('link "Logout"')];
  if (view.shows("close all tabs")) yield [inFront(view).click('button "OK"')];
}

/** Shows the list at the end of that path in the menu as the server has it, whatever was open. */
function* list(view, ...path) {
  view = yield* closeDialogs(view);
  if (view.shows('tab "Close')) view = yield* closeDialogs(yield [view.click('button "Close"')]);
  for (const [index, item] of path.entries())
    if (!view.shows(`]: ${path[index + 1]}\n`)) view = yield [view.click(`]: ${item}`)];
  // On a busy machine the tab is drawn some time after its last request.
  for (let waits = 0; waits < 3 && !view.shows('tab "Close'); waits++) view = yield [WAIT];
  return view;
}

const parties = (view) => list(view, "Party", "Parties");

export const createParty = (name, city) =>
  function* (view) {
    view = yield* parties(view);
    if (view.shows(`]: ${name}`)) return;
    view = yield [view.click('button "New"')];
    yield [view.fill('textbox "Name:"', name), view.fill('"City:"', city), saves(view.click('button "Save"'))];
  };

export const renameParty = (name, newName) =>
  function* (view) {
    view = yield* parties(view);
    if (view.shows(`]: ${newName}`)) return;
    view = yield [doubleClick(view, `]: ${name}`)];
    view = yield [view.fill('textbox "Name:"', newName)];
    yield [saves(view.click('button "Save"'))];
  };

export const attachToParty = (name, file) =>
  function* (view) {
    view = yield* parties(view);
    view = yield [doubleClick(view, `]: ${name}`)];
    if (view.shows("Attachment (1)")) return;
    view = yield [view.click('button "Attachment (0)"')];
    view = yield [["browser_upload", { ref: refIn(view.page, "[type=file]"), file: file.name }]];
    for (let waits = 0; waits < 3 && !hasDialog(view); waits++) view = yield [WAIT];
    yield [saves(view.click('button "OK"'))];
  };

function* invoices(view) {
  view = yield* list(view, "Financial", "Invoices", "Supplier Invoices");
  return yield [view.click('tab "All"')];
}

/** Chooses a record in a field that offers those which match what is typed. */
function* choose(view, field, name) {
  view = yield [inFront(view).fill(`textbox "${field}"`, name)];
  return yield [inFront(view).click(`link "${name}"`)];
}

export const enterInvoice = ({ supplier, reference, date, lines }) =>
  function* (view) {
    view = yield* invoices(view);
    if (view.shows(`]: ${reference}`)) return;
    view = yield [view.click('button "New"')];
    view = yield [view.fill('textbox "Reference:"', reference), view.fill('textbox "Invoice Date:"', date)];
    view = yield* choose(view, "Party:", supplier);
    for (const price of lines) {
      const belowHeader = view.page.slice(view.page.indexOf('"Payment Term:"'));
      view = yield [["browser_click", { ref: refIn(belowHeader, 'button "New"') }]];
      view = yield [
        inFront(view).fill('textbox "Quantity:"', "1"),
        inFront(view).fill('textbox "Unit Price:"', `${price}`),
      ];
      view = yield* choose(view, "Account:", "Main Expense");
      view = yield [inFront(view).click('button "OK"')];
    }
    yield [saves(view.click('button "Save"'))];
  };

const isIn = (view, state) => view.shows(`option "${state}" [selected]`);

/** Shows the foot of the invoice's form, where its state and buttons are. After an interruption it is opened afresh. */
function* openInvoice(view, reference) {
  if (wasInterrupted(view) || !view.shows('"State:"')) {
    view = yield* invoices(view);
    view = yield [doubleClick(view, `]: ${reference}`)];
  }
  if (view.shows('textbox "Total:"')) return view;
  return yield [["browser_scroll", { ref: refIn(view.page, "tabpanel [scrolls"), direction: "down", amount: 6 }]];
}

export const postInvoice = ({ reference }) =>
  function* (view) {
    view = yield* openInvoice(view, reference);
    while (isIn(view, "Draft")) {
      view = yield [view.click('button "Post"')];
      view = yield [saves(inFront(view).click('button "OK"'))];
    }
  };

/**
 * Pays an invoice, or only a `part` of it. The form shows no sign of a part payment, so the model pays again after an
 * interruption, unless it is told that the payment has gone before.
 */
export function payInvoice({ reference }, part) {
  let pressedLast = false;
  return function* (view) {
    if (pressedLast && heardOfArrival(view) && !heardOfOther(view)) return;
    pressedLast = false;
    view = yield* openInvoice(view, reference);
    while (!isIn(view, "Paid")) {
      // This button only opens the wizard.
      view = yield [view.click('button "Pay"')];
      const wizard = inFront(view);
      const amount = part ? [wizard.fill('"Amount:"', `${part}`)] : [];
      view = yield [...amount, wizard.fill('"Payment Method:"', PAYMENT_METHOD)];
      // For a part, the first OK only leads to a page that asks what to do about the rest.
      if (part) view = yield [inFront(view).click('button "OK"')];
      pressedLast = Boolean(part);
      view = yield [saves(inFront(view).click('button "OK"'))];
      if (part) return;
    }
  };
}
