import assert from "node:assert/strict";
import { test } from "node:test";
import { Sites } from "../../dist/client/sites.js";
import { StoreError } from "../../dist/src/store/backend.js";
import { SiteRules } from "../../dist/src/store/site-rules.js";
import { Store } from "../../dist/src/store/store.js";
import { requestTo } from "../support/requests.js";
import { eventually } from "../support/waiting.js";

const SIGNED = { by: "Ann", task: "bill" };
const control = 'button "Update"';
const UPDATE = { method: "POST", url: "https://erp.example/ap.pl?token=…", operation: "action=update", control };
const update = () => requestTo("/ap.pl", "action=update&n=1", { control });

function open() {
  const store = Store.inMemory();
  const rules = new SiteRules(store, { cacheMs: 3_600_000 });
  return { store, rules, sites: new Sites(rules) };
}

/** As release 0.1 stored a mark. */
const mark = (store, endpoint) =>
  store.write(`safe-endpoints/${store.cipher.digest(store.cipher.digest(endpoint))}`, true);

test("a rule covers its origin, operation and control, and no other", async () => {
  const { rules } = open();
  const { rule } = await rules.addSavesNothing(UPDATE, SIGNED);
  assert.equal(rule.pattern, 'POST https://erp.example/ap.pl action=update @control=button "Update"');
  assert.match(
    rule.covers,
    /^Every POST to https:\/\/erp.example\/ap.pl with the operation action=update, sent by button/,
  );
  assert.equal(await rules.savesNothing(await update()), true);
  for (const other of [
    ["/ap.pl", "action=post", { control }],
    ["/ap.pl", "action=update", { control: 'button "Post"' }],
    ["/ap.pl", "action=update"],
    ["https://erp.example:8443/ap.pl", "action=update", { control }],
  ])
    assert.equal(await rules.savesNothing(await requestTo(...other)), false, JSON.stringify(other));
});

test("no rule is made for a tool, an unseen action, or an address that is not whole", async () => {
  const { rules } = open();
  for (const [write, cause] of [
    [{ method: "TOOL", url: "pay" }, /a call of a tool/],
    [{ method: "ACT", url: "https://erp.example/" }, /no HTTP request that Perdure can see/],
    [{ method: "POST", url: "https://erp.example/{{secret:KEY}}/a" }, /clipped or redacted/],
    [undefined, /did not say which HTTP request/],
  ])
    await assert.rejects(rules.addSavesNothing(write, SIGNED), cause);
  assert.deepEqual(await rules.list(), []);
});

test("rules that are added at the same time are all kept, and the same rule only once", async () => {
  const { store, rules } = open();
  const added = await Promise.all(
    Array.from({ length: 40 }, (_, index) =>
      new SiteRules(store).addSavesNothing({ ...UPDATE, operation: `action=${index % 20}` }, SIGNED),
    ),
  );
  assert.deepEqual([added.filter(({ isNew }) => isNew).length, (await rules.list()).length], [20, 20]);
});

test("a burst of writes asks the store once, and a fresh look sees another process's change", async (t) => {
  const { store, rules } = open();
  const other = new SiteRules(store);
  const { rule } = await other.addSavesNothing(UPDATE, SIGNED);
  const [list, get] = ["list", "get"].map((name) => t.mock.method(store.backend, name).mock);
  const request = await update();
  const answers = await Promise.all(Array.from({ length: 100 }, () => rules.savesNothing(request)));
  assert.deepEqual([answers.every(Boolean), list.callCount(), get.callCount()], [true, 1, 1]);
  const brief = new SiteRules(store, { cacheMs: 1 });
  assert.equal(await brief.savesNothing(request), true);
  await other.forget(rule);
  assert.deepEqual(
    [await rules.savesNothing(request), await rules.savesNothing(request, { fresh: true })],
    [true, false],
  );
  await eventually(async () => !(await brief.savesNothing(request)), "the cache to lapse");
});

test("a failing store means no, and a rule that cannot be read spoils no other and can be forgotten", async (t) => {
  const { store, rules, sites } = open();
  await rules.addSavesNothing(UPDATE, SIGNED);
  const folder = `site-rules/${store.cipher.digest("https://erp.example")}`;
  await store.backend.put(`${folder}/damaged`, Buffer.from("x"));
  await store.write(`${folder}/newer`, { format: 1, kind: "token", pattern: "POST *" });
  for (const name of ["list", "get"]) {
    const { mock } = t.mock.method(store.backend, name, () => Promise.reject(new StoreError("It is down.", true)));
    assert.equal(await rules.savesNothing(await update(), { fresh: true }), false);
    mock.restore();
  }
  assert.equal(await rules.savesNothing(await update(), { fresh: true }), true);
  assert.equal(await rules.savesNothing(await requestTo("/pay")), false);
  await sites.forget("erp.example", "damaged");
  assert.deepEqual(
    (await sites.list()).map(({ kind }) => kind),
    ["unreadable", "saves_nothing"],
  );
});

test("a mark of release 0.1 covers its path or its call, and never a form's operation", async () => {
  const { store, rules, sites } = open();
  for (const endpoint of ["ap.pl ", "rpc read", "lost "]) await mark(store, `POST https://erp.example/${endpoint}`);
  const saves = async (...request) => rules.savesNothing(await requestTo(...request));
  const call = (method) => saves("/rpc", { method, params: [] });
  assert.deepEqual([await saves("/ap.pl", "n=1"), await call("read"), await saves("/lost")], [true, true, true]);
  assert.deepEqual(
    [await saves("/ap.pl", "action=post"), await saves("/ap.pl", null), await call("pay")],
    [false, false, false],
  );

  const writes = [
    { method: "TOOL", url: "pay" },
    { method: "POST", url: "https://erp.example/ap.pl?n=1" },
    { method: "POST", url: "https://erp.example/rpc", operation: "read" },
  ];
  await store.write("results/one", { result: { writes } });
  assert.deepEqual((await sites.show("erp.example")).map(({ pattern }) => pattern).sort(), [
    "POST https://erp.example/ap.pl",
    "POST https://erp.example/rpc read",
  ]);
  assert.deepEqual(
    (await sites.forget("unknown")).map(({ pattern }) => pattern),
    [null],
  );
  await sites.forget("erp.example", "POST https://erp.example/ap.pl");
  assert.deepEqual([await saves("/ap.pl", "n=1"), await call("read"), await saves("/lost")], [false, true, false]);
});

test("a site is named by its host, its host and port, or its origin", async () => {
  const { rules, sites } = open();
  const origins = ["http://erp.example", "https://erp.example", "https://erp.example:8443"];
  for (const origin of [...origins, "https://hr.erp.example"])
    await rules.addSavesNothing({ ...UPDATE, url: `${origin}/a` }, SIGNED);
  const shown = async (host) => (await sites.show(host)).map(({ origin }) => origin);
  assert.deepEqual(await shown("ERP.example"), origins);
  for (const host of ["erp.example:443", "https://erp.example/"]) assert.deepEqual(await shown(host), [origins[1]]);
  await assert.rejects(sites.show("erp.example/ap.pl"), /is not a site/);
  await assert.rejects(sites.forget("bank.example"), /no site rules for "bank.example"/);
  await assert.rejects(sites.forget("erp.example", ""), /has no rule "". Its rules are \w+, /);
  await sites.forget("erp.example");
  assert.deepEqual(
    (await sites.list()).map(({ origin }) => origin),
    ["https://hr.erp.example"],
  );
});
