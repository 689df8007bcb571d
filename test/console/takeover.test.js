import assert from "node:assert/strict";
import { test } from "node:test";
import { ADMIN, assertAccessible, openConsole, personsBrowser, serve } from "../support/console.js";
import { makeHome, nextRequest, waitForState } from "../support/home.js";
import { everythingKept } from "../support/kept.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { pixelsOf, TELLTALE } from "../support/pixels.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const at = (left, top, size = "width:200px;height:30px") =>
  `position:absolute;box-sizing:border-box;left:${left}px;top:${top}px;${size}`;

/** A person at the API: each input goes to the browser that the last frame showed. */
function hands(api, id, token) {
  const path = `/api/tasks/${id}/takeover`;
  const frame = (after = 0) =>
    eventually(async () => {
      const { json } = await api(`${path}/frame`, { token });
      return json.image && json.epoch > after && json;
    }, "a frame");
  return {
    frame,
    take: () => api(path, { token, body: {} }),
    give: async (input) => (await api(`${path}/input`, { token, body: { epoch: (await frame()).epoch, input } })).json,
    leave: () => api(path, { token, method: "DELETE" }),
  };
}

longTest(
  "on a phone, a person signs in for a task whose browser is in another worker, and their password is kept nowhere",
  async (t) => {
    const site = await startSite(t, {
      "/": `<style>html { overflow: hidden }</style><form method="post" action="/in"><input type="password" name="p" style="${at(100, 100)}"
        oninput="echo.textContent = value; fetch('/log?' + value, { method: 'POST' })"><input name="code" style="${at(100, 200)}">
      <button style="${at(1240, 708, "width:40px;height:12px")}">Go</button></form><p id="echo" style="${TELLTALE}"></p>
      <button style="${at(1240, 696, "width:40px;height:12px")}" onclick="fetch('/wrong', { method: 'POST' })">No</button>`,
      "POST /log": "",
      "POST /in": ({ form }) => `<h1>Welcome</h1><p style="${TELLTALE}">${form.p}</p>`,
    });
    const model = await startModel(
      t,
      inTurn([["ask_human", { question: "Please sign in." }]], (view) => [finish(view.page)]),
    );
    const { url, home, client, start, tokenFor } = await openConsole(t, {
      ...model.agent,
      holdBrowserMs: 1,
      leaseTimeoutMs: 20_000,
    });
    const id = await start({ startUrl: site.url });
    const { open, complaints } = await personsBrowser(t);
    const page = await open(`${url}/#token=${await tokenFor("Ann", "approver")}`, {
      viewport: { width: 375, height: 700 },
      hasTouch: true,
      isMobile: true,
    });
    await page.getByRole("link", { name: "Take over the browser" }).tap();
    await page.getByRole("button", { name: "Take over" }).tap();
    const live = page.getByRole("img", { name: "The live page" });
    const tap = async (x, y) => {
      await live.scrollIntoViewIfNeeded();
      const box = await live.boundingBox();
      assert.ok(box.width < 375);
      await page.touchscreen.tap(box.x + (x / 1280) * box.width, box.y + (y / 720) * box.height);
    };
    await live.waitFor();
    await assertAccessible(page);
    await tap(200, 115);
    await page.getByLabel("Text to type").fill("zebra-");
    await page.getByRole("button", { name: "Type", exact: true }).tap();
    await page.getByRole("application").focus();
    await page.keyboard.type("quartz");
    await page.getByRole("button", { name: "Tab" }).tap();
    await page.getByLabel("Text to type").fill("493 021");
    await page.keyboard.press("Enter");
    // The bottom row of the page, in a picture that is scaled to under a third.
    await tap(1260, 715);
    await page.getByText(`${site.url}/in`).waitFor();
    await page.getByLabel("Your answer").fill("Done");
    await page.getByRole("button", { name: "Send answer" }).tap();
    await page.getByRole("button", { name: "Hand back and resume" }).tap();

    const { result, writes } = await client.result(id);
    assert.deepEqual(
      site.writes.filter(({ path }) => path !== "/log").map(({ body }) => body),
      ["p=zebra-quartz&code=493+021"],
    );
    assert.match(result, /A person took the browser over[^]*Welcome[^]*••••••/);
    assert.deepEqual([writes.at(-1).url, writes.at(-1).outcome, complaints], [`${site.url}/in`, "answered", []]);
    const trail = (await client.audit(id)).filter(({ by }) => by === "Ann");
    assert.deepEqual([...new Set(trail.map(({ type }) => type))], ["took_over", "input", "decided", "handed_back"]);
    const kept = await everythingKept(home, client, id);
    const images = kept.filter((bytes) => bytes.length > 2 && bytes.readUInt16BE(0) === 0xffd8);
    assert.doesNotMatch(kept.filter((bytes) => !images.includes(bytes)).join(), /zebra|quartz/);
    assert.deepEqual([images.length > 2, images.flatMap((image) => pixelsOf(image, "telltale"))], [true, []]);
  },
);

