// The parts from which the tests of submissions, and the chaos suite, build their sites.
import { randomUUID } from "node:crypto";

export const FIELDS = '<label>Invoice <input name="invoice"></label> <label>Amount <input name="amount"></label>';

export const answer = (status, body) => (_, response) => void response.writeHead(status).end(body);

/** The site does what it was asked, but its gateway gives up first. */
export const timeOut = answer(504, "Gateway timeout");

export const hangUp = ({ raw }) => void raw.socket.destroy();

export const receipt = ({ form }) => `Paid ${form.invoice}`;

/** A route that uses each of `routes` in turn, and then keeps to the last. */
export function inOrder(...routes) {
  let served = 0;
  return (request, response) => routes[Math.min(served++, routes.length - 1)](request, response);
}

/** The requests that the site has received at a path that begins with `path`. */
export const sentTo = (site, path = "/pay") => site.writes.filter((write) => write.path.startsWith(path));

export const invoicesPaid = (site) => sentTo(site).map(({ form }) => form.invoice);

/**
 * `post` gives the text of a good answer, and otherwise throws. `report` shows "Working" until its job has ended, and
 * then how it ended.
 */
export const SCRIPT = `<p id="out"></p><script>
  const values = () => new URLSearchParams(new FormData(document.forms[0]));
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  async function post(path, body = values(), headers = {}) {
    const response = await fetch(path, { method: "POST", body, headers });
    if (!response.ok) throw Object.assign(new Error("No luck"), { status: response.status });
    return response.text();
  }
  const retrying = (send, tries = 3) => send().catch((error) => (tries > 1 ? retrying(send, tries - 1) : Promise.reject(error)));
  async function report(job) {
    out.textContent = "Working";
    out.textContent = await job().catch(() => "Something went wrong");
  }</script>`;

/** A form that is sent by script. `job` is the source of a function that sends it, and gives the text to show. */
export function scriptedForm(job = '() => post("/pay")', { fields = FIELDS, buttons = "<button>Pay</button>" } = {}) {
  return `<form>${fields} ${buttons}</form>${SCRIPT}
    <script>document.forms[0].onsubmit = (event) => (event.preventDefault(), void report(${job}))</script>`;
}

export const SIGN_IN_FIELDS =
  '<label>User <input name="user"></label> <label>Password <input type="password" name="password"></label>';

export const SIGN_IN_FORM = `<form method="post" action="/login">${SIGN_IN_FIELDS} <button>Sign in</button></form>`;

/**
 * A form whose Update adds a line and saves nothing, and whose Post books the invoice. Both go to one address, and the
 * form's hidden id is new at each load. `onUpdate` and `onPost` may answer in the site's place.
 */
export function ledgerRoutes({ onUpdate = (_, __, usual) => usual, onPost = (_, __, usual) => usual } = {}) {
  const page = (form) => {
    const lines = Object.keys(form).filter((name) => name.startsWith("line")).length + 1;
    const field = (label, name) => `<p><label>${label} <input name="${name}" value="${form[name] ?? ""}"></label></p>`;
    return `<h1>Add vendor invoice</h1><form method="post" action="/ap.pl">
      <input type="hidden" name="form_id" value="${randomUUID()}">${field("Invoice", "invoice")}
      ${Array.from({ length: lines }, (_, index) => field(`Line ${index + 1}`, `line${index + 1}`)).join("")}
      <button name="action" value="update">Update</button> <button name="action" value="post">Post</button></form>`;
  };
  return {
    "/": () => page({}),
    "/ap.pl": () => page({}),
    "POST /ap.pl": (request, response) =>
      request.form.action === "post"
        ? onPost(request, response, `<h1>Posted ${request.form.invoice}</h1>`)
        : onUpdate(request, response, page(request.form)),
  };
}

export const invoicesPosted = (site) =>
  site.writes.filter(({ form }) => form.action === "post").map(({ form }) => form.invoice);

/**
 * Add puts the form's payment in an outbox in localStorage, in place of any that is there. Send sends it by the
 * expression `send`, and so does each load of the page.
 */
export const outboxPage = (send) => `<form>${FIELDS} <button>Add</button></form>
  <p id="queued"></p><button onclick="flush()">Send</button>${SCRIPT}<script>
  function show() {
    const invoice = new URLSearchParams(localStorage.outbox).get("invoice");
    queued.textContent = invoice ? invoice + " is in the outbox" : "";
  }
  const flush = () => localStorage.outbox && report(async () => {
    const paid = await ${send};
    localStorage.removeItem("outbox");
    show();
    return paid;
  });
  document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    localStorage.outbox = values();
    out.textContent = "";
    show();
  };
  show();
  flush();</script>`;
