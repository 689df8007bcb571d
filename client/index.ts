export { Agent, type AgentOptions, type AgentRunOptions } from "./agent.js";
export type { SerializedAgent } from "./serialized-agent.js";
export * from "./back-office.js";
export { defineConfig, type PerdureConfig } from "./config.js";
export type { DecisionOptions, SettleOptions } from "./decisions.js";
export type { FollowOptions } from "./follow.js";
export type { TaskSummary } from "./listing.js";
export type { SealedMessage, SealOptions } from "./sealing.js";
export type { TaskStatus } from "./status.js";
export { TaskClient, type StartOptions, type SteerOptions } from "./task-client.js";

export type { AgentConfig, ModelSpec } from "../worker/agent-config.js";
export type { BrowserOptions } from "../worker/worker-options.js";

export { HistoryManager } from "../src/session/history-manager.js";
export { ActionVerifier } from "../src/session/action-verifier.js";
export { ConfidenceGate } from "../src/session/confidence-gate.js";
export { CustomGate, ModelVerifier, UrlMatchesGate, type Verifier, type VerifyContext } from "../src/session/gates.js";
export type { LoopParts } from "../src/session/local-steps.js";
export { ConsoleMonitor, type LogLine } from "../src/session/monitors/logging.js";
export {
  NoopMonitor,
  type ActionOutcome,
  type LoopMonitor,
  type StepContext,
  type StepResponse,
} from "../src/session/monitors/loop-monitor.js";
export { StreamingMonitor, type StreamEvent } from "../src/session/monitors/streaming.js";
export { runPlanner } from "../src/session/planner.js";
export type { ConversationSummary } from "../src/session/saved-conversations.js";
export type { SerializedHistory } from "../src/session/thread.js";
export type { FileInput } from "../src/session/given-files.js";
export type { RunOptions } from "../src/session/runner/options.js";
export type { OnRequest, PendingRequest } from "../src/session/pending.js";
export type { WebhookConfig } from "../src/session/webhooks.js";
export type { SecretConfig } from "../src/session/secrets.js";
export type { DescribedWrite, Reconcile } from "../src/session/reconcile.js";
export { Session, type SessionOptions } from "../src/session/session.js";
export type { RunResult, SemanticStep, TaskEvent } from "../src/session/trace.js";

export { ActionCache } from "../src/knowledge/action-cache.js";
export type { SiteRule } from "../src/knowledge/default-site-kb.js";
export type { Routine } from "../src/knowledge/routine-format.js";
export type { RoutineSummary } from "../src/knowledge/routines.js";
export { SiteKB } from "../src/knowledge/site-kb.js";
export { WorkflowMemory, type Workflow } from "../src/knowledge/workflow-memory.js";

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
export { CDPTab, type CDPTab as BrowserTab } from "../src/browser/cdp-tab.js";
export { launchChrome } from "../src/browser/launch.js";
export { connectBrowserbase } from "../src/browser/remote/browserbase.js";
export { connectKernel } from "../src/browser/remote/kernel.js";
export type { Screenshot } from "../src/browser/screenshots.js";
export { ViewportManager, type Viewport } from "../src/browser/viewport.js";

export type { Action, TaskState } from "../src/loop/actions.js";
export type { AuditEntry } from "../src/loop/audit.js";
export { CheckpointManager } from "../src/loop/checkpoint-manager.js";
export { ChildLoop } from "../src/loop/child-loop.js";
export { UsageError } from "../src/loop/errors.js";
export { PerceptionLoop } from "../src/loop/perception-loop.js";
export {
  SessionPolicy,
  type PreActionContext,
  type PreActionDecision,
  type PreActionHook,
} from "../src/loop/policy.js";
export type { SessionPolicyOptions } from "../src/loop/policy-options.js";
export { RepeatDetector } from "../src/loop/repeat-detector.js";
export type { Decided, Proposal } from "../src/loop/requests.js";
export { StateStore } from "../src/loop/state.js";
export type { Steps, TokenUsage } from "../src/loop/steps.js";
export type { Ending, TaskResult } from "../src/loop/task.js";
