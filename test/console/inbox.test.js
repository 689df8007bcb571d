// The inbox and a task's page on a phone, while other people and the tasks themselves change things.
import assert from "node:assert/strict";
import { assertAccessible, serve } from "../support/console.js";
import { nextRequest, waitForState } from "../support/home.js";
import { assertStays, buttonOf, cardOf, openInbox, PHONE } from "../support/inbox.js";
import { longTest } from "../support/long.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";

longTest("the inbox and a task's page", async (t) => {
  const { url, api, home, client, worker, page, open, ann, tokenFor, waiting, paid, complaints } = await openInbox(t);
  const card = (id) => cardOf(page, id);
  for (const [id, invoice] of Object.entries({ above: "A-1", paused: "A-2", steered: "A-3", last: "A-4" }))
    await waiting(id, `Pay ${invoice}`);
  const lastApprove = buttonOf(card("last"), "Approve");

  await t.test("a page beyond the last leads to the last page that has any", async () => {
    await page.goto(`${url}/?page=2`);
    await card("last").waitFor();
    assert.deepEqual([await page.getByText("Nothing is waiting").count(), page.url()], [0, `${url}/?page=1`]);
    await page.goto(`${url}/tasks?state=waiting&page=9`);
    await page.getByRole("link", { name: "Pay A-4" }).waitFor();
    assert.equal(page.url(), `${url}/tasks?state=waiting&page=1`);
  });

  await t.test("no card moves when somebody else answers the one above, with however long a reason", async () => {
    await page.goto(url);
    await assertStays(lastApprove, async () => {
      await client.reject("above", { by: "Bo", reason: "It is the wrong supplier. ".repeat(12) });
      await card("above").getByText("Rejected by Bo").waitFor();
      await page.getByText("3 waiting").waitFor();
    });
  });

  await t.test("Back from a task leads to the same place, in the inbox and in the list of tasks", async () => {
    const leaveAndReturn = async (link) => {
      await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
      const before = await link.boundingBox();
      assert.ok((await page.evaluate("scrollY")) > 0);
      await link.tap();
      await page.getByRole("heading", { name: "Facts" }).waitFor();
      await page.goBack();
      await link.and(page.locator(":focus")).waitFor();
      assert.ok(Math.abs((await link.boundingBox()).y - before.y) < 1);
    };
    await leaveAndReturn(card("steered").getByRole("link", { name: "steered", exact: true }));
    await card("above").getByText("Rejected by Bo").waitFor();
    await page.setViewportSize({ width: 390, height: 300 });
    await page.getByRole("link", { name: "Tasks" }).tap();
    await leaveAndReturn(page.getByRole("link", { name: "Pay A-2" }));
    await page.setViewportSize(PHONE.viewport);
  });

  await t.test("a card says that its task is paused before anyone answers, and the task can be resumed", async () => {
    await page.goto(url);
    await assertStays(lastApprove, async () => {
      await client.pause("paused");
      await card("paused").getByRole("alert").getByText("The task has been paused").waitFor();
    });
    assert.equal(await buttonOf(card("paused"), "Approve").count(), 0);
    await buttonOf(card("paused"), "Read more").tap();
    await card("paused").getByText("It acts on an answer only once it is resumed").waitFor();
    await assertAccessible(page);
    await assertStays(buttonOf(card("paused"), "Approve"), async () => {
      await buttonOf(card("paused"), "Resume the task").tap();
      await card("paused").getByText("The task has been resumed").waitFor();
    });
    await page.goto(`${url}/tasks/paused`);
    await assertStays(card("paused").locator("footer"), async () => {
      await client.pause("paused");
      await page.getByText("Waiting, paused").waitFor();
    });
    await buttonOf(page, "Read more").tap();
    await card("paused").getByText("The task is paused.").waitFor();
    await buttonOf(page, "Approve").tap();
    await page.getByText("The task is paused, and waits to be resumed").waitFor();
    await waitForState(client, "paused", "paused");
    assert.deepEqual(paid("A"), []);
    await buttonOf(page, "Resume").tap();
    assert.deepEqual([(await client.result("paused")).status, paid("A")], ["success", ["A-2"]]);
  });

  await t.test("a card says that its task was steered, and the trail that its approval sent nothing", async () => {
    await page.goto(`${url}/tasks/steered`);
    await buttonOf(page, "Steer…").tap();
    await page.getByRole("textbox").fill("  ");
    await buttonOf(page, "Send").tap();
    await page.getByRole("alert").getByText("must not be empty").waitFor();
    await page.getByRole("textbox").fill("Leave it");
    await buttonOf(page, "Send").tap();
    await page.getByText("Steered: the agent has yet to read that").waitFor();
    await page.goto(url);
    assert.match(await card("steered").innerText(), /steered: “Leave it” Approving sends nothing[^]*Approve/);
    await buttonOf(card("steered"), "Approve").tap();
    await card("steered").getByText("Nothing is sent yet").waitFor();
    await client.result("steered");
    const { json: trail } = await api("/api/tasks/steered/audit");
    assert.match(trail.find(({ type }) => type === "decided").words, /^Ann approved.*Nothing was sent under this/);
    assert.deepEqual(paid("A"), ["A-2"]);
  });

  await t.test("a steering message for a task that has just ended gets the error, and keeps its text", async () => {
    await page.goto(`${url}/tasks/last`);
    await buttonOf(page, "Steer…").tap();
    await page.getByRole("textbox").fill("Use the other account");
    await client.cancel("last");
    await page.getByText("The task was cancelled.").waitFor();
    await buttonOf(page, "Send").tap();
    await page.getByRole("alert").getByText('The task "last" has finished').waitFor();
    assert.equal(await page.getByRole("textbox").inputValue(), "Use the other account");
  });

  await t.test("on a task's page the answered card stays, and the next payment comes below it", async () => {
    const first = await waiting("two", "Pay B-1 and B-2");
    await page.goto(`${url}/tasks/two`);
    const cards = card("two");
    await assertStays(cards.first().locator("footer"), async () => {
      await buttonOf(page, "Approve").tap();
      await buttonOf(cards.nth(1), "Approve").waitFor();
    });
    assert.match(await cards.first().innerText(), /B-1[^]*Approved by you/);
    await client.reject("two", { request: (await nextRequest(client, "two", first)).id, by: "Bo", reason: "Twice" });
    await cards.nth(1).getByText("Rejected by Bo").waitFor();
    await client.result("two");
  });

  await t.test("the audit trail says what was approved and whether it was sent, and links to it", async () => {
    await page.reload();
    await page.getByText("Audit trail").tap();
    const line = page.getByRole("listitem").filter({ hasText: "Ann approved" });
    assert.match(
      await line.innerText(),
      /Ann approved: Press button "Pay" \(Invoice: B-1, Amount: 10.00\)\. It was then sent, and /,
    );
    await page.getByText(/Bo rejected: .*B-2.* They wrote: Twice$/).waitFor();
    await assertAccessible(page);
    assert.match((await home.run("show", "two")).stdout, /Ann approved: .*B-1.* It was then sent/);
    await line.getByRole("link", { name: "See the request" }).tap();
    await page.getByRole("heading", { name: "Request" }).waitFor();
    assert.match(await card("two").innerText(), /B-1[^]*Approved by Ann/);
  });

  await t.test(
    "a repeat that differs from the write in doubt asks about the first, and shows what differs",
    async (t) => {
      const loseFirst = (_, response) => flaky.writes.length === 1 && Boolean(response.writeHead(504).end());
      const flaky = await startSite(t, paymentRoutes(loseFirst, FETCH_FORM));
      await waiting("differs", "Pay C-1 and C-2", { startUrl: flaky.url, policy: {} });
      await page.goto(url);
      const text = await card("differs").innerText();
      assert.match(text, /Did the first one arrive\?[^]*Invoice\s+C-1\s+Amount\s+10.00\s+What to check/);
      assert.match(text, /Invoice\s+C-1\s+C-2\s+Amount\s+10.00\s+20.00[^]*That does not send the first/);
      assert.doesNotMatch(text, /send it$/m);
      await assertAccessible(page);
      await buttonOf(card("differs"), "The first is not there").tap();
      const { writes, result } = await client.result("differs");
      assert.deepEqual(
        [flaky.writes.map(({ form }) => form.invoice), writes.map(({ settled }) => settled)],
        [
          ["C-1", "C-2"],
          ["absent", undefined],
        ],
      );
      assert.match(result, /taken as not having arrived/);
    },
  );

  await t.test("a pause and a message that no worker has heard are on the card too", async () => {
    await waiting("unheard", "Pay D-1");
    await worker.stop();
    await client.pause("unheard");
    await client.steer("unheard", "Leave it");
    await page.goto(url);
    assert.match(await card("unheard").innerText(), /The task is paused[^]*steered: “Leave it”/);
  });

  await t.test(
    "after a sign-in in another tab, an answer in the old name is refused, and the header changes",
    async () => {
      const context = await page.context().browser().newContext(PHONE);
      const [first, second] = [await context.newPage(), await context.newPage()];
      await first.goto(`${url}/#token=${ann}`);
      await cardOf(first, "unheard").waitFor();
      // A tab in the background does not poll, and so does not hear of the change.
      await first.route("**/api/requests?*", () => {});
      await second.goto(`${url}/#token=${await tokenFor("Zoë", "approver")}`);
      await second.getByText("Zoë, approver").waitFor();
      await buttonOf(first, "Approve").tap();
      await first.getByText("Nothing was done, because Zoë has signed in").waitFor();
      await first.getByText("Zoë, approver").waitFor();
      await first.getByRole("alert").getByText("You are now signed in as Zoë").waitFor();
      assert.equal((await client.status("unheard")).pending.length, 1);
      await context.close();
    },
  );

  await t.test("a whole link signs in, a failed sign-out says so, and a signed-out cookie is void", async () => {
    const other = await open(url, PHONE);
    await other.getByLabel("Token").fill(` ${url}/#token=${ann} `);
    await buttonOf(other, "Sign in").tap();
    await other.getByText("Ann, approver").waitFor();
    const [{ name, value }] = await other.context().cookies();
    const statusBy = async (cookie) =>
      (await api("/api/tasks", { token: null, headers: { cookie: `${name}=${cookie}` } })).status;
    await other.context().setOffline(true);
    await buttonOf(other, "Sign out").tap();
    await other.getByRole("alert").getByText("Signing out failed, and this browser is still signed in").waitFor();
    assert.equal(await statusBy(value), 200);
    await other.context().setOffline(false);
    await buttonOf(other, "Sign out").tap();
    await other.getByRole("heading", { name: "Sign in" }).waitFor();
    assert.deepEqual([await statusBy(value), await statusBy(`${value}=`)], [401, 401]);
    const second = await serve(home);
    const [{ value: phones }] = await page.context().cookies();
    const atSecond = async (cookie) =>
      (await second.api("/api/tasks", { token: null, headers: { cookie: `${name}=${cookie}` } })).status;
    assert.deepEqual([await atSecond(value), await atSecond(phones), complaints], [401, 200, []]);
  });
});
