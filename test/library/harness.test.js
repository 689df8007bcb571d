// What can be said to a run, and changed under it.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  AnthropicAdapter,
  defineTool,
  GoogleAdapter,
  NoopMonitor,
  OpenAIAdapter,
  providers,
  tools,
  toolsets,
} from "perdure";
import { makeHome } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { pixelsOf } from "../support/pixels.js";
import { adapterFor, eventsOf, openSession, told } from "../support/session.js";
import { PAY_FORM, paymentRoutes } from "../support/site.js";
import { finish, navigate } from "../support/view.js";
import { never } from "../support/waiting.js";

const toolOf = (name, execute) =>
  defineTool({ name, description: "A tool.", schema: { type: "object" }, safeToRepeat: true, execute });
const heard = ({ page }) => [...page.matchAll(/where they differ:\n(.*)/g)].map(([, text]) => text).join("+");

test("stream gives every kind of event with every option in force, and monitors that throw change nothing", async (t) => {
  const complaints = t.mock.method(console, "error", () => {});
  const lines = [];
  class Faulty extends NoopMonitor {
    stepStarted() {
      throw new Error("broken monitor");
    }
  }
  const options = {
    monitor: new Faulty(),
    logger: async (line) => (lines.push(line), Promise.reject(new Error("broken logger"))),
    preActionHook: ({ type }) => (type === "goto" ? Promise.reject(new Error("broken hook")) : undefined),
    verifier: { verify: (_, __, { result }) => ({ pass: result === "Second", reason: "Too soon." }) },
    initialState: { from: "before" },
  };
  const brain = inTurn(
    { text: "Hm.", calls: [["write_state", { data: { n: 1 } }], navigate("/other")] },
    [finish("First")],
    [finish("Second")],
  );
  const { session, site, model } = await openSession(t, PAY_FORM, brain, options);
  const events = await eventsOf(session.stream({ instruction: "Work", startUrl: site.url, maxSteps: 7 }));
  const opening = (step) => [`${step} step_start`, `${step} screenshot`];
  assert.deepEqual(
    events.map(({ type, step }) => `${step} ${type}`),
    [
      ...[
        ...opening(0),
        "0 thinking",
        "0 action",
        "0 action",
        "0 action_result",
        "0 state_written",
        "0 action_blocked",
      ],
      ...[...opening(1), "1 action", "1 action_result", "1 termination_rejected"],
      ...[...opening(2), "2 action", "2 action_result", "2 done"],
    ],
  );
  const first = (type) => events.find((event) => event.type === type);
  assert.deepEqual(first("step_start"), { type: "step_start", step: 0, maxSteps: 7, url: `${site.url}/` });
  assert.deepEqual(
    [first("state_written").data, first("termination_rejected").reason, first("done").result.status],
    [{ n: 1 }, "Too soon.", "success"],
  );
  assert.match(first("action_blocked").reason, /Its check failed: broken hook/);
  assert.match(model.requests[0].page, /Your saved state:\n\{"from":"before"\}/);
  assert.deepEqual(
    [lines[0].level, typeof lines[0].timestamp, lines.at(-1).data.status, complaints.mock.callCount()],
    ["info", "number", "success", 2],
  );
  await assert.rejects(eventsOf(session.stream({ instruction: "Work", maxStep: 1 })), /Unrecognized key: "maxStep"/);
});

test("a signal, abort() and leaving a stream each cancel the task before its next action", async (t) => {
  let stop;
  const { session, run, site } = await openSession(
    t,
    paymentRoutes(),
    (view) => stop() ?? [view.click('button "Pay"')],
  );
  const controller = new AbortController();
  stop = () => controller.abort();
  assert.equal((await run({ signal: controller.signal })).reason, "cancelled");
  await assert.rejects(run({ signal: controller.signal }), { name: "AbortError" });
  stop = () => session.abort();
  assert.equal((await run()).reason, "cancelled");
  stop = never;
  for await (const { type } of session.stream({ instruction: "Pay" })) if (type === "screenshot") break;
  assert.deepEqual(
    [session.serialize().runs.map(({ status }) => status), site.writes.length],
    [Array(3).fill("failure"), 0],
  );
});

