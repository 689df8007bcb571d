// How receipts pages are named: in a policy, by a batch's columns, and as site rules.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixedDifference } from "../../dist/client/equal-tasks.js";
import { Sites } from "../../dist/client/sites.js";
import { receiptsPagesOf } from "../../dist/src/config/receipts-pages.js";
import { policyOf, taskOf } from "../../dist/src/config/task-options.js";
import { StoreError } from "../../dist/src/store/backend.js";
import { SiteRules } from "../../dist/src/store/site-rules.js";
import { Store } from "../../dist/src/store/store.js";
import { TaskRecords } from "../../dist/src/store/task-records.js";
import { requestTo } from "../support/requests.js";

const origin = "https://erp.example";
const taskWith = (receipts, more) =>
  taskOf({ instruction: "Pay", startUrl: `${origin}/ap/new`, ...more, policy: { receipts, ...more?.policy } });
const pagesOf = (receipts, more, agents) =>
  receiptsPagesOf(agents, JSON.parse(JSON.stringify(taskWith(receipts, more))));

test("the task's and the agent's addresses are made whole and filled in, with inputs that nothing else uses", () => {
  const more = { instruction: "Pay {{n}}", inputs: { n: "A-1", "Vendor (EU)": "Ünal & Co" } };
  const agents = { receipts: ["https://bank.example/?v={{vendor (EU)}}", "/paid"] };
  assert.deepEqual(pagesOf(["list?q={{ n }}", "/paid"], more, agents), [
    `${origin}/ap/list?q=A-1`,
    `${origin}/paid`,
    "https://bank.example/?v=%C3%9Cnal%20%26%20Co",
  ]);
});

test("an input stays text, and cannot change the host", () => {
  for (const n of ["", "/other.example", "@other.example/#?", "\\other.example", "{{secret:KEY}}", "$&", "\ud800"]) {
    const url = new URL(pagesOf(["/{{n}}/other.example?q={{n}}"], { inputs: { n } })[0]);
    assert.deepEqual([url.origin, url.searchParams.get("q"), url.hash], [origin, n.toWellFormed(), ""]);
  }
});

test("a bad address is refused with its cause when the task is made", () => {
  for (const [address, cause, more] of [
    ["", /is not an http/],
    ["javascript:alert(1)", /is not an http/],
    ["localhost:3000/paid", /is not an http/],
    ["https://", /is not an http/],
    ["https://ann:hunter2@erp.example/", /^(?!.*hunter2).*password/],
    ["https://{{n}}.example/", /only after its host/],
    ["https://erp.example{{n}}/", /only after its host/],
    ["{{n}}/paid", /only after its host/],
    ["/paid?q={{n}", /not written as \{\{name\}\}/],
    ["/paid?q={{secret:KEY}}", /names a secret/],
    ["/paid?q={{m}}", /\{\{m\}\}, which has no input.*are: n\./],
    [`/${"a".repeat(2000)}`, /longer than 2000/],
    ["/paid", /no start page/, { startUrl: undefined }],
    ["/paid", /the policy blocks erp.example/, { policy: { blockedDomains: ["erp.example"] } }],
  ])
    assert.throws(
      () => taskWith([address], { inputs: { n: "1" }, ...more }),
      { name: "UsageError", message: cause },
      address,
    );
  assert.throws(() => taskWith([..."abcdef"]), /at most 5 pages/);
});

test("the agent's addresses are checked against both policies, and count towards the limit", () => {
  assert.throws(() => policyOf({ receipts: ["ftp://erp.example/"] }), /is not an http/);
  assert.throws(() => pagesOf(["https://bank.example/"], {}, { allowedDomains: ["erp.example"] }), /allows only erp/);
  assert.throws(() => pagesOf([], {}, { receipts: ["/?q={{n}}"] }), /has no input/);
  assert.throws(() => pagesOf([..."abc"], {}, { receipts: [..."def"] }), /6 receipts pages/);
});

test("a task that continues another goes without the agent's addresses that it cannot complete", () => {
  const receipts = ["/paid", `${origin}/?q={{n}}`, `${origin}/all`];
  assert.deepEqual(receiptsPagesOf({ receipts }, taskOf({ instruction: "Go on" })), [`${origin}/all`]);
});

