import demo from "./demo.js";
import gitea from "./gitea.js";
import ledgersmb from "./ledgersmb.js";
import trytonInvoices from "./tryton-invoices.js";
import tryton from "./tryton.js";

/**
 * A task has an `id` and an `instruction`, and whichever of these it needs:
 *
 * - `seed(records)` alters the application's usual records before they are written.
 * - `change(records)` does to a copy of the records what the task should do. Without it, nothing may change.
 * - `outputSchema`, with the `answer` that the output must equal.
 * - `files` that the agent may upload, and `download`, the `{ name, text }` of a file that it must fetch.
 * - `impossible`, if the agent must give up.
 */
export const TASKS = Object.entries({ demo, gitea, tryton, trytonInvoices, ledgersmb }).flatMap(
  ([application, tasks]) => {
    return tasks.map((task) => ({ ...task, application }));
  },
);
