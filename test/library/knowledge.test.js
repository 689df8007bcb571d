import assert from "node:assert/strict";
import { readFileSync, statSync, symlinkSync, lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AnthropicAdapter, SiteKB, WorkflowMemory } from "perdure";
import { makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { openSession, told } from "../support/session.js";
import { paymentRoutes } from "../support/site.js";
import { finish, navigate } from "../support/view.js";

test("SiteKB: a pattern covers its host and what is under it, and no host that only looks like it", () => {
  const cases = {
    "*.booking.com": [
      "https://www.booking.com/",
      "https://booking.com/a",
      "!https://notbooking.com/",
      "!https://booking.com.example/",
      "!https://x.example/booking.com",
    ],
    "google.com/travel": [
      "https://www.google.com/travel/flights",
      "!https://www.google.com/maps",
      "!https://notgoogle.com/travel",
    ],
    "GitHub.com": ["https://github.com/any/path", "!https://x.example/?next=github.com", "!about:blank"],
    "localhost:3000": ["http://localhost:3000/", "!http://localhost:3001/"],
    "/checkout": ["https://shop.example/de/checkout/1", "!https://shop.example/"],
    "bücher.example": ["https://xn--bcher-kva.example/"],
  };
  for (const [domain, urls] of Object.entries(cases)) {
    for (const url of urls)
      assert.equal(
        new SiteKB([{ domain, rules: ["tip"] }]).match(url.replace("!", "")).length,
        url[0] === "!" ? 0 : 1,
        `${domain} ${url}`,
      );
  }
});

test("SiteKB: a tip saves the run, is shown only on its pages, and leaves the provider's cache whole", async (t) => {
  const filler = `<p>${"Some words that make the page worth caching. ".repeat(60)}</p>`;
  const routes = {
    "/": filler,
    "/reports": `${filler}<div class="ag-root">Grid</div>`,
    "/reports/hidden": "Found",
    "/help": filler,
  };
  const model = await startModel(
    t,
    (view) => {
      const hidden = /is at (\S+)/.exec(view.page)?.[1];
      if (view.shows("/help")) return [finish(told(view).includes("Found") ? "found" : "not found")];
      return [navigate(view.shows("Found") ? "/help" : (hidden ?? (view.shows("/reports") ? "/help" : "/reports")))];
    },
    { cache: true },
  );
  const { another } = await openSession(t, routes, () => "unused");
  const adapter = new AnthropicAdapter("claude-sonnet-5-5", "key", { baseURL: model.url });
  const { result, history } = await another({
    adapter,
    siteKB: [{ domain: "127.0.0.1/reports", rules: ["The report is at /reports/hidden"] }],
  }).run();
  assert.equal(result, "found");
  assert.deepEqual(
    model.requests.map((view) => view.shows("SITE-SPECIFIC TIPS")),
    [false, true, true, false],
  );
  for (const [index, { tokenUsage }] of history.slice(1).entries())
    assert.ok(tokenUsage.cacheReadTokens >= history[index].tokenUsage.inputTokens);

  for (const siteKB of ["default", "./src/memory/default-site-kb.json"]) {
    assert.equal((await another({ adapter, siteKB }).run()).result, "not found");
    assert.deepEqual(
      model.requests.slice(-3).map((view) => view.shows("This grid draws only the rows")),
      [false, true, false],
    );
  }
});

test("a malformed knowledge or memory file is an error that names the place, and is not written over", async (t) => {
  const home = makeHome(t);
  const broken = home.file("broken.json", '[\n  { "domain": "a.example",\n    "rules": ["x" "y"] }\n]');
  const misspelt = home.file(
    "misspelt.json",
    '[\n  { "domain": "a.example", "rules": [] },\n  { "domain": "b.example", "rules": "x" }\n]',
  );
  assert.throws(() => SiteKB.fromFile(broken), /broken.json is not valid, at line 3, column 19/);
  assert.throws(() => SiteKB.fromFile(misspelt), /at line 3, column 37: 1.rules: .*expected array/);
  assert.throws(() => new WorkflowMemory(misspelt), /workflow memory .* at line 2, column 3: 0.name/);
  assert.throws(
    () => new SiteKB([{ domain: "a.example", rules: [], selecter: "b" }]),
    /siteKB.0: Unrecognized key: "selecter"/,
  );
  assert.throws(() => SiteKB.fromFile(home.folder), /not an ordinary file/);
  assert.throws(() => SiteKB.fromFile(home.file("deep.json", "[".repeat(200_000))), /deep.json is not valid/);

  const before = readFileSync(broken, "utf8");
  assert.throws(() => new SiteKB([{ domain: "c.example", rules: ["z"] }]).save(broken), /not valid/);
  const memory = new WorkflowMemory(join(home.folder, "later.json"));
  home.file("later.json", before);
  await assert.rejects(memory.learn("Pay the invoice", "https://a.example", ["Click"]), /not valid/);
  assert.deepEqual(
    [broken, join(home.folder, "later.json")].map((file) => readFileSync(file, "utf8")),
    [before, before],
  );

  const wide = home.file("wide.json", Buffer.from('\ufeff[{"domain":"a.example","rules":["Größe"]}]\r\n', "utf16le"));
  assert.deepEqual(SiteKB.fromFile(wide).match("https://a.example"), ["Größe"]);
});

test("processes that add to one file at once lose nothing of each other's, and a link and a mode stay", async (t) => {
  const home = makeHome(t);
  const [real, base, memory] = ["real.json", "kb.json", "memory.json"].map((name) => join(home.folder, name));
  writeFileSync(real, '[{ "domain": "old.example", "rules": ["kept"] }]', { mode: 0o640 });
  symlinkSync(real, base);
  const program = `import { SiteKB, WorkflowMemory } from "perdure";
    const [base, memory, name] = process.argv.slice(1);
    const kb = SiteKB.fromFile(base);
    for (let turn = 0; turn < 10; turn++) {
      kb.addRule("new.example", name + turn);
      kb.save(base);
      await new WorkflowMemory(memory).learn("Pay the invoice", "https://a.example", ["Click"]);
    }`;
  const ended = await Promise.all(
    ["a", "b"].map((name) => home.node(["--input-type=module", "-e", program, base, memory, name], { cwd: ROOT }).done),
  );
  assert.deepEqual(
    ended.map(({ code, stderr }) => [code, stderr]),
    [
      [0, ""],
      [0, ""],
    ],
  );
  const kb = SiteKB.fromFile(base);
  assert.deepEqual([kb.match("https://new.example").length, kb.match("https://old.example")], [20, ["kept"]]);
  assert.deepEqual([lstatSync(base).isSymbolicLink(), statSync(real).mode & 0o777], [true, 0o640]);
  assert.equal(new WorkflowMemory(memory).match("Pay the invoice").successCount, 20);
});

test("WorkflowMemory: a success is saved without its values, and shortens a like task but is not offered to another", async (t) => {
  const workflowMemory = join(makeHome(t).folder, "memory/workflows.json");
  const { "/": form, ...rest } = paymentRoutes();
  const routes = {
    ...rest,
    "/": '<a href="/news">News</a> <a href="/misc">Misc</a>',
    "/news": '<a href="/">Home</a>',
    "/misc": form,
  };
  const { another, model } = await openSession(t, routes, (view) => {
    const [, verb, invoice] = /Task:\n(\w+) .*?(\w-\d)/.exec(view.turns[0].text);
    if (verb !== "Pay") return [["finish", { status: "failure", result: "No." }]];
    if (view.shows("Paid")) return [finish()];
    if (view.shows('button "Pay" [')) return [view.fill("Invoice", invoice), view.click('button "Pay"')];
    if (view.shows('link "Home" [')) return [view.click('link "Home" [')];
    return [view.click(view.turns.length > 1 || view.shows('Click link "Misc"') ? 'link "Misc" [' : "News")];
  });
  const run = (instruction) => another({ workflowMemory }).run({ instruction });
  assert.equal((await run("Pay the invoice A-1 from Acme")).steps, 5);
  const [saved] = JSON.parse(readFileSync(workflowMemory, "utf8"));
  assert.deepEqual(
    { ...saved, steps: saved.steps.slice(2) },
    {
      name: "pay invoice acme",
      trigger: "pay invoice acme",
      steps: ['Click link "Misc"', 'Fill textbox "Invoice"', 'Click button "Pay"'],
      domain: "127.0.0.1",
      successCount: 1,
    },
  );
  const again = await run("Pay invoice B-2 from Acme today");
  assert.equal(again.steps, 3, again.result);
  for (const other of ["Cancel the invoice A-1 from Acme", "Export the report R-1"]) {
    await run(other);
    assert.doesNotMatch(model.requests.at(-1).page, /once succeeded/);
  }
  assert.equal(JSON.parse(readFileSync(workflowMemory, "utf8")).length, 2);
});

test("WorkflowMemory: a file of Lumen's is read, with its alternatives and its domain", (t) => {
  const flight = {
    name: "Flights",
    trigger: "book a flight|find flights",
    steps: ["Search"],
    domain: "google.com",
    successCount: 9,
  };
  const memory = WorkflowMemory.fromFile(makeHome(t).file("workflows.json", JSON.stringify([flight])));
  assert.deepEqual(memory.match("Please find flights from Oslo to Rome next week", "https://www.google.com/"), flight);
  assert.equal(memory.match("Find flights", "https://notgoogle.com/"), undefined);
  assert.equal(memory.match("Find a hotel"), undefined);
});
