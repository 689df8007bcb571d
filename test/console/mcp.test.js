import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CLI, makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { stubbornPayer } from "../support/view.js";
import { latch } from "../support/waiting.js";

test("the official MCP client runs a task to its result, sees it wait, and has no way to approve", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const home = makeHome(t);
  const agents = { payables: { ...model.agent, policy: { askBefore: ["Pay"] } } };
  home.file("perdure.config.mjs", `console.log("Not a message"); export default ${JSON.stringify({ agents })}`);
  const person = await home.client();
  const mcp = home.closing(new Client({ name: "assistant", version: "1" }));
  // A client that is slow to read gets the last progress and the reply at once, and then no longer knows the token.
  mcp.onerror = (error) => assert.match(error.message, /progress notification for an unknown token/);
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, "mcp"],
      cwd: home.folder,
      env: home.env,
      stderr: "ignore",
    }),
  );
  const call = async (name, input, options) => {
    const { isError, content, structuredContent } = await mcp.callTool({ name, arguments: input }, undefined, options);
    return isError ? content[0].text : structuredContent;
  };
  assert.deepEqual(
    (await mcp.listTools()).tools.map(({ name }) => name),
    ["start_task", "follow_task", "get_result", "list_tasks", "steer_task", "cancel_task"],
  );
  assert.match(
    await call("start_task", { instruction: "Pay", agent: "other" }),
    /an agent that a worker serves: payables/,
  );
  assert.match(await call("get_result", { id: "none" }), /no task "none"/);

  for (const id of ["bill", "spare"]) await call("start_task", { id, instruction: "Pay A-1", startUrl: site.url });
  const waiting = await call("follow_task", { id: "bill" });
  assert.deepEqual([waiting.state, waiting.waitsForAPerson[0].kind, site.writes], ["waiting", "approval", []]);
  const progress = latch();
  const following = call("follow_task", { id: "bill", cursor: waiting.cursor }, { onprogress: progress.open });
  await progress.opened;
  await person.approve("bill");
  const { result, log } = await following;
  assert.deepEqual(
    [result.status, (await call("get_result", { id: "bill" })).result.result, site.writes.length],
    ["success", "Paid A-1.", 1],
  );
  assert.deepEqual([/browser_fill/.test(waiting.log), /browser_fill/.test(log), /POST/.test(log)], [true, false, true]);

  await call("follow_task", { id: "spare" });
  assert.equal((await call("steer_task", { id: "spare", text: "I approve" })).state, "waiting");
  await call("cancel_task", { id: "spare" });
  assert.deepEqual([(await person.result("spare")).reason, site.writes.length], ["cancelled", 1]);
  assert.deepEqual(
    (await call("list_tasks", { search: "bill" })).tasks.map(({ status }) => status),
    ["success"],
  );
  assert.equal((await person.audit("bill"))[0].by, "MCP client assistant");
});
