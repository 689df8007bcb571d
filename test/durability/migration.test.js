import assert from "node:assert/strict";
import { test } from "node:test";
import { emptyJournal } from "../../dist/src/loop/journal/journal-data.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { briefingOf } from "../../dist/src/loop/state.js";
import { Cipher } from "../../dist/src/store/cipher.js";
import { readHistory } from "../../dist/temporal/migration/history.js";
import { readLoop1 } from "../../dist/temporal/migration/loop-1.js";
import { admitBesideOld, journalFrom } from "../../dist/workflows/old-writes.js";
import { HISTORY_KEY } from "../histories/key.js";
import { storedHistories } from "../histories/stored.js";

const cipher = new Cipher(HISTORY_KEY);
const histories = storedHistories("0.1");
const recordOf = ({ workflowId, history }) => readHistory(history, workflowId, cipher);
const named = (name) => recordOf(histories.find(({ file }) => file.endsWith(`${name}.pb.gz`)));

/** What a new run would get if the old one had been stopped after `count` happenings. */
function stoppedAt(recorded, count) {
  const run = readLoop1(structuredClone({ ...recorded, happenings: recorded.happenings.slice(0, count) }));
  const { journal } = journalFrom(
    run.journal,
    run.requests.map(({ request }) => request),
  );
  return { ...run, state: { ...run.state, journal } };
}

const stoppedAfter = (recorded, isLast, pick = "findIndex") =>
  stoppedAt(recorded, recorded.happenings[pick](isLast) + 1);
const isSignal = (name) => (happening) => happening.kind === "signal" && happening.name === name;
const isPost = ({ kind, input }) => kind === "update" && input.write?.method === "POST";

test("just before each call of the model, a history gives what the old loop then told the model", () => {
  let checked = 0;
  for (const stored of histories) {
    const recorded = recordOf(stored);
    for (const [place, { kind, name, input }] of recorded.happenings.entries()) {
      if (kind !== "scheduled" || name !== "decide" || (input.step > 20 && input.step % 10)) continue;
      const { state, terms, calls } = stoppedAt(recorded, place);
      const facts = ({ step, transcript, observation, tally }) => [step, transcript, observation, tally.usage];
      const where = `${stored.file}, step ${input.step}`;
      assert.deepEqual([terms.task, ...facts(briefingOf(state))], [input.task, ...facts(input)], where);
      const reached = calls.length > 0 ? input.results.slice(0, state.results.length) : input.results;
      assert.deepEqual(state.results, reached, where);
      const after = briefingOf(stoppedAt(recorded, place + 1).state);
      assert.deepEqual([after.steering, after.part, after.notes], [input.steering, input.part, input.notes], where);
      checked++;
    }
  }
  assert.ok(checked > 60, `${checked} calls`);
});

test("wherever a run is stopped, each write that it had let go is known, and none is still out", () => {
  for (const stored of histories.filter(({ file }) => !file.includes("long-1"))) {
    const recorded = recordOf(stored);
    for (let count = 0; count <= recorded.happenings.length; count++) {
      const past = recorded.happenings.slice(0, count);
      const { entries } = stoppedAt(recorded, count).state.journal;
      const known = entries.filter(({ state }) => state === "answered" || state === "in_doubt").map(({ id }) => id);
      const replaced = past.some(({ input }) => input?.decision === "resend");
      for (const { input } of past.filter((each) => isPost(each) && each.result === "send"))
        assert.ok(replaced || known.includes(input.write.id), `${stored.file} after ${count}`);
      assert.ok(entries.every(({ state }) => state !== "sent"));
    }
  }
});

test("a whole history gives the result's steps, spend and state", () => {
  for (const stored of histories.filter(({ file }) => !file.includes("long-1"))) {
    const recorded = recordOf(stored);
    const { result } = recorded.happenings.find(({ kind, name }) => kind === "ended" && name === "conclude");
    const { state, ending } = stoppedAt(recorded, Infinity);
    assert.deepEqual(
      [ending.status, state.step, state.usage, state.agentState, state.parents],
      [result.status, result.steps, result.tokenUsage, result.agentState, []],
      stored.file,
    );
  }
});

