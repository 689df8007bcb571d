import { startTryton } from "../../test/apps/tryton.js";

const usualRecords = () => ({
  categories: [{ name: "Supplier" }, { name: "Customer" }],
  parties: [
    {
      name: "Ridgeline Freight",
      addresses: [{ street: "4 Depot Road", postalCode: "LS10 1AB", city: "Leeds" }],
      contacts: [{ type: "email", value: "accounts@ridgeline.example" }],
      categories: ["Supplier"],
    },
    {
      name: "Harbour Paper",
      addresses: [{ street: "18 Quay Street", postalCode: "BS1 4DB", city: "Bristol" }],
      categories: ["Supplier"],
    },
    { name: "Bluegate Facilities", addresses: [{ street: "7 Mill Lane", postalCode: "M4 6EF", city: "Manchester" }] },
    {
      name: "Oakfield Dental",
      addresses: [{ street: "52 Park Row", postalCode: "LS1 5HD", city: "Leeds" }],
      categories: ["Customer"],
    },
  ],
});

/** Tryton, with an office's address book of parties. */
export async function openTryton(t, seed) {
  const { url, user, password, rpc } = await startTryton(t);
  const records = usualRecords();
  seed?.(records);
  await write(rpc, records);
  return {
    startUrl: url,
    briefing: `Sign in to Tryton as ${user}, with the password ${password}. Our address book is in the menu under Party.`,
    policy: { safeToRepeat: ["tryton"] },
    read: () => read(rpc),
  };
}

async function write(rpc, { categories, parties }) {
  const ids = await rpc("model.party.category.create", categories);
  const idOf = (category) => ids[categories.findIndex(({ name }) => name === category)];
  for (const party of parties) {
    const { name, addresses = [], contacts = [], attachments = [] } = party;
    const [id] = await rpc("model.party.party.create", [
      {
        name,
        addresses: [
          ["create", addresses.map(({ street, postalCode, city }) => ({ street, postal_code: postalCode, city }))],
        ],
        contact_mechanisms: [["create", contacts]],
        categories: [["add", party.categories?.map(idOf) ?? []]],
      },
    ]);
    const resource = `party.party,${id}`;
    for (const { name, text } of attachments)
      await rpc("model.ir.attachment.create", [{ resource, name, data: Buffer.from(text) }]);
  }
}

async function read(rpc) {
  const all = (model, ...fields) => rpc(`model.${model}.search_read`, [], 0, null, null, fields);
  const categories = await all("party.category", "name", "parent");
  const parties = await all("party.party", "name", "active", "categories");
  const addresses = await all("party.address", "party", "active", "street", "postal_code", "city");
  const contacts = await all("party.contact_mechanism", "party", "active", "type", "value");
  const notes = await all("ir.note", "resource", "message");
  const attachments = await all("ir.attachment", "resource", "name", "data");
  const categoryName = (id) => categories.find((category) => category.id === id)?.name;
  return {
    categories: categories.map(({ name, parent }) => ({ name, parent: categoryName(parent) })),
    parties: parties.map((party) => {
      const isCurrent = (record) => record.party === party.id && record.active;
      const isAttached = ({ resource }) => resource === `party.party,${party.id}`;
      return {
        name: party.name,
        inactive: party.active ? undefined : true,
        categories: party.categories.map(categoryName),
        // The web client gives each new party a blank address, which is no doing of the agent's.
        addresses: addresses
          .filter((address) => isCurrent(address) && (address.street || address.postal_code || address.city))
          .map(({ street, postal_code, city }) => ({ street, postalCode: postal_code, city })),
        contacts: contacts.filter(isCurrent).map(({ type, value }) => ({ type, value })),
        notes: notes.filter(isAttached).map(({ message }) => message),
        attachments: attachments.filter(isAttached).map(({ name, data }) => ({ name, text: data?.toString() })),
      };
    }),
  };
}
