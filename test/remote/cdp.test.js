import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CdpConnection, launchChrome } from "perdure";
import { startCloud } from "../support/clouds.js";
import { makeHome, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { pdfOf } from "../support/pdf.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, refIn, stubbornPayer } from "../support/view.js";
import { form } from "../support/widgets.js";

const remoteBrowser = async (t) => (await startCloud(t, "kernel")).create();

test("files go both ways with no disk in common, and an address with a token is not saved", async (t) => {
  const [session, pdf] = [await remoteBrowser(t), await pdfOf("Statement")];
  const serving = (content, headers) => (_, response) => void response.writeHead(200, headers).end(content);
  const site = await startSite(t, {
    "/": `<a href="/view" target="_blank">Inline</a> <a href="/plain" download="terms.txt">Link</a> <button onclick="save()">Blob</button>
      ${form('<input type="file" name="scan" aria-label="Scan">', 'enctype="multipart/form-data"')}<script>function save() {
        const href = URL.createObjectURL(new Blob(["a,b"]));
        Object.assign(document.createElement("a"), { href, download: "rows.csv" }).click();
        URL.revokeObjectURL(href);
      }</script>`,
    "/view": serving(pdf, { "content-type": "application/pdf" }),
    "/plain": serving("Net 30", { "content-type": "text/plain" }),
    "POST /pay": serving("R-9", { "content-disposition": "attachment; filename*=UTF-8''Quittung%20M%C3%A4rz.txt" }),
  });
  const everything = ({ click, page }) => [
    ...["Inline", "Link", "Blob"].map(click),
    ["browser_upload", { ref: refIn(page, "Scan"), file: "scan.txt" }],
    click("Send"),
    ["browser_new_tab"],
  ];
  const model = await startModel(t, inTurn(everything, [finish()]));
  const home = makeHome(t);
  const { json, stderr } = await home.run(
    "run",
    "Work",
    "--url",
    site.url,
    "--browser",
    session.wsUrl,
    "--file",
    home.file("scan.txt", "Invoice A-1"),
    "--json",
    ...model.flags,
  );
  assert.deepEqual(
    json.files.map(({ name, path }) => [name, readFileSync(path)]),
    [
      ["view.pdf", pdf],
      ["terms.txt", "Net 30"],
      ["rows.csv", "a,b"],
      ["Quittung März.txt", "R-9"],
    ].map(([name, content]) => [name, Buffer.from(content)]),
    stderr,
  );
  assert.match(site.writes[0].body, /Invoice A-1/);
  assert.match(model.requests[1].page, /Tabs: t1 \S+, t3 \(active\) about:blank\n/);
  const agents = join(home.env.PERDURE_HOME, "agents");
  assert.doesNotMatch(readFileSync(join(agents, readdirSync(agents)[0]), "utf8"), /hush/);
});

for (const fault of ["cut", "mute"]) {
  (fault === "cut" ? test : longTest)(
    `when the socket is ${fault === "cut" ? "reset" : "silent"} and the browser lives, the task re-attaches to its form`,
    async (t) => {
      const [session, site] = [await remoteBrowser(t), await startSite(t, paymentRoutes())];
      const model = await startModel(t, (view) => (view.number === 2 && session[fault](), stubbornPayer(site)(view)));
      const { run } = await openOffice(t, { ...model.agent, browser: { type: "cdp", url: session.wsUrl } });
      const { status, recoveries } = await run({ startUrl: site.url });
      assert.deepEqual(
        [status, recoveries, site.requests.filter(({ path }) => path === "/").length],
        ["success", 1, 1],
      );
      assert.deepEqual(
        site.writes.map(({ body }) => body),
        ["invoice=A-1&amount=100"],
      );
    },
  );
}

test("a repeat is not left paused in a remote browser, where its holder's death would send it", async (t) => {
  const session = await remoteBrowser(t);
  const site = await startSite(
    t,
    paymentRoutes((_, response) => site.writes.length === 1 && response.writeHead(504).end(), FETCH_FORM),
  );
  const model = await startModel(t, stubbornPayer(site));
  const home = makeHome(t);
  const hire = () =>
    home.worker({ ...model.agent, leaseTimeoutMs: 3000, browser: { type: "cdp", url: session.wsUrl } });
  const [client, worker] = await Promise.all([home.client(), hire()]);
  const { id } = await client.start({ instruction: "Pay", startUrl: site.url });
  await waitForState(client, id, "waiting");
  worker.kill("SIGKILL");
  await hire();
  assert.equal(site.writes.length, 1);
  await client.settle(id, "arrived");
  assert.deepEqual([(await client.result(id)).status, site.writes.length], ["success", 1]);
  const connection = await CdpConnection.connect(session.wsUrl);
  t.after(() => connection.close());
  const pages = (await connection.root.send("Target.getTargets")).targetInfos.filter(({ type }) => type === "page");
  assert.equal(pages.length, 1, "the tab of the model's look is closed, though its worker died");
});

longTest("on a remote browser a repeat is held before its click, and a resend makes that click once", async (t) => {
  const session = await remoteBrowser(t);
  const site = await startSite(
    t,
    paymentRoutes((_, response) => site.writes.length === 1 && response.writeHead(504).end(), FETCH_FORM),
  );
  const model = await startModel(t, stubbornPayer(site));
  const { run } = await openOffice(t, {
    ...model.agent,
    reconcile: () => "resend",
    browser: { type: "cdp", url: session.wsUrl },
  });
  const { writes } = await run({ startUrl: site.url });
  assert.deepEqual([writes.map(({ outcome }) => outcome), site.writes.length], [["in_doubt", "answered"], 2]);
  assert.deepEqual([model.requests.length, model.requests[3].results[0].text], [4, 'Clicked button "Pay".']);
});

longTest(
  "a repeat that shows only in its request is dropped there, and a resend has the model do it again",
  async (t) => {
    const session = await remoteBrowser(t);
    const page = `${FETCH_FORM}<button onclick="document.forms[0].requestSubmit()">Try again</button>`;
    const site = await startSite(
      t,
      paymentRoutes((_, response) => site.writes.length === 1 && response.writeHead(504).end(), page),
    );
    const enter = (view) => [view.fill('"Invoice"', "A-1"), view.fill('"Amount"', "100"), view.click('button "Pay"')];
    const again = (view) => [view.click('button "Try again"')];
    const model = await startModel(t, inTurn(enter, again, again, [finish("Sent.", { status: "failure" })]));
    const { run } = await openOffice(t, {
      ...model.agent,
      reconcile: () => "resend",
      browser: { type: "cdp", url: session.wsUrl },
    });
    await run({ startUrl: site.url });
    assert.match(model.requests[2].results[0].text, /could not be kept waiting.* do it again now/);
    assert.equal(site.writes.length, 2);
  },
);

longTest("a write that a service worker passes on is journaled in a shared browser too", async (t) => {
  const session = await remoteBrowser(t);
  const script = "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))";
  const site = await startSite(t, {
    "/": `<script>navigator.serviceWorker.register("/sw.js"); navigator.serviceWorker.oncontrollerchange = () => document.body.append("Ready")</script>${FETCH_FORM}`,
    "/sw.js": (_, response) => void response.writeHead(200, { "content-type": "text/javascript" }).end(script),
    "POST /pay": (_, response) => void response.writeHead(504).end(),
  });
  const ready = ["browser_wait_for", { expect: { type: "text", text: "Ready" }, timeout_ms: 30_000 }];
  const model = await startModel(t, ({ click }) => [ready, click('button "Pay"')]);
  const { run } = await openOffice(t, {
    ...model.agent,
    reconcile: () => "stop",
    browser: { type: "cdp", url: session.wsUrl },
  });
  assert.deepEqual([(await run({ startUrl: site.url })).reason, site.writes.length], ["in_doubt", 1]);
});

longTest("in a person's own browser a task uses their logins, in a tab of its own that it closes", async (t) => {
  const chrome = await launchChrome();
  t.after(chrome.kill);
  const site = await startSite(t, {
    ...paymentRoutes(),
    "/mail": (_, response) => (response.setHeader("set-cookie", "user=ann"), "<h1>Inbox</h1>"),
  });
  const { root } = await CdpConnection.connect(chrome.wsUrl).then(
    async (connection) => (
      await connection.mainSession().send("Page.navigate", { url: `${site.url}/mail` }),
      connection
    ),
  );
  const model = await startModel(t, (view) =>
    view.shows("Inbox") ? [finish("Their page")] : stubbornPayer(site)(view),
  );
  const { run } = await openOffice(t, {
    ...model.agent,
    browser: { type: "cdp", url: `http://${new URL(chrome.wsUrl).host}` },
  });
  assert.equal((await run({ startUrl: site.url })).result, "Paid A-1.");
  assert.equal((await run({})).result, "Their page");
  const pages = (await root.send("Target.getTargets")).targetInfos.filter(({ type }) => type === "page");
  assert.deepEqual([site.writes[0].headers.cookie, pages.map(({ url }) => url)], ["user=ann", [`${site.url}/mail`]]);
});
