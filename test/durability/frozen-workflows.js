import { CancellationScope, workflowInfo } from "@temporalio/workflow";

/** To the worker's clock, this is what a freeze in the middle of workflow code looks like. */
export function standStill(ms) {
  return CancellationScope.cancellable(async () => {
    await Promise.resolve();
    const { now } = workflowInfo().unsafe;
    for (const until = now() + ms; now() < until;);
    return "awake";
  });
}
