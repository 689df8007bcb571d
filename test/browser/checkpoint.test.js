import assert from "node:assert/strict";
import { test } from "node:test";
import { build } from "esbuild";
import { openSite } from "../support/browser.js";
import { ROOT } from "../support/home.js";
import { redirect, startSite } from "../support/site.js";
import { navigate } from "../support/view.js";

test("cookies, HttpOnly and session ones too, and the web storage of every origin come back", async (t) => {
  const report = `<script>document.write(localStorage.kept + " " + sessionStorage.tab)</script>`;
  const other = await startSite(t, { "/set": `<script>localStorage.kept = "elsewhere"</script>`, "/": report });
  const { site, browser: first } = await openSite(t, {
    "/": (_, response) => {
      response.setHeader("set-cookie", ["session=s1; HttpOnly", "lasting=l1; Max-Age=9999; SameSite=Strict"]);
      return `<script>localStorage.kept = "日本"; sessionStorage.tab = "mine"</script>`;
    },
    "/report": ({ headers }) => `<p>${headers.cookie.split("; ").sort()}</p>${report}`,
  });
  await first.call(navigate(`${other.url}/set`));
  await first.call(navigate(`${site.url}/report`));
  const before = site.requests.length;
  const browser = await first.recover();
  assert.match(browser.page, /lasting=l1,session=s1\n- text: 日本 mine/);
  assert.deepEqual(
    site.requests
      .slice(before)
      .map(({ path }) => path)
      .filter((path) => path !== "/favicon.ico"),
    ["/report"],
  );
  await browser.call(navigate(other.url));
  assert.match(browser.page, /elsewhere undefined/);
});

test("tabs, the active one and the scroll position come back", async (t) => {
  const { site, browser: first } = await openSite(t, {
    "/": '<p style="margin:1000px 0">Far down</p>',
    "/two": "Two",
  });
  await first.call(["browser_new_tab"], navigate(`${site.url}/two`));
  await first.call(["browser_scroll", { direction: "down", amount: 5, tab_id: "t1" }]);
  const browser = await first.recover();
  assert.match(browser.page, /Tabs: t1 \(active\) \S+, t2 \S+\/two\n[^]*600 pixels above[^]*Far down/);
});

test("a React form notices its restored values, those that appear late too", async (t) => {
  const contents = `import { useState } from "react"; import { createRoot } from "react-dom/client";
    function Form() {
      const [values, set] = useState({ name: "", kind: "a", urgent: false, why: "" });
      const bind = (key, as = "value") => ({ "aria-label": key, [as]: values[key], onChange: (e) => set((v) => ({ ...v, [key]: e.target[as] })) });
      return <><input {...bind("name")} /><select {...bind("kind")}><option>a</option><option>b</option></select>
        <input type="checkbox" {...bind("urgent", "checked")} />{values.urgent && <textarea {...bind("why")} />}
        <button onClick={() => fetch("/pay", { method: "POST", body: JSON.stringify(values) })}>Send</button></>;
    }
    createRoot(document.querySelector("div")).render(<Form />);`;
  const { outputFiles } = await build({
    stdin: { contents, loader: "jsx", resolveDir: ROOT },
    bundle: true,
    minify: true,
    write: false,
    jsx: "automatic",
  });
  const { site, browser: first } = await openSite(t, `<div></div><script>${outputFiles[0].text}</script>`);
  await first.call(first.fill('"name"', "Ann"), first.fill('"kind"', "b"), first.fill('"urgent"', true));
  await first.call(first.fill('"why"', "late"));
  const browser = await first.recover();
  assert.doesNotMatch(browser.notes, /did not come back/);
  await browser.call(browser.click("Send"));
  assert.deepEqual(JSON.parse(site.writes[0].body), { name: "Ann", kind: "b", urgent: true, why: "late" });
});

