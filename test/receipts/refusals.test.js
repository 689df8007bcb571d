import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { openSite } from "../support/browser.js";
import { inTurn } from "../support/model.js";
import { openSession, told } from "../support/session.js";
import { PAY_FORM } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const ERROR = JSON.stringify({ jsonrpc: "2.0", id: 1, error: { code: 7, message: "Période close" } });
const RESULT = JSON.stringify({ jsonrpc: "2.0", id: 1, result: "Paid" });

/** A form whose button runs `script`, and shows what that returns. `post` sends the form as a JSON-RPC call. */
const page = (script = "return (await post()).text()") => `${PAY_FORM}<p id="out"></p><script>
  const call = (id) => ({ jsonrpc: "2.0", id, method: "pay", params: [document.forms[0].invoice.value] });
  const post = (body = call(1)) => fetch("/pay", { method: "POST", body: JSON.stringify(body) });
  document.forms[0].onsubmit = async (event) => {
    event.preventDefault();
    out.textContent = "Got " + await (async () => { ${script} })().catch(() => "a failure");
  };</script>`;

const JSON_TYPE = { "content-type": "application/json" };
const SENDINGS = {
  "of a stated length": (response, status, body, headers) =>
    void response.writeHead(status, { ...JSON_TYPE, ...headers, "content-length": Buffer.byteLength(body) }).end(body),
  "in chunks": (response, status, body, headers) => {
    response.writeHead(status, { ...JSON_TYPE, ...headers }).write(body.slice(0, 9));
    response.end(body.slice(9));
  },
  compressed: (response, status, body, headers) =>
    void response.writeHead(status, { ...JSON_TYPE, ...headers, "content-encoding": "gzip" }).end(gzipSync(body)),
};
const { "in chunks": inChunks } = SENDINGS;

const steps = (view) => [view.fill('"Invoice"', "A-1001"), view.click('button "Pay"')];
const endings = ({ data }) => data.entries.map(({ state, refused, error }) => [refused ? "refused" : state, error]);

async function pay(t, html, route, options) {
  const opened = await openSite(t, { "/": html, "POST /pay": route }, options);
  await opened.browser.call(...steps(opened.browser));
  return opened;
}

for (const [how, send] of Object.entries(SENDINGS)) {
  test(`an error ${how} under a 200 is a refusal: the page gets it whole, and the write may go again`, async (t) => {
    let tries = 0;
    const { site, browser } = await pay(t, page(), (_, response) => send(response, 200, tries++ ? RESULT : ERROR));
    assert.match(browser.page, /Got .*Période close/);
    await browser.call(browser.click('button "Pay"'));
    await browser.call(browser.click('button "Pay"'));
    assert.deepEqual(endings(browser).slice(0, 2), [
      ["refused", "Période close"],
      ["answered", undefined],
    ]);
    assert.equal(site.writes.length, 2);
  });

  test(`a form's error page ${how} gives its reason`, async (t) => {
    const html = "<nav>Home</nav><script>let a</script><h1>Période close</h1>";
    const type = { "content-type": "text/html; charset=utf-8" };
    const { browser } = await pay(t, PAY_FORM, (_, response) => send(response, 422, html, type));
    assert.deepEqual(endings(browser), [["refused", "Période close"]]);
    assert.match(browser.page, /Période close/);
  });

  // Chromium gives no way to read a body of unknown length that may not be stored, short of holding it back.
  for (const cache of how === "of a stated length" ? ["no-cache", "no-store"] : ["no-cache"])
    test(`an error ${how} (${cache}) is found although the page never reads it`, async (t) => {
      const route = (_, response) => send(response, 200, ERROR, { "cache-control": cache });
      const { browser } = await pay(t, page("return (await post()).status"), route);
      assert.deepEqual(endings(browser), [["refused", "Période close"]]);
    });

  test(`a page that retries at once after an error ${how} gets through`, async (t) => {
    let tries = 0;
    const script = "await (await post()).json(); return (await post()).text()";
    const { site, browser } = await pay(t, page(script), (_, response) =>
      send(response, 200, tries++ ? RESULT : ERROR),
    );
    assert.deepEqual([site.writes.length, endings(browser).map(([fate]) => fate)], [2, ["refused", "answered"]]);
  });
}

