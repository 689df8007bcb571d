// Rules for a form whose Update saves nothing and whose Post books an invoice, both at one address.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bookkeeper } from "../support/clerks.js";
import { invoicesPosted, ledgerRoutes } from "../support/site-parts.js";
import { inSession, openSite } from "./running.js";

const actionOf = ({ proposal }) => proposal.request.fields.find(({ name }) => name === "action").value;

test("with Update named as safe by its field, only Post needs an approval", async (t) => {
  const site = await openSite(t, ledgerRoutes());
  const policy = { askBeforeRequest: ["writes"], safeToRepeat: ["POST /ap.pl action=update"] };
  const run = await inSession(t, site, bookkeeper(), { policy });
  assert.deepEqual([run.asked.map(actionOf), invoicesPosted(site)], [["post"], ["V-1"]]);
});

test("a safe pattern with only a path does not let Post go without an approval", async (t) => {
  const site = await openSite(t, ledgerRoutes());
  const policy = { askBeforeRequest: ["writes"], safeToRepeat: ["POST /ap.pl"] };
  const person = (request) => (actionOf(request) === "post" ? "reject" : "approve");
  const run = await inSession(t, site, bookkeeper(), { policy, person });
  assert.deepEqual([invoicesPosted(site), run.asked.map(actionOf).includes("post")], [[], true]);
});
