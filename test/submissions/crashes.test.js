// The worker is killed with SIGKILL, and another takes the task up.
import assert from "node:assert/strict";
import { longTest } from "../support/long.js";
import { redirect } from "../support/site.js";
import { finish, navigate } from "../support/view.js";
import {
  ARRIVED,
  bookkeeper,
  enter,
  giveUp,
  insisting,
  latest,
  replies,
  sendAgain,
  signIn,
  waitWhile,
  wasRefused,
} from "../support/clerks.js";
import {
  answer,
  FIELDS,
  inOrder,
  invoicesPaid,
  invoicesPosted,
  ledgerRoutes,
  outboxPage,
  receipt,
  SCRIPT,
  scriptedForm,
  sentTo,
  SIGN_IN_FORM,
  timeOut,
} from "../support/site-parts.js";
import { openSite, questions, reported, shareOffice } from "./running.js";

const office = shareOffice();
const { crash } = office;

/** The worker is killed the first time that the model is shown a page for which `when` holds. */
function crashingAt(when, brain) {
  let crashed = false;
  return (view, site) => (!crashed && when(view) ? ((crashed = true), crash()) : brain(view, site));
}

function outboxUser() {
  const sender = insisting({ values: {}, control: 'button "Send"', tries: 2 });
  return replies((view) => [...enter(view, { Invoice: "A-1", Amount: "100" }), view.click('button "Add"')], sender);
}

longTest(
  "a payment that was out at the crash is not sent again from the page's outbox after a new sign-in",
  async (t) => {
    let signedIn = true;
    const page = outboxPage('post("/pay", localStorage.outbox)');
    const site = await openSite(t, {
      "/": () => (signedIn ? page : SIGN_IN_FORM),
      "POST /login": (_, response) => ((signedIn = true), redirect(response, "/")),
      "POST /pay": inOrder(() => ((signedIn = false), crash()), receipt),
    });
    const run = await office.run(site, outboxUser());
    assert.deepEqual([invoicesPaid(site), sentTo(site, "/login").length, run.result.recoveries], [["A-1"], 1, 1]);
    assert.ok(run.asked.length <= 1);
  },
);

longTest("a restored page that sends its outbox and gets a 504 cannot retry", async (t) => {
  const site = await openSite(t, {
    "/": outboxPage('retrying(() => post("/pay", localStorage.outbox))'),
    "POST /pay": inOrder(timeOut, receipt),
  });
  const run = await office.run(
    site,
    crashingAt((view) => view.shows("in the outbox"), outboxUser()),
  );
  assert.deepEqual([invoicesPaid(site), run.result.recoveries], [["A-1"], 1]);
});

longTest("a start page that pays as it loads does not pay again in the next browser", async (t) => {
  const site = await openSite(t, {
    "/": `${SCRIPT}<script>report(() => post("/pay", "invoice=A-1&amount=100"))</script>`,
    "POST /pay": inOrder(crash, receipt),
  });
  const run = await office.run(site, (view) => [view.shows("Working") ? waitWhile("Working") : giveUp()]);
  assert.deepEqual([invoicesPaid(site), reported(run), questions(run)], [["A-1"], ["in_doubt"], []]);
});

longTest("a payment that got a 202 is not sent again from a restored form that shows a new draft number", async (t) => {
  let draft = 1000;
  const site = await openSite(t, {
    "/": () => scriptedForm(undefined, { fields: `<h1>Draft ${++draft}</h1>${FIELDS}` }),
    "POST /pay": inOrder(answer(202, "Accepted"), receipt),
  });
  const payer = insisting();
  // The model reads the answer and takes one more step, so that it has surely seen the outcome.
  const brain = replies(payer, [["browser_text", {}]], crash, payer);
  const run = await office.run(site, brain);
  assert.deepEqual([invoicesPaid(site), run.result.recoveries, questions(run)], [["A-1"], 1, []]);
  assert.ok(run.views.at(-1).shows("Draft 1002") && run.refusals.length > 0);
});

longTest("a wizard that is done again under a new draft number does not pay again", async (t) => {
  const drafts = new Map();
  let serial = 4710;
  const draftIn = ({ path }) => path.split("/")[2];
  const site = await openSite(t, {
    "/": `<h1>New payment</h1><form method="post" action="/drafts">${FIELDS} <button>Next</button></form>`,
    "POST /drafts": ({ form }, response) => {
      drafts.set(String(++serial), form);
      redirect(response, `/drafts/${serial}`);
    },
    "/drafts/*": (request, response) =>
      drafts.has(draftIn(request))
        ? `<h1>Draft ${draftIn(request)}</h1><form method="post" action="${request.path}/confirm"><button>Confirm</button></form>`
        : redirect(response, "/"),
    "POST /drafts/*/confirm": inOrder(
      () => (drafts.clear(), crash()),
      () => "Paid A-1",
    ),
  });
  const confirmer = insisting({ values: {}, control: 'button "Confirm"' });
  const brain = (view) => {
    if (!view.shows('button "Next"')) return confirmer(view, site);
    const again = wasRefused(view) ? [sendAgain("Next only makes a draft.")] : [];
    return [...again, ...enter(view, { Invoice: "A-1", Amount: "100" }), view.click('button "Next"')];
  };
  const person = ({ summary }) => (summary.includes("Confirm") ? "arrived" : "resend");
  const run = await office.run(site, brain, { person });
  assert.deepEqual(
    site.writes.map(({ path }) => path),
    ["/drafts", "/drafts/4711/confirm", "/drafts"],
  );
  assert.deepEqual(questions(run), ["repeat"]);
});

