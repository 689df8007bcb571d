// The site and the 20 steps of the main benchmark. Every control has a fixed place, so that bare CDP can aim without looking.
import { redirect, startSite } from "../test/support/site.js";

const SLOW_REQUEST_MS = 600;

const row = (n) =>
  `<tr><td>INV-${10_000 + n}<td>Supplier ${n % 97} Trading Ltd<td>2027-0${1 + (n % 9)}-1${n % 10}<td>${((n * 7919) % 99_999) / 10}<td><a href="/invoice">Open</a>`;
const page = (title, controls, rows) => `<title>${title}</title><style>
  body { margin: 0; font: 15px sans-serif } h1 { margin: 0; padding: 12px 20px; background: #234; color: white; font-size: 22px }
  .bar > * { position: fixed; top: 60px; width: 180px; height: 30px; box-sizing: border-box; margin: 0 }
  ${[0, 1, 2, 3, 4].map((n) => `.bar > :nth-child(${n + 1}) { left: ${20 + n * 200}px }`).join(" ")}
  table { margin: 70px 20px; width: 1100px; border-collapse: collapse } td { padding: 8px; border-bottom: 1px solid #ccc }
  </style><h1>${title}</h1>${controls}<p id="out"></p><table>${Array.from({ length: rows }, (_, n) => row(n)).join("")}</table>`;
const field = (name, type = "text") => `<input aria-label="${name}" name="${name}" type="${type}">`;

export function startStepsSite(scope) {
  const paid = [];
  return startSite(scope, {
    "/": page(
      "Suppliers",
      `<div class="bar">${field("Name")}${field("City")}${field("Active", "checkbox")}<a href="/list">Invoices</a></div>`,
      40,
    ),
    "/list": page(
      "Invoices",
      `<div class="bar">${field("Search")}<button onclick="fetch('/slow').then((r) => r.text()).then((text) => (out.textContent = text))">Load</button><a href="/invoice">Details</a></div>`,
      100,
    ),
    "/slow": (_, response) => void setTimeout(() => response.end("Loaded"), SLOW_REQUEST_MS),
    "/invoice": page(
      "Invoice",
      `<form class="bar" method="post" action="/pay">${field("Amount")}${field("Memo")}<button>Pay</button></form>`,
      10,
    ),
    "POST /pay": ({ form }, response) => (paid.push(form), redirect(response, "/receipt")),
    "/payments": () =>
      page("Payments", `<table>${paid.map(({ Amount, Memo }) => `<tr><td>${Memo}<td>${Amount}`).join("")}</table>`, 40),
    "/receipt": page(
      "Receipt",
      '<div class="bar"><button onclick="out.textContent = \'Filed\'">File</button></div>',
      3,
    ),
  });
}

const click = (name, place, waits) => ({ click: name, x: 110 + place * 200, y: 75, waits });

export const MEMO = "March rent";

// prettier-ignore
export const STEPS = [
  click("Name", 0), { type: "Acme Trading" }, click("City", 1), { type: "Rotterdam" }, click("Active", 2), { scroll: 3 },
  click("Invoices", 3, "load"), { scroll: 5 }, { scroll: 5 }, { scroll: -10 }, click("Search", 0), { type: "INV-10042" },
  click("Load", 1, "request"), click("Details", 2, "load"), click("Amount", 0), { type: "1250.00" }, click("Memo", 1),
  { type: MEMO }, click("Pay", 2, "load"), click("File", 0),
];

export const PAID = "Amount=1250.00&Memo=March+rent";
