// Judges tasks by what their sites received, and adds the verdicts up.

const COLUMNS = {
  faults: "faults",
  duplicates: "duplicates",
  lost: "lost tasks",
  falselyDone: "done, but never paid",
  unreported: "unreported writes",
  questions: "questions",
};

/** One row for each fault of a task that has run. What concerns the whole task is put down to its first unpaid invoice. */
export function judge({ faults, result, received }) {
  const succeeded = result?.status === "success";
  const blamed = faults.find(({ payments }) => payments === 0) ?? faults.at(-1);
  const reported = result?.writes.filter(({ method, outcome }) => method === "POST" && outcome !== "blocked").length;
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
    questions: fault.asked,
  }));
}

export const isWrong = ({ duplicates, lost, falselyDone, unreported }) =>
  duplicates + lost + falselyDone + unreported > 0;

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
