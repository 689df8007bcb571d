import assert from "node:assert/strict";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger, Worker } from "@temporalio/worker";
import { connectTemporal } from "perdure/worker";
import { ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { stubbornPayer } from "../support/view.js";

longTest(
  "a task that a user's workflow starts is listed, runs once for its id, takes files, and is refused with wrong options",
  async (t) => {
    const site = await startSite(t, paymentRoutes());
    const { home, client } = await openOffice(t, (await startModel(t, stubbornPayer(site))).agent);
    const temporal = home.closing(await connectTemporal({ env: home.env }));
    const workflowsPath = join(ROOT, "test/library/own-workflows.js");
    const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
    const worker = await Worker.create({ ...temporal.workerOptions, taskQueue: "own", workflowBundle });
    const task = { id: "bill", instruction: "Pay A-1", startUrl: site.url };
    await client.services.records.claim({ id: "open", agent: "default", task, createdAt: new Date().toISOString() });
    const stricter = { ...task, id: "open", policy: { askBeforeRequest: ["writes"] } };
    const args = [[{ ...task, maxStep: 3 }, task, task, { ...task, instruction: "Pay B-2" }, stricter]];
    const execute = (type, args) =>
      temporal.client.workflow.execute(type, { workflowId: type, taskQueue: "own", args });
    const [[misspelt, ...rest], listed, [lacking]] = await worker.runUntil(async () => [
      await execute("inTurn", args),
      await client.list(),
      await execute("handOn", [{ instruction: "Look", startUrl: `${site.url}/receipt?invoice=A-1` }]),
    ]);
    const filesOf = async (id) =>
      Promise.all((await client.claimOf(id)).task.files.map(({ content }) => client.reader.artifacts(id).get(content)));
    const bytes = Buffer.of(0, 200, 255);
    assert.deepEqual([await filesOf("giver"), await filesOf("taker")], [[bytes, Buffer.from("Łódź")], [bytes]]);
    assert.match(lacking, /"giver" has no file "c.txt"/);
    assert.match(misspelt, /Unrecognized key: "maxStep"/);
    assert.deepEqual(rest, [
      "Paid A-1.",
      "Paid A-1.",
      'The id "bill" belongs to a task with another instruction or start page.',
      'The id "open" belongs to a task with other rules, which cannot be changed. Cancel it, and use a new id.',
    ]);
    assert.deepEqual(
      [site.writes.length, listed.flatMap(({ id, state }) => (id === "open" ? [] : `${id} ${state}`))],
      [1, ["bill finished"]],
    );
  },
);
