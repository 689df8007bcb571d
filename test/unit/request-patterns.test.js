import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { UsageError } from "../../dist/src/base/errors.js";
import { redactUrl, withSubmitter } from "../../dist/src/browser/gate/request-identity.js";
import { catchRequests, matchRequests, patternFor } from "../../dist/src/browser/gate/request-patterns.js";
import { endpointsOf } from "../../dist/src/loop/journal/endpoints.js";
import { writesSince } from "../../dist/src/routines/page-signs.js";
import { requestTo } from "../support/requests.js";

const typed = (type, more) => ({ headers: { "content-type": type, ...more } });
const pairs = ({ fields }) => fields.map(({ name, value }) => `${name}=${value}`);
const envelope = `<?xml version="1.0"?><s:Envelope xmlns:s="urn:s"><s:Body>
  <Pay currency="EUR"><to>A &amp; B</to><amount>10.50</amount></Pay></s:Body></s:Envelope>`;
const batch = (...lines) =>
  `${lines.map((line) => `--b\r\nContent-Type: application/http\r\n\r\n${line}\r\nAccept: */*\r\n\r\n`).join("")}--b--`;

async function upload(fields) {
  const form = new FormData();
  for (const [name, ...value] of fields) form.append(name, ...value);
  const encoded = new Response(form);
  return [Buffer.from(await encoded.arrayBuffer()), typed(encoded.headers.get("content-type"))];
}

test("a request's fields are its query's and then its body's, in any format", async () => {
  const file = await upload([
    ["n", "1"],
    ["f", new Blob(["abc"]), "a.pdf"],
  ]);
  assert.deepEqual(pairs(await requestTo("/?q=a+b", "x=1&x=%C3%A4")), ["q=a b", "x=1", "x=ä"]);
  assert.deepEqual(pairs(await requestTo("/", "x=1&y=2", typed("text/plain"))), ["x=1", "y=2"]);
  assert.deepEqual(pairs(await requestTo("/", '{"a":[{"b":10.50}]}')), ["a.0.b=10.50"]);
  assert.match(pairs(await requestTo("/", ...file)).join(), /^n=1,f=a\.pdf \(3 bytes, SHA-256 ba7816bf/);
  assert.deepEqual(
    pairs(await requestTo("/", envelope, typed("text/xml"))),
    ["@currency=EUR", "to=A & B", "amount=10.50"].map((leaf) => `Envelope.Body.Pay.${leaf}`),
  );
  assert.deepEqual(pairs(await requestTo("/", "pay them", typed("text/plain"))), ["body=pay them"]);
  assert.deepEqual(pairs(await requestTo("/?q=1", null)), []);
  const scan = "A".repeat(12 << 20);
  assert.equal((await requestTo("/", { action: "attach", scan })).operation, "action=attach");
  assert.equal((await requestTo("/", { action: "attach", scan, back: scan })).unreadable, true);
});

test("a request with a file is not overtaken by the next one", async () => {
  const file = await upload([["f", new Blob([Buffer.alloc(1 << 20)]), "a.pdf"]]);
  const order = [];
  await Promise.all(
    [requestTo("/file", ...file), requestTo("/next")].map(async (each) => order.push((await each).url.pathname)),
  );
  assert.deepEqual(order, ["/file", "/next"]);
});

test("the operation says what a request does at its endpoint", async () => {
  const mixed = typed("multipart/mixed; boundary=b");
  for (const [operation, ...request] of [
    ["", "/pay", "amount=1&action=&__EVENTTARGET="],
    ["action=post", "/ap.pl", "action=post"],
    ["action=post", "/ap.pl", ...(await upload([["action", "post"]]))],
    ["action=post,action=update", "/ap.pl?action=post", "action=update"],
    ["action=Save%2C%20then%20pay", "/", "action=Save,+then+pay"],
    ["__EVENTTARGET=ctl00$Pay", "/a.aspx", "__EVENTTARGET=ctl00%24Pay"],
    ["a,b", "/rpc", ["b", "a"].map((method) => ({ method, params: [] }))],
    ["?,read", "/rpc", [{ method: "read", params: [] }, { pay: 1 }]],
    ["book,pay", "/graphql", { query: "mutation Label { pay(id: 1) book }" }],
    ["urn:Pay", "/ws", envelope, typed("text/xml", { SOAPAction: '"urn:Pay"' })],
    ["urn:Pay", "/ws", envelope, typed('application/soap+xml; charset=utf-8; action="urn:Pay"')],
    ["Pay", "/ws", envelope, typed("text/xml", { SOAPAction: '""' })],
    ["bill.pay", "/", "<methodCall><methodName>bill.pay</methodName></methodCall>", typed("text/xml")],
    [
      "MERGE:Bills(7),POST:Pay",
      "/$batch",
      batch("GET Bills HTTP/1.1", "POST Pay?x=1 HTTP/1.1", "MERGE Bills(7)"),
      mixed,
    ],
    ["PATCH:Bills(Id%3D7)", "/$batch", { requests: [{ method: "patch", url: "Bills(Id=7)" }] }],
  ]) {
    const identity = await requestTo(...request);
    assert.deepEqual([identity.operation, identity.isWrite], [operation, true]);
  }
  const isWrite = async (...lines) => (await requestTo("/odata/$batch", batch(...lines), mixed)).isWrite;
  assert.equal(await isWrite("GET Bills HTTP/1.1", "GET Payees?$top=1 HTTP/1.1"), false);
  assert.equal(await isWrite("GET Bills HTTP/1.1", "garbled"), true);
});

test("the pressed button joins the operation only if the request has its field", async () => {
  const request = await requestTo("/", "action=save&do=Save+as+new");
  const pressed = (name, value) => withSubmitter(request, { name, value }).operation;
  assert.equal(pressed("do", "Save as new"), "action=save,do=Save%20as%20new");
  assert.deepEqual([pressed("do", "Pay"), pressed("action", "save")], ["action=save", "action=save"]);
});

test("a safe pattern must fit all of a request, and an approval rule any of it", async () => {
  const update = { control: 'button "Update"' };
  const calls = ["read", "pay"].map((method) => ({ method, params: [] }));
  for (const [pattern, safe, caught, ...request] of [
    ["POST /ap.pl action=update", true, true, "/ap.pl", "action=update&n=1"],
    ["POST /ap.pl action=update", true, true, "/ap.pl;jsessionid=7?action=update"],
    ["POST /ap.pl action=update", false, false, "/ap.pl", "action=post"],
    ["POST /ap.pl action=update", false, false, "/ap.pl", "n=1"],
    ["POST /ap.pl action=update", false, true, "/ap.pl?action=post", "action=update"],
    ["POST /ap.pl action=update", false, true, "/ap.pl", "action=update&__EVENTTARGET=Pay"],
    ["POST /ap.pl action=update", false, true, "/ap.pl", "action=UPDATE"],
    ["POST /ap.pl action=update", false, true, "/ap.pl?action=update", null],
    ["POST /ap.pl action=update", false, true, "/ap.pl", "zipped", { headers: { "content-encoding": "gzip" } }],
    ["POST /ap.pl action=update", false, false, "/ar.pl", null],
    ["POST /ap.pl", true, true, "/ap.pl", "n=1"],
    ["POST /ap.pl", false, true, "/ap.pl", "action=post"],
    ["POST /ap.pl", false, true, "/ap.pl", null],
    ["POST /ap.pl *", true, true, "/ap.pl", "action=post"],
    ["POST /ap.pl mode=pre*", true, true, "/ap.pl", "mode=preview"],
    ["POST /ap.pl mode=pre*", false, true, "/ap.pl", "mode=preview&mode=book"],
    ["POST /ap.pl mode=preview", false, true, "/ap.pl", "mode=preview&action=post"],
    ["POST /rpc", false, true, "/rpc", calls[0]],
    ["POST /rpc read", false, true, "/rpc", calls],
    ["POST /rpc read,pay", true, true, "/rpc", calls],
    ["POST /rpc read params.0=bill", true, true, "/rpc", { method: "read", params: ["bill"] }],
    ['POST /ap.pl @control=button "Update"', true, true, "/ap.pl", "n=1", update],
    ['POST /ap.pl @control=button "Post"', false, false, "/ap.pl", "n=1", update],
    ['POST /ap.pl @control=button "Update"', false, true, "/ap.pl", "n=1"],
  ]) {
    const identity = await requestTo(...request);
    const found = [matchRequests, catchRequests].map((compile) => compile([pattern])(identity));
    assert.deepEqual(found, [safe, caught], `${pattern} on ${JSON.stringify(request)}`);
  }
  assert.ok(matchRequests(["POST /rpc read", "POST /rpc pay"])(await requestTo("/rpc", calls)));
});

test("a malformed pattern is an error that names the cause", () => {
  for (const [pattern, cause] of [
    ["PSOT /a", /does not begin with a method/],
    ["POST", /has no path/],
    ["POST /ap.pl?action=update", /its path has a query/],
    ["POST /a action=Save draft", /"draft" is not NAME=VALUE.*%20/],
    ['POST /a action="Save"', /has a quotation mark/],
    ["POST /a a=1&b=2", /joins several fields/],
    ["POST /a =1", /names no field/],
    ["POST /a rate=5%", /encodes nothing/],
    ["POST /a read,", /empty operation/],
    ["POST /a @button=Go", /"@button=Go" is unknown/],
    ["POST /a @control=", /no control follows/],
    ['POST /a @control=button "Go" a=1', /must come last/],
  ])
    for (const compile of [matchRequests, catchRequests])
      assert.throws(
        () => compile([pattern]),
        (error) => error instanceof UsageError && cause.test(error.message),
        pattern,
      );
});

test("the pattern for a request covers it, and no request that differs in its path, operation or control", async () => {
  const piece = fc.constantFrom(..."*\"' ,=%&@\n\\ä…a", "{a}", "%2A", " @control=");
  const text = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join(""));
  const make = ([path, method, action, control]) =>
    requestTo(`/x${encodeURIComponent(path).replace(/%7B/g, "{")}`, { method, params: [], action }, { control });
  const property = fc.asyncProperty(fc.tuple(text, text, text, text), fc.nat(3), text, async (parts, at, other) => {
    const request = await make(parts);
    const matches = matchRequests([patternFor(request)]);
    assert.deepEqual([matches(request), matches(await make(parts.with(at, other)))], [true, other === parts[at]]);
  });
  await fc.assert(property, { seed: 17, numRuns: 1000 });
});

test("a task's requests are listed as patterns, with a warning where one would not match", () => {
  const write = (path, operation) => {
    const url = redactUrl(new URL(path, "https://erp.example"), (text) => text.replace("hush", "{{secret:KEY}}"));
    return { method: "POST", url, operation, outcome: "answered" };
  };
  const updates = [write("/ap.pl?token=1", "action=update"), write("/ap.pl;jsessionid=1", "action=update")];
  assert.deepEqual(endpointsOf([write("/a*", "b,do=Go%20on"), ...updates]), [
    { pattern: "POST https://erp.example/ap.pl action=update", writes: 2 },
    { pattern: "POST https://erp.example/a%2A b do=Go%20on", writes: 1 },
  ]);
  const altered = [write("/hush"), write(`/${"a".repeat(400)}`), write("/a;v=2/pay"), write("/", "do={{secret:KEY}}")];
  assert.deepEqual(
    endpointsOf(altered).map(({ unusable }) => unusable),
    ["address", "address", "address", "operation"].map((part) => `its ${part} was clipped or redacted`),
  );
});

test("a routine knows a write by its path and its calls, and not by a form's operation", () => {
  const pathOf = (url, operation) => {
    const gate = { endedSince: () => [{ shown: { method: "POST", url, operation } }], openSince: () => [] };
    return writesSince({ gate }, 0)[0].path;
  };
  assert.equal(pathOf("https://erp.example/ap.pl;…?n=1", "action=post"), "/ap.pl");
  assert.equal(pathOf("https://erp.example/rpc", "action=x,bill%20pay,read"), "/rpc (bill pay,read)");
});
