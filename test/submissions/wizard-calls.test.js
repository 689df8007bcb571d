// A wizard on a site that reads by RPC calls, and that numbers each run of the wizard.
import assert from "node:assert/strict";
import { test } from "node:test";
import { replies } from "../support/clerks.js";
import { finish } from "../support/view.js";
import { inSession, openSite } from "./running.js";

const PAGE = `<table><tr><th>Party</th><th>Town</th></tr>
  <tr data-id="2"><td role="gridcell" tabindex="0" onclick="call('party.read', 'all')">Harbour Paper</td><td>Hull</td></tr></table>
  <a href="#/parties/all">Parties</a> <button onclick="call('pay.execute', 2)">Pay</button>
  <script>const call = (method, ...params) => fetch("/rpc", {
    method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ jsonrpc: "2.0", id: "a", method, params }) });
  call("menu.read")</script>`;

test("a call is not put down to an earlier click on a row that has the wizard's number as its id", async (t) => {
  const site = await openSite(t, { "/": PAGE, "POST /rpc": () => "{}" });
  const clicks = ["Harbour Paper", 'link "Parties"', 'button "Pay"'].map((name) => (view) => [view.click(name)]);
  const { result } = await inSession(t, site, replies(...clicks, [finish()]));
  assert.equal(result.writes.find(({ operation }) => operation === "pay.execute").step, 3);
});
