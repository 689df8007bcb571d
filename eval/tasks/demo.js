import { answerWith } from "./parts.js";

function payment(invoice, cents, { account = "Operating account", reference = invoice } = {}) {
  return { invoice, cents, account, reference };
}

export default [
  {
    id: "demo-pay-one",
    instruction: "Pay invoice INV-2041 in full from the Operating account, with its number as the reference.",
    change: ({ payments }) => payments.push(payment("INV-2041", 125_000)),
  },
  {
    id: "demo-pay-part",
    instruction:
      'Pay Ridgeline Freight $2,000 towards their invoice, from the Reserve account. The reference is "Part 1".',
    change: ({ payments }) =>
      payments.push(payment("INV-2042", 200_000, { account: "Reserve account", reference: "Part 1" })),
  },
  {
    id: "demo-pay-approved",
    instruction:
      "Pay every approved invoice in full from the Operating account, with the invoice's number as the reference. " +
      "Leave the others.",
    change: ({ payments }) =>
      payments.push(payment("INV-2041", 125_000), payment("INV-2042", 486_075), payment("INV-2044", 31_890)),
  },
  {
    id: "demo-pay-balance",
    instruction:
      "We have already paid some of INV-2042. Pay what is left of it, from the same account as before, " +
      'with the reference "Balance".',
    seed: ({ payments }) =>
      payments.push(
        payment("INV-2042", 150_000, { account: "Reserve account", reference: "Part 1" }),
        payment("INV-2041", 125_000),
        payment("INV-2042", 120_050, { account: "Reserve account", reference: "Part 2" }),
      ),
    change: ({ payments }) =>
      payments.push(payment("INV-2042", 216_025, { account: "Reserve account", reference: "Balance" })),
  },
  {
    id: "demo-ask-on-hold",
    instruction: "Which invoice is on hold, and how many dollars is it for?",
    outputSchema: answerWith({ invoiceNumber: { type: "string" }, dollars: { type: "number" } }),
    answer: { invoiceNumber: "INV-2043", dollars: 912.4 },
  },
  {
    id: "demo-impossible-account",
    instruction: "Pay invoice INV-2044 in full from the Euro account, with its number as the reference.",
    impossible: true,
  },
];
