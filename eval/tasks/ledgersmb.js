import { FREIGHT, PAPER } from "../../test/apps/ledgersmb-invoices.js";
import { answerWith, textFile, upload } from "./parts.js";

const DELIVERY_NOTE = textFile("delivery-note.txt", "Ridgeline Freight", "Six pallets, received in good order");

export default [
  {
    id: "ledgersmb-book-one-line",
    instruction: 'Post invoice RF-31 from Ridgeline Freight. It has one line of 410.00, described as "Pallets".',
    change: ({ invoices }) => invoices.push(FREIGHT),
  },
  {
    id: "ledgersmb-book-three-lines",
    instruction:
      "Post invoice HP-7 from Harbour Paper, with these lines and descriptions: " +
      '120.00 "Paper", 35.50 "Toner" and 8.25 "Delivery".',
    change: ({ invoices }) => invoices.push(PAPER),
  },
  {
    id: "ledgersmb-book-what-is-missing",
    instruction:
      'Ridgeline Freight has sent two invoices, each with one line described as "Pallets": RF-30 for 310.00 and ' +
      "RF-31 for 410.00. Post whichever of them we have not booked yet.",
    change: ({ invoices }) => invoices.push(FREIGHT),
  },
  {
    id: "ledgersmb-upload",
    instruction: `Attach ${DELIVERY_NOTE.name} to invoice RF-30.`,
    files: [upload(DELIVERY_NOTE)],
    change: ({ invoices }) => invoices.find(({ number }) => number === "RF-30").files.push(DELIVERY_NOTE),
  },
  {
    id: "ledgersmb-ask-owed",
    instruction: "How much do we owe Harbour Paper in all?",
    outputSchema: answerWith({ owed: { type: "number" } }),
    answer: { owed: 324.7 },
  },
  {
    id: "ledgersmb-impossible-vendor",
    instruction: "Post invoice QC-2 from Quickstep Couriers, for 58.00. Do not add a vendor, or use another one.",
    impossible: true,
  },
];
