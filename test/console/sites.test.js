// Site rules, as they are made, read and forgotten in the console and by the commands.
import assert from "node:assert/strict";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { stubbornPayer } from "../support/view.js";

const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };
const FORM = FETCH_FORM.replace("<button", '<input type="hidden" name="Action" value="<b>draft</b> *"><button');

longTest("site rules", async (t) => {
  let site;
  const model = await startModel(t, (view) => stubbornPayer(site)(view));
  const { url, api, home, client, start, tokenFor } = await openConsole(t, model.agent);
  const { open, complaints } = await personsBrowser(t);
  const approver = await tokenFor("Ann", "approver");
  const [admin, ann] = [await open(`${url}/sites#token=${ADMIN}`, PHONE), await open(`${url}/#token=${approver}`)];
  const press = (name) => admin.getByRole("button", { name }).tap();
  const pattern = () => `POST ${site.url}/pay Action=<b>draft</b>%20%2A @control=button "Pay"`;

  /** Starts a task on a new site that answers 504 to the first request, and returns the task's repeat. */
  async function repeatIn(id) {
    const failsOnce = (_, response) => site.writes.length === 1 && Boolean(response.writeHead(504).end());
    site = await startSite(t, paymentRoutes(failsOnce, FORM));
    return nextRequest(client, await start({ id, startUrl: site.url }));
  }

  await t.test("only an admin can say that a request saves nothing, and is first told what that covers", async () => {
    await admin.getByText("No site rules yet").waitFor();
    const { id: request } = await repeatIn("first");
    await ann.getByRole("button", { name: "It is not there" }).waitFor();
    assert.equal(await ann.getByRole("button", { name: "This saves nothing" }).count(), 0);
    const decide = (token, decision) =>
      api("/api/tasks/first/decisions", { token, body: { request, decision, markSafe: true } });
    assert.deepEqual([(await decide(approver, "resend")).status, (await decide(ADMIN, "arrived")).status], [403, 400]);
    assert.deepEqual([await client.sites.list(), site.writes.length], [[], 1]);

    await admin.getByRole("link", { name: "Inbox" }).tap();
    await press("This saves nothing");
    await admin.getByText(`${site.url}/pay with the operation Action=<b>draft</b> *, sent by button "Pay"`).waitFor();
    await assertAccessible(admin);
    await press("Make the rule and send it");
    await admin.getByText(`It saves nothing: ${pattern()}`).waitFor();
    assert.deepEqual([(await client.result("first")).status, site.writes.length], ["success", 2]);
    assert.equal(
      (await client.audit("first")).find(({ type }) => type === "decided").text,
      `It saves nothing: ${pattern()}`,
    );
  });

  await t.test("everyone sees the rule, and only an admin can forget it", async () => {
    for (const page of [ann, admin]) {
      await page.getByRole("link", { name: "Sites" }).click();
      await page.getByText(pattern(), { exact: true }).waitFor();
      await page.getByText("Made by admin just now, in answer to first").waitFor();
      await assertAccessible(page);
    }
    assert.equal(await ann.getByRole("button", { name: "Forget" }).count(), 0);
    const { json } = await api(`/api/sites/${new URL(site.url).host}`, { token: approver });
    assert.deepEqual(json, await client.sites.list());
    await press("Forget…");
    await press("Yes, forget it");
    await admin.getByText("No site rules yet").waitFor();
    assert.equal((await api("/api/sites/127.0.0.1")).status, 404);
  });

  await t.test("settle --mark-safe says what its rule covers, and the site commands show and forget it", async () => {
    await repeatIn("second");
    const { stderr } = await home.run("settle", "second", "resend", "--mark-safe", "--by", "Bob");
    const [{ id, covers }] = (await home.run("site", "list", "--json")).json;
    for (const text of [`'${pattern()}'`, covers, `perdure site forget ${site.url} ${id}`])
      assert.ok(stderr.includes(text), stderr);
    assert.deepEqual([(await client.result("second")).status, site.writes.length], ["success", 2]);
    assert.equal((await home.run("site", "list")).stdout, `1 rule    ${site.url}\n`);
    assert.match(
      (await home.run("site", "show", "127.0.0.1")).stdout,
      /Saves nothing: Every POST[^]*by Bob .* task second/,
    );
    assert.match((await home.run("site", "forget", site.url, id)).stderr, /Forgot 1 rule/);
    assert.deepEqual(await client.sites.list(), []);
  });

  await t.test("no rule stays if somebody else has just answered that the request arrived", async () => {
    const { id } = await repeatIn("third");
    await client.services.records.answer("third", id, { decision: "arrived", by: "Ann", at: new Date().toISOString() });
    await assert.rejects(client.settle("third", "resend", { markSafe: true }), /already answered with arrived by Ann/);
    await client.result("third");
    assert.deepEqual([await client.sites.list(), site.writes.length], [[], 1]);
  });

  assert.deepEqual(complaints, []);
});
