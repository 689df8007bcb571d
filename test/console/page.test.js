// The console as a person uses it, in a browser of their own.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { nextRequest, waitForState } from "../support/home.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";

const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;
const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

const bodies = (site) => site.writes.map(({ form }) => form.invoice);

/** Pays the invoice that the task or a person names. */
function clerk(view) {
  const told = view.turns
    .map(({ text, results = [] }) => [text, ...results.map((result) => result.text)].join("\n"))
    .join("\n");
  const invoice = /(?:Pay|answered:) ([A-Z]-\d+)/.exec(told)?.[1];
  const refusal = /did not approve it.*/.exec(told);
  if (refusal) return [["finish", { status: "failure", result: refusal[0] }]];
  if (!invoice) return [["ask_human", { question: `Which invoice? ${MARKUP}` }]];
  if (view.shows("Paid") || view.shows("confirmed to have arrived")) return [finish(`Paid ${invoice}. ${MARKUP}`)];
  if (view.shows(`]: ${invoice}`)) return { text: `It is filled in. ${MARKUP}`, calls: [view.click('button "Pay"')] };
  return [view.fill('"Invoice"', invoice), view.fill('"Amount"', MARKUP)];
}

test("the console", async (t) => {
  let brain = clerk;
  const model = await startModel(t, (view) => brain(view));
  const { url, home, client, start, tokenFor } = await openConsole(t, model.agent);
  const { open, complaints } = await personsBrowser(t);
  const site = await startSite(t, paymentRoutes());
  const guarded = (id, instruction) => start({ id, instruction, startUrl: site.url, policy: { askBefore: ["Pay"] } });
  const page = await open(url, PHONE);
  const card = (id) => page.getByRole("article", { name: new RegExp(`for ${id}$`) });

  await t.test("a wrong token is refused, and the right one leads to an empty inbox", async () => {
    await page.getByLabel("Token").fill("wrong");
    await page.getByRole("button", { name: "Sign in" }).tap();
    await page.getByText("That token is not known").waitFor();
    await assertAccessible(page);
    await page.getByLabel("Token").fill(await tokenFor("Ann Lee", "approver"));
    await page.keyboard.press("Enter");
    await page.getByText("Nothing is waiting for you").waitFor();
    const [{ httpOnly, sameSite }] = await page.context().cookies();
    assert.deepEqual([httpOnly, sameSite], [true, "Strict"]);
  });

  await t.test("by keyboard alone, one payment is approved and one rejected, and no card moves meanwhile", async () => {
    await nextRequest(client, await guarded("first", "Pay A-1"));
    await nextRequest(client, await guarded("a/b ü?", `Pay A-2 ${MARKUP}`));
    await card("a/b ü\\?").waitFor();
    assert.match(
      await card("first").innerText(),
      /Asked just now[^]*Press "Pay"\?[^]*Invoice\s+A-1\s+Amount\s+<img src=x/,
    );
    await card("first")
      .getByRole("img")
      .locator("image")
      .evaluate((image) => image.decode());
    await assertAccessible(page);
    const tabTo = async (name) => {
      for (let presses = 0; (await page.evaluate("document.activeElement.textContent")) !== name; presses++) {
        assert.ok(presses < 30, `${name} cannot be reached`);
        await page.keyboard.press("Tab");
      }
    };
    const placeOfSecond = () => card("a/b ü\\?").evaluate((element) => element.offsetTop);
    const before = await placeOfSecond();
    await tabTo("Approve");
    await page.keyboard.press("Enter");
    await client.result("first");
    await page.getByText("1 waiting").waitFor();
    assert.ok(Math.abs((await placeOfSecond()) - before) < 2);
    await tabTo("Reject…");
    await page.keyboard.press("Enter");
    await eventually(() => page.evaluate("document.activeElement.localName === 'textarea'"), "the focus to move");
    await page.keyboard.type("Wrong supplier");
    await tabTo("Reject");
    await page.keyboard.press("Space");
    assert.deepEqual(
      [(await client.result("a/b ü?")).result, bodies(site)],
      ["did not approve it. Wrong supplier.", ["A-1"]],
    );
    assert.equal((await client.audit("first")).find(({ type }) => type === "decided").by, "Ann Lee");
  });

  await t.test("a request's own link takes its answer, and afterwards says who gave it", async () => {
    const request = await nextRequest(client, await start({ id: "ask", startUrl: site.url }));
    await page.goto(`${url}/tasks/ask/requests/${request.id}`);
    await page.getByText(`Which invoice? ${MARKUP}`).waitFor();
    await assertAccessible(page);
    await page.getByLabel("Your answer").fill("B-7");
    await page.getByRole("button", { name: "Send answer" }).tap();
    await client.result("ask");
    await page.reload();
    await page.getByText(/Answered by Ann Lee, .*: B-7/).waitFor();
    assert.deepEqual(bodies(site), ["A-1", "B-7"]);
  });

  await t.test("a repeat says what to check, and each answer has its effect", async () => {
    await page.goto(url);
    for (const [id, button, sent] of [
      ["there", "It is there", 1],
      ["lost", "It is not there", 2],
    ]) {
      const flaky = await startSite(
        t,
        paymentRoutes((_, response) => flaky.writes.length === 1 && Boolean(response.writeHead(504).end()), FETCH_FORM),
      );
      await start({ id, instruction: "Pay C-3", startUrl: flaky.url });
      assert.match(
        await card(id).innerText(),
        /may or may not have gone through[^]*Invoice\s+C-3[^]*same again[^]*What to check: open 127.0.0.1/,
      );
      await card(id).getByRole("img", { name: 'with button "Pay" marked' }).waitFor();
      if (id === "there") await assertAccessible(page);
      await card(id).getByRole("button", { name: button }).tap();
      assert.deepEqual([(await client.result(id)).status, flaky.writes.length], ["success", sent]);
    }
  });

  const desk = await open(`${url}/#token=${ADMIN}`);
  const press = (name) => desk.getByRole("button", { name, exact: true }).click();

  await t.test("a sign-in link leaves no token in the address, and tasks are searched and filtered", async () => {
    await desk.getByRole("link", { name: "Tasks" }).click();
    await desk.getByRole("listitem").nth(4).waitFor();
    await assertAccessible(desk);
    await desk.getByRole("searchbox").fill("c-3 LOST");
    await desk.getByRole("listitem").nth(1).waitFor({ state: "detached" });
    assert.match(await desk.getByRole("listitem").innerText(), /Pay C-3\s+Done\s+lost/);
    await desk.getByLabel("State").selectOption("Waiting");
    await desk.getByText("No task matches").waitFor();
    await desk.goto(`${url}/tasks/${encodeURIComponent("a/b ü?")}`);
    await desk.getByText("Rejected", { exact: true }).first().waitFor();
    assert.doesNotMatch(await desk.evaluate("navigation.entries().map(({ url }) => url).join()"), /token/);
  });

  await t.test("a task that the form starts is followed, paused, steered, resumed and cancelled", async () => {
    const [thinking, paused] = [latch(), latch()];
    const portal = await startSite(t, {
      "/": '<a href="/file">Statement</a>',
      "/file": (_, response) =>
        void response
          .writeHead(200, { "content-type": "text/html", "content-disposition": "attachment; filename=s.html" })
          .end(MARKUP),
    });
    brain = async (view) => {
      if (view.shows("Fetch it")) return [view.click("Statement")];
      if (view.turns.length > 1) return [["ask_human", { question: "And now?" }]];
      await (thinking.open(), paused.opened);
      return [finish()];
    };
    await desk.goto(`${url}/new`);
    await desk.getByLabel("What should be done?").fill("Look {{here}}");
    await desk.getByLabel("Start page").fill(portal.url);
    await desk.getByLabel("Id", { exact: true }).fill("formed");
    await press("Start task");
    await desk.getByRole("alert").getByText("{{here}} has no input").waitFor();
    await assertAccessible(desk);
    await desk.getByLabel("What should be done?").fill("Look");
    await press("Start task");
    await thinking.opened;
    await press("Pause");
    await desk.getByText("It pauses before").waitFor();
    paused.open();
    await waitForState(client, "formed", "paused");
    await press("Steer…");
    await desk.getByRole("textbox").fill("Fetch it");
    await press("Send");
    await press("Resume");
    await desk.getByText('Downloaded "s.html"').waitFor();
    const [download] = await Promise.all([
      desk.waitForEvent("download"),
      desk.getByRole("link", { name: "s.html" }).click(),
    ]);
    assert.equal(readFileSync(await download.path(), "utf8"), MARKUP);
    await desk.getByText("Audit trail").click();
    await desk.getByText("admin steered the task: Fetch it").waitFor();
    await assertAccessible(desk);
    await desk.getByRole("link", { name: "Workers" }).click();
    await desk.getByText("1 of 4 slots in use").waitFor();
    await assertAccessible(desk);
    await desk.getByRole("link", { name: "formed" }).click();
    await press("Cancel…");
    await press("Yes, cancel it");
    await desk.getByText("The task was cancelled.").waitFor();
  });

  await t.test("show --html writes one file that has the whole task, as text, and loads nothing", async () => {
    assert.equal((await home.run("show", "first", "--html", "first.html")).code, 0);
    const report = await open(pathToFileURL(join(home.folder, "first.html")).href);
    assert.match(
      await report.locator("body").innerText(),
      /Paid A-1. <img[^]*Ann Lee approved[^]*What was shown[^]*Amount\s*<img[^]*It is filled in. <img[^]*POST http/,
    );
    const images = await report.evaluate(
      "[...document.images].map(({ src, naturalWidth }) => src.slice(0, 10) + naturalWidth)",
    );
    assert.deepEqual(
      [[...new Set(images)], images.length, await report.evaluate("document.scripts.length")],
      [["data:image1280"], 5, 0],
    );
    await assertAccessible(report);
  });

  await t.test("a viewer has no buttons, and a revoked token is signed out", async () => {
    brain = clerk;
    await nextRequest(client, await guarded("last", "Pay A-9"));
    await page.goto(`${url}/#token=${await tokenFor("Vic", "viewer")}`);
    await card("last").getByText("Only an approver can answer this.").waitFor();
    assert.equal((await home.run("token", "revoke", "Vic")).code, 0);
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
    assert.deepEqual([complaints, await page.title(), bodies(site)], [[], "Sign in · Perdure", ["A-1", "B-7"]]);
  });
});
