import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Agent, coordinates, defineTool, tools, toolsets, UsageError } from "perdure";
import { z } from "zod";
import * as zod3 from "zod/v3";
import { matchRequests } from "../../dist/src/browser/gate/request-patterns.js";
import { safeName } from "../../dist/src/store/task-files.js";
import { Catalog } from "../../dist/src/tools/catalog.js";

const own = (name, more) => defineTool({ name, description: "Test", schema: z.object({}), execute() {}, ...more });
const refuses = (make, pattern) =>
  assert.throws(make, (error) => error instanceof UsageError && pattern.test(error.message));
const names = (list) => list.map(({ name }) => name);

test("the toolsets have 17, 16 and 33 tools, and the opt-in ones are in none", () => {
  assert.deepEqual(
    ["browser", "computer", "mixed"].map((name) => toolsets[name]().length),
    [17, 16, 33],
  );
  assert.ok(!names(Catalog.compile(toolsets.mixed()).tools).some((name) => /_act$|zoom|batch|playwright/.test(name)));
});

test("an alias or a namespace changes the name, and not the identity", () => {
  const { identity, name } = tools.browser.click({ name: "press" });
  assert.deepEqual([identity, name], ["perdure.browser.click.v1", "press"]);
  const [plain, spaced] = [toolsets.computer(), toolsets.computer({ namespace: "erp" })];
  assert.deepEqual(
    spaced.map((tool) => [tool.identity, tool.name]),
    plain.map((tool) => [tool.identity, `erp_${tool.name}`]),
  );
  assert.equal(own("lookup").identity, "caller.lookup");
});

test("our words follow an alias, and a page's words do not", () => {
  const catalog = Catalog.compile([
    tools.browser.dialog({ name: "answer" }),
    ...toolsets.computer({ namespace: "os" }),
  ]);
  assert.equal(names(catalog.tools).includes("browser_dialog"), false);
  assert.equal(
    catalog.speak("Use browser_dialog or browser_type.\n<page_content>\nbrowser_dialog\n</page_content>"),
    "Use answer or os_computer_type.\n<page_content>\nbrowser_dialog\n</page_content>",
  );
});

test("collisions and bad names are refused when the agent is made", () => {
  const agentWith =
    (...list) =>
    () =>
      new Agent({ model: "x", baseURL: "http://localhost:1", tools: list });
  refuses(
    agentWith(...toolsets.browser(), tools.browser.click({ name: "press" })),
    /perdure.browser.click.v1 is given twice, as browser_click and as press/,
  );
  refuses(
    agentWith(...toolsets.browser(), own("Browser_Click")),
    /perdure.browser.click.v1 and caller.Browser_Click are both named/,
  );
  refuses(agentWith(own("finish")), /both named finish/);
  refuses(agentWith(own("a"), own("a")), /caller.a is given twice/);
  for (const name of ["9lives", "a b", "a".repeat(65), ""]) refuses(agentWith(own(name)), /is not a tool's name/);
  refuses(agentWith(toolsets.browser()), /spread a toolset/);
  refuses(agentWith(...Array.from({ length: 121 }, (_, n) => own(`t${n}`))), /may have 128 tools/);
});

test("a wrong definition names its fault", () => {
  refuses(() => tools.browser.batch({ actions: [] }), /at least one action/);
  refuses(() => tools.browser.batch({ actions: ["act"] }), /expected one of "snapshot"/);
  refuses(() => tools.computer.batch(), /actions/);
  refuses(() => coordinates.normalized([5, 5]), /two rising numbers/);
  refuses(() => toolsets.computer({ coordinates: [0, 1000] }), /coordinates.normalized/);
  refuses(() => own("a", { schema: z.string() }), /must describe an object/);
  refuses(() => own("a", { schema: zod3.object({}) }), /is of zod 3/);
  refuses(() => own("a", { schema: { type: "objekt" } }), /schema of the tool a is not a valid JSON Schema/);
  refuses(() => own("a", { execute: undefined }), /execute: must be a function/);
});

test("no arguments make a tool throw", () => {
  const batch = tools.browser.batch({ actions: ["click", "wait_for"] });
  const catalog = Catalog.compile([...toolsets.mixed(), tools.browser.act(), tools.computer.zoom(), batch]);
  const argumentsOf = ({ parameters }) =>
    fc.dictionary(fc.constantFrom("x", ...Object.keys(parameters.properties)), fc.jsonValue({ maxDepth: 2 }));
  const call = fc
    .constantFrom(...catalog.tools)
    .chain((tool) => fc.record({ name: fc.constant(tool.name), input: argumentsOf(tool) }));
  const answered = (raw) => catalog.lower([raw]).every(({ action, error }) => Boolean(action?.type) !== Boolean(error));
  fc.assert(fc.property(call, answered), { seed: 4, numRuns: 2000 });
});

test("a site's name for a file is never a path, a hidden file or too long", () => {
  const pieces = fc.array(
    fc.oneof(
      fc.constantFrom("..", "/", "\\", ".", " ", "-", "\0", "é".repeat(90), ".pdf"),
      fc.string({ unit: "binary" }),
    ),
  );
  const isSafe = (parts) => {
    const name = safeName(parts.join(""));
    return /^[^./\\\s-][^/\\\0]*$/.test(name) && Buffer.byteLength(name) <= 200;
  };
  fc.assert(fc.property(pieces, isSafe), { seed: 4, numRuns: 500 });
  assert.equal(safeName("Rechnung März (2).pdf"), "Rechnung März (2).pdf");
});

test("a preset covers an application's reads and none of its writes, and can be bound to an address", () => {
  const safe = (patterns, url, operation = "") =>
    matchRequests(patterns)({ method: "POST", url: new URL(url, "https://a.example"), operation });
  assert.deepEqual(
    ["/ann/books/markup", "/ann/books/wiki/markup", "/ann/books/issues/new"].map((path) => safe(["gitea"], path)),
    [true, false, false],
  );
  assert.deepEqual(
    ["search_read", "on_change_name", "create", "write", "post", "read,model.party.party.delete"].map((method) =>
      safe(["tryton"], "/office/", `model.party.party.${method}`),
    ),
    [true, true, false, false, false, false],
  );
  const bound = ["gitea@https://a.example/git/"];
  assert.deepEqual([safe(bound, "/git/-/markup"), safe(bound, "https://b.example/git/-/markup")], [true, false]);
  refuses(() => matchRequests(["sap"]), /name a preset: gitea, tryton/);
});
