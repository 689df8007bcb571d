import assert from "node:assert/strict";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { Services } from "../../dist/temporal/services.js";
import { Pollers } from "../../dist/worker/temporal-workers.js";
import { makeHome, ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";

longTest("a worker lives through a freeze in the middle of workflow code", async (t) => {
  const home = makeHome(t);
  const services = home.closing(await Services.open(home.env));
  const temporal = await services.temporal();
  const pollers = home.closing(await Pollers.connect(temporal, services.store, home.env));
  const workflowsPath = join(ROOT, "test/durability/frozen-workflows.js");
  const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
  home.closing(await pollers.workflows({ taskQueue: "frozen", workflowBundle }));
  const options = { workflowId: "frozen", taskQueue: "frozen", args: [5500], workflowTaskTimeout: "1m" };
  assert.equal(await temporal.client.workflow.execute("standStill", options), "awake");
});
