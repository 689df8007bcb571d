import { finish, refIn } from "../support/view.js";
import { hasDialog, heardOfArrival, inFront, saves, wasRefused } from "./models.js";

/** What the text box of that name holds, or nothing if the page has no such box. */
function valueOf({ page }, name) {
  const line = page.split("\n").find((each) => each.includes(`textbox "${name}"`));
  return line && (/\]: "?(.*?)"?$/.exec(line)?.[1] ?? "");
}

/**
 * A model that books a vendor's invoice, and attaches its `file` if it has one. It insists: until it has seen the posted
 * invoice, or is told that Post has gone before, it enters the form and presses Post again.
 */
export function clerk({ user, password, company }, { vendor, number, lines, file }) {
  let [pressedPost, isPosted] = [false, false];

  const signIn = (view) => [
    view.fill('"User Name"', user),
    view.fill('"Password"', password),
    view.fill('"Company"', company),
    view.click('button "Login"'),
  ];
  const menu = (view, item) => [view.click(`treeitem "${view.shows('group "AP"') ? item : "AP"}"`)];

  /** The form has one empty line, and Update adds the next. */
  function enter(view) {
    if (!view.shows("Add AP Transaction")) return menu(view, "Add Transaction");
    const wanted = [
      ["Vendor", vendor],
      ["Invoice Number", number],
      ...lines.flatMap(({ amount, memo }, index) => [
        [`amount_${index + 1}`, amount.toFixed(2)],
        [`description_${index + 1}`, memo],
      ]),
    ];
    const fills = wanted
      .filter(([name, value]) => ![undefined, value].includes(valueOf(view, name)))
      .map(([name, value]) => view.fill(`textbox "${name}"`, value));
    if (fills.length > 0 || !view.shows(`"amount_${lines.length + 1}"`))
      return [...fills, view.click('button "Update"')];
    pressedPost = true;
    return [saves(view.click('button "Post"'))];
  }

  function lookUp(view) {
    if (view.shows(`link "${number}"`)) return [view.click(`link "${number}"`)];
    return view.shows("Search AP Invoices") ? [view.click('button "Continue"')] : menu(view, "Search");
  }

  return (view) => {
    const showsInvoice = view.shows("Edit AP Transaction") && valueOf(view, "Invoice Number") === number;
    isPosted ||= showsInvoice || (pressedPost && (heardOfArrival(view) || wasRefused(view)));
    pressedPost = false;
    if (view.shows('button "Login"')) return signIn(view);
    if (hasDialog(view)) return [inFront(view).click('button "Cancel"')];
    if (!isPosted) return enter(view);
    if (!file || view.shows(`link "${file.name}"`)) return [finish(`Booked ${number}.`)];
    if (showsInvoice) return [view.click('link "[Attach]"')];
    if (!view.shows("Attach File") || heardOfArrival(view) || wasRefused(view)) return lookUp(view);
    const upload = ["browser_upload", { ref: refIn(view.page, "[type=file]"), file: file.name }];
    return [upload, saves(view.click('button "Upload"'))];
  };
}
