export { agentQueue, decisionSignal } from "./definitions.js";
export { perdureTask } from "./task.js";
export type { Task, TaskResult } from "../src/loop/task.js";