for (const [name, fault] of Object.entries({ "a crash": crash, "a 504": timeOut }))
  longTest(`once an approved click is found to have arrived after ${name}, nothing is left in doubt`, async (t) => {
    const site = await openSite(t, { "/": scriptedForm(), "POST /pay": inOrder(fault, receipt) });
    const run = await office.run(site, insisting(), { policy: { askBefore: ["Pay"] } });
    assert.deepEqual([invoicesPaid(site), run.result.status], [["A-1"], "success"]);
    assert.ok(latest(run.views.at(-1)).includes(ARRIVED));
    assert.deepEqual(
      run.result.writes.filter(({ outcome }) => outcome === "in_doubt"),
      [],
    );
  });

longTest("a crash while lines are being entered, with nothing saved, asks nobody", async (t) => {
  const site = await openSite(t, ledgerRoutes());
  const run = await office.run(
    site,
    crashingAt((view) => view.shows("]: 30"), bookkeeper()),
    { person: () => "resend" },
  );
  assert.deepEqual([questions(run), invoicesPosted(site)], [[], ["V-1"]]);
  assert.deepEqual([run.result.status, run.result.recoveries], ["success", 1]);
});

longTest("marking Update as safe leaves Post, at the same address, guarded in later tasks", async (t) => {
  const usual = (_, __, page) => page;
  const [updates, posts] = [[timeOut], [usual, crash]];
  const site = await openSite(
    t,
    ledgerRoutes({
      onUpdate: (...args) => (updates.shift() ?? usual)(...args),
      onPost: (...args) => (posts.shift() ?? usual)(...args),
    }),
  );
  const first = await office.run(site, bookkeeper("V-1"), { person: () => ["resend", { markSafe: true }] });
  assert.deepEqual([questions(first), first.result.status], [["repeat"], "success"]);
  const second = await office.run(site, bookkeeper("V-2"));
  assert.deepEqual([invoicesPosted(site), questions(second)], [["V-1", "V-2"], ["repeat"]]);
});

longTest("reads by POST, a long poll that gets 501 and a sign-out ask nobody, and hinder no later task", async (t) => {
  const read = inOrder(crash, (request, response) => answer(200, '{"result":"Acme"}')(request, response));
  const site = await openSite(t, {
    "/": ({ headers }) =>
      headers.cookie === "session=open"
        ? `<h1>Parties</h1><button onclick="rpc('common.db.logout').then(() => location.reload())">Sign out</button>${SCRIPT}<script>
            const rpc = (method, params = []) =>
              post("/db/", JSON.stringify({ id: Math.random(), method, params }), { "content-type": "application/json" });
            const poll = () => post("/db/bus", JSON.stringify({ client: crypto.randomUUID() })).catch(() => setTimeout(poll, 1500));
            poll();
            report(() => rpc("model.party.party.read", [[1], ["name"]]));</script>`
        : SIGN_IN_FORM,
    "POST /login": (_, response) => redirect(response.setHeader("set-cookie", "session=open"), "/"),
    "POST /db/bus": answer(501),
    "POST /db/": (request, response) =>
      JSON.parse(request.body).method === "common.db.logout"
        ? void response.writeHead(200, { "set-cookie": "session=closed; Path=/" }).end('{"result":null}')
        : read(request, response),
  });
  const reader = () => {
    let hasRead = false;
    return (view) => {
      if (view.shows('button "Sign in"')) return hasRead ? [finish()] : signIn(view);
      if (view.shows("Working")) return [waitWhile("Working")];
      if (view.shows("Acme")) return ((hasRead = true), [view.click('button "Sign out"')]);
      return [...(latest(view).includes("send_again") ? [sendAgain("It only reads.")] : []), navigate("reload")];
    };
  };
  const first = await office.run(site, reader(), { person: () => "resend" });
  assert.deepEqual([questions(first), first.result.status, first.result.recoveries], [[], "success", 1]);
  const second = await office.run(site, reader(), { person: () => "resend" });
  assert.deepEqual([questions(second), second.result.status, second.result.steps], [[], "success", 3]);
  assert.deepEqual(
    (await office.client.doubts()).filter(({ url }) => url.startsWith(site.url)),
    [],
  );
});
