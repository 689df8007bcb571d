import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startCloud } from "../support/clouds.js";
import { makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";

test("a program written for Lumen compiles against the built package, runs, and ends by itself", async (t) => {
  const site = await startSite(t, { "/": "<h1>Ledger</h1>" });
  const model = await startModel(t, (view) => {
    if (view.tools.length === 0) return "PASS";
    return [finish(/heading "(.*)"/.exec(view.page)[1], view.shows("Count.") ? { output: { count: 1 } } : {})];
  });
  const cloud = await startCloud(t, "browserbase");
  const home = makeHome(t, {
    ...cloud.env,
    BROWSERBASE_PROJECT_ID: "project",
    SITE: site.url,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "key",
  });
  mkdirSync(join(home.folder, "node_modules"));
  symlinkSync(ROOT, join(home.folder, "node_modules/perdure"));
  for (const name of ["zod", "@types"])
    symlinkSync(join(ROOT, "node_modules", name), join(home.folder, "node_modules", name));
  copyFileSync(join(ROOT, "test/library/lumen-program.ts"), join(home.folder, "program.mts"));
  const flags = "--strict --module nodenext --target es2022 --lib es2022,esnext.disposable --types node".split(" ");
  const compiled = await home.node([join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, "program.mts"]).done;
  assert.deepEqual([compiled.code, compiled.stdout], [0, ""]);
  const { code, stdout, stderr } = await home.node(["program.mjs"]).done;
  assert.deepEqual([code, stderr, model.refusals], [0, "", []]);
  assert.match(
    stdout,
    /^\[perdure\] Step 1 of 5, at http.*\n.*\n\[perdure\] Ended with success after 1 step: Ledger\n10 parts\n$/,
  );
});
