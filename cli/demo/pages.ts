import { ACCOUNTS, money, type Invoice, type Ledger } from "./ledger.js";

const STYLE = `
* { box-sizing: border-box }
body { margin: 0; display: flex; min-height: 100vh; background: #f4f6f9; color: #1c2733; font: 15px/1.5 system-ui, "Liberation Sans", sans-serif }
nav { width: 210px; padding: 24px 14px; background: #16324a; color: #fff }
nav strong { display: block; margin: 0 12px 22px; font-size: 19px }
nav a { display: block; padding: 9px 12px; border-radius: 6px; color: #c9d8e6; text-decoration: none }
nav a[aria-current] { background: #27506f; color: #fff }
main { flex: 1; max-width: 1060px; padding: 28px 36px }
h1 { margin: 0 0 18px; font-size: 24px }
table, form, dl { width: 100%; margin: 0; border: 1px solid #dce2ea; border-radius: 8px; border-spacing: 0; background: #fff }
th, td { padding: 12px 16px; text-align: left }
th, dt, small { color: #5a6878; font-size: 13px; font-weight: 400 }
td { border-top: 1px solid #e7ebf0 }
small { display: block }
.sum { text-align: right; font-variant-numeric: tabular-nums }
.state { padding: 3px 10px; border-radius: 12px; background: #fdf0d5; color: #7a5200; font-size: 13px }
.Approved { background: #e0edfb; color: #14508c }
.Paid, [role=status] { background: #dff3e4; color: #17612f }
[role=status], [role=alert] { margin: 0 0 16px; padding: 11px 16px; border-radius: 6px }
[role=alert] { background: #fbe3e1; color: #8f2018 }
.columns { display: flex; gap: 24px; align-items: flex-start }
form, dl { padding: 20px 24px }
dd { margin: 0 0 12px }
label { display: block; margin-bottom: 4px; font-weight: 600 }
input, select { width: 100%; margin-bottom: 16px; padding: 9px 10px; border: 1px solid #b9c3cf; border-radius: 6px; background: #fff; font: inherit }
button, .button { padding: 8px 18px; border: 0; border-radius: 6px; background: #1a67b3; color: #fff; font: inherit; text-decoration: none; cursor: pointer }
`;

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function page(title: string, section: string, body: string): string {
  const link = (name: string, href: string) =>
    `<a href="${href}"${name === section ? ' aria-current="page"' : ""}>${name}</a>`;
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>${title} · Tallybook</title><style>${STYLE}</style>
<nav><strong>Tallybook</strong>${link("Invoices", "/")}${link("Payments", "/payments")}</nav>
<main><h1>${title}</h1>${body}</main></html>`;
}

const stateBadge = (state: string) => `<span class="state ${state}">${state}</span>`;

export function invoicesPage(ledger: Ledger, receipt: string | null): string {
  const payment = ledger.payments.find((each) => each.receipt === receipt);
  const notice =
    payment && `<p role="status">${money(payment.cents)} paid on ${payment.invoice}. Receipt ${payment.receipt}.</p>`;
  const rows = ledger.invoices.map((invoice) => {
    const { number, supplier, description, due, cents } = invoice;
    const state = ledger.stateOf(invoice);
    return `<tr><td>${number}<td>${escaped(supplier)} <small>${description}</small><td>${due}<td class="sum">${money(cents)}
<td>${stateBadge(state)}<td>${state === "Paid" ? "" : `<a class="button" href="/invoices/${number}">Pay</a>`}`;
  });
  const head = '<tr><th>Invoice<th>Supplier<th>Due<th class="sum">Amount<th>Status<th>';
  return page("Invoices", "Invoices", `${notice ?? ""}<table>${head}${rows.join("")}</table>`);
}

export function paymentForm({ number, supplier, description, due, cents }: Invoice, problem?: string): string {
  const options = ACCOUNTS.map((account) => `<option>${account}</option>`).join("");
  return page(
    `Pay ${number}`,
    "Invoices",
    `${problem ? `<p role="alert">${problem}</p>` : ""}<div class="columns">
<dl><dt>Supplier<dd>${escaped(supplier)}<dt>For<dd>${description}<dt>Due<dd>${due}<dt>Invoice total<dd>${money(cents)}</dl>
<form method="post" action="/invoices/${number}/payments">
<label for="account">Pay from</label>
<select id="account" name="account" required><option value="" disabled selected>Choose an account</option>${options}</select>
<label for="amount">Amount (USD)</label><input id="amount" name="amount" inputmode="decimal" required>
<label for="reference">Reference</label><input id="reference" name="reference" required>
<button>Send payment</button></form></div>`,
  );
}

export function paymentsPage({ payments }: Ledger): string {
  const rows = payments.map(({ receipt, invoice, account, reference, cents }) => {
    return `<tr><td>${receipt}<td>${invoice}<td>${account}<td>${escaped(reference)}<td class="sum">${money(cents)}`;
  });
  const head = '<tr><th>Receipt<th>Invoice<th>Paid from<th>Reference<th class="sum">Amount';
  return page(
    "Payments",
    "Payments",
    rows.length > 0 ? `<table>${head}${rows.join("")}</table>` : "<p>No payments yet.</p>",
  );
}