test("a Session's result lists its approvals, and says when no approval rule matched", async (t) => {
  const brain = (view) => (view.shows("Paid") ? [finish()] : [view.click('button "Pay"')]);
  const onRequest = () => ({ decision: "approve", by: "Ann" });
  const { run } = await openSession(t, paymentRoutes(), brain, { onRequest });
  const approved = await run({ policy: { askBefore: ["Pay"] } });
  assert.deepEqual([approved.approvals, approved.notes], [[{ decision: "approve", by: "Ann" }], undefined]);
  const unasked = await run({ policy: { askBefore: ["Transfer"] } });
  assert.match(unasked.notes[0], /^No approval rule matched, and POST \S+\/pay was sent unasked/);
});

test("a Session's run ends in time though its onRequest never answers, and so does a loop of one's own", async (t) => {
  const options = { policy: { askBefore: ["Pay"] }, onRequest: never };
  const { run, another, site } = await openSession(t, paymentRoutes(), (view) => [view.click('button "Pay"')], options);
  assert.deepEqual([(await run({ timeoutMs: 1500 })).reason, site.writes], ["timeout", []]);
  const loop = ({ signal }) => sleep(60_000, undefined, { signal });
  assert.equal((await another({ loop }).run({ timeoutMs: 100 })).reason, "timeout");
});

test("steering comes before the next action, follow-ups when the model would stop, and each alone if so marked", async (t) => {
  const { session, run, model, site } = await openSession(t, paymentRoutes(), (view) => {
    if (view.number > 1) return [finish()];
    for (const text of ["F1", "F2"]) session.followUp(text);
    session.followUp("F3", { alone: true });
    session.steer("S1");
    session.steer("S2", { alone: true });
    session.nextTurn("N1");
    return [view.click('button "Pay"')];
  });
  assert.equal((await run()).status, "success");
  await run();
  assert.deepEqual([model.requests.map(heard), site.writes.length], [["", "S1", "S2", "F1+F2", "F3", "N1"], 0]);
  assert.throws(() => session.steer(" "), /must not be empty/);
});

test("a later run knows what an earlier one did and found, also in another session, and after compact()", async (t) => {
  const { session, run, model, another } = await openSession(t, paymentRoutes(), (view) => {
    if (view.tools.length === 0)
      return view.system.includes("Keep the numbers") && view.shows("R-9") ? "Receipt R-9 was found." : "Nothing.";
    if (view.shows("Task:\nWhich")) return [finish(/R-\d/.exec(told(view))?.[0] ?? "I do not know.")];
    if (view.shows("Go on with")) return [finish(view.page)];
    return view.shows("Paid")
      ? [["write_state", { data: { paid: 1 } }], finish("Receipt R-9.")]
      : [view.fill("Invoice", "A-1"), view.click('button "Pay"')];
  });
  await run({ instruction: "Pay A-1" });
  const initialHistory = JSON.parse(JSON.stringify(session.serialize()));
  const { result, agentState } = await another({ initialHistory }).run({ instruction: "Which receipt?" });
  assert.deepEqual([result, agentState], ["R-9", { paid: 1 }]);
  assert.match(told(model.requests.at(-1)), /Pay A-1[^]*browser_fill "A-1": Filled[^]*POST \S+\/pay .*answered 303/);
  assert.match((await session.continue()).result, /from where it stopped.*\nPay A-1/);
  await session.compact("Keep the numbers");
  assert.deepEqual([session.serialize().runs, (await run({ instruction: "Which receipt?" })).result], [[], "R-9"]);
  assert.throws(
    () => another({ initialHistory: { ...initialHistory, format: 2 } }),
    /initialHistory.format: is not one that this Perdure reads/,
  );
});

