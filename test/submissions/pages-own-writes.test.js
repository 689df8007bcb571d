// What a page sends by itself: its retries, and its analytics.
import assert from "node:assert/strict";
import { test } from "node:test";
import { longTest } from "../support/long.js";
import { never } from "../support/waiting.js";
import { finish } from "../support/view.js";
import { ARRIVED, insisting, latest, pay, replies, waitWhile } from "../support/clerks.js";
import {
  answer,
  inOrder,
  invoicesPaid,
  receipt,
  SCRIPT,
  scriptedForm,
  sentTo,
  timeOut,
} from "../support/site-parts.js";
import { inSession, openSite, questions, reported } from "./running.js";

for (const [name, path] of Object.entries({
  "a session id": '"/pay;jsessionid=" + crypto.randomUUID().replaceAll("-", "")',
  "a UUID": '"/payments/" + crypto.randomUUID()',
}))
  test(`after a 504, a page's retry is dropped unasked though its path has ${name} that is new`, async (t) => {
    const take = inOrder(timeOut, receipt);
    const site = await openSite(t, {
      "/": scriptedForm(`() => retrying(() => post(${path}))`),
      "POST /pay;*": take,
      "POST /payments/*": take,
    });
    const run = await inSession(t, site, insisting({ tries: 1 }));
    assert.deepEqual([invoicesPaid(site), reported(run), questions(run)], [["A-1"], ["in_doubt"], []]);
  });

test("an answer that is cut off after its 200 leaves a doubt, and the page's retry is dropped", async (t) => {
  const cutOff = (_, response) =>
    void response
      .writeHead(200, { "content-type": "application/json", "content-length": 1000 })
      .write('{"paid":', () => response.socket.end());
  const site = await openSite(t, {
    "/": scriptedForm('() => retrying(() => post("/pay"))'),
    "POST /pay": inOrder(cutOff, receipt),
  });
  const run = await inSession(t, site, insisting({ tries: 1 }));
  assert.deepEqual([invoicesPaid(site), reported(run), questions(run)], [["A-1"], ["in_doubt"], []]);
});

test("a page may retry after a 401 and a new token, but not after the 504 that follows", async (t) => {
  const site = await openSite(t, {
    "/": scriptedForm(`() => {
      let token = "expired";
      const send = () => post("/pay", values(), { authorization: "Bearer " + token });
      const refresh = async (error) => {
        token = await post("/token", "grant_type=refresh_token");
        throw error;
      };
      return retrying(() => send().catch(refresh), 4);
    }`),
    "POST /token": (request, response) => answer(200, `t${site.writes.length}`)(request, response),
    "POST /pay": inOrder(answer(401), timeOut, receipt),
  });
  const run = await inSession(t, site, insisting({ tries: 1 }));
  assert.deepEqual(
    sentTo(site).map(({ headers }) => headers.authorization),
    ["Bearer expired", "Bearer t2"],
  );
  assert.deepEqual([reported(run), questions(run)], [["answered", "in_doubt"], []]);
});

test("a page that goes on retrying a payment that has arrived causes no second question", async (t) => {
  let arrived = false;
  const site = await openSite(t, {
    // It retries until the person has answered, and four times more.
    "/": scriptedForm(`async () => {
      for (let left = 4; left > 0; await pause(300)) {
        const paid = await post("/pay").catch(() => undefined);
        if (paid) return paid;
        if ((await fetch("/answered")).ok) left--;
      }
      return "Gave up";
    }`),
    "/answered": (request, response) => answer(arrived ? 200 : 404)(request, response),
    "POST /pay": inOrder(timeOut, receipt),
  });
  const waitForPage = (view) => [view.shows("Working") ? waitWhile("Working") : finish()];
  const person = () => ((arrived = true), "arrived");
  const run = await inSession(t, site, replies(pay("A-1"), pay("A-1"), waitForPage), { person });
  assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], ["repeat"]]);
  assert.ok(run.views.some((view) => latest(view).includes(ARRIVED)));
  assert.ok(run.views.at(-1).shows("Gave up"));
});

test("analytics that fail on another host ask nobody, and do not hinder the task", async (t) => {
  const analytics = await openSite(t, { "POST /collect": answer(503) });
  const collector = `${analytics.url.replace("127.0.0.1", "localhost")}/collect`;
  const site = await openSite(t, {
    "/": `<h1>Page 1</h1><button>Next</button>${SCRIPT}<script>
      let page = 1;
      document.querySelector("button").onclick = () => {
        document.querySelector("h1").textContent = "Page " + ++page;
        fetch("${collector}", { method: "POST", mode: "no-cors", body: "event=click" }).catch(() => {});
      };</script>`,
  });
  const run = await inSession(t, site, (view) => [view.shows("Page 5") ? finish() : view.click('button "Next"')]);
  assert.deepEqual([questions(run), run.result.status, run.result.steps], [[], "success", 5]);
  assert.ok(analytics.writes.length > 0);
});

for (const status of [200, 204])
  longTest(`a long poll that holds a payment's values, and is answered ${status}, is the page's own`, async (t) => {
    const polls = [];
    const site = await openSite(t, {
      "/": `${scriptedForm(`async () => {
        const paid = await post("/pay");
        void (async () => { for (;;) await post("/news"); })();
        return paid;
      }`)}<button onclick="fetch('/wake').then(() => pause(200)).then(() => (out.textContent = 'Details'))">More</button>`,
      "POST /pay": receipt,
      // The first two are answered at once, and each later one when there is news.
      "POST /news": (request, response) => {
        if (polls.push(() => answer(status)(request, response)) <= 2) polls.at(-1)();
        return never();
      },
      "/wake": () => (polls.at(-1)(), "Woken"),
    });
    const run = await inSession(
      t,
      site,
      replies(pay("A-1"), (view) => [view.click('"More"')], [finish()]),
    );
    const news = run.result.writes.filter(({ url }) => url.endsWith("/news"));
    assert.deepEqual([invoicesPaid(site), polls.length, questions(run), run.refusals], [["A-1"], 4, [], []]);
    assert.deepEqual(
      news.map(({ outcome, background = false }) => [outcome === "answered", background]),
      [
        [true, false],
        [true, true],
        [true, true],
        [false, true],
      ],
    );
    assert.equal(run.result.status, "success");
  });

test("the model is told what a page showed after an answer, though the page has taken it away", async (t) => {
  const site = await openSite(t, {
    "/": scriptedForm(`async () => {
      await pause(1500);
      out.textContent = "Working. " + (await post("/pay"));
      await pause(1500);
      return "Ready";
    }`),
    "POST /pay": () => "The period is closed",
  });
  const payAndWait = (view) => [...pay("A-1")(view), waitWhile("Working")];
  const { views } = await inSession(t, site, replies(payAndWait, [finish()]));
  assert.match(latest(views[1]), /answered 200\. The page then showed:\n.*\n.*The period is closed/);
});
