import assert from "node:assert/strict";
import { test } from "node:test";
import { HistoryManager } from "perdure";

const briefing = (results, notes = []) => ({ kind: "briefing", step: 1, results, notes, steering: [], writes: [] });
const failed = (text) => ({ ok: false, text });

test("a briefing of release 0.1 is read with the facts that it told only in words", async () => {
  const history = new HistoryManager();
  const results = [
    { ok: true, text: 'Chose option "Berlin" in combobox "City".' },
    { ok: true, text: "Opened tab t2, which is now the active one." },
    failed("This call stopped where it needed a person's approval."),
    failed("Not run, because an earlier call in this reply did not succeed."),
    failed("The browser was lost during this step, so this call may or may not have taken effect."),
  ];
  const notes = ["Not done: POST https://erp.example/pay, since a person did not approve it. Wrong amount."];
  const head = await history.artifacts.putJson({ ...briefing(results, notes), index: 0, previous: null, at: "" });
  for (const [entry] of [await history.from(head), await history.view(head)]) {
    assert.deepEqual(
      entry.results.map(({ control, openedTab, stopped }) => control ?? openedTab ?? stopped),
      ['combobox "City"', "t2", "at_approval", "not_run", undefined],
    );
    assert.deepEqual(entry.incidents, ["refused_approval"]);
  }
});

test("the words of a new briefing are not read for facts", async () => {
  const history = new HistoryManager();
  const results = [failed("Not run, because the page says that a person did not approve it.")];
  const [entry] = await history.from(await history.append(null, briefing(results)));
  assert.deepEqual([entry.results, entry.incidents], [results, undefined]);
});
