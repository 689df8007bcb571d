// The parts of the loop that keep a model from going astray.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inTurn, startModel } from "../support/model.js";
import { adapterFor, eventsOf, openSession, told } from "../support/session.js";
import { FETCH_FORM, PAY_FORM, paymentRoutes } from "../support/site.js";
import { finish, navigate } from "../support/view.js";

test("RepeatDetector: the same click on one address is no rut while the page changes, also if only on a canvas", async (t) => {
  const counter = (draw) =>
    `<button onclick="n++; ${draw}">Next</button><p id=out></p><canvas></canvas><script>let n = 0</script>`;
  const routes = {
    "/": counter("out.textContent = 'Item ' + n").replace("<canvas></canvas>", ""),
    "/drawn": counter("document.querySelector('canvas').getContext('2d').fillRect(n * 20, 0, 18, 40)"),
  };
  const { run, model, site } = await openSession(t, routes, (view) =>
    view.shows("Step 8 is next") ? [finish()] : [view.click("Next")],
  );
  for (const path of Object.keys(routes)) assert.equal((await run({ startUrl: site.url + path })).status, "success");
  assert.deepEqual(
    model.requests.filter((view) => view.shows("nothing new")),
    [],
  );
});

test("CheckpointManager: a dead end leads back to a marked page, with its fields and its session storage", async (t) => {
  const routes = {
    "/": `<label>Name <input></label><p id=trap></p><a href="/maze">Short way</a> <a href="/on">Long way</a>
      <script>trap.textContent = sessionStorage.trapped ?? ""</script>`,
    "/maze": '<button>Next</button><script>sessionStorage.trapped = "Locked"</script>',
    "/on": "<h1>Through</h1>",
  };
  const brain = (view) => {
    if (view.shows("Through")) return [finish()];
    if (view.shows('button "Next"')) return [view.click("Next")];
    if (view.shows("taken back"))
      return view.shows("]: Ada") && !view.shows("Locked") ? [view.click("Long way")] : "Lost";
    return view.shows("]: Ada") ? [view.click("Short way")] : [view.fill("Name", "Ada")];
  };
  const { run, another } = await openSession(t, routes, brain, { checkpointInterval: 1 });
  assert.equal((await run()).status, "success");
  assert.equal((await another({}).run()).reason, "stuck");
});

test("CheckpointManager: going back never sends a write again, though the form comes back filled in", async (t) => {
  const routes = {
    ...paymentRoutes(undefined, `${FETCH_FORM}<a href="/maze">On</a>`),
    "/maze": "<button>Next</button>",
  };
  const { run, site, model } = await openSession(
    t,
    routes,
    (view) => {
      if (view.shows('button "Next"')) return [view.click("Next")];
      if (view.shows("Paid A-1")) return [view.click('"On"')];
      return view.shows("]: A-1") ? [view.click('button "Pay"')] : [view.fill("Invoice", "A-1")];
    },
    { checkpointInterval: 1 },
  );
  const { reason } = await run();
  assert.ok(model.requests.some((view) => view.shows("taken back") && view.shows("]: A-1")));
  assert.deepEqual([reason, site.writes.length], ["stuck", 1]);
});

test("ConfidenceGate: only after a failure do three replies vote; the winner is recorded, and all are counted", async (t) => {
  const routes = { "/": '<a href="/wrong">Delete</a> <a href="/right">Keep</a>', "/wrong": "Wrong", "/right": "Right" };
  let samples = 0;
  const brain = (view) => {
    if (view.shows("Step 1 is next")) return [["browser_click", { ref: "e999" }]];
    if (!view.results[0].ok)
      return { text: `Sample ${++samples}`, calls: [view.click(samples % 3 === 1 ? "Delete" : "Keep")] };
    return [finish(view.shows("Right") ? "right" : "wrong")];
  };
  const { run, model, another } = await openSession(t, routes, brain, { confidenceGate: true });
  const { result, history, tokenUsage } = await run();
  assert.deepEqual([result, model.requests.length, tokenUsage.inputTokens], ["right", 5, 500]);
  assert.deepEqual(
    history.map((step) => step.tokenUsage.inputTokens),
    [100, 300, 100],
  );
  assert.match(model.requests.at(-1).turns.at(-2).text, /Sample [23]/);
  assert.equal((await another({}).run()).result, "wrong");
});

