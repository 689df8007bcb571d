import assert from "node:assert/strict";
import { test } from "node:test";
import { SessionPolicy, UsageError } from "perdure";
import { offLimits } from "../../dist/src/browser/gate/off-limits.js";
import { catchRequests } from "../../dist/src/browser/gate/request-patterns.js";
import { hostAndPortOf } from "../../dist/src/loop/policy/domains.js";

const allows = (policy, url) => policy.check({ type: "goto", url }).allowed;

test("a domain is that host alone, a star adds all under it, and a block wins", () => {
  const policy = new SessionPolicy({
    allowedDomains: ["Bank.example", "*.erp.example", "localhost:3000", "bücher.example", "[::1]", "10.0.0.5"],
    blockedDomains: ["hr.erp.example"],
  });
  const yes = [
    "bank.example",
    "BANK.example.:8443",
    "erp.example",
    "a.b.erp.example",
    "localhost:3000",
    "xn--bcher-kva.example",
    "[0:0::1]",
    "[::ffff:10.0.0.5]",
    "167772165",
  ];
  const no = [
    "www.bank.example",
    "evilbank.example",
    "bank.example.evil.example",
    "bank.example@evil.example",
    "noterp.example",
    "hr.erp.example.",
    "localhost",
  ];
  assert.deepEqual(
    [...yes, ...no].filter((host) => allows(policy, `http://${host}/`)),
    yes,
  );
});

test("a task's policy can only take away", () => {
  const policy = new SessionPolicy({
    allowedDomains: ["*.a.example"],
    allowedActions: ["goto"],
    askBefore: ["Pay"],
  }).narrowed({
    allowedDomains: ["x.a.example", "b.example"],
    allowedActions: ["goto", "click"],
    askBefore: ["Delete"],
  });
  assert.deepEqual(
    ["x.a.example", "y.a.example", "b.example"].map((host) => allows(policy, `https://${host}`)),
    [true, false, false],
  );
  assert.deepEqual(
    [policy.check({ type: "click" }).allowed, policy.check({ type: "terminate" }).allowed, policy.askBefore],
    [false, true, ["pay", "delete"]],
  );
  assert.deepEqual(
    policy.domainRules().allowed.map(({ host }) => host),
    ["x.a.example"],
  );
});

test("a rule that could match nothing is an error", () => {
  const patterns = [
    "",
    " ",
    "*",
    "*.",
    "https://a.example",
    "a.example/",
    "a.example/pay",
    "*a.example",
    "a.*.example",
    "a.example,b.example",
    " a.example",
    ".a.example",
    "a..example",
    "a.example:0",
    "a.example:99999",
    "10.0.0.0/8",
    "10.0",
    "8080",
    "*.10.0.0.1",
    "ann@a.example",
    "::1",
  ];
  for (const pattern of patterns)
    for (const list of ["allowedDomains", "blockedDomains"])
      assert.throws(() => new SessionPolicy({ [list]: [pattern] }), /is not a domain pattern/, pattern);
  for (const options of [{ allowedDomains: [] }, { askBefore: [" "] }, { allowedActions: ["fill"] }])
    assert.throws(() => new SessionPolicy(options), UsageError);
  for (const pattern of ["/pay", "POST pay", "POST /pay?id=1", "gitea", "POST https://erp.example"])
    assert.throws(() => catchRequests([pattern]), /is not a request pattern/);
});

test("a request rule catches each spelling of its path, and any one operation of several", () => {
  const catches = (pattern, method, path, operation = "") =>
    catchRequests([pattern])({ method, url: new URL(`https://erp.example${path}`), operation });
  for (const path of ["/pay", "/PAY", "//pay", "/%70ay", "/pay/", "/pay;v=1", "/pay?x=1"])
    assert.ok(catches("post /pay", "POST", path), path);
  assert.ok(catches("POST /rpc model.*.create", "POST", "/rpc", "model.a.read,model.a.create"));
  assert.ok(
    catches("* https://erp.example:443/überweisung", "PUT", "/überweisung") && catches("DELETE *", "DELETE", "/a"),
  );
  assert.deepEqual([catches("POST /pay", "POST", "/payroll"), catches("* /pay", "GET", "/pay")], [false, false]);
});

test("link-local addresses and our own servers are off limits in every spelling, and nothing else is", () => {
  const own = [{ hosts: ["127.0.0.1", "10.1.2.3"], ports: [7233] }];
  const linkLocal = [
    "169.254.169.254",
    "169.254.0.1:8080",
    "2852039166",
    "0xa9.0xfe.1.1",
    "[::ffff:169.254.169.254]",
    "[fe80::1]",
    "[febf::1]",
    "[fd00:ec2::254]",
  ];
  const ours = [
    "localhost:7233",
    "a.localhost.:7233",
    "127.9.9.9:7233",
    "0.0.0.0:7233",
    "[::1]:7233",
    "[::]:7233",
    "10.1.2.3:7233",
  ];
  const free = ["169.253.0.1", "localhost:7234", "10.1.2.4:7233", "169.254.example.com", "[fec0::1]"];
  const refused = (pattern) =>
    [...linkLocal, ...ours, ...free].filter((host) =>
      pattern.test(offLimits(hostAndPortOf(new URL(`http://${host}`)), own)),
    );
  assert.deepEqual([refused(/link-local/), refused(/own servers/)], [linkLocal, ours]);
});