longTest("a takeover passes the same approvals, is one person's at a time, and outlives its worker", async (t) => {
  const site = await startSite(t, {
    "/": `<form method="post" action="/pay"><input name="amount" aria-label="Amount" style="${at(100, 100)}"><button style="${at(100, 200)}">Pay</button></form>`,
    "POST /pay": "Paid",
  });
  const model = await startModel(t, (view) =>
    view.shows("/pay (step") ? [finish()] : [view.fill("Amount", "10"), view.click("Pay")],
  );
  const home = makeHome(t);
  const agent = { ...model.agent, policy: { askBefore: ["Pay"] } };
  const [client, { api }, worker] = await Promise.all([home.client(), serve(home), home.worker(agent)]);
  const other = (await home.run("token", "create", "Bo", "--role", "approver")).stdout.trim();
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  const models = await nextRequest(client, id);
  const [admin, bo] = [hands(api, id, ADMIN), hands(api, id, other)];
  assert.equal((await admin.take()).status, 200);
  assert.match((await bo.take()).json.error, /admin has taken the browser over/);
  assert.match((await bo.give({ type: "click", x: 200, y: 215 })).error, /You have not taken the browser over/);
  await admin.give({ type: "click", x: 280, y: 115 });
  assert.deepEqual(await admin.give({ type: "type", text: "5" }), { ok: true, text: 'Typed into textbox "Amount".' });

  const { epoch } = await admin.frame();
  worker.kill("SIGKILL");
  await home.worker(agent);
  await admin.frame(epoch);
  assert.equal(
    (await api(`/api/tasks/${id}/takeover/input`, { body: { epoch, input: { type: "click", x: 200, y: 215 } } }))
      .status,
    409,
  );
  assert.match((await admin.give({ type: "click", x: 200, y: 215 })).text, /needs an answer to a request/);
  const persons = await nextRequest(client, id, models);
  assert.deepEqual(
    [persons.proposal.values, /a person has just done/.test(persons.note), site.writes],
    [[{ name: "Amount", value: "105" }], true, []],
  );
  await client.approve(id, { request: persons.id });
  await eventually(() => site.writes.length > 0, "the payment");
  // The model's request for the same payment must not be there to be approved as well.
  await waitForState(client, id, "paused");
  await assert.rejects(client.approve(id, { request: models.id }), /was withdrawn|no pending approval/);
  assert.equal(model.requests.length, 1);
  assert.equal((await bo.leave()).status, 200);
  assert.deepEqual(
    [(await waitForState(client, id, "finished")).result.status, site.writes.map(({ body }) => body)],
    ["success", ["amount=105"]],
  );
  assert.match((await admin.take()).json.error, /has finished/);
});

test("a task at work cannot be taken over, a prompt's answer is sealed, and handing back or cancelling ends all", async (t) => {
  const site = await startSite(t, {
    "/": `<button style="${at(0, 0)}" onclick="fetch('/code', { method: 'POST', body: prompt('Code?') })">Verify</button><button style="${at(0, 100)}">Pay</button>`,
    "POST /code": "",
  });
  const model = await startModel(t, () => [
    ["browser_wait_for", { expect: { type: "text", text: "Never" }, timeout_ms: 300 }],
  ]);
  const { api, home, client, start } = await openConsole(t, { ...model.agent, leaseTimeoutMs: 20_000 });
  const id = await start({ startUrl: site.url, maxSteps: 1000, policy: { askBefore: ["Pay"] } });
  const admin = hands(api, id, ADMIN);
  await eventually(() => model.requests.length > 0, "the first step");
  assert.match((await admin.take()).json.error, /Only a task that waits or is paused/);
  await client.pause(id);
  await waitForState(client, id, "paused");
  await admin.take();
  await admin.give({ type: "click", x: 10, y: 10 });
  await admin.give({ type: "dialog", accept: true, text: "zebra-code" });
  await admin.give({ type: "click", x: 10, y: 110 });
  await nextRequest(client, id);
  await admin.leave();
  await eventually(async () => !(await client.status(id)).takenBy, "the takeover to end");
  assert.deepEqual([(await client.status(id)).pending, (await admin.take()).status], [[], 200]);
  await admin.frame();
  await client.cancel(id);
  assert.deepEqual(
    [(await client.result(id)).reason, site.writes.map(({ body }) => body)],
    ["cancelled", ["zebra-code"]],
  );
  assert.doesNotMatch((await everythingKept(home, client, id)).join(), /zebra/);
});
