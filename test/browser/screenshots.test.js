import assert from "node:assert/strict";
import { test } from "node:test";
import { screenshotOf } from "../../dist/src/browser/page/screenshots.js";
import { ChangeNotifier } from "../../dist/src/system/change-notifier.js";
import { never } from "../support/waiting.js";

test("a screenshot that is never answered, since its page was replaced, is taken of the next page", async () => {
  const owner = { changes: new ChangeNotifier(), display: { format: "png" }, keyring: {} };
  const tab = {
    owner,
    documents: 1,
    send: () => (tab.documents === 1 ? never() : Promise.resolve({ data: "bmV4dA==" })),
  };
  const taking = screenshotOf(tab);
  tab.documents++;
  owner.changes.notify();
  assert.equal((await taking).data.toString(), "next");
});
