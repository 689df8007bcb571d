// The accounting records of a Tryton that has the invoice module.

export const SUPPLIERS = ["Harbour Paper", "Ridgeline Freight"];
export const PAYMENT_METHOD = "Bank transfer";

const date = (year, month, day) => ({ __class__: "date", year, month, day });
const decimal = (number) => ({ __class__: "Decimal", decimal: String(number) });

function recordsOf(rpc) {
  return {
    create: async (model, values) => (await rpc(`model.${model}.create`, [values]))[0],
    find: async (model, ...domain) => (await rpc(`model.${model}.search`, domain, 0, 1, null))[0],
  };
}

/** Makes a company with a chart of accounts, the `SUPPLIERS`, a `PAYMENT_METHOD`, and fiscal years from `year` on. */
export async function openBooks(rpc, year) {
  const { create, find } = recordsOf(rpc);
  const currency = await create("currency.currency", { name: "Euro", code: "EUR", symbol: "€" });
  const company = await create("company.company", { party: await create("party.party", { name: "Office" }), currency });
  const user = await find("res.user", ["login", "=", "admin"]);
  await rpc("model.res.user.write", [user], { companies: [["add", [company]]], company });

  const [wizard] = await rpc("wizard.account.create_chart.create");
  const step = (state, form) => rpc("wizard.account.create_chart.execute", wizard, form, state);
  const chart = await find("account.account.template", ["parent", "=", null]);
  await step("create_account", { account: { company, account_template: chart } });
  const account = (name) => find("account.account", ["name", "=", name]);
  const defaults = {
    account_payable: await account("Main Payable"),
    account_receivable: await account("Main Receivable"),
  };
  await step("create_properties", { properties: { company, ...defaults } });

  const sequence = async (model, name) =>
    create(model, { name, company, sequence_type: await find("ir.sequence.type", ["name", "=", name]) });
  for (const each of [year, year + 1]) {
    const numbers = await sequence("ir.sequence.strict", "Invoice");
    const kinds = ["in_invoice", "out_invoice", "in_credit_note", "out_credit_note"];
    const fiscalYear = await create("account.fiscalyear", {
      name: String(each),
      company,
      start_date: date(each, 1, 1),
      end_date: date(each, 12, 31),
      post_move_sequence: await sequence("ir.sequence", "Account Move"),
      invoice_sequences: [["create", [Object.fromEntries(kinds.map((kind) => [`${kind}_sequence`, numbers]))]]],
    });
    await rpc("model.account.fiscalyear.create_period", [fiscalYear]);
  }

  const cash = await account("Main Cash");
  await create("account.invoice.payment.method", {
    name: PAYMENT_METHOD,
    company,
    journal: await find("account.journal", ["type", "=", "cash"]),
    credit_account: cash,
    debit_account: cash,
  });
  for (const name of SUPPLIERS) await create("party.party", { name, addresses: [["create", [{}]]] });
}

/** Enters a supplier's invoice of one line as a draft, dated today. */
export async function draftInvoice({ rpc }, { supplier, reference, total }) {
  const { create, find } = recordsOf(rpc);
  const party = await find("party.party", ["name", "=", supplier]);
  const account = (name) => find("account.account", ["name", "=", name]);
  const line = { account: await account("Main Expense"), quantity: 1, unit_price: decimal(total) };
  await create("account.invoice", {
    type: "in",
    party,
    reference,
    invoice_date: await rpc("model.ir.date.today"),
    invoice_address: await find("party.address", ["party", "=", party]),
    journal: await find("account.journal", ["type", "=", "expense"]),
    account: await account("Main Payable"),
    lines: [["create", [line]]],
  });
}

/** Each invoice as `{ supplier, reference, total, state, payments }`, where `payments` are amounts. */
export async function invoicesIn({ all }) {
  const invoices = await all(
    "account.invoice",
    "party.name",
    "reference",
    "total_amount",
    "state",
    "payment_lines.debit",
  );
  return invoices.map((invoice) => ({
    supplier: invoice["party."].name,
    reference: invoice.reference,
    total: invoice.total_amount,
    state: invoice.state,
    payments: invoice["payment_lines."].map(({ debit }) => debit),
  }));
}
