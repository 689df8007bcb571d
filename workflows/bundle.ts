// The entry point of the bundle that workers load. Every function exported here can be started as a workflow.
import { log } from "@temporalio/workflow";
import { ignoredErrors } from "../src/base/ignore-errors.js";

ignoredErrors.show = (error) => log.debug("Ignored an error", { error });

export { perdureWebhook } from "./webhooks.js";
export { perdureBatch } from "./batch.js";
export { perdureScheduledRun } from "./scheduled-run.js";
export { perdureTask } from "./task.js";
