import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { ROOT } from "../support/home.js";

/** From the top down. A file may import only from its own layer and those after it. */
const LAYERS = [
  ...["cli", "console", "client", "worker", "activities", "workflows"],
  ...["office", "sheets", "session", "knowledge", "models", "tools", "browser", "store", "loop"].map(
    (name) => `src/${name}`,
  ),
];
const IMPURE = /\b(Date|performance|setTimeout|setInterval|fetch|process|crypto|console|Math\.random)\b[.(]/;

const layerOf = (file) => LAYERS.find((layer) => file.startsWith(`${layer}/`));

function importsOf(file, text) {
  const found = [];
  const visit = (node) => {
    const dynamic = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
    const name = (dynamic ? node.arguments[0] : node.moduleSpecifier)?.text;
    const local = name?.startsWith(".");
    const typeOnly = node.isTypeOnly || node.importClause?.isTypeOnly;
    if (name) found.push({ local, typeOnly, target: local ? join(dirname(file), name).replace(/\.js$/, ".ts") : name });
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  return found;
}

function breaches(sources) {
  const graph = new Map(Object.entries(sources).map(([file, text]) => [file, importsOf(file, text)]));
  const found = [];
  for (const [file, imports] of graph) {
    const layer = layerOf(file);
    if (!layer) found.push(`${file} is in no layer`);
    if (layer === "src/loop" && IMPURE.test(sources[file])) found.push(`${file} does I/O or reads a clock`);
    for (const { target, local, typeOnly } of imports) {
      const into = local && layerOf(target);
      const excepted = layer === "workflows" && into === "activities" && typeOnly;
      const forbidden =
        (local && LAYERS.indexOf(into) < LAYERS.indexOf(layer) && !excepted) ||
        (file.startsWith("src/") && target.startsWith("@temporalio/")) ||
        (layer === "src/loop" && !local) ||
        (layer === "workflows" &&
          !typeOnly &&
          !["workflows", "src/loop"].includes(into) &&
          !/^@temporalio\/(workflow|common)$/.test(target));
      if (forbidden) found.push(`${file} imports ${target}`);
    }
  }
  const cleared = new Set();
  const walk = (file, path) => {
    if (path.includes(file)) return void found.push(`cycle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`);
    if (cleared.has(file)) return;
    for (const { target, local } of graph.get(file) ?? []) if (local) walk(target, [...path, file]);
    cleared.add(file);
  };
  for (const file of graph.keys()) walk(file, []);
  return found;
}

test("imports run only downwards and in no cycle, src knows nothing of Temporal, and the loop is pure", () => {
  const { include } = JSON.parse(readFileSync(join(ROOT, "tsconfig.json"), "utf8"));
  const files = include.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)),
  );
  const sources = files
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file.replace(/x$/, ""), readFileSync(join(ROOT, file), "utf8")]);
  assert.ok(sources.length > 50);
  assert.deepEqual(breaches(Object.fromEntries(sources)), []);
});

test("each of those rules can be seen to fail", () => {
  const sources = {
    "src/store/a.ts": 'import type { B } from "../browser/b.js"; await import("@temporalio/client");',
    "src/loop/c.ts": 'import "node:fs"; Date.now();',
    "workflows/d.ts":
      'import { e } from "../activities/e.js"; import type { F } from "../activities/f.js"; import "../src/store/a.js";',
    "cli/g.ts": 'import "./h.js";',
    "cli/h.ts": 'export * from "./g.js";',
  };
  assert.deepEqual(breaches(sources), [
    ...["src/store/a.ts imports src/browser/b.ts", "src/store/a.ts imports @temporalio/client"],
    ...["src/loop/c.ts does I/O or reads a clock", "src/loop/c.ts imports node:fs"],
    ...["workflows/d.ts imports activities/e.ts", "workflows/d.ts imports src/store/a.ts"],
    "cycle: cli/g.ts > cli/h.ts > cli/g.ts",
  ]);
});