test("the model is told which values did not come back, and hidden or untouched fields are the site's own", async (t) => {
  let loads = 0;
  const { site, browser: first } = await openSite(t, {
    "/": () => `<form method="post" action="/pay"><input type="hidden" name="token" value="${++loads}"><input name="next" value="${loads}">
      <input aria-label="PIN" type="password"><input aria-label="Note" name="note">${loads === 1 ? '<input aria-label="Once">' : ""}<button>Send</button></form>`,
  });
  await first.call(first.fill("PIN", "hunter2"), first.fill("Note", "kept"), first.fill("Once", "lost"));
  assert.doesNotMatch((await first.artifacts.get(first.checkpoint)).toString(), /hunter2/);
  const browser = await first.recover();
  assert.match(browser.notes, /did not come back: the value of textbox "PIN"; the value of textbox "Once"\./);
  await browser.call(browser.click("Send"));
  assert.deepEqual(site.writes[0].form, { token: "2", next: "2", note: "kept" });
});

test("values are not put into another page that the address now leads to", async (t) => {
  let loads = 0;
  const form = '<input aria-label="Sum" name="sum">';
  const { browser: first } = await openSite(t, {
    "/": (_, response) => (++loads === 1 ? form : redirect(response, "/other")),
    "/other": form,
  });
  await first.call(first.fill("Sum", "900"));
  const browser = await first.recover();
  assert.match(browser.notes, /now leads to \S+\/other, and anything entered on it/);
  assert.doesNotMatch(browser.page, /: 900/);
});

const RELEASED = { "/release": "<h1>Payment 7 is released</h1>", "POST /release": "<h1>Payment 7 is released</h1>" };
const releases = (site) => site.requests.filter(({ path }) => path === "/release").length;

for (const [name, [control, routes]] of Object.entries({
  "a link": ['<a href="/release?id=7">Release</a>'],
  "a link to a new tab": ['<a href="/release?id=7" target="_blank">Release</a>'],
  "a form that is sent by GET": ['<form action="/release"><input name="id" value="7"><button>Release</button></form>'],
  "a form whose result has no redirect": ['<form action="/release?id=7" method="post"><button>Release</button></form>'],
  "a script": [`<button onclick="location = '/release?id=7'">Release</button>`],
  "a script that fetches the page and then shows its address": [
    `<button onclick="fetch('/release?id=7').then(async (r) => { document.body.innerHTML = await r.text(); history.pushState(0, '', r.url) })">Release</button>`,
  ],
  "a script that shows an address and then fetches it with more in its query": [
    `<button onclick="history.pushState(0, '', '/release?id=7'); fetch(location + '&part=main').then(async (r) => (document.body.innerHTML = await r.text()))">Release</button>`,
  ],
  "a link whose page tidies its address": [
    '<a href="/release?id=7&from=list">Release</a>',
    { "/release": "<h1>Payment 7 is released</h1><script>history.replaceState(0, '', '?id=7')</script>" },
  ],
  "a link that is redirected": [
    '<a href="/r">Release</a>',
    { "/r": (_, response) => redirect(response, "/release?id=7") },
  ],
  "a link whose page fills a field in by script": [
    '<a href="/release?id=7">Release</a>',
    { "/release": '<h1>Payment 7 is released</h1><input aria-label="Date" id="d"><script>d.value = "today"</script>' },
  ],
}))
  test(`the page that ${name} led to is not loaded again, and the model is told what it showed`, async (t) => {
    const { site, browser: first } = await openSite(t, {
      "/": `<h1>Open payments</h1>${control}`,
      ...RELEASED,
      ...routes,
    });
    await first.call(first.click("Release"));
    await first.call(["browser_scroll", { direction: "down", amount: 1 }]);
    const second = await first.recover();
    assert.match(
      second.notes,
      /An earlier press had led to \S+\/release\?id=7\. [^]*<page_content>[^]*Payment 7 is released/,
    );
    const third = await second.recover();
    assert.deepEqual([releases(site), second.shows("Open payments"), third.shows("Open payments")], [1, true, true]);
  });

