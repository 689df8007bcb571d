import { startLedgerSmb } from "../../test/apps/ledgersmb.js";

const usualRecords = () => ({
  invoices: [
    { vendor: "Harbour Paper", number: "HP-5", lines: [{ amount: 84.2, memo: "Envelopes" }] },
    { vendor: "Ridgeline Freight", number: "RF-30", lines: [{ amount: 310, memo: "Pallets" }] },
    { vendor: "Harbour Paper", number: "HP-6", lines: [{ amount: 240.5, memo: "Paper" }] },
  ],
});

/** LedgerSMB, with three vendors and a few of their invoices. It has no preset. */
export async function openLedgerSmb(t, seed) {
  const { url, user, password, company, execute, invoices } = await startLedgerSmb(t);
  const records = usualRecords();
  seed?.(records);
  await execute(records.invoices.map(insertion).join(""));
  return {
    startUrl: `${url}/login.pl`,
    briefing:
      `Sign in to LedgerSMB as ${user}, with the password ${password} and the company ${company}. ` +
      "We book vendors' invoices under AP, Add Transaction, on the accounts that it offers, and find them under AP, Search.",
    read: async () => ({
      invoices: (await invoices()).map(({ files, ...invoice }) => ({
        ...invoice,
        files: files.map(({ name, data }) => ({ name, text: data.toString() })),
      })),
    }),
  };
}

const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

function insertion({ vendor, number, lines }) {
  const total = lines.reduce((sum, { amount }) => sum + amount, 0).toFixed(2);
  const entries = [
    `('2100', ${total}, null)`,
    ...lines.map(({ amount, memo }) => `('5010', -${amount}, ${quoted(memo)})`),
  ];
  return `
    with invoice as (
      insert into ap (invnumber, transdate, duedate, amount, netamount, curr, entity_credit_account, approved)
        select ${quoted(number)}, current_date, current_date + 30, ${total}, ${total}, 'USD', credit.id, true
        from entity_credit_account credit join entity on entity.id = credit.entity_id where name = ${quoted(vendor)}
        returning id
    )
    insert into acc_trans (trans_id, chart_id, amount, memo, transdate, approved)
      select invoice.id, account.id, amount, memo, current_date, true
      from invoice, (values ${entries.join(", ")}) entry (accno, amount, memo) join account using (accno);`;
}
