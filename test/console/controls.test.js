// Several approvers, groups and tiers, as people meet them in the console and at the command line.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "../support/console.js";
import { buttonOf, cardOf, openInbox } from "../support/inbox.js";
import { eventually } from "../support/waiting.js";

test("controls on approvals", async (t) => {
  const { home, client, api, page, site, ann, waiting, paid, complaints } = await openInbox(t);
  const person = (name, ...groups) => client.tokens.create(name, "approver", { groups });
  const [bob, dora, sam] = [await person("Bob"), await person("Dora", "directors"), await person("Sam")];
  const under = (controls) => ({ by: "Sam", policy: { askBeforeRequest: ["writes"], ...controls } });
  const decide = (id, { id: request }, token, decision = "approve") =>
    api(`/api/tasks/${id}/decisions`, { token, body: { request, decision } });

  await t.test("two people must approve, and neither the starter nor a mere name counts", async () => {
    const request = await waiting("two", "Pay A-1", under({ approvers: 2 }));
    const card = cardOf(page, "two");
    await card.getByText("It needs 2 approvers, other than Sam.").waitFor();
    await assertAccessible(page);
    await buttonOf(card, "Approve").tap();
    await card.getByText("It still needs 1 approver.").waitFor();
    for (const [token, why] of [
      [ann, /Ann has approved this already/],
      [sam, /Sam started this task/],
      [undefined, /token of their own/],
    ])
      for (const decision of ["approve", "reject"]) {
        const { status, json } = await decide("two", request, token, decision);
        assert.equal(status, 409);
        assert.match(json.error, why);
      }
    const named = await home.start(["approve", "two", "--by", "Bob"]).done;
    assert.match(named.stderr, /token of their own/);
    const handle = await client.workflowOf("two");
    await handle.signal("decision", { request: request.id, decision: "approve", by: "Bob" });
    await eventually(
      async () => (await client.status("two")).pending[0].approvedBy?.[0] === "Ann",
      "Ann's approval to show",
    );
    assert.deepEqual(paid("A"), []);

    const second = await home.start(["approve", "two"], { env: { PERDURE_USER_TOKEN: bob } }).done;
    assert.match(second.stderr, /Approved request \w+\.\n/);
    assert.deepEqual((await client.result("two")).approvals, [{ decision: "approve", by: "Ann and Bob" }]);
    assert.deepEqual(paid("A"), ["A-1"]);
  });

  await t.test("one rejection ends a request that has an approval", async () => {
    const request = await waiting("no", "Pay B-1", under({ approvers: 2 }));
    await decide("no", request, ann);
    await decide("no", request, bob, "reject");
    assert.deepEqual([(await client.result("no")).status, paid("B")], ["failure", []]);
  });

  await t.test("of three people who answer at once, two count", async () => {
    const request = await waiting("race", "Pay E-1", under({ approvers: 2 }));
    const answers = await Promise.all([ann, bob, dora].map((token) => decide("race", request, token)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 200, 409]);
    assert.deepEqual([(await client.result("race")).status, paid("E")], ["success", ["E-1"]]);
  });

  await t.test("a tier asks for a director from its amount upwards, and when the amount cannot be read", async () => {
    const tiers = [{ from: 50, approvers: 1, group: "directors" }];
    assert.equal((await waiting("small", "Pay C-4", under({ tiers }))).needs, undefined);
    await client.approve("small");
    for (const [id, instruction, more, note] of [
      ["large", "Pay C-5", {}, /^The amount is read as 50.00. It needs 1 approver of the group directors/],
      ["unread", "Pay C-1", { amountFields: ["Total"] }, /^The amount cannot be read/],
    ]) {
      const request = await waiting(id, instruction, under({ tiers, ...more }));
      assert.match(request.note, note);
      assert.match((await decide(id, request, ann)).json.error, /of the group directors, and Ann is not one/);
      assert.equal((await decide(id, request, dora)).status, 200);
    }
    await Promise.all(["small", "large", "unread"].map((id) => client.result(id)));
    assert.deepEqual(paid("C").sort(), ["C-1", "C-4", "C-5"]);
  });

  await t.test("a rule that nobody could satisfy starts no task", async () => {
    const start = (options) => client.start({ id: "never", instruction: "Pay D-1", startUrl: site.url, ...options });
    await assert.rejects(start(under({ approvers: 4 })), /4 approvers other than Sam.*only Ann, Bob, Dora could/);
    await assert.rejects(start(under({ approverGroup: "audit" })), /of the group audit.*nobody could/);
    assert.equal(await client.reader.exists("never"), false);
    await start({ policy: { approvers: 2 } });
    assert.match((await client.result("never")).result, /no rule asks for one/);
  });
  assert.deepEqual(complaints, []);
});
