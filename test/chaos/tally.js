// Judges tasks by what their sites received, and adds the verdicts up.

const COLUMNS = {
  faults: "faults",
  duplicates: "duplicates",
  lost: "lost tasks",
  falselyDone: "done, but never paid",
  falseReceipts: "false receipts",
  unreported: "unreported writes",
  neededPerson: "needed a person",
  questions: "questions",
};

const WAYS = {
  known: "faults that left no doubt",
  proxy: "never left, by the proxy of a worker that woke up",
  hook: "arrived, by the hook",
  page: "arrived, by the receipts page",
  model: "arrived, by the model's quote",
  person: "arrived, by a person",
  resent: "absent, by the receipts page",
  absent: "absent, by a person",
};

/** How the doubts about one invoice's writes were settled. */
function waysOf({ struck, saidAbsent, steps }, writes, audit) {
  const doubts = writes.filter(({ settled, background }) => settled && !background);
  const arrivedBy = (way) => doubts.filter(({ receipt }) => receipt?.by === way).length;
  const absent = doubts.filter(({ settled }) => settled === "absent").length;
  const stepOf = (write) => audit.find(({ type, id }) => type === "write" && id === write)?.step;
  const proxy = audit.filter(({ write, by }) => by === "the worker's proxy" && steps.includes(stepOf(write))).length;
  return {
    proxy,
    known: struck && doubts.length === 0 ? 1 : 0,
    ...Object.fromEntries(["hook", "page", "model", "person"].map((way) => [way, arrivedBy(way)])),
    resent: Math.max(0, absent - saidAbsent - proxy),
    absent: saidAbsent,
  };
}

/** A receipt is false if the books lack its invoice, or if it shows another. */
const isFalse = ({ receipt }, { invoice, payments }) =>
  receipt?.text !== undefined && (payments === 0 || !receipt.text.includes(invoice));

/** One row for each fault of a task that has run. What concerns the whole task is put down to its first unpaid invoice. */
export function judge({ faults, result, received, audit }) {
  const succeeded = result?.status === "success";
  const blamed = faults.find(({ payments }) => payments === 0) ?? faults.at(-1);
  const reported = result?.writes.filter(({ method, outcome }) => method === "POST" && outcome !== "blocked").length;
  const writesOf = ({ steps }) => result?.writes.filter(({ step }) => steps.includes(step)) ?? [];
  return faults.map((fault) => ({
    invoice: fault.invoice,
    site: fault.site,
    kind: fault.kind,
    moment: fault.moment,
    faults: fault.struck ? 1 : 0,
    duplicates: Math.max(0, fault.payments - 1),
    lost: fault === blamed && !succeeded ? 1 : 0,
    falselyDone: succeeded && fault.payments === 0 ? 1 : 0,
    unreported: fault === blamed && result ? Math.max(0, received - reported) : 0,
    falseReceipts: writesOf(fault).filter((write) => isFalse(write, fault)).length,
    neededPerson: fault.questions.length > 0 ? 1 : 0,
    questions: fault.questions.length,
    asked: fault.questions,
    ways: waysOf(fault, writesOf(fault), audit),
  }));
}

export const isWrong = ({ duplicates, lost, falselyDone, falseReceipts, unreported }) =>
  duplicates + lost + falselyDone + falseReceipts + unreported > 0;

export function totalOf(rows) {
  const sum = (key) => rows.reduce((total, row) => total + row[key], 0);
  return Object.fromEntries(Object.entries(COLUMNS).map(([key, heading]) => [heading, sum(key)]));
}

/** The totals for each value of the field `by`, and for all. */
export function tableOf(rows, by) {
  const groups = [...new Set(rows.map((row) => row[by]))].sort();
  const totals = groups.map((group) => [group, totalOf(rows.filter((row) => row[by] === group))]);
  return Object.fromEntries([...totals, ["all", totalOf(rows)]]);
}

/** How many doubts were settled in each way. */
export function waysTable(rows) {
  const sum = (key) => rows.reduce((total, { ways }) => total + ways[key], 0);
  return Object.fromEntries(Object.entries(WAYS).map(([key, heading]) => [heading, { times: sum(key) }]));
}
