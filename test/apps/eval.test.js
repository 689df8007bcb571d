import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { clerk } from "./ledgersmb-clerk.js";
import { FREIGHT } from "./ledgersmb-invoices.js";
import { following, withHabits } from "./models.js";
import { payInvoice, postInvoice, signIn } from "./tryton-clerks.js";

/** The verdict on one task. `modelFor` is given the sign-in details that the task's instruction holds. */
async function evaluate(t, id, modelFor) {
  let model;
  const { flags } = await startModel(t, (view) => {
    const details = /as (?<user>\w+), with the password (?<password>[\w-]+)( and the company (?<company>\w+))?/;
    model ??= withHabits(modelFor(details.exec(view.page).groups));
    return model(view);
  });
  const run = await makeHome(t).node([join(ROOT, "eval/run.js"), ...flags, "--only", id, "--json"]).done;
  assert.notEqual(run.code, 2, run.stderr);
  const [{ status, problem }] = run.json.tasks;
  return { status, problem };
}

test("the evaluation passes a model that books the invoice in LedgerSMB", async (t) => {
  const verdict = await evaluate(t, "ledgersmb-book-one-line", (account) => clerk(account, FREIGHT));
  assert.deepEqual(verdict, { status: "success", problem: null });
});

test("the evaluation passes a model that posts an invoice in Tryton and pays a part", async (t) => {
  const invoice = { reference: "RF-31" };
  const verdict = await evaluate(t, "tryton-invoice-pay-part", (account) =>
    following([signIn(account), postInvoice(invoice), payInvoice(invoice, 150)]),
  );
  assert.deepEqual(verdict, { status: "success", problem: null });
});
