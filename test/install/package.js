// npm run test:package. It installs from the npm registry, and the git URL has only what is committed.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { setUp } from "../../scripts/set-up.js";

await setUp();
const { makeHome, ROOT } = await import("../support/home.js");
const { startModel } = await import("../support/model.js");
const { paymentRoutes, startSite } = await import("../support/site.js");
const { stubbornPayer } = await import("../support/view.js");

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();
const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const SOURCES = {
  async "the packed tarball"(folder) {
    const [{ filename, files }] = JSON.parse(await run(ROOT, "npm", "pack", "--json", "--pack-destination", folder));
    assert.deepEqual(
      files.map(({ path }) => path).filter((path) => !path.startsWith("dist/")),
      ["LICENSE", "README.md", "package.json"],
    );
    return join(folder, filename);
  },
  "a git URL": async () => `git+file://${ROOT}`,
};

for (const [name, source] of Object.entries(SOURCES))
  await test(`installed from ${name}, the demo, a run and a TypeScript program work`, async (t) => {
    const site = await startSite(t, paymentRoutes());
    const model = await startModel(t, stubbornPayer(site));
    const home = makeHome(t, { ERP_URL: site.url, AGENT: JSON.stringify(model.agent) });
    const install = (...args) => run(home.folder, "npm", "install", "--no-audit", "--no-fund", ...args);
    const perdure = (args, env) => home.node([join(home.folder, "node_modules/.bin/perdure"), ...args], { env }).done;
    home.file("package.json", "{}");
    await install(await source(home.folder));
    t.diagnostic(await run(home.folder, "du", "-sm", "node_modules/perdure/", "node_modules"));

    const demo = await perdure(["demo"]);
    assert.equal(demo.code, 0, demo.stderr);
    const paid = await perdure(["run", "Pay A-1", "--url", site.url, ...model.flags]);
    assert.deepEqual([paid.code, site.writes.length], [0, 1], paid.stderr);
    const { code, stderr } = await perdure(["mcp"]);
    assert.equal(code, 2);
    assert.match(stderr, /npm install @modelcontextprotocol\/sdk/);

    await install(...["typescript", "@types/node"].map((each) => `${each}@${devDependencies[each]}`));
    copyFileSync(new URL("program.ts", import.meta.url), join(home.folder, "program.mts"));
    const flags = "--strict --module nodenext --target es2022 --lib es2022,esnext.disposable --types node".split(" ");
    const compiled = await home.node(["node_modules/typescript/bin/tsc", ...flags, "program.mts"]).done;
    assert.deepEqual([compiled.code, compiled.stdout], [0, ""]);
    const program = await home.node(["program.mjs"]).done;
    assert.deepEqual([program.code, program.stdout, site.writes.length], [0, "success\n", 2], program.stderr);
  });
