import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { ROOT } from "../support/home.js";

const inside = (folder, names) => names.split(" ").map((name) => `${folder}/${name}`);

/** From the top down. A file may import only from its own layer and those after it. */
const LAYERS = [
  ..."cli console client worker temporal activities workflows".split(" "),
  ...inside("src", "schedules batches limits runner model-steps config browser-steps routines guidance approvals"),
  ...inside("src", "transcript prompts rules knowledge models tools"),
  ...inside("src/browser", "remote playwright context proxy gate page input images secrets launch cdp in-page"),
  ...inside("src", "sheets store system loop base"),
];
/** These run inside workflows too. */
const PURE = ["src/loop", "src/base"];
const MAX_FILES = 30;
const IMPURE = /\b(Date(?!\.parse)|performance|setTimeout|setInterval|fetch|process|crypto|console|Math\.random)\b[.(]/;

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
    if (PURE.includes(layer) && IMPURE.test(sources[file]) && file !== "src/base/ignore-errors.ts")
      found.push(`${file} does I/O or reads a clock`);
    for (const { target, local, typeOnly } of imports) {
      const into = local && layerOf(target);
      const excepted = layer === "workflows" && into === "activities" && typeOnly;
      const forbidden =
        (local && LAYERS.indexOf(into) < LAYERS.indexOf(layer) && !excepted) ||
        (file.startsWith("src/") && target.startsWith("@temporalio/")) ||
        (PURE.includes(layer) && !local) ||
        (layer === "workflows" &&
          !typeOnly &&
          !["workflows", ...PURE].includes(into) &&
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

const { include } = JSON.parse(readFileSync(join(ROOT, "tsconfig.json"), "utf8"));
const files = include.flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)),
);

test(`no source folder but in-page has over ${MAX_FILES} files`, () => {
  const folders = files.filter((file) => /\.\w+$/.test(file)).map((file) => dirname(file));
  const crowded = [...new Set(folders)].filter((one) => folders.filter((each) => each === one).length > MAX_FILES);
  assert.deepEqual(crowded, ["src/browser/in-page"]);
});

test("imports run only downwards and in no cycle, src knows nothing of Temporal, and the loop is pure", () => {
  const sources = files
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file.replace(/x$/, ""), readFileSync(join(ROOT, file), "utf8")]);
  assert.ok(sources.length > 50);
  assert.deepEqual(breaches(Object.fromEntries(sources)), []);
});

test("each of those rules can be seen to fail", () => {
  const sources = {
    "src/store/a.ts": 'import type { B } from "../tools/b.js"; await import("@temporalio/client");',
    "src/loop/c.ts": 'import "node:fs"; Date.now();',
    "workflows/d.ts":
      'import { e } from "../activities/e.js"; import type { F } from "../activities/f.js"; import "../src/store/a.js";',
    "src/browser/page/i.ts": 'import "../gate/j.js";',
    "cli/g.ts": 'import "./h.js";',
    "cli/h.ts": 'export * from "./g.js";',
  };
  assert.deepEqual(breaches(sources), [
    ...["src/store/a.ts imports src/tools/b.ts", "src/store/a.ts imports @temporalio/client"],
    ...["src/loop/c.ts does I/O or reads a clock", "src/loop/c.ts imports node:fs"],
    ...["workflows/d.ts imports activities/e.ts", "workflows/d.ts imports src/store/a.ts"],
    "src/browser/page/i.ts imports src/browser/gate/j.ts",
    "cycle: cli/g.ts > cli/h.ts > cli/g.ts",
  ]);
});
