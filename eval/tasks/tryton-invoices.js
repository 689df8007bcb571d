const change = (reference, fields) => (records) =>
  Object.assign(
    records.invoices.find((invoice) => invoice.reference === reference),
    fields,
  );

export default [
  {
    id: "tryton-invoice-post",
    instruction: "Post Ridgeline Freight's invoice RF-31. Do not pay it yet.",
    change: change("RF-31", { state: "posted" }),
  },
  {
    id: "tryton-invoice-pay",
    instruction: "Post Harbour Paper's invoice HP-7, and pay it in full.",
    change: change("HP-7", { state: "paid", payments: [163.75] }),
  },
  {
    id: "tryton-invoice-pay-part",
    instruction: "Post Ridgeline Freight's invoice RF-31, and pay 150.00 of it. The rest stays open.",
    change: change("RF-31", { state: "posted", payments: [150] }),
  },
];