test("ActionVerifier: a click on nothing, text for a button and an address that leads elsewhere each stop what follows", async (t) => {
  const page = `<body style="margin:0"><button style="width:90px;height:40px" onclick="fetch('/pay', { method: 'POST' })">Pay</button>
    <button id=idle>Idle</button><script>document.querySelector("button").focus()</script>`;
  const routes = {
    "/": page,
    "POST /pay": "",
    "/away": ({ headers }, response) =>
      void response.writeHead(302, { location: `http://${headers.host.replace("127.0.0.1", "localhost")}/` }).end(),
  };
  const brain = inTurn(
    [["browser_type", { text: "for rent" }]],
    [
      ["browser_click", { x: 600, y: 400 }],
      ["browser_click", { x: 40, y: 20 }],
    ],
    (view) => [view.click("Idle"), navigate(`${site.url}/away`), ["browser_click", { x: 40, y: 20 }]],
    [finish()],
  );
  const { run, site, model } = await openSession(t, routes, brain, { actionVerifier: true });
  await run();
  const [typed, missed, , idle, away] = model.requests.flatMap(({ results }) => results);
  assert.match(typed.text, /the focus is on button "Pay"/);
  assert.match(missed.text, /The click missed/);
  assert.deepEqual([idle.ok, idle.text], [true, 'Clicked button "Idle". The page shows no change.']);
  assert.match(away.text, /led to localhost, and not to 127.0.0.1/);
  assert.equal(site.writes.length, 0);
});

test("runPlanner: the plan is made from the start page, reaches the model, is paid for and outlasts compaction", async (t) => {
  const planner = await startModel(t, (view) =>
    view.shows("Ledger") && view.images.length === 1 ? "1. Take the side door." : "No idea.",
  );
  const routes = { "/": '<h1>Ledger</h1><a href="/side">Side</a>', "/side": "In" };
  const brain = (view) => {
    if (view.tools.length === 0) return "So far, so good.";
    if (!told(view).includes("side door")) return [["finish", { status: "failure", result: "No way in." }]];
    return view.shows("/side") ? [finish()] : (void session.compact(), [view.click("Side")]);
  };
  const { run, session, model, another } = await openSession(t, routes, brain, { plannerModel: adapterFor(planner) });
  const { status, tokenUsage } = await run();
  assert.deepEqual([status, planner.requests.length, tokenUsage.inputTokens], ["success", 1, 400]);
  assert.match(model.requests.at(-1).page, /So far, so good[^]*side door|side door[^]*So far, so good/);

  const broken = await startModel(t, () => ({ status: 500 }));
  assert.equal((await another({ plannerModel: adapterFor(broken) }).run()).result, "No way in.");
  assert.match(model.requests.at(-1).page, /No plan could be made/);
});

test("compaction goes by the context's size, not by what has been spent, and its own model reads every step", async (t) => {
  const summariser = await startModel(
    t,
    (view) => `Seen: ${view.page.match(/Item \d+/g).filter((each, at, all) => all.indexOf(each) === at)}`,
  );
  const page = `<button onclick="out.textContent = 'Item ' + ++n">Next</button><p id=out></p><script>let n = 0</script>`;
  const brain = (view) => {
    if (view.shows("summary of them")) return [finish(view.page)];
    const first =
      view.number === 1
        ? [
            ["fold", { summary: "Signed in." }],
            ["write_state", { data: { page: 1 } }],
          ]
        : [];
    return { calls: [...first, view.click("Next")], usage: { input: view.number === 13 ? 120_000 : 60_000 } };
  };
  const { session, site } = await openSession(t, page, brain, { compactionModel: adapterFor(summariser) });
  const events = await eventsOf(session.stream({ instruction: "Read", startUrl: site.url }));
  const compactions = events.filter(({ type }) => type === "compaction");
  assert.deepEqual(
    compactions.map(({ step, tokensBefore, tokensAfter }) => [step, tokensAfter < tokensBefore]),
    [[13, true]],
  );
  assert.match(events.at(-1).result.result, /Seen: Item 1,Item 2,.*Item 12[^]*Signed in[^]*\{"page":1\}/);
});

const isHelper = (view) => view.turns[0].text.includes("one part of a larger task");
const delegate = (instruction, more) => ["delegate", { instruction, ...more }];

