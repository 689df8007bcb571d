import { draftInvoice, invoicesIn, PAYMENT_METHOD } from "../../test/apps/tryton-books.js";
import { startTryton } from "../../test/apps/tryton.js";

const usualRecords = () => ({
  invoices: [
    { supplier: "Harbour Paper", reference: "HP-7", total: 163.75 },
    { supplier: "Ridgeline Freight", reference: "RF-31", total: 410 },
  ],
});

/** Tryton with its invoice module, and two suppliers' invoices as drafts. */
export async function openTrytonInvoices(t, seed) {
  const tryton = await startTryton(t, { invoicing: true });
  const records = usualRecords();
  seed?.(records);
  for (const invoice of records.invoices) await draftInvoice(tryton, invoice);
  return {
    startUrl: tryton.url,
    briefing:
      `Sign in to Tryton as ${tryton.user}, with the password ${tryton.password}. Suppliers' invoices are in the menu ` +
      `under Financial, Invoices. We pay by the method "${PAYMENT_METHOD}".`,
    policy: { safeToRepeat: ["tryton"] },
    read: async () => ({ invoices: await invoicesIn(tryton) }),
  };
}