test("a batch that was done in part is in doubt, and is not sent again", async (t) => {
  const answer = `[${ERROR},${RESULT.replace('"id":1', '"id":2')}]`;
  const script = "return (await post([call(1), call(2)])).text()";
  const { site, browser } = await pay(t, page(script), (_, response) => inChunks(response, 200, answer));
  assert.match(browser.data.entries[0].why, /did a part of it.*Période close/);
  await browser.call(browser.click('button "Pay"'));
  assert.deepEqual([site.writes.length, browser.held.earlier.entry.state], [1, "in_doubt"]);
});

test("a 409 for the page's retry leaves the first try in doubt", async (t) => {
  let tries = 0;
  const script = "await post(); return (await post()).status";
  const { browser } = await pay(t, page(script), (_, response) => inChunks(response, tries++ ? 409 : 502, "Exists"));
  await browser.call(browser.click('button "Pay"'));
  assert.deepEqual([endings(browser)[0], browser.held.earlier.entry.status], [["in_doubt", undefined], 502]);
});

for (const [how, headers] of Object.entries({
  "in chunks": {},
  "of a stated length": { "content-length": Buffer.byteLength(ERROR) },
})) {
  test(`the page gets the start of a slow answer ${how} at once, and an error at its end casts doubt`, async (t) => {
    let open;
    const script =
      "const reader = (await post()).body.getReader(); return (await reader.read()).value.length + ' bytes'";
    const route = (_, response) =>
      void (open = response.writeHead(200, { ...JSON_TYPE, ...headers })).write(ERROR.slice(0, 9));
    const { browser } = await pay(t, page(script), route);
    assert.match(browser.page, /Got 9 bytes/);
    assert.deepEqual(endings(browser), [["answered", undefined]]);
    open.end(ERROR.slice(9));
    await eventually(async () => (await browser.look(), endings(browser)[0][0] === "in_doubt"), "the doubt");
    assert.deepEqual(endings(browser), [["in_doubt", "Période close"]]);
  });

  for (const [status, fate, cache] of [
    [200, "in_doubt", "no-cache"],
    [200, "in_doubt", "no-store"],
    [422, "refused", "no-cache"],
    [422, "refused", "no-store"],
  ])
    test(`a ${status} ${how} (${cache}) that is cut off fails in the page too, and is ${fate}`, async (t) => {
      const route = ({ raw }, response) =>
        void response
          .writeHead(status, { ...JSON_TYPE, ...headers, "cache-control": cache })
          .write(ERROR.slice(0, 9), () => raw.socket.end());
      const { site, browser } = await pay(t, page(), route);
      assert.match(browser.page, /Got a failure/);
      assert.deepEqual([site.writes.length, endings(browser)], [1, [[fate, undefined]]]);
    });
}

test("an answer of more than 1 MB reaches the page, and is judged by its status", async (t) => {
  const route = (_, response) => inChunks(response, 422, "x".repeat(2_000_000));
  const { browser } = await pay(t, page("return (await (await post()).text()).length"), route);
  assert.match(browser.page, /Got 2000000/);
  assert.deepEqual(endings(browser), [["refused", undefined]]);
});

test("the refusal of a synchronous request is read", async (t) => {
  const script = `const request = new XMLHttpRequest();
    request.open("POST", "/pay", false); request.send(JSON.stringify(call(1))); return request.responseText`;
  const { browser } = await pay(t, page(script), (_, response) => SENDINGS["of a stated length"](response, 200, ERROR));
  assert.match(browser.page, /Got .*Période close/);
  assert.deepEqual(endings(browser), [["refused", "Période close"]]);
});

test("a password that the site echoes is not in the reason", async (t) => {
  const form = PAY_FORM.replace("<button>", '<input type="password" name="pin" value="tr0ub4dor-3"><button>');
  const { browser } = await pay(
    t,
    form,
    ({ form }, response) => void response.writeHead(403).end(`Bad PIN ${form.pin}`),
  );
  assert.match(endings(browser)[0][1], /^Bad PIN /);
  assert.doesNotMatch(JSON.stringify(browser.data), /tr0ub4dor/);
});

for (const how of ["of a stated length", "in chunks"])
  test(`in a browser that is not ours, the model and the result have the reason of an error ${how}`, async (t) => {
    const routes = { "/": page(), "POST /pay": (_, response) => SENDINGS[how](response, 200, ERROR) };
    const { run, model } = await openSession(t, routes, inTurn(steps, [finish("Refused.", { status: "failure" })]));
    const { writes } = await run();
    assert.match(told(model.requests.at(-1)), /REFUSED by the site.*\n<page_content>\nPériode close\n<\/page_content>/);
    assert.deepEqual(
      writes.map(({ refused, error }) => [refused, error]),
      [[true, "Période close"]],
    );
  });
