// An answer that names no request must not go to one that its giver has never seen.
import assert from "node:assert/strict";
import { test } from "node:test";
import { nextRequest } from "../support/home.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { inTerminal } from "../support/terminal.js";
import { navigate } from "../support/view.js";

/** A task that pays one invoice after another, each with an approval. */
async function startPaying(t) {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) =>
    view.shows('button "Pay"')
      ? [view.fill('"Invoice"', `A-${site.writes.length + 1}`), view.click('button "Pay"')]
      : [navigate(site.url)],
  );
  const { home, client, start } = await openOffice(t, { ...model.agent, policy: { askBeforeRequest: ["writes"] } });
  const id = await start({ startUrl: site.url });
  let last;
  const next = async () => (last = await nextRequest(client, id, last));
  return { home, client, id, next, paid: () => site.writes.map(({ form }) => form.invoice) };
}

test("with no terminal, approve takes a task's first request and the one last printed, and no other", async (t) => {
  const { home, client, id, next, paid } = await startPaying(t);
  await next();
  assert.equal((await home.run("approve", id)).code, 0);
  const second = await next();
  // A refusal does not count as a showing, or a script that tries again would get through.
  for (const verb of ["approve", "approve", "reject"]) {
    const { code, stderr } = await home.run(verb, id);
    assert.equal(code, 2);
    assert.match(stderr, new RegExp(`approval ${second.id}, which has not been shown here.*perdure status`));
  }
  assert.match((await home.run("status", id)).stdout, /A-2/);
  await client.approve(id, { by: "a colleague" });
  await next();
  assert.deepEqual([(await home.run("approve", id)).code, paid()], [2, ["A-1", "A-2"]]);
  await home.run("status", id, "--json");
  assert.equal((await home.run("approve", id)).code, 0);
  assert.equal((await home.run("approve", id, "--request", (await next()).id)).code, 0);
  await next();
  assert.deepEqual(paid(), ["A-1", "A-2", "A-3", "A-4"]);
});

test("in a terminal, approve shows the request and asks, and its yes is for that request alone", async (t) => {
  const { home, client, id, next, paid } = await startPaying(t);
  const approve = async (line, meanwhile) => {
    const { terminal, closed, prompted } = inTerminal(t, home, "approve", id);
    const shown = await Promise.race([prompted("Approve?"), closed.then(() => "It asked nothing.")]);
    assert.match(shown, new RegExp(`It would send:\\s+invoice: A-${paid().length + 1}`));
    await meanwhile?.();
    terminal.stdin.write(line);
    return (await closed)[0];
  };
  await next();
  assert.deepEqual([await approve("no\n"), paid()], [1, []]);
  assert.deepEqual([await approve("yes\n", () => client.approve(id).then(next)), paid()], [2, ["A-1"]]);
  assert.equal(await approve("yes\n"), 0);
  await next();
  assert.deepEqual(paid(), ["A-1", "A-2"]);
});
