import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { test } from "node:test";
import { PageActivity } from "../../dist/src/browser/page/page-activity.js";
import { ChangeNotifier } from "../../dist/src/system/change-notifier.js";

/** An activity that has heard of a submitted form. Chromium may draw several frames before it says more. */
function afterSubmit() {
  const [session, activity] = [new EventEmitter(), new PageActivity({ changes: new ChangeNotifier() })];
  activity.watchNetwork(session);
  const submitted = { frameId: "f", reason: "formSubmissionPost", disposition: "currentTab" };
  session.emit("Page.frameRequestedNavigation", submitted);
  return { session, activity };
}

test("a submitted form is waited for until its request has ended", () => {
  const { session, activity } = afterSubmit();
  const pending = [activity.pendingRequests];
  const request = { method: "POST", url: "https://bank.example/pay" };
  session.emit("Network.requestWillBeSent", { requestId: "1", type: "Document", frameId: "f", request });
  pending.push(activity.pendingRequests);
  session.emit("Network.loadingFinished", { requestId: "1" });
  assert.deepEqual([...pending, activity.pendingRequests], [1, 1, 0]);
});

test("a submitted form that never loads is given up", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { activity } = afterSubmit();
  t.mock.timers.tick(2000);
  assert.equal(activity.pendingRequests, 0);
});