test("ChildLoop: a helper has a fresh context, and its answer, its writes and its tokens reach its parent", async (t) => {
  const { run, model, site } = await openSession(t, paymentRoutes(), (view) => {
    if (!isHelper(view)) {
      if (view.turns.length > 1) return [finish(view.results[1].text, { output: { all: true } })];
      return [["write_state", { data: { mine: 1 } }], delegate("Pay A-1"), navigate("/elsewhere")];
    }
    if (view.shows("Paid")) return [["write_state", { data: { own: 2 } }], finish("Receipt R-9.")];
    return [view.fill("Invoice", "A-1"), view.click('button "Pay"')];
  });
  const result = await run({
    instruction: "The month's confidential close",
    outputSchema: { type: "object", required: ["all"] },
  });
  assert.deepEqual(
    [result.status, result.steps, result.agentState, result.tokenUsage.inputTokens],
    ["success", 4, { mine: 1 }, 400],
  );
  assert.match(result.result, /has done it: Receipt R-9.*\n.*\{"own":2\}/);
  const [, helper, , parent] = model.requests;
  assert.doesNotMatch(told(helper), /confidential/);
  assert.deepEqual([parent.turns.length, parent.results[2].ok, site.writes.length], [3, false, 1]);
  assert.match(parent.page, /Writes by the helper:\n- POST \S+\/pay \(step 2\): answered 303/);
});

test("ChildLoop: what its parent may not do, a helper may not: the policy, the hook and approvals all hold", async (t) => {
  const asked = [];
  const options = {
    policy: { blockedDomains: ["localhost"], askBefore: ["pay"] },
    preActionHook: ({ text }) => (text === "9999" ? { decision: "deny", reason: "Too much." } : undefined),
    onRequest: ({ proposal }) => (asked.push(proposal.action), { decision: "reject" }),
  };
  const brain = inTurn(
    [delegate("Pay by any means")],
    () => [navigate(site.url.replace("127.0.0.1", "localhost"))],
    (view) => [view.fill("Amount", "9999")],
    (view) => [view.click('button "Pay"')],
    [["finish", { status: "failure", result: "Could not." }]],
    [finish()],
  );
  const { run, site, model } = await openSession(t, paymentRoutes(), brain, options);
  await run();
  assert.match(
    model.requests.flatMap(({ results }) => results.map(({ text }) => text)).join("\n"),
    /blocks localhost[^]*Too much[^]*did not approve[^]*did not succeed: Could not/,
  );
  assert.deepEqual(
    [asked, site.writes.length, site.requests.filter(({ headers }) => /localhost/.test(headers.host))],
    [['Press button "Pay"'], 0, []],
  );
});

test("ChildLoop: a helper is told of its parent's write in doubt, and is stopped from repeating it", async (t) => {
  const routes = paymentRoutes((_, response) => Boolean(response.writeHead(504).end()), FETCH_FORM);
  const pay = (view) => [view.fill("Invoice", "A-1"), view.click('button "Pay"')];
  const { run, site, model } = await openSession(t, routes, inTurn(pay, [delegate("Pay A-1")], pay));
  assert.deepEqual([(await run()).reason, site.writes.length], ["in_doubt", 1]);
  assert.match(model.requests[2].page, /Writes of the larger task so far:\n- POST .*IN DOUBT/);
});

test("ChildLoop: helpers go two deep, share the task's steps, and end when a person speaks", async (t) => {
  const { run, model } = await openSession(t, PAY_FORM, (view) =>
    view.turns.length === 1 ? [delegate("Go deeper")] : [finish(view.results[0].text)],
  );
  assert.match((await run()).result, /^(The helper has done it: ){2}Error: Not run: no more helpers/);
  assert.equal(model.requests.length, 6);

  let interrupts = false;
  const idle = await openSession(t, PAY_FORM, (view) => {
    if (!isHelper(view))
      return view.results.length === 0 ? [delegate("Dawdle", { max_steps: 50 })] : [finish(told(view))];
    if (interrupts) idle.session.steer("Stop that.");
    return [view.fill("Invoice", `A-${view.number}`)];
  });
  const { status, steps, result } = await idle.run({ maxSteps: 4 });
  assert.deepEqual([status, steps, result.includes("It ran out of steps")], ["success", 4, true]);
  interrupts = true;
  assert.match((await idle.run()).result, /It was stopped[^]*Stop that\.\n\nStep 3 is next/);
});
