// Compiles the source, then bundles what does not run in Node: page scripts, the console's page and workflows.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { build } from "esbuild";
import { bundleTypes } from "./bundle-types.js";

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

rmSync(at("dist"), { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
execFileSync(process.execPath, [tsc, "--project", at("tsconfig.json")], { stdio: ["ignore", 2, 2] });
chmodSync(at("dist/cli/main.js"), 0o755);
await bundleTypes(at("dist"));

for (const name of ["index", "watch", "keep-downloads"]) {
  await build({
    entryPoints: [at(`src/browser/in-page/${name}.ts`)],
    outfile: at(`dist/src/browser/in-page/${name}.bundle.js`),
    banner:
      name === "index" ? { js: "/* Includes dom-accessibility-api, MIT licence, (c) Sebastian Silbermann. */" } : {},
    bundle: true,
    minify: true,
    format: "iife",
  });
}

await build({
  entryPoints: { app: at("console/page/main.tsx"), icon: at("console/page/icon.svg") },
  outdir: at("dist/console/built"),
  banner: { js: "/* Includes Preact, MIT licence, (c) Jason Miller. */" },
  loader: { ".svg": "copy" },
  target: ["chrome111", "firefox115", "safari16"],
  bundle: true,
  minify: true,
  format: "esm",
});
await build({
  entryPoints: [at("console/page/app.css")],
  outdir: at("dist/console/built"),
  bundle: true,
  minify: true,
});

// This comes last, so that its presence shows a build to be whole.
const { code } = await bundleWorkflowCode({
  workflowsPath: at("dist/workflows/bundle.js"),
  failureConverterPath: at("dist/workflows/failure-converter.js"),
  logger: new DefaultLogger("ERROR"),
});
writeFileSync(at("dist/workflows/workflows.bundle.js"), code);
