export { Agent, type AgentOptions, type AgentRunOptions } from "./agent.js";
export * from "./back-office.js";
export { defineConfig, type PerdureConfig } from "./config.js";
export type { DecisionOptions, SettleOptions } from "./decisions.js";
export type { FollowOptions } from "./follow.js";
export type { TaskSummary } from "./listing.js";
export type { TaskStatus } from "./status.js";
export { TaskClient, type StartOptions } from "./task-client.js";

export type { AgentConfig, ModelSpec } from "../worker/agent-config.js";
export type { BrowserOptions } from "../worker/worker-options.js";

export { HistoryManager } from "../src/session/history-manager.js";
export type { Verifier } from "../src/session/model-steps.js";
export type { FileInput } from "../src/session/given-files.js";
export type { RunOptions } from "../src/session/options.js";
export type { OnRequest, PendingRequest } from "../src/session/pending.js";
export type { WebhookConfig } from "../src/session/webhooks.js";
export type { SecretConfig } from "../src/session/secrets.js";
export type { DescribedWrite, Reconcile } from "../src/session/reconcile.js";
export { Session, type SessionOptions } from "../src/session/session.js";
export type { RunResult, SemanticStep, TaskEvent } from "../src/session/trace.js";

export type { ModelAdapter, ModelReply, ModelRequest } from "../src/models/adapter.js";
export { AnthropicAdapter } from "../src/models/anthropic.js";
export { CustomAdapter } from "../src/models/custom.js";
export { GoogleAdapter } from "../src/models/google.js";
export { ModelError } from "../src/models/model-error.js";
export type { ModelInfo, ModelTable } from "../src/models/model-info.js";
export { OpenAIAdapter } from "../src/models/openai.js";

export { ActionRouter } from "../src/tools/action-router.js";
export { defineTool, ToolError, type DefineToolOptions, type ToolRun } from "../src/tools/caller-tools.js";
export { coordinates, type Coordinates } from "../src/tools/coordinates.js";
export { providers } from "../src/tools/native/providers.js";
export type { Tool, ToolOptions } from "../src/tools/tool.js";
export { tools, toolsets, type ToolsetOptions } from "../src/tools/toolsets.js";

export { CdpConnection } from "../src/browser/cdp-connection.js";
export { CDPTab } from "../src/browser/cdp-tab.js";
export { launchChrome } from "../src/browser/launch.js";
export { connectBrowserbase } from "../src/browser/remote/browserbase.js";
export { connectKernel } from "../src/browser/remote/kernel.js";
export { ViewportManager, type Viewport } from "../src/browser/viewport.js";

export type { Action, TaskState } from "../src/loop/actions.js";
export type { AuditEntry } from "../src/loop/audit.js";
export { UsageError } from "../src/loop/errors.js";
export { PerceptionLoop } from "../src/loop/perception-loop.js";
export {
  SessionPolicy,
  type PreActionContext,
  type PreActionDecision,
  type PreActionHook,
} from "../src/loop/policy.js";
export type { SessionPolicyOptions } from "../src/loop/policy-options.js";
export type { Decided, Proposal } from "../src/loop/requests.js";
export { StateStore } from "../src/loop/state.js";
export type { Steps, TokenUsage } from "../src/loop/steps.js";
export type { TaskResult } from "../src/loop/task.js";
