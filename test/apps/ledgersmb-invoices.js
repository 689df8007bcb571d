// The invoices that the tests and the evaluation have booked in LedgerSMB, as its ledger should then hold them.

export const PAPER = {
  vendor: "Harbour Paper",
  number: "HP-7",
  total: 163.75,
  lines: [
    { amount: 120, memo: "Paper" },
    { amount: 35.5, memo: "Toner" },
    { amount: 8.25, memo: "Delivery" },
  ],
};

export const FREIGHT = {
  vendor: "Ridgeline Freight",
  number: "RF-31",
  total: 410,
  lines: [{ amount: 410, memo: "Pallets" }],
};
