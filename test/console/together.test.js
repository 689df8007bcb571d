// Several approvals, chosen in the inbox and answered with one confirmation.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "../support/console.js";
import { nextRequest } from "../support/home.js";
import { assertStays, buttonOf, cardOf, openInbox } from "../support/inbox.js";
import { latch } from "../support/waiting.js";

test("answering together", async (t) => {
  const { url, client, page, open, ann, tokenFor, waiting, paid, complaints } = await openInbox(t);
  const [, , moved] = [
    await waiting("one", "Pay A-1"),
    await waiting("taken", "Pay A-2"),
    await waiting("moved", "Pay A-3 and A-9"),
    await waiting("steered", "Pay A-4"),
    await waiting("cut-off", "Pay A-6"),
    await waiting("five", "Pay A-5"),
    await waiting("asks", "Ask"),
  ];
  await cardOf(page, "asks").waitFor();
  const dialog = page.getByRole("dialog");

  await t.test("only approvals can be chosen, only by an approver, and choosing moves nothing", async () => {
    await assertStays(buttonOf(cardOf(page, "five"), "Approve"), async () => {
      await page.getByRole("checkbox", { name: "for one" }).tap();
      await buttonOf(page, "Choose all shown").tap();
      await buttonOf(page, "Approve 6…").waitFor();
    });
    assert.equal(await cardOf(page, "asks").getByRole("checkbox").count(), 0);
    await assertAccessible(page);
    const viewer = await open(`${url}/#token=${await tokenFor("Vic", "viewer")}`);
    await cardOf(viewer, "asks").waitFor();
    assert.equal(await viewer.getByRole("checkbox").count(), 0);
    await viewer.close();
  });

  await t.test("the person sees each payment first, and going back answers nothing", async () => {
    await buttonOf(page, "Approve 6…").tap();
    assert.match(
      await dialog.innerText(),
      /^Approve these 6 requests\?[^]*A-1\s+Amount\s+10.00[^]*A-5\s+Amount\s+50.00/,
    );
    await assertAccessible(page);
    await buttonOf(dialog, "Back").tap();
    await dialog.waitFor({ state: "detached" });
    assert.equal((await client.reader.requests()).length, 7);
  });

  await t.test(
    "one that is answered, steered or cut off meanwhile is reported, and the others go through",
    async () => {
      await buttonOf(page, "Approve 6…").tap();
      await assertStays(cardOf(dialog, "five").locator("footer"), async () => {
        await client.reject("taken", { by: "Bo" });
        await client.steer("steered", "Leave it");
        await buttonOf(dialog, "Approve 4 requests").waitFor();
      });
      // The page does not hear that this task has gone on to another payment.
      const heard = latch();
      await page.route(/\/requests/, (route) => heard.opened.then(() => route.continue()));
      void page.waitForResponse(/moved\/decisions/).then(heard.open);
      await page.route(/cut-off\/decisions/, (route) => route.abort());
      await client.approve("moved", { by: "Bo" });
      const next = await nextRequest(client, "moved", moved);
      await buttonOf(dialog, "Approve 4 requests").tap();
      await buttonOf(dialog, "Close").waitFor();
      const report = await dialog.getByRole("group", { name: "What was done" }).innerText();
      assert.match(report, /^2 of 6 approved\.\s+taken: Left out\. Rejected by Bo/);
      assert.match(
        report,
        /moved: Left out\. Approved by Bo.*\s+steered: Left out\..*steered.*\s+cut-off: It is not known/,
      );
      await assertAccessible(page);
      await Promise.all([client.result("one"), client.result("five")]);
      assert.deepEqual(
        [paid("A").sort(), (await client.status("moved")).pending.map(({ id }) => id)],
        [["A-1", "A-3", "A-5"], [next.id]],
      );
      assert.equal((await client.audit("five")).find(({ type }) => type === "decided").by, "Ann");
      await buttonOf(dialog, "Close").tap();
      await cardOf(page, "one").getByText("Approved by you").waitFor();
      await page.getByRole("region", { name: "Chosen approvals" }).waitFor({ state: "detached" });
    },
  );

  await t.test("a refusal is given in the console's words", async () => {
    await page.unrouteAll();
    await page.getByRole("checkbox", { name: "for cut-off" }).tap();
    await buttonOf(page, "Approve 1…").tap();
    const bo = await tokenFor("Bo", "approver");
    await page.evaluate(`fetch("/api/session", { method: "POST", body: '{"token":"${bo}"}' })`);
    await buttonOf(dialog, "Approve 1 request").tap();
    await dialog.getByText(/cut-off: Refused\. Nothing was done, because Bo has signed in/).waitFor();
    assert.equal((await client.status("cut-off")).pending.length, 1);
  });

  await t.test("by keyboard alone, two are rejected with one reason", async () => {
    const desk = await open(`${url}/#token=${ann}`);
    const focused = () => desk.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent");
    const tabTo = async (target) => {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((each) => each.matches(":focus"))); presses++) {
        assert.ok(presses < 40, `The focus is stuck at ${await focused()}.`);
        await desk.keyboard.press("Tab");
      }
    };
    for (const id of ["steered", "moved"]) {
      await tabTo(desk.getByRole("checkbox", { name: `for ${id}` }));
      await desk.keyboard.press("Space");
    }
    await desk.getByRole("status").getByText("2 chosen").waitFor();
    await desk.keyboard.press("Enter");
    assert.equal(await focused(), "Approve 2…");
    await desk.keyboard.press("Tab");
    await desk.keyboard.press("Enter");
    const review = desk.getByRole("dialog", { name: "Reject these 2 requests?" });
    await tabTo(review.getByLabel("Why?"));
    await desk.keyboard.type("Not this month");
    await tabTo(buttonOf(review, "Reject 2 requests"));
    await desk.keyboard.press("Enter");
    await tabTo(buttonOf(review, "Close"));
    await review.getByRole("status").getByText("2 of 2 rejected.").waitFor();
    await desk.keyboard.press("Enter");
    await desk.locator("h1:focus").waitFor();
    assert.equal((await client.result("moved")).result, "did not approve it. Not this month.");
    const { decision, text } = (await client.audit("steered")).find(({ type }) => type === "decided");
    assert.deepEqual([decision, text, paid("A").length, complaints], ["reject", "Not this month", 3, []]);
  });
});
