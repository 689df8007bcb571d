// The page of a takeover on a phone, for a task whose every write needs an approval.
import assert from "node:assert/strict";
import { assertAccessible } from "../support/console.js";
import { buttonOf, openInbox, PHONE } from "../support/inbox.js";
import { everythingKept } from "../support/kept.js";
import { longTest } from "../support/long.js";
import { startSite } from "../support/site.js";

const at = (left, top, width = 200) =>
  `style="position:absolute;left:${left}px;top:${top}px;width:${width}px;height:60px"`;
const BOXES = [0, 1, 2, 3].map((box) => `<input name="d${box}" maxlength="1" ${at(100 + box * 80, 100, 50)}>`);

longTest("the page of a takeover", async (t) => {
  const { url, api, home, client, page, open, tokenFor, waiting, complaints } = await openInbox(t);
  const site = await startSite(t, {
    "/": `<form method="post" action="/code"><input name="code" aria-label="Code" ${at(100, 100)}></form>`,
    "POST /code": ({
      form,
    }) => `<form method="post" action="/pin">${BOXES.join("")}<button ${at(100, 300)}>Go</button></form>
      <p>You gave ${form.code}</p>`,
    "POST /pin": "Welcome",
  });
  await waiting("code", "Ask", { startUrl: site.url, policy: { askBeforeRequest: ["writes"] } });
  const live = page.getByRole("img", { name: "The live page" });
  const tap = async (x, y) => {
    const { width } = await live.boundingBox();
    await live.tap({ position: { x: (x * width) / 1280, y: (y * width) / 1280 } });
  };
  const [text, approve] = [page.getByLabel("Text to type"), buttonOf(page, "Approve")];

  await t.test("a viewer is told who can take over, and is offered nothing", async () => {
    const viewer = await open(`${url}/#token=${await tokenFor("Vic", "viewer")}`, PHONE);
    await viewer.getByText("Vic, viewer").waitFor();
    await viewer.goto(`${url}/tasks/code/live`);
    await viewer.getByText("Only an approver can take over a browser").waitFor();
    assert.equal(await viewer.getByRole("main").getByRole("button").count(), 0);
    await viewer.close();
  });

  await t.test("a text that is typed with no field chosen comes back, with what to do", async () => {
    await page.getByRole("link", { name: "Take over the browser" }).tap();
    await buttonOf(page, "Take over").tap();
    await page.getByLabel("Hide what I type").check();
    await text.fill("zebra-11");
    await buttonOf(page, "Type").tap();
    await page.getByText("Nothing was typed: no field is chosen. Click a field").waitFor();
    assert.equal(await text.inputValue(), "zebra-11");
  });

  await t.test("a hidden text can be typed again, and Enter brings its approval into view", async () => {
    await tap(200, 130);
    await buttonOf(page, "Type").tap();
    await page.getByText('Typed into textbox "Code"').waitFor();
    await page.getByRole("application").focus();
    await page.keyboard.type("quartz-77");
    await page.keyboard.press("Enter");
    await page.getByText("Replaced the hidden text").waitFor();
    // A person's own approval is not held up by a pause, so its card must not say so.
    await client.pause("code");
    await buttonOf(page, "Enter").tap();
    await page.getByText("That is held until the request below has been answered").waitFor();
    await page.locator("article:focus").waitFor();
    const { y, height } = await approve.boundingBox();
    assert.ok(y > 0 && y + height <= PHONE.viewport.height, `Approve is at ${y}.`);
    assert.doesNotMatch(await page.locator("article:focus").innerText(), /paused/);
    assert.equal(await page.locator(".notice.bad").count(), 0);
    await assertAccessible(page);
    await approve.tap();
    await page.getByText("The request has been answered").waitFor();
    await page.getByRole("code").getByText(`${site.url}/code`).waitFor();
    await client.resume("code");
  });

  await t.test("a hidden code goes into a row of boxes", async () => {
    await tap(125, 130);
    await text.fill("93 71");
    await buttonOf(page, "Type").tap();
    await page.getByText("Typed into textbox").waitFor();
    await tap(200, 330);
    await approve.tap();
    await page.getByRole("code").getByText(`${site.url}/pin`).waitFor();
    assert.deepEqual(
      site.writes.map(({ body }) => body),
      ["code=quartz-77", "d0=9&d1=3&d2=7&d3=1"],
    );
  });

  await t.test("an answer that was typed is still there after handing back", async () => {
    await page.getByLabel("Your answer").fill("I have entered it");
    await buttonOf(page, "Hand back").tap();
    await page.getByText("This has not been sent yet").waitFor();
    await buttonOf(page, "Send answer").tap();
    assert.match((await client.result("code")).result, /I have entered it/);
  });

  await t.test("what was hidden is kept nowhere, and is not in the audit trail", async () => {
    const { json: trail } = await api("/api/tasks/code/audit");
    const sent = trail.flatMap(({ proposal }) => proposal?.request.fields ?? []).map(({ value }) => value);
    assert.deepEqual(sent, Array(5).fill("••••••"));
    const shown = trail.flatMap(({ proposal }) => proposal?.values ?? []).map(({ value }) => value);
    assert.doesNotMatch(shown.join(), /\w/);
    assert.doesNotMatch((await everythingKept(home, client, "code")).join(), /zebra|quartz/);
    assert.deepEqual(complaints, []);
  });
});
