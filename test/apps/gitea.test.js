import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { unzipSync } from "fflate";
import { makeHome } from "../support/home.js";
import { navigate, refIn } from "../support/view.js";
import { startGitea } from "./gitea.js";
import { following, heardOfArrival, saves } from "./models.js";
import { startRelay } from "./relay.js";
import { assertFewSteps, assertNobodyAsked, assertSettledByPage, runOn } from "./rig.js";

const SCAN = { name: "scan.txt", data: "Invoice A-1, for 100." };
const TITLE = "Pay O'Brien & Sons";
const COMMENT = "Checked against the order.";

const signIn = ({ user, password }) =>
  function* (view) {
    if (!view.shows("Username or Email")) view = yield [view.click('link "Sign In"')];
    yield [
      view.fill("Username or Email", user),
      view.fill('textbox "Password"', password),
      view.click('button "Sign In"'),
    ];
  };

function stagesFor({ user, password }) {
  const repository = `/${user}/books`;
  function* reach(view, control) {
    const { results } = view.shows(control) ? view : yield [["browser_find", { query: control }]];
    return refIn(view.shows(control) ? view.page : results[0].text, control);
  }
  function* createRepository() {
    let view = yield [navigate("/")];
    if (view.shows(`link "${user}/books"`)) return;
    view = yield [view.click('link "New Repository"')];
    view = yield [view.fill('"Repository Name"', "books")];
    const initialise = yield* reach(view, 'checkbox "Initialize Repository');
    const create = yield* reach(view, 'button "Create Repository"');
    yield [["browser_fill", { ref: initialise, value: true }], saves(["browser_click", { ref: create }])];
  }
  function* createLabel() {
    let view = yield [navigate(`${repository}/labels`)];
    view = yield [view.click('button "New Label"')];
    yield [
      view.fill('textbox "Label name"', "urgent"),
      view.fill('textbox "#', "#0052cc"),
      saves(view.click('button "Save"')),
    ];
  }
  function* openIssue(view) {
    if (!view.shows('button "Create Issue"')) view = yield [navigate(`${repository}/issues/new`)];
    if (!view.shows(`]: ${TITLE}`)) view = yield [view.fill('textbox "Title"', TITLE)];
    if (view.shows("text: No Label"))
      view = yield [view.fill('combobox "Labels"', "urgent"), view.click('textbox "Title"')];
    if (!view.shows("Remove file"))
      view = yield [["browser_upload", { ref: refIn(view.page, "Drop files"), file: SCAN.name }]];
    yield [saves(view.click('button "Create Issue"'))];
  }
  function* comment(view) {
    if (view.shows(`text: ${COMMENT}`)) return;
    view = yield [view.fill('textbox "Leave a comment"', COMMENT)];
    yield [saves(view.click('button "Comment"'))];
  }
  function* download() {
    let view = yield [navigate(repository)];
    view = yield [view.click('button "Code"')];
    yield [view.click("Download ZIP")];
  }
  return [signIn({ user, password }), createRepository, createLabel, openIssue, comment, download];
}

async function startBehindRelay(t) {
  const relay = await startRelay(t);
  const gitea = await startGitea(t, { publicUrl: relay.url });
  relay.target = gitea.url;
  return { relay, gitea };
}

async function keepBooks(t, options) {
  const { relay, gitea } = await startBehindRelay(t);
  const outcome = await runOn(t, relay, { model: following(stagesFor(gitea)), files: [SCAN], ...options });
  const get = (path) => gitea.api("GET", `/repos/${gitea.user}/books${path}`);
  assert.deepEqual(
    (await gitea.api("GET", "/user/repos")).map(({ name }) => name),
    ["books"],
  );
  const issues = await get("/issues?state=all");
  assert.deepEqual(
    issues.map(({ title, labels }) => [title, labels.map(({ name }) => name)]),
    [[TITLE, ["urgent"]]],
  );
  const attachments = await Promise.all((await get("/issues/1/assets")).map(({ uuid }) => gitea.attachment(uuid)));
  assert.deepEqual(attachments.map(String), [SCAN.data]);
  assert.deepEqual(
    (await get("/issues/1/comments")).map(({ body }) => body),
    [COMMENT],
  );
  assert.deepEqual(
    outcome.result.files.map(({ path }) => Object.keys(unzipSync(readFileSync(path)))),
    [["books/", "books/README.md"]],
  );
  return outcome;
}

test("without the preset, a task that meets no fault asks nobody", async (t) => {
  const outcome = await keepBooks(t, {});
  assertNobodyAsked(outcome);
  assertFewSteps(outcome, 21);
  assert.deepEqual(
    outcome.result.writes.filter(({ outcome }) => outcome !== "answered"),
    [],
  );
});

test("killed three times, a task makes each thing once and whole, finds its receipts, and the preset leaves only its real writes", async (t) => {
  const kills = [{ answered: /^\/repo\/create/ }, { shown: /Remove file/ }, { answered: /issues\/1\/comments/ }];
  const receipts = [
    "/clerk?tab=repositories",
    ...["labels", "issues", "issues/1"].map((page) => `/clerk/books/${page}`),
  ];
  const outcome = await keepBooks(t, { kills, policy: { safeToRepeat: ["gitea"], receipts } });
  assertSettledByPage(outcome, /books/, /Checked against the order/);
  assert.equal(outcome.result.verified, true);
  assert.deepEqual(
    outcome.result.writes.map(({ url, outcome }) => `${new URL(url).pathname.replace("/clerk/books", "")} ${outcome}`),
    ["/repo/create answered", "/labels/new answered", "/issues/new answered", "/issues/1/comments answered"],
  );
});

test("with no receipts page given, the model finds one at the first doubt, and the next doubt needs no model", async (t) => {
  const [{ relay, gitea }, home] = [await startBehindRelay(t), makeHome(t)];
  await gitea.api("POST", "/user/repos", { name: "books" });
  function open(title) {
    // It never checks whether the issue is there already.
    function* insist(view) {
      if (heardOfArrival(view)) return;
      view = yield [navigate("/clerk/books/issues/new")];
      yield [view.fill('textbox "Title"', title), saves(view.click('button "Create Issue"'))];
    }
    const look = (view) => {
      const [, sought] = /^title: (.*)/im.exec(view.turns[0].text);
      return view.number > 1 && view.shows(`link "${sought}"`)
        ? [["confirm_write", { quote: sought }]]
        : [navigate("/clerk/books/issues")];
    };
    return runOn(t, relay, {
      home,
      model: following([signIn(gitea), insist]),
      look,
      kills: [{ answered: /issues\/new/ }],
    });
  }
  const first = await open(TITLE);
  assertNobodyAsked(first);
  assert.deepEqual(
    first.result.writes.flatMap(({ receipt }) => (receipt ? [[receipt.by, receipt.url]] : [])),
    [["model", `${relay.url}/clerk/books/issues`]],
  );
  assertSettledByPage(await open("Order toner"), /Order toner/);
  assert.deepEqual(
    (await gitea.api("GET", "/repos/clerk/books/issues?state=all")).map(({ title }) => title),
    ["Order toner", TITLE],
  );
});
