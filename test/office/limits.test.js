import assert from "node:assert/strict";
import { test } from "node:test";
import { createWorker } from "perdure/worker";
import { Seats } from "../../dist/src/limits/seats.js";
import { Store } from "../../dist/src/store/store.js";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, redirect, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";
import { giveUp } from "./desk.js";

const ROOMS = [{ name: "site", max: 2 }];

test("of many tasks that come at once, no more are seated than there is room for, and those that waited come first", async () => {
  const store = Store.inMemory();
  const seatsOf = (id, epoch = 1, lifeMs = 60_000) => new Seats(store, { id, epoch }, ROOMS, lifeMs);
  const crowd = [..."abcdefgh"].map((id) => seatsOf(id));
  assert.ok((await Promise.all(crowd.map((each) => each.take()))).filter((ahead) => ahead === 0).length <= 2);
  await Promise.all(crowd.map((each) => each.leave()));
  assert.deepEqual(
    [await seatsOf("dead", 1, -1).take(), await seatsOf("a").take(), await seatsOf("b").take()],
    [0, 0, 0],
  );
  assert.deepEqual([await seatsOf("a", 2).take(), await seatsOf("c").take()], [0, 1]);
  await seatsOf("c").wait(1);
  await seatsOf("b").leave();
  assert.deepEqual(
    [await seatsOf("a", 2).isWanted(), await seatsOf("d").take(), await seatsOf("c").take(1)],
    [true, 1, 0],
  );
});

longTest("a limit holds across workers, and a task that waits for a person gives its place up", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const [working, two] = [new Set(), latch()];
  let most = 0;
  const model = await startModel(t, async (view) => {
    const [, name] = /Task:\n(.*)/.exec(view.turns[0].text);
    if (name === "Pay") return stubbornPayer(site)(view);
    most = Math.max(most, working.add(name).size);
    if (view.results.length === 0) return (await two.opened, [view.fill('"Invoice"', name)]);
    return (working.delete(name), [finish()]);
  });
  const { home, client, start } = await openOffice(t, model.agent, { slots: 3 });
  home.closing(await createWorker({ agents: { default: model.agent }, env: home.env, slots: 3 }));
  await client.limits.set({ kind: "site", name: site.url, max: 2 });
  const ids = await Promise.all([..."abcde"].map((instruction) => start({ instruction, startUrl: site.url })));
  await eventually(async () => (await client.limits.list())[0].waiting === 3 && working.size === 2, "three to wait");
  const waiting = (await Promise.all(ids.map((id) => client.status(id)))).filter(({ state }) => state === "queued");
  assert.match(waiting[0].problem, /At most 2 tasks may use the site 127.0.0.1:\d+ at once/);
  await client.cancel(waiting[0].id);
  assert.equal((await client.result(waiting[0].id)).reason, "cancelled");
  two.open();
  const results = await Promise.all(ids.map((id) => client.result(id)));
  assert.deepEqual([most, results.filter(({ status }) => status === "success").length], [2, 4]);

  await client.limits.set({ kind: "agent", name: "default", max: 1 });
  const asking = await start({ instruction: "Pay", startUrl: site.url, policy: { askBefore: ["Pay"] } });
  await nextRequest(client, asking);
  assert.equal((await client.result(await start({ instruction: "f", startUrl: site.url }))).status, "success");
  await client.approve(asking);
  assert.deepEqual([(await client.result(asking)).status, site.writes.length], ["success", 1]);
  await assert.rejects(client.limits.set({ kind: "site", name: "*.example", max: 1 }), /is not one host/);
  await assert.rejects(client.limits.remove({ kind: "login", name: "KEY" }), /has no limit/);
});

/** A site that answers a wrong password by `refuse`, and a model that tries until it is told to stop. */
async function openLogin(t, refuse) {
  const account = { password: "right-password", given: "wrong-password" };
  const form = `<form method="post" action="/enter"><label>User <input name="user"></label>
    <label>Password <input type="password" name="password"></label><button>Go</button></form>`;
  const site = await startSite(t, {
    "/": form,
    "POST /enter": ({ form: sent }, response) =>
      sent.password === account.password ? redirect(response, "/home") : refuse(form, response),
    "/home": "<h1>Willkommen</h1>",
  });
  const model = await startModel(t, (view) => {
    if (view.shows("Willkommen")) return [finish()];
    if (view.results.some(({ text }) => text.includes("Finish with failure"))) return giveUp("The password is wrong.");
    // The address is not that of a sign-in, so the store remembers what the failed task sent to it.
    if (view.results.at(-1)?.text.includes("call send_again")) return [["send_again", { reason: "It signs in." }]];
    return [view.fill('"User"', "ann"), view.fill('"Password"', "{{secret:ERP}}"), view.click('button "Go"')];
  });
  const secrets = { ERP: { hosts: [new URL(site.url).host], value: () => account.given } };
  const { client, start } = await openOffice(t, { ...model.agent, secrets });
  const ids = await Promise.all([..."abc"].map((instruction) => start({ instruction, startUrl: site.url })));
  const statuses = await eventually(async () => {
    const all = await Promise.all(ids.map((id) => client.status(id)));
    return all.every(({ result, problem }) => result ?? problem) && all;
  }, "each task to fail or to wait");
  assert.deepEqual(
    [site.writes.length, statuses.map(({ state }) => state).sort()],
    [1, ["finished", "queued", "queued"]],
  );
  assert.match(statuses.find(({ problem }) => problem).problem, /refused a sign-in with ERP.*perdure limit resume ERP/);
  const ended = async () => (await Promise.all(ids.map((id) => client.result(id)))).map(({ status }) => status).sort();
  return { account, client, site, ended };
}

