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

/** Gives one task some bytes and a text, and a second task one of the first one's files. */
export async function handOn(task) {
  const files = [
    { name: "a.bin", data: Uint8Array.of(0, 200, 255) },
    { name: "b.txt", data: "Łódź" },
  ];
  await runTask({ ...task, id: "giver", files });
  await runTask({ ...task, id: "taker", files: [{ task: "giver", name: "a.bin" }] });
  return inTurn([{ ...task, id: "lacking", files: [{ task: "giver", name: "c.txt" }] }]);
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
