export { perdureWebhook } from "./announcements.js";
export { agentQueue, decisionSignal, pauseSignal, resumeSignal, steerSignal } from "./definitions.js";
export { perdureTask } from "./task.js";
export type { Task, TaskResult } from "../src/loop/task.js";