test("a change of tools or model that is refused changes nothing, and one from a tool holds from the next step", async (t) => {
  const second = await startModel(t, (view) => [
    finish(`${view.tools.some(({ name }) => name === "swap")} ${view.results[0].text}`),
  ]);
  const swap = toolOf(
    "swap",
    () => (session.setModel(adapterFor(second, "second")), session.setTools(toolsets.browser()), "Swapped."),
  );
  const given = [swap, tools.browser.click()];
  const { session, run } = await openSession(t, PAY_FORM, () => [["swap"]], { tools: given });
  assert.throws(() => session.setTools([swap, swap]), /given twice/);
  assert.throws(() => session.setTools([providers.anthropic.tools.computer()]), /cannot take anthropic's tool/);
  assert.throws(() => session.setTools(undefined), /tools/);
  assert.throws(() => session.setModel("nobody"), /not a model's name/);
  session.getTools().pop();
  assert.deepEqual(session.getTools(), given);
  assert.equal((await run()).result, "false Swapped.");
});

test("a tool that a tool adds is loaded where it was added, if the provider can, and is otherwise declared", async (t) => {
  const { another } = await openSession(t, PAY_FORM, () => "unused");
  const models = {
    "claude-sonnet-5": [AnthropicAdapter, "deferred"],
    "claude-sonnet-5-5": [AnthropicAdapter, "deferred"],
    "claude-haiku-4-5": [AnthropicAdapter, "declared"],
    "gpt-5.5": [OpenAIAdapter, "absent"],
    "gpt-5-mini": [OpenAIAdapter, "declared"],
  };
  for (const [id, [Adapter, expected]] of Object.entries(models)) {
    const model = await startModel(t, (view) => {
      if (told(view).includes("It is 42")) return [finish()];
      return [
        [told(view).includes("Unlocked") && view.tools.some(({ name }) => name === "lookup") ? "lookup" : "unlock"],
      ];
    });
    const unlock = toolOf(
      "unlock",
      () => (session.setTools([...session.getTools(), toolOf("lookup", () => "It is 42")]), "Unlocked"),
    );
    const { session, run } = another({ adapter: new Adapter(id, "key", { baseURL: model.baseURL }), tools: [unlock] });
    assert.deepEqual([(await run()).steps, model.refusals], [3, []], id);
    const declared = model.requests[2].body.tools.find(({ name }) => name === "lookup");
    assert.equal(!declared ? "absent" : declared.defer_loading ? "deferred" : "declared", expected, id);
  }
});

test("thinkingBudget, keepRecentScreenshots and cursorOverlay reach the provider", async (t) => {
  const { another } = await openSession(t, "<p>Blank</p>", () => "unused");
  const asked = async (Adapter, id, options, brain = () => [finish()]) => {
    const model = await startModel(t, brain);
    const { status } = await another({ adapter: new Adapter(id, "key", { baseURL: model.baseURL }), ...options }).run();
    assert.deepEqual([status, model.refusals], ["success", []]);
    return model.requests;
  };
  const thinking = async (Adapter, id) => (await asked(Adapter, id, { thinkingBudget: 5000 }))[0].body;
  assert.deepEqual((await thinking(AnthropicAdapter, "claude-sonnet-4-6")).thinking, {
    type: "enabled",
    budget_tokens: 5000,
  });
  assert.deepEqual((await thinking(AnthropicAdapter, "claude-opus-5-5")).thinking, { type: "adaptive" });
  assert.deepEqual((await thinking(OpenAIAdapter, "gpt-5.5")).reasoning, { effort: "medium" });
  assert.deepEqual((await thinking(GoogleAdapter, "gemini-3.5-flash")).generationConfig.thinkingConfig, {
    thinkingBudget: 5000,
  });

  const brain = ({ number }) =>
    number > 9
      ? [finish()]
      : [number === 1 ? ["browser_click", { x: 300, y: 200 }] : ["fold", { summary: `${number}` }]];
  const requests = await asked(OpenAIAdapter, "gpt-5.5", { keepRecentScreenshots: 1 }, brain);
  assert.equal(requests[8].turns.flatMap(({ images }) => images).length, 1);
  const dot = pixelsOf(requests[1].images[0], "red");
  assert.ok(dot.length > 20 && dot.every(([x, y]) => Math.hypot(x - 300, y - 200) < 8));
  const plain = await asked(OpenAIAdapter, "gpt-5.5", { cursorOverlay: false }, (view) =>
    view.number > 1 ? [finish()] : brain(view),
  );
  assert.deepEqual(pixelsOf(plain[1].images[0], "red"), []);
});

test("a skill is listed, read on demand with its files, and run by name; a template's arguments stay text", async (t) => {
  const home = makeHome(t);
  for (const folder of ["skills/pay", "skills/group/close", "prompts", "bad"])
    mkdirSync(join(home.folder, folder), { recursive: true });
  home.file(
    "skills/pay/SKILL.md",
    "\ufeff---\r\nname: pay-bill\r\ndescription: >\r\n  How bills\r\n  are paid\r\n---\r\nSee codes.txt for {{this}}.\r\n",
  );
  home.file("skills/pay/codes.txt", "The code is 7731.");
  home.file(
    "skills/group/close/SKILL.md",
    "---\ndescription: Closing\ndisable-model-invocation: true\n---\nLock the period.",
  );
  home.file("prompts/remind.md", "---\ndescription: x\n---\nRemind $1 of $100.50 and $2. All: $@");
  const use = (file) => ["use_skill", { name: "pay-bill", file }];
  const brain = inTurn([use(), use("codes.txt"), use("../../prompts/remind.md")], (view) => [finish(told(view))]);
  const options = { skills: [join(home.folder, "skills")], promptTemplates: join(home.folder, "prompts") };
  const { session, run, model, another } = await openSession(t, PAY_FORM, brain, options);
  assert.match((await run()).result, /See codes.txt for \{\{this\}\}\.\nThe code is 7731\.\n.*outside the folder/);
  assert.match(model.requests[0].system, /use_skill\.\n- pay-bill: How bills are paid$/);
  await session.skill("close", "For March.");
  assert.match(model.requests.at(-1).page, /^Task:\nFollow the skill close:\nLock the period\.\n\nFor March\./);
  await session.promptFromTemplate("remind", ["{{x}} $2", "$&"]);
  assert.ok(model.requests.at(-1).page.startsWith("Task:\nRemind {{x}} $2 of $100.50 and $&. All: {{x}} $2 $&\n"));

  await assert.rejects(session.skill("pai"), /There are: close, pay-bill/);
  await assert.rejects(session.promptFromTemplate("remind", ["one"]), /uses \$2, and was given 1 argument/);
  assert.throws(() => another({ skills: [join(home.folder, "bad")] }), /There is no SKILL.md in/);
  home.file("bad/SKILL.md", "---\nname: a\ndescription: [oops\n---\nText");
  assert.throws(() => another({ skills: [join(home.folder, "bad")] }), /SKILL.md is not valid: .* at line 3/);
});

test("read and bash do not see the agent's home inside their folder", async (t) => {
  const { env, folder: cwd } = makeHome(t);
  const calls = [["read", { path: "home/encryption.key" }], ["bash", { command: "cat home/encryption.key" }], finish()];
  const { run, model } = await openSession(t, PAY_FORM, () => [calls.shift()], {
    env,
    tools: [tools.read({ cwd }), tools.bash({ cwd })],
  });
  await run({ routine: "any" });
  assert.ok(existsSync(join(cwd, "home/encryption.key")));
  const [read, cat] = model.requests.flatMap(({ results }) => results.map(({ text }) => text));
  assert.match(`${read} ${cat}`, /That is Perdure's own[^]*No such file/);
});

test("read and bash see only their folder; bash has no network and no keys, and is never run twice unasked", async (t) => {
  const home = makeHome(t);
  const cwd = join(home.folder, "work");
  mkdirSync(cwd);
  const outside = home.file("private.txt", "top secret");
  symlinkSync(outside, join(cwd, "link"));
  const bash = (command) => ["bash", { command }];
  const slow = bash("echo run >> count; sleep 600");
  const calls = () => [
    bash("echo 42 > sum.txt; cat sum.txt; exit 3"),
    ...["sum.txt", ".", "../private.txt", "link", outside].map((path) => ["read", { path }]),
    bash(
      `cat link ${outside}; touch ../planted /usr/planted; env | cut -d= -f1 | sort | xargs; echo > /dev/tcp/${new URL(site.url).host.replace(":", "/")}`,
    ),
  ];
  const brain = ({ number }) => (number <= 7 ? [calls()[number - 1]] : number === 8 ? [finish()] : [slow]);
  const { run, model, site, another } = await openSession(t, PAY_FORM, brain, {
    tools: [tools.read({ cwd }), tools.bash({ cwd })],
  });
  await run();
  const [made, read, listed, ...rest] = model.requests.flatMap(({ results }) => results.map(({ text }) => text));
  assert.match(`${made}${read}${listed}`, /status 3[^]*42[^]*42[^]*link\nsum.txt/);
  for (const text of rest.slice(0, 3)) assert.match(text, /outside the folder/);
  assert.match(rest[3], /Read-only file system[^]*Connection refused/);
  assert.match(rest[3], /^HOME LANG PATH PWD SHLVL _$/m);
  assert.deepEqual(
    [told(model.requests.at(-1)).includes("top secret"), existsSync(join(home.folder, "planted"))],
    [false, false],
  );

  const { reason, writes } = await another({ tools: [tools.bash({ cwd, timeoutMs: 3000 })] }).run();
  assert.deepEqual(
    [reason, writes.map(({ outcome }) => outcome), readFileSync(join(cwd, "count"), "utf8")],
    ["in_doubt", ["in_doubt", "blocked"], "run\n"],
  );
  await another({ tools: [tools.bash({ cwd })], policy: { askBefore: ["pay"] } }).run({ maxSteps: 2 });
  assert.match(model.requests.at(-1).results[0].text, /There is no tool "bash"/);
  assert.throws(() => tools.read({ cwd: outside }), /There is no working folder/);
});
