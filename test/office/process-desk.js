// A help desk with tickets, a bank, and a model that does whichever stage it is given.
import { startModel } from "../support/model.js";
import { paymentRoutes, redirect, startSite } from "../support/site.js";
import { tableHtml } from "../support/tables.js";
import { finish, refIn, stubbornPayer } from "../support/view.js";

export const FIND = "List the open tickets.";
export const FETCH = "Fetch ticket {{Ticket}}.";
export const PAY = "Pay invoice {{output.invoice}}, for {{Amount}}.";
export const CLOSE = "Close ticket {{Ticket}}, noting {{output.invoice}}.";

export const taskIn = ({ turns }) => /^Task:\n(.*)/.exec(turns[0].text)[1];

/** `tickets` maps each open ticket's number to its amount. `quirk(task, view)` may answer in the model's place. */
export async function openProcess(t, { quirk, onPay } = {}) {
  const tickets = new Map();
  const desk = await startSite(t, {
    "/": () => `<h1>Open</h1>${tableHtml([...tickets], ["Ticket", "Amount"])}`,
    "/ticket": ({ query }) => `<h1>Ticket ${query.get("n")}</h1><a href="/bill?n=${query.get("n")}">Bill</a>
      <form method="post" action="/close?n=${query.get("n")}"><label>Note <input name="note"></label><button>Close</button></form>`,
    "/bill": ({ query }, response) =>
      void response
        .setHeader("content-disposition", `attachment; filename="${query.get("n")}.txt"`)
        .end(`INV-${query.get("n")}`),
    "POST /close": ({ query }, response) => (tickets.delete(query.get("n")), redirect(response, "/closed")),
    "/closed": "<h1>Closed</h1>",
  });
  const bank = await startSite(t, paymentRoutes(onPay));
  const at = (view, path, then) =>
    view.shows(`URL: ${desk.url}${path}\n`) ? then() : [["browser_navigate", { url: desk.url + path }]];
  const stages = [
    [
      /^List the open/,
      (view) => {
        const rows = [...view.page.matchAll(/row "(\S+) \| ([\d.]+)"/g)].map(([, Ticket, Amount]) => ({
          Ticket,
          Amount,
        }));
        return [finish("Listed.", { output: { rows } })];
      },
    ],
    [
      /^Extract the open/,
      (view) =>
        view.results.length > 0
          ? [finish("Copied.", { output: { file: "open.csv" } })]
          : [["browser_extract", { ref: refIn(view.page, "- table"), name: "open" }]],
    ],
    [
      /^Fetch ticket (\S+)\./,
      (view, n) => {
        const [, invoice] = /(INV-\S+)/.exec(view.results.at(-1)?.text ?? "") ?? [];
        if (invoice) return [finish("Fetched.", { output: { invoice } })];
        if (view.shows(`files: "${n}.txt"`)) return [["browser_read_file", { file: `${n}.txt` }]];
        return at(view, `/ticket?n=${n}`, () => [view.click('link "Bill"')]);
      },
    ],
    [/^Pay invoice (\S+), for (\S+)\./, (view, invoice, amount) => stubbornPayer(bank, invoice, amount)(view)],
    [
      /^Close ticket (\S+), noting (\S+)\./,
      (view, n, note) =>
        view.shows('"Closed"')
          ? [finish(`Closed ${n}.`)]
          : at(view, `/ticket?n=${n}`, () => [view.fill('"Note"', note), view.click('button "Close"')]),
    ],
  ];
  const model = await startModel(t, async (view) => {
    const task = taskIn(view);
    const [pattern, stage] = stages.find(([each]) => each.test(task)) ?? [];
    return (await quirk?.(task, view)) ?? stage(view, ...pattern.exec(task).slice(1));
  });
  return {
    ...{ tickets, desk, bank, model },
    options: {
      instruction: FETCH,
      startUrl: desk.url,
      key: "Ticket",
      then: [{ instruction: PAY, startUrl: bank.url }, CLOSE],
    },
    paid: () => bank.writes.map(({ form }) => `${form.invoice} ${form.amount}`).sort(),
    closed: () => desk.writes.map(({ query, form }) => `${query.get("n")} ${form.note}`).sort(),
  };
}
