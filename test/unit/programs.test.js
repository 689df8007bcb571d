import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { zipSync } from "fflate";
import { create } from "tar";
import { chromiumProgram } from "../../dist/src/browser/launch/chromium-program.js";
import { ensureProgram } from "../../dist/src/system/program-cache.js";
import { temporalProgram } from "../../dist/temporal/embedded/temporal-program.js";
import { makeHome } from "../support/home.js";
import { startSite } from "../support/site.js";

const script = (says) => `#!/bin/sh\necho ${says}\n`;
const bytes = (content) => (_, response) => void response.end(content);
const quietly = () => {};

/** A machine with nothing installed, whose downloads come from loopback. */
async function bareMachine(t, routes) {
  const home = makeHome(t);
  const mirror = await startSite(t, routes);
  const env = {
    PATH: join(home.folder, "bin"),
    HOME: home.folder,
    PERDURE_CHROME_MIRROR: mirror.url,
    PERDURE_TEMPORAL_MIRROR: mirror.url,
  };
  mkdirSync(env.PATH);
  const chromium = { ...chromiumProgram(env), candidates: ["chromium"] };
  const install = (name, text) => chmodSync(home.file(`bin/${name}`, text), 0o755);
  return { home, mirror, env, chromium, install, cached: () => readdirSync(join(home.folder, ".cache/perdure")) };
}

async function temporalArchive(t) {
  const home = makeHome(t);
  chmodSync(home.file("temporal", script("downloaded")), 0o755);
  return buffer(create({ gzip: true, cwd: home.folder }, ["temporal"]));
}

test("the makers' Temporal CLI is fetched into the cache once, also by two processes at a time", async (t) => {
  const { env, mirror, cached } = await bareMachine(t, { "/cli/archive/v1.7.0": bytes(await temporalArchive(t)) });
  const ensure = async () => ensureProgram(await temporalProgram(env), env, quietly);
  const [path, same] = await Promise.all([ensure(), ensure()]);
  const downloads = mirror.requests.length;
  assert.deepEqual(
    [String(execFileSync(path)), same, await ensure(), mirror.requests.length],
    ["downloaded\n", path, path, downloads],
  );
  assert.match(String(mirror.requests[0].query), /^platform=linux&arch=(amd64|arm64)$/);
  assert.deepEqual(cached(), ["temporal-cli"]);
});

test("micromamba is preferred where it exists, and the download follows if it fails", async (t) => {
  for (const [body, expected] of [
    [
      'PATH=/usr/bin:/bin; mkdir -p "$5/bin"; printf "#!/bin/sh\\necho $7 $8 $9" >"$5/bin/temporal"; chmod +x "$5/bin/temporal"',
      "-c conda-forge temporalio-cli\n",
    ],
    ["exit 1", "downloaded\n"],
  ]) {
    const { env, install } = await bareMachine(t, { "/cli/archive/v1.7.0": bytes(await temporalArchive(t)) });
    install("micromamba", `#!/bin/sh\n${body}\n`);
    assert.equal(String(execFileSync(await ensureProgram(await temporalProgram(env), env, quietly))), expected);
  }
});

const chromeRoutes = (files) => ({
  "/LATEST_RELEASE_STABLE": bytes("156.0.1.2"),
  "/156.0.1.2/linux64/chrome-linux64.zip": bytes(zipSync(files)),
});
const entry = (text, mode) => [Buffer.from(text), { os: 3, attrs: (mode << 16) >>> 0 }];

test("Chrome for Testing is unpacked with its modes and links, unless a browser is on the PATH", async (t) => {
  const files = {
    "chrome-linux64/real": entry(script("chrome"), 0o100755),
    "chrome-linux64/chrome": entry("real", 0o120777),
  };
  const { env, chromium, install } = await bareMachine(t, chromeRoutes(files));
  assert.equal(String(execFileSync(await ensureProgram(chromium, env, quietly))), "chrome\n");
  install("chromium", script("system"));
  assert.equal(String(execFileSync(await ensureProgram(chromium, env, quietly))), "system\n");
});

test("if no way works, one message says why and what to install, and nothing is left in the cache", async (t) => {
  const routes = {
    ...chromeRoutes({ "../outside": entry("x", 0o100644) }),
    "/cli/archive/v1.7.0": bytes("<html>Sign in to the proxy</html>"),
  };
  const { env, chromium, cached } = await bareMachine(t, routes);
  await assert.rejects(
    ensureProgram(chromium, env, quietly),
    /Chromium is not installed[^]*invalid relative path[^]*apt-get install chromium.*PERDURE_CHROME_PATH/,
  );
  await assert.rejects(
    ensureProgram(await temporalProgram(env), env, quietly),
    /Temporal CLI is not installed[^]*TEMPORAL_ADDRESS.*PERDURE_TEMPORAL_PATH/,
  );
  assert.deepEqual(cached(), []);
});
