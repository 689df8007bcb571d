export { perdureWebhook } from "./webhooks.js";
export { runTask, startTask, type ChildTask, type ChildTaskOptions } from "./child-task.js";
export { agentQueue, compactSignal, decisionSignal, pauseSignal, resumeSignal, steerSignal } from "./definitions.js";
export { perdureTask } from "./task.js";
export type { Decided, OpenRequest } from "../src/loop/requests.js";
export type { TaskFile, TaskResult } from "../src/loop/task.js";