test("after one refused sign-in no task tries that password, until a person resumes it", async (t) => {
  const { account, client, site, ended } = await openLogin(t, (form) => `<p>Falsches Kennwort</p>${form}`);
  assert.deepEqual(
    (await client.limits.paused()).map(({ name }) => name),
    ["ERP"],
  );
  account.password = account.given;
  await client.limits.resume("ERP");
  assert.deepEqual(
    [await ended(), site.writes.length, await client.limits.paused()],
    [["failure", "success", "success"], 3, []],
  );
});

longTest("a new value of the secret ends the pause", async (t) => {
  const { account, ended } = await openLogin(t, (form, response) => ((response.statusCode = 401), form));
  account.given = account.password;
  assert.deepEqual(await ended(), ["failure", "success", "success"]);
});

longTest("a refused HTTP login is paused too", async (t) => {
  const site = await startSite(t, {
    "/": (_, response) => void response.writeHead(401, { "www-authenticate": 'Basic realm="x"' }).end("No"),
  });
  const model = await startModel(t, () => giveUp("It does not let me in."));
  const secrets = { ERP: { hosts: [new URL(site.url).host], httpUser: "ann", value: () => "wrong-password" } };
  const { client, start, run } = await openOffice(t, { ...model.agent, secrets });
  await run({ startUrl: site.url });
  const id = await start({ startUrl: site.url });
  assert.match(
    await eventually(async () => (await client.status(id)).problem, "the pause"),
    /refused a sign-in with ERP/,
  );
  assert.equal(site.requests.filter(({ headers }) => headers.authorization).length, 1);
});

longTest("a refusal is told from a sign-in that goes on, by what the page asks for next", async (t) => {
  const [user, password] = [
    '<label>User <input name="user"></label>',
    '<label>Password <input type="password"></label>',
  ];
  const code = '<label>Code <input autocomplete="one-time-code"></label>';
  const adds = (html) => `document.body.insertAdjacentHTML("beforeend", '${html}')`;
  const shows = (html) => `document.body.innerHTML = '${html}'`;
  const sequels = {
    FIRST_STEP: [shows(user), true],
    SPINNER: ["form.hidden = true; setTimeout(() => (form.hidden = false), 800)", true],
    CODE_BELOW: [adds(code), false],
    CODE_401: [shows(code), false],
    OWN_FIELD: [shows(`<h1>Account</h1>${password}`), false],
  };
  const site = await startSite(t, {
    "/": ({ query }) => `<form id="form">${user}${password}<button>Go</button></form><script>
      form.onsubmit = async (event) => {
        event.preventDefault();
        const body = new URLSearchParams({ user: "ann", password: form.elements[1].value });
        await fetch("/login" + location.search, { method: "POST", body });
        ${sequels[query.get("as")][0]};
      }</script>`,
    "POST /login": ({ query }, response) => void response.writeHead(query.get("as") === "CODE_401" ? 401 : 200).end(),
  });
  // It claims a success whatever it sees, which must not end a pause.
  const model = await startModel(t, (view) => {
    if (view.results.length > 0) return [finish()];
    const [, name] = /Task:\n(.*)/.exec(view.turns[0].text);
    return [view.fill('"User"', "ann"), view.fill('"Password"', `{{secret:${name}}}`), view.click('button "Go"')];
  });
  const names = Object.keys(sequels);
  const hosts = [new URL(site.url).host];
  const secrets = Object.fromEntries(
    names.map((name) => [name, { hosts, value: () => `word-${names.indexOf(name)}-x9` }]),
  );
  const { client, run } = await openOffice(t, { ...model.agent, secrets });
  await Promise.all(names.map((name) => run({ instruction: name, startUrl: `${site.url}/?as=${name}` })));
  assert.deepEqual(
    [(await client.limits.paused()).map(({ name }) => name).sort(), site.writes.length],
    [names.filter((name) => sequels[name][1]), names.length],
  );
});
