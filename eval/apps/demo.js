import { Ledger } from "../../dist/cli/demo/ledger.js";
import { startSite } from "../../dist/cli/demo/site.js";

/** The demo's invoice site. Its usual records are the ledger's own four invoices, and no payment. */
export async function openDemo(t, seed) {
  const ledger = new Ledger();
  const records = { invoices: ledger.invoices, payments: [] };
  seed?.(records);
  for (const { invoice, cents, account, reference } of records.payments) {
    const form = new URLSearchParams({ amount: (cents / 100).toFixed(2), account, reference });
    const payment = ledger.pay(
      ledger.invoices.find(({ number }) => number === invoice),
      form,
    );
    if (typeof payment === "string") throw new Error(`The ledger refused a payment of ${invoice}: ${payment}`);
  }
  const site = await startSite(ledger, async () => {});
  t.after(site.close);
  return {
    startUrl: site.url,
    read: async () => ({
      payments: ledger.payments.map(({ invoice, cents, account, reference }) => ({
        invoice,
        cents,
        account,
        reference,
      })),
    }),
  };
}
