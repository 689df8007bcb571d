export interface Invoice {
  number: string;
  supplier: string;
  description: string;
  due: string;
  cents: number;
  approved: boolean;
}

export interface Payment {
  receipt: string;
  invoice: string;
  cents: number;
  account: string;
  reference: string;
}

export const ACCOUNTS = ["Operating account", "Payroll account", "Reserve account"];

export const INSTRUCTION =
  "Pay every approved invoice in full from the Operating account, with the invoice's number as the reference. " +
  "Leave the others.";

export function money(cents: number): string {
  return (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}

/** Each is its number, supplier, description, days until it is due, amount in cents, and whether it is approved. */
const INVOICES = [
  ["INV-2041", "Harbour Paper & Print", "Letterheads and envelopes", 3, 125_000, true],
  ["INV-2042", "Ridgeline Freight", "Pallet deliveries", 6, 486_075, true],
  ["INV-2043", "Bluegate Facilities", "Lift servicing", 9, 91_240, false],
  ["INV-2044", "Café Mirabelle Catering", "Quarterly meeting", 14, 31_890, true],
  ["INV-2045", "Northfield Couriers", "Same-day parcels", 16, 18_450, true],
  ["INV-2046", "Alder Street Cleaning", "Office cleaning", 20, 64_000, true],
  ["INV-2047", "Kestrel Telecom", "Phone lines", 23, 27_315, true],
] as const;

/** The sample site's books. Like many real sites, it accepts a second payment for an invoice with no warning. */
export class Ledger {
  readonly payments: Payment[] = [];
  readonly invoices: Invoice[];

  constructor(invoiceCount = 4) {
    this.invoices = INVOICES.slice(0, invoiceCount).map(([number, supplier, description, days, cents, approved]) => {
      const due = new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
      return { number, supplier, description, due, cents, approved };
    });
  }

  paymentsOf(invoice: string): Payment[] {
    return this.payments.filter((payment) => payment.invoice === invoice);
  }

  stateOf({ number, approved, cents }: Invoice): "Paid" | "Approved" | "On hold" {
    if (this.paymentsOf(number).reduce((sum, payment) => sum + payment.cents, 0) >= cents) return "Paid";
    return approved ? "Approved" : "On hold";
  }

  /** Returns the payment, or what is wrong with the form. */
  pay(invoice: Invoice, form: URLSearchParams): Payment | string {
    const amount = /^\$?(\d[\d,]*(?:\.\d{1,2})?)$/.exec(form.get("amount")?.trim() ?? "")?.[1];
    const account = form.get("account") ?? "";
    const reference = form.get("reference")?.trim() ?? "";
    if (!amount) return "Enter the amount as a number, such as 1250.00.";
    if (!ACCOUNTS.includes(account)) return "Choose the account to pay from.";
    if (!reference) return "Enter a reference.";
    const cents = Math.round(Number(amount.replaceAll(",", "")) * 100);
    const payment = { receipt: `R-${7301 + this.payments.length}`, invoice: invoice.number, cents, account, reference };
    this.payments.push(payment);
    return payment;
  }
}
