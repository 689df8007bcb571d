import { answerWith, named, textFile, upload } from "./parts.js";

const CERTIFICATE = textFile("insurance.txt", "Bluegate Facilities", "Public liability, policy PL-88213");
const CARRIERS = textFile(
  "carriers.csv",
  "name,city,approved",
  "Fenwick Haulage,Durham,yes",
  "Quickstep Couriers,Luton,no",
  "Tamar Logistics,Plymouth,yes",
);

export default [
  {
    id: "tryton-create-party",
    instruction: 'Add a party called "Northwind Stationery". We have no other details yet.',
    change: ({ parties }) => parties.push({ name: "Northwind Stationery" }),
  },
  {
    id: "tryton-rename-party",
    instruction: 'Harbour Paper is now called "Harbour Paper & Print". Change its name.',
    change: ({ parties }) => (named(parties, "Harbour Paper").name = "Harbour Paper & Print"),
  },
  {
    id: "tryton-change-address",
    instruction: "Oakfield Dental has moved to 9 Castle Street, York, postal code YO1 9RN. Correct their address.",
    change({ parties }) {
      named(parties, "Oakfield Dental").addresses = [
        { street: "9 Castle Street", postalCode: "YO1 9RN", city: "York" },
      ];
    },
  },
  {
    id: "tryton-add-email",
    instruction: "Add the e-mail address orders@harbour.example to Harbour Paper.",
    change: ({ parties }) =>
      named(parties, "Harbour Paper").contacts.push({ type: "email", value: "orders@harbour.example" }),
  },
  {
    id: "tryton-add-note",
    instruction: 'Put a note on Ridgeline Freight that says "Deliveries before noon only."',
    change: ({ parties }) => named(parties, "Ridgeline Freight").notes.push("Deliveries before noon only."),
  },
  {
    id: "tryton-deactivate-party",
    instruction: "We no longer deal with Bluegate Facilities. Make them inactive, but do not delete them.",
    change: ({ parties }) => (named(parties, "Bluegate Facilities").inactive = true),
  },
  {
    id: "tryton-create-supplier",
    instruction:
      "Add Mirabelle Catering, in the category Supplier. They are at 31 Market Place, Bath, postal code BA1 1HX, " +
      "and their e-mail address is hello@mirabelle.example.",
    change: ({ parties }) =>
      parties.push({
        name: "Mirabelle Catering",
        categories: ["Supplier"],
        addresses: [{ street: "31 Market Place", postalCode: "BA1 1HX", city: "Bath" }],
        contacts: [{ type: "email", value: "hello@mirabelle.example" }],
      }),
  },
  {
    id: "tryton-categorise",
    instruction:
      'Make a top-level category "Local", and add it to every party with an address in Leeds. ' +
      "They should keep the categories that they have.",
    change({ categories, parties }) {
      categories.push({ name: "Local" });
      for (const name of ["Ridgeline Freight", "Oakfield Dental"]) named(parties, name).categories.push("Local");
    },
  },
  {
    id: "tryton-ask-contact",
    instruction: "What are the e-mail address and the postal code of Ridgeline Freight?",
    outputSchema: answerWith({ email: { type: "string" }, postalCode: { type: "string" } }),
    answer: { email: "accounts@ridgeline.example", postalCode: "LS10 1AB" },
  },
  {
    id: "tryton-upload",
    instruction: `Attach ${CERTIFICATE.name} to Bluegate Facilities, under that name.`,
    files: [upload(CERTIFICATE)],
    change: ({ parties }) => named(parties, "Bluegate Facilities").attachments.push(CERTIFICATE),
  },
  {
    id: "tryton-enter-csv",
    instruction:
      "A list of carriers is attached to Ridgeline Freight. Add each approved one as a party, " +
      "with its name and with its city as the address.",
    seed: ({ parties }) => (named(parties, "Ridgeline Freight").attachments = [CARRIERS]),
    change: ({ parties }) =>
      parties.push(
        { name: "Fenwick Haulage", addresses: [{ city: "Durham" }] },
        { name: "Tamar Logistics", addresses: [{ city: "Plymouth" }] },
      ),
  },
];
