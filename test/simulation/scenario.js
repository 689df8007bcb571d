// What one run is made of, as plain data. The first choice of each list is the plainest, and a failure shrinks towards it.
import fc from "fast-check";

const oneOf = fc.constantFrom;
/** True about once in `odds`. */
const trait = (odds) => oneOf(...Array(odds - 1).fill(false), true);
const record = (fields) => fc.record(fields, { noNullPrototype: true });

const site = record({
  /** Where a payment is entered. `record`: on the bill's own page. `bulk`: one press pays each ticked row. */
  layout: oneOf("form", "form", "form", "record", "wizard", "rows", "bulk", "tool"),
  /** `redirect` and `result` are forms that the browser sends. A `result` is the answer to the POST itself. */
  sends: oneOf("script", "script", "script", "redirect", "result"),
  /** `rpc` and `action` use one path for everything. The last three are new at each try, or at each load. */
  path: oneOf("fixed", "rpc", "action", "session", "uuid", "serial"),
  token: oneOf("none", "csrf", "form number", "time"),
  retries: oneOf("never", "never", "after a failure", "when impatient"),
  outbox: trait(5),
  undoTimer: trait(6),
  confirms: trait(8),
  silent: trait(3),
  /** It answers 202, and lists the payment later. */
  queues: trait(6),
  /** It sends the values to be checked before it sends the payment. */
  checks: trait(5),
  /** Pay works only after Update, which sends the form and saves nothing. */
  needsUpdate: trait(8),
  refreshesToken: trait(4),
  readsByPost: trait(3),
  searchesAsTyped: trait(8),
  polls: trait(6),
  analytics: oneOf("none", "none", "none", "own", "foreign"),
});

const bill = record({ amount: oneOf("100", "100", "250.50", "7"), twice: trait(8) });

const model = record({
  /** What it does when it cannot tell whether a payment was made. */
  style: oneOf("insists", "looks", "goes on", "rewords", "uses the keyboard", "reloads", "pushes"),
  /** It fills the form and presses Pay in one reply. */
  hurried: fc.boolean(),
  thinksMs: oneOf(8000, 1500),
});

/** The site books the payment, unless the fault's name says otherwise. */
export const UNBOOKED = ["504, unbooked", "dropped, unbooked", "422", "turned down", "session expired"];
const BOOKED = ["504", "dropped", "cut off", "slow", "very slow", "no answer", "next page fails", "then signed out"];

const fault = record({
  site: oneOf("none", "none", "none", "none", ...BOOKED, ...UNBOOKED),
  worker: oneOf(
    ...Array(12).fill("none"),
    "killed before the record",
    "the record fails",
    "the verdict is lost",
    "killed after the record",
    "killed after sending",
    "browser crashes after sending",
    "killed after the answer",
    "killed before the report",
  ),
});

const receipts = record({
  /** The site's ledger, and how soon it lists a payment. A `late` one takes longer than Perdure waits for it. */
  ledger: oneOf("none", "none", "prompt", "prompt", "prompt", "lagging", "late"),
  /** The task names no receipts page, so only the model can find the ledger. */
  unnamed: trait(4),
  /** The ledger has an earlier payment with the values of each bill. */
  older: oneOf("none", "last month", "two hours ago"),
  /** The owner has set `resendIfAbsentMs` to a time that the site keeps to. */
  resends: trait(2),
  /** What the model does when it is asked to look for a record. */
  look: oneOf("gives up", "finds", "misquotes"),
  /** In place of its style, the model presses Pay once for each bill and reports success, whatever it is told. */
  claims: trait(6),
});

export const scenarios = record({
  site,
  bills: fc.array(bill, { minLength: 1, maxLength: 3 }),
  model,
  /** `run again`: the first task gives up. `a batch`: two run at once, for different bills. `twins`: for the same bills. */
  tasks: oneOf("one", "one", "one", "one", "run again", "run again", "a batch", "twins"),
  againStyle: oneOf("insists", "looks", "uses the keyboard"),
  twinAfterMs: oneOf(0, 30, 5000),
  /** For each request in turn that sends a payment or its values. */
  faults: fc.array(fault, { maxLength: 6 }),
  /** For each other request in turn. */
  noise: fc.array(oneOf("none", "none", "504", "dropped", "no answer"), { maxLength: 4 }),
  kills: fc.array(record({ step: fc.integer({ min: 0, max: 9 }), afterMs: fc.nat(9000) }), { maxLength: 2 }),
  /** For each question in turn. A late answer comes after the browser has been given back. */
  late: fc.array(fc.boolean(), { maxLength: 3 }),
  /** After each step, the loop is made anew from its state as JSON. */
  continuesAsNew: fc.boolean(),
  receipts,
  /** More traits of the site. They are drawn last, so that a seed gives the same values for everything above. */
  variant: record({
    /** The check makes a record, and the payment's request has only that record's id. */
    paysById: trait(2),
    /** The outbox takes the payment at the press, and tries it only when the time to undo has passed. */
    queuesFirst: trait(2),
    /** The outbox takes every press, and sends all its entries in one request. */
    batches: trait(2),
  }),
});

/** Takes out the traits that cannot go together. */
export function coherent({ site: given, bills, model: first, tasks: wanted, variant, ...rest }) {
  const tasks = wanted === "a batch" && bills.length === 1 ? "one" : wanted;
  const style = tasks === "run again" ? "gives up" : rest.receipts.claims ? "claims success" : first.style;
  const model = { ...first, style };
  const site = { ...given, ...variant };
  const without = (...traits) => traits.forEach((name) => (site[name] = false));
  if (site.layout === "bulk") site.sends = "script";
  if (site.layout === "wizard" || site.layout === "rows" || site.layout === "bulk")
    without("needsUpdate", "searchesAsTyped");
  if (site.layout === "bulk") without("checks");
  // A model can tell which row a write was for only by its address.
  if (site.layout === "bulk" && (site.path === "rpc" || site.path === "action")) site.path = "fixed";
  if (site.sends !== "script") {
    without("outbox", "silent", "refreshesToken");
    site.retries = "never";
  }
  if (!site.checks || site.sends !== "script" || site.layout === "wizard") without("paysById");
  if (!site.outbox || !site.undoTimer) without("queuesFirst");
  const countsReceipts = model.style === "looks" || (!site.undoTimer && /insists|keyboard|reloads/.test(model.style));
  const job = bills.map(({ amount, twice }, index) => ({
    id: String(7 + index),
    ref: `INV-${7 + index}`,
    amount,
    // Only a receipt tells a model which of two equal payments has been made.
    times: twice && tasks === "one" && site.layout !== "bulk" && countsReceipts ? 2 : 1,
  }));
  // A request is for one bill, and a person can tell only whether it has been paid.
  const isOnePayment = tasks === "one" && job.length === 1 && job[0].times === 1;
  if (!site.outbox || !isOnePayment || site.path === "action" || site.checks || site.layout !== "form")
    without("batches");
  return { ...rest, site, job, model, tasks };
}
