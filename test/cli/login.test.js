import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CdpConnection, CDPTab } from "perdure";
import { createWorker } from "perdure/worker";
import { chromium } from "playwright-core";
import { chromiumProgram } from "../../dist/src/browser/launch/chromium-program.js";
import { findProgram } from "../../dist/src/system/program-cache.js";
import { Profiles } from "../../dist/src/store/profiles.js";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { redirect, startSite } from "../support/site.js";
import { finish, navigate } from "../support/view.js";
import { eventually, latch } from "../support/waiting.js";

const executablePath = await findProgram(chromiumProgram(process.env), process.env);

/** It takes a cookie and a token in localStorage, and carelessly keeps the password there too. */
function startPortal(t) {
  const setting = (cookie) => (_, response) => redirect(response.setHeader("set-cookie", cookie), "/");
  return startSite(t, {
    "/": ({ headers }, response) =>
      headers.cookie?.includes("session=")
        ? `<h1>Cookies: ${headers.cookie.split("; ").sort().join(" ")}</h1><script>document.write("Token: " + localStorage.token)</script>`
        : redirect(response, "/login"),
    "/login": `<form method="post" onsubmit="localStorage.token = 't-1 ann@example.com'; localStorage.kept = this.password.value"><input type="password" name="password" autofocus></form>`,
    "POST /login": setting("session=first-session; HttpOnly"),
    "/renew": setting("session=second-session; HttpOnly"),
    "/theme": setting("theme=dark"),
  });
}

longTest(
  "two tasks use one imported login at once, and the next gets what both renewed and nothing of another site",
  async (t) => {
    const site = await startPortal(t);
    const home = makeHome(t);
    const browser = await chromium.launch({ executablePath, args: ["--no-sandbox"] });
    const page = await browser.newPage();
    await page.goto(site.url);
    await page.fill("input", "pw");
    await Promise.all([page.waitForURL(`${site.url}/`), page.press("input", "Enter")]);
    await page.context().storageState({ path: join(home.folder, "state.json") });
    await browser.close();
    assert.match(
      (await home.run("login", "portal", "--import", "state.json")).stderr,
      /1 cookie, and the storage of 1 site/,
    );
    const store = join(home.env.PERDURE_HOME, "store/profiles");
    for (const file of readdirSync(store, { recursive: true }).filter((each) => each.includes("/")))
      assert.doesNotMatch(readFileSync(join(store, file), "latin1"), /first-session|portal/);

    const [both, inside] = [latch(), []];
    const model = await startModel(t, async (view) => {
      const address = /Open (\S+)/.exec(view.page)?.[1];
      if (!address) return [finish(/Cookies: [^"]*/.exec(view.page)?.[0] + /Token: .*/.exec(view.page)?.[0])];
      if (inside.push(view.shows("Token: t-1")) === 2) both.open();
      await both.opened;
      return [navigate(`${site.url.replace("127.0.0.1", "localhost")}/theme`), navigate(address)];
    });
    // A checkpoint must leave out the token, which must not make it vanish from the profile.
    const secrets = { USER: { hosts: ["127.0.0.1"], value: () => "ann@example.com" } };
    const client = await home.client();
    home.closing(
      await createWorker({ agents: { default: { ...model.agent, profile: "portal", secrets } }, env: home.env }),
    );
    const run = async (instruction) => client.result((await client.start({ instruction, startUrl: site.url })).id);
    await Promise.all(["renew", "theme"].map((path) => run(`Open ${site.url}/${path}`)));
    assert.deepEqual(
      [inside, (await run("Look")).result],
      [[true, true], "Cookies: session=second-session theme=darkToken: t-1 {{secret:USER}}"],
    );
    assert.deepEqual(
      (await new Profiles(client.services.store).read("portal")).cookies.map(({ domain }) => domain),
      ["127.0.0.1", "127.0.0.1"],
    );
    assert.deepEqual(
      [(await home.run("login", "portal", "--delete")).code, (await run("Look")).reason],
      [0, "setup_error"],
    );
  },
);

test("login saves what a person signs in to in its window, without the password, and a task begins there", async (t) => {
  const site = await startPortal(t);
  const home = makeHome(t);
  // The window is drawn nowhere, and the person's hands come by CDP.
  const wrapper = home.file(
    "chromium",
    `#!/bin/sh\nexec "${executablePath}" --headless --remote-debugging-port=0 "$@"\n`,
  );
  chmodSync(wrapper, 0o755);
  const login = home.start(["login", "portal", "--url", site.url], { env: { PERDURE_CHROME_PATH: wrapper } });
  await eventually(() => site.requests.some(({ path }) => path === "/login"), "the window");
  const portFile = readdirSync(home.temporary, { recursive: true }).find((file) => file.endsWith("DevToolsActivePort"));
  const connection = await CdpConnection.connect(
    `ws://127.0.0.1:${readFileSync(join(home.temporary, portFile), "utf8").replace("\n", "")}`,
  );
  t.after(() => connection.close());
  const tab = new CDPTab(connection.mainSession());
  const holds = async (expression) =>
    (await tab.session.send("Runtime.evaluate", { expression }).catch(() => undefined))?.result.value;
  await eventually(() => holds("document.activeElement.type === 'password'"), "the form");
  await tab.type("correct-horse\n");
  await eventually(() => holds("document.body.innerText.includes('Token')"), "the portal");
  await tab.session.send("Page.close");
  assert.match((await login.done).stderr, /Saved "portal": 1 cookie/);
  assert.doesNotMatch(JSON.stringify(await new Profiles((await home.client()).services.store).read("portal")), /horse/);
  const model = await startModel(t, (view) => [finish(view.page)]);
  const { stdout } = await home.run("run", "Look", "--url", site.url, "--profile", "portal", ...model.flags);
  assert.match(stdout, /session=first-session[^]*Token: t-1/);
});
