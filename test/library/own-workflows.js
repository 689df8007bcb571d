import { condition, defineSignal, setHandler } from "@temporalio/workflow";
import { pauseSignal, resumeSignal, runTask, startTask } from "perdure/workflows";

/** Gives each task's result, or why it could not be started. */
export async function inTurn(tasks) {
  const outcomes = [];
  for (const task of tasks)
    outcomes.push(
      await runTask(task).then(
        ({ result }) => result,
        ({ cause }) => cause.message,
      ),
    );
  return outcomes;
}

/** Approves an amount of 1, and gives how many requests it was asked about once it is told to finish. */
export async function approveSmall(options) {
  let [asked, finished] = [0, false];
  setHandler(defineSignal("finish"), () => void (finished = true));
  const onRequest = ({ summary }) => (asked++, summary.includes("Amount: 1\n") ? { decision: "approve" } : undefined);
  const task = await startTask({ ...options, onRequest });
  await task.signal(pauseSignal);
  await task.signal(resumeSignal);
  await condition(() => finished && asked > 0);
  return asked;
}
