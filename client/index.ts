export { Agent, type AgentOptions, type AgentRunOptions } from "./agent.js";
export type { SerializedAgent } from "./serialized-agent.js";
export type { BatchPlan } from "./batches/batch-outline.js";
export type { BatchOptions, StageOptions } from "./batches/batch-options.js";
export type { BatchRow } from "./batches/batch-rows.js";
export type { BatchStatus } from "./batches/batch-status.js";
export type { Batches } from "./batches/batches.js";
export type { ScheduleChanges, ScheduledBatchOptions, ScheduleOptions } from "./schedules/schedule-options.js";
export type { ScheduledRun, Schedules, ScheduleStatus } from "./schedules/schedules.js";
export { defineConfig, type PerdureConfig } from "./config.js";
export type { ApproveOptions, DecisionOptions, SettledRequest, SettleOptions } from "./requests/decisions.js";
export type { FollowOptions } from "./follow.js";
export type { TaskSummary } from "./listing.js";
export type { SealedMessage, SealOptions } from "./sealing.js";
export type { Limits, LimitStatus } from "./limits.js";
export type { TaskLimit } from "../src/limits/task-limits.js";
export type { PausedLogin } from "../src/limits/paused-logins.js";
export type { TaskTable } from "./task-table.js";
export type { Sites } from "./sites.js";
export type { Doubt } from "../src/store/submissions/doubts.js";
export type { ReceiptsPage, StoredSiteRule } from "../src/store/site-rule-records.js";
export type { ReceiptsPageOptions } from "./sites.js";
export type { Receipt } from "../src/loop/journal/writes.js";
export type { Looked } from "../src/loop/requests.js";
export type { TaskStatus } from "./status.js";
export { TaskClient, type StartOptions, type SteerOptions } from "./task-client.js";

export type { AgentConfig, ModelSpec } from "../worker/agent-config.js";
export type { BrowserOptions } from "../worker/worker-options.js";

export { HistoryManager } from "../src/transcript/history-manager.js";
export { ActionVerifier } from "../src/browser-steps/action-verifier.js";
export { ConfidenceGate } from "../src/guidance/confidence-gate.js";
export {
  CustomGate,
  ModelVerifier,
  UrlMatchesGate,
  type Verifier,
  type VerifyContext,
} from "../src/guidance/verifiers.js";
export type { LoopParts } from "../src/runner/local-steps.js";
export { ConsoleMonitor, type LogLine } from "../src/runner/monitors/logging.js";
export {
  NoopMonitor,
  type ActionOutcome,
  type LoopMonitor,
  type StepContext,
  type StepResponse,
} from "../src/runner/monitors/loop-monitor.js";
export { StreamingMonitor, type StreamEvent } from "../src/runner/monitors/streaming.js";
export { runPlanner } from "../src/guidance/planner.js";
export type { ConversationSummary } from "../src/runner/saved-conversations.js";
export type { SerializedHistory } from "../src/transcript/past-runs.js";
export type { FileInput } from "../src/config/given-files.js";
export type { RunOptions } from "../src/runner/runner-options.js";
export type { OnRequest, PendingRequest } from "../src/approvals/pending.js";
export type { EmailConfig } from "../src/approvals/notices/email-config.js";
export type { WebhookEventType } from "../src/loop/webhook-events.js";
export type { WebhookConfig } from "../src/approvals/webhooks.js";
export type { SecretConfig } from "../src/rules/secret-sources.js";
export type { DescribedWrite, Reconcile } from "../src/approvals/reconcile.js";
export { Session, type SessionOptions } from "../src/runner/session.js";
export type { RunResult, SemanticStep, TaskEvent } from "../src/transcript/trace.js";

export { ActionCache } from "../src/routines/action-cache.js";
export type { SiteRule } from "../src/knowledge/default-site-kb.js";
export type { Routine } from "../src/routines/routine-format.js";
export type { RoutineSummary } from "../src/routines/routines.js";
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

export { CdpConnection } from "../src/browser/cdp/cdp-connection.js";
export { CDPTab, type CDPTab as BrowserTab } from "../src/browser/page/cdp-tab.js";
export { launchChrome } from "../src/browser/launch/launch.js";
export { connectBrowserbase } from "../src/browser/remote/browserbase.js";
export { connectKernel } from "../src/browser/remote/kernel.js";
export type { Screenshot } from "../src/browser/page/screenshots.js";
export { ViewportManager, type Viewport } from "../src/browser/images/viewport.js";

export type { Action, TaskState } from "../src/loop/actions.js";
export type { AuditEntry } from "../src/loop/audit.js";
export { CheckpointManager } from "../src/loop/checkpoint-manager.js";
export { ChildLoop } from "../src/loop/child-loop.js";
export { PerceptionLoop } from "../src/loop/perception-loop.js";
export {
  SessionPolicy,
  type PreActionContext,
  type PreActionDecision,
  type PreActionHook,
} from "../src/loop/policy/policy.js";
export type { Cap, SessionPolicyOptions, Tier } from "../src/loop/policy/policy-options.js";
export { RepeatDetector } from "../src/loop/repeat-detector.js";
export type { Decided, Proposal } from "../src/loop/requests.js";
export { StateStore } from "../src/loop/state.js";
export type { MemorySteps, Steps, TokenUsage } from "../src/loop/steps.js";
export type { Ending, FailureReason, TaskResult } from "../src/loop/task.js";

export { ConflictError, NotFoundError, TemporalUnreachableError, UsageError } from "../src/base/errors.js";
export { BrowserError, CdpError, DialogOpenError, PageError, StaleRefError } from "../src/browser/cdp/errors.js";
export { ProviderError } from "../src/browser/remote/provider.js";
export { TaskFailure } from "../src/loop/task-failure.js";
export { RepeatedRowsError } from "../src/batches/repeated-rows.js";
export { UnknownEncodingError } from "../src/sheets/sheet-text.js";
export { StoreError } from "../src/store/backend.js";
export { WrongKeyError } from "../src/store/cipher.js";
export { InvalidOptionsError } from "../src/system/checked.js";