test("receipts pages do not make a task another task, and other rules still do", async () => {
  const records = new TaskRecords(Store.inMemory());
  for (const policy of [undefined, { askBefore: ["Pay"] }]) {
    const [task, rerun] = [taskOf({ instruction: "Pay", policy }), taskWith(["/paid"], { policy })];
    assert.equal(fixedDifference(task, rerun), undefined);
    await records.checkSameRules({ id: "a", task }, rerun);
    const stricter = taskWith(["/paid"], { policy: { askBefore: ["Send"] } });
    assert.equal(fixedDifference(task, stricter), "other rules");
    await assert.rejects(records.checkSameRules({ id: "a", task }, stricter), /other rules/);
  }
});

function open() {
  const store = Store.inMemory();
  const rules = new SiteRules(store, { cacheMs: 3_600_000 });
  const learn = (path, control) =>
    rules.addReceiptsPage({ origin, url: origin + path, control }, { by: "model", task: "bill" });
  const paths = async () => (await rules.receiptsPages(origin)).map(({ url }) => url.slice(origin.length));
  return { store, rules, sites: new Sites(rules), learn, paths };
}

test("a site's receipts page keeps its placeholders, is added once, and can be forgotten", async () => {
  const { rules, sites, learn, paths } = open();
  const [path, control] = ["/bills/{{Invoice no.}}?to={{Payee}}", 'button "Pay"'];
  assert.deepEqual([(await learn(path, control)).isNew, (await learn(path, control)).isNew], [true, false]);
  assert.deepEqual(await rules.receiptsPages(origin), [{ url: origin + path, control }]);
  assert.deepEqual(await rules.receiptsPages(`${origin}:8443`), []);
  assert.equal(await rules.savesNothing(await requestTo("/bills", "a=1", { control })), false);
  await sites.forget("erp.example", origin + path);
  assert.deepEqual(await paths(), []);
  for (const [url, options] of [["/paid"], [origin, { control: "Pay" }], [origin, { origin: `${origin}/a` }]])
    await assert.rejects(sites.addReceiptsPage(url, options), /is relative|a role and a name|must be an origin/);
});

test("the oldest learned page makes room for a fourth, and a person's page never does", async () => {
  const { sites, learn, paths } = open();
  for (const path of ["/1", "/2", "/3"]) await learn(path);
  await sites.addReceiptsPage(`${origin}/1`, { by: "Ann" });
  await learn("/4");
  assert.deepEqual(await paths(), ["/1", "/4", "/3"]);
  for (const path of ["/5", "/6"]) await sites.addReceiptsPage(origin + path, { by: "Ann" });
  await learn("/7");
  await learn("/8", 'button "Pay"');
  assert.deepEqual(await paths(), ["/6", "/5", "/1", "/8"]);
  await assert.rejects(sites.addReceiptsPage(`${origin}/9`), /has 3 receipts pages already/);
});

test("receipts pages cost a write no call of the store, and a store that fails gives none", async (t) => {
  const { store, rules, learn } = open();
  await learn("/paid");
  const request = await requestTo("/pay", "a=1");
  await rules.savesNothing(request);
  await rules.noteShown("page", "kind", true);
  const calls = ["get", "list"].map((name) =>
    t.mock.method(store.backend, name, () => Promise.reject(new StoreError("Down", true))),
  );
  await rules.savesNothing(request);
  assert.equal((await rules.receiptsPages(origin)).length, 1);
  assert.deepEqual(
    calls.map(({ mock }) => mock.callCount()),
    [0, 0],
  );
  assert.deepEqual(
    [await new SiteRules(store).receiptsPages(origin), await rules.hasShown("page", "kind")],
    [[], false],
  );
});

test("the store has the latest word on whether a page showed a kind of submission", async () => {
  const { store, rules } = open();
  const other = new SiteRules(store);
  await rules.noteShown("a", "b c", true);
  assert.deepEqual([await other.hasShown("a", "b c"), await other.hasShown("a b", "c")], [true, false]);
  await rules.noteShown("a", "b c", false);
  assert.deepEqual([await other.hasShown("a", "b c"), await rules.list()], [false, []]);
});
