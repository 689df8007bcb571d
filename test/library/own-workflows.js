import { runTask } from "perdure/workflows";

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