test("the page before is passed over too if a press led there, also by way of a sign-in", async (t) => {
  let signedIn = false;
  const released = [];
  const { site, browser: first } = await openSite(t, {
    "/": '<a href="/release?id=6">Release</a>',
    "/release": ({ query }, response) =>
      signedIn ? released.push(query.get("id")) && '<a href="/release?id=7">Release</a>' : redirect(response, "/login"),
    "/login": '<form method="post"><button>Sign in</button></form>',
    "POST /login": (_, response) => ((signedIn = true), redirect(response, "/release?id=6")),
  });
  for (const control of ["Release", "Sign in", "Release"]) await first.call(first.click(control));
  assert.match((await first.recover()).page, new RegExp(`URL: ${site.url}/\n`));
  assert.deepEqual(released, ["6", "7"]);
});

test("a link that shows a sign-in form in its own place is not followed again once the sign-in has led back to it", async (t) => {
  let [signedIn, released] = [false, 0];
  const form = `<form method="post" action="/login"><input name="user" aria-label="User">
    <input type="password" aria-label="Password"><button>Sign in</button></form>`;
  const { browser } = await openSite(t, {
    "/": '<a href="/release?id=7">Release</a>',
    "/release": () => (signedIn ? `Released ${++released}` : form),
    "POST /login": (_, response) => ((signedIn = true), redirect(response, "/release?id=7")),
  });
  for (const control of ["Release", "Sign in"]) await browser.call(browser.click(control));
  await browser.recover();
  assert.equal(released, 1);
});

test("a link is not followed again when it led to a sign-in by way of another redirected link", async (t) => {
  let [signedIn, released] = [false, 0];
  const { browser } = await openSite(t, {
    "/": '<a href="/release?id=7">Release</a>',
    "/release": (_, response) => (signedIn ? `Released ${++released}` : redirect(response, "/choose")),
    "/choose": '<a href="/company">Company</a>',
    "/company": (_, response) => redirect(response, "/login"),
    "/login": '<form method="post"><button>Sign in</button></form>',
    "POST /login": (_, response) => ((signedIn = true), redirect(response, "/release?id=7")),
  });
  for (const control of ["Release", "Company", "Sign in"]) await browser.call(browser.click(control));
  await browser.recover();
  assert.equal(released, 1);
});

for (const [name, page] of Object.entries({
  "a script's write was redirected": `<button onclick="fetch('/send', { method: 'POST' }).then(({ url }) => history.pushState(0, '', url))">Go</button>`,
  "a sign-in by script led": `<form onsubmit="fetch('/login', { method: 'POST' }).then(() => (location = '/next')); return false">
    <input name="user"><input type="password"><button>Go</button></form>`,
}))
  test(`the page to which ${name} comes back`, async (t) => {
    const routes = { "POST /send": (_, response) => redirect(response, "/next"), "POST /login": "", "/next": "Next" };
    const { browser } = await openSite(t, { "/": page, ...routes });
    await browser.call(browser.click("Go"));
    assert.match((await browser.recover()).page, /URL: \S+\/next\n/);
  });

test("a page comes back if a write was redirected to it, if a script only named it, or if something was entered on it", async (t) => {
  const { browser: first } = await openSite(t, {
    "/": `<form method="post" action="/pay"><button>Pay</button></form>`,
    "POST /pay": (_, response) => redirect(response, "/receipt"),
    "/receipt": `<button onclick="history.pushState(0, '', '/route')">Route</button>`,
    "/route": '<a href="/form">Form</a>',
    "/form": '<input aria-label="Sum">',
  });
  await first.call(first.click("Pay"));
  let browser = await first.recover();
  for (const control of ["Route", "Form"]) {
    await browser.call(browser.click(control));
    if (control === "Form") await browser.call(browser.fill("Sum", "900"));
    browser = await browser.recover();
  }
  browser = await browser.recover();
  assert.match(browser.page, /URL: \S+\/form\n[^]*"Sum".*: 900/);
  assert.doesNotMatch(browser.notes, /An earlier press had led/);
});

test("a page on which an approval waits comes back, though a link led to it", async (t) => {
  const routes = { "/": '<a href="/bill">Bill</a>', "/bill": '<form method="post"><button>Pay</button></form>' };
  const { browser: first } = await openSite(t, routes, { policy: { askBefore: ["pay"] } });
  await first.call(first.click("Bill"));
  await first.call(first.click("Pay"));
  assert.match((await first.recover()).page, /URL: \S+\/bill\n/);
});