test("a run that continues as new leaves what its history says", () => {
  const [read, carried] = [stoppedAt(named("long-1"), Infinity), stoppedAt(named("long-2"), 0)];
  const facts = ({ state, terms, epoch, isLeased }) => [briefingOf(state), state.sight, terms, epoch, isLeased];
  assert.deepEqual(...[read, carried].map((run) => JSON.parse(JSON.stringify(facts(run)))));
  assert.ok(read.state.step > 100);
});

test("an open request keeps its id, its answer, the pause and the unread steering", () => {
  const recorded = named("directed-1");
  const steered = stoppedAfter(recorded, isSignal("steer"));
  assert.deepEqual([steered.state.directions.steering, steered.requests[0].answer], [["Take care."], undefined]);
  const { state, requests } = stoppedAfter(recorded, isSignal("decision"), "findLastIndex");
  assert.deepEqual([state.directions.paused, state.directions.steering], [true, []]);
  assert.deepEqual(
    requests.map(({ request, answer }) => [request.id, answer.decision]),
    [[new Journal(state.journal).nextHeld().id, "approve"]],
  );
});

test("a grant is kept until the approved action has used it", () => {
  const recorded = named("directed-1");
  const isRelease = ({ kind, input }) => kind === "scheduled" && input?.release;
  const grantsAfter = (isLast) => stoppedAfter(recorded, isLast, "findLastIndex").state.journal.grants.length;
  assert.deepEqual([grantsAfter(isRelease), grantsAfter(({ input }) => input?.write?.method === "ACT")], [1, 0]);
});

test("a helper that was at work goes on, and then returns to its parent", () => {
  const { state } = stoppedAfter(named("delegated-1"), ({ kind, input }) => kind === "ended" && input?.opens);
  assert.deepEqual(
    state.parents.map(({ part, call, results }) => [part.instruction, results[call].ok]),
    [["Fill it in", true]],
  );
});

/** The verdict on a write that today's gate reports for the old payment's form, with some things changed. */
function verdictOn({ state }, old, { submission, ...changes } = {}) {
  const { url, cause } = old;
  const site = new URL(url).origin;
  const write = {
    ...{ id: "new", epoch: 9, step: 9, at: old.at, method: "POST", url, holds: "values" },
    ...{ shape: "s", endpoint: "e", request: "r" },
    submission: submission !== null && { id: "s9.1", site, about: "a", ...cause, ...submission },
    ...changes,
  };
  const journal = { ...structuredClone(state.journal), epoch: 9 };
  return admitBesideOld(journal, { writes: [write], endings: [] })[0].do;
}

test("an old write with no ending holds back its control and its endpoint, and the page's own copy is dropped", () => {
  const recorded = named("killed-1");
  const [run, { write }] = [stoppedAfter(recorded, isPost), recorded.happenings.find(isPost).input];
  const other = { control: 'button "Save"', subject: "other" };
  assert.deepEqual(
    [
      verdictOn(run, write),
      verdictOn(run, write, { submission: other }),
      verdictOn(run, write, { url: `${write.url};jsessionid=7`, submission: other, operation: "action=post" }),
      verdictOn(run, write, { url: `${write.url}/again`, submission: { subject: "other" } }),
      verdictOn(run, write, { submission: null }),
      verdictOn(run, write, { url: `${write.url}/notes`, submission: other }),
    ],
    ["hold", "hold", "hold", "hold", "drop", "send"],
  );
});

test("an old write that was answered holds back only the same values", () => {
  const recorded = named("paid-1");
  const [run, { write }] = [stoppedAt(recorded, Infinity), recorded.happenings.find(isPost).input];
  assert.deepEqual(
    [
      verdictOn(run, write),
      verdictOn(run, write, { submission: { control: "the keys Control+S" } }),
      verdictOn(run, write, { submission: { subject: "another invoice" } }),
    ],
    ["drop", "drop", "send"],
  );
});

test("more doubts than a journal can keep still fit one payload", () => {
  const { write } = named("killed-1").happenings.find(isPost).input;
  const entries = Array.from({ length: 4000 }, (_, index) => ({
    ...{ ...write, id: `w${index}`, cause: { ...write.cause, action: `1.${index}` } },
    ...{ state: "in_doubt", status: null },
  }));
  const { journal, fits } = journalFrom({ ...emptyJournal(), entries }, []);
  assert.deepEqual(
    [fits, JSON.stringify(journal).length < 1_500_000, journal.entries.at(-1).id],
    [false, true, "w3999"],
  );
});
