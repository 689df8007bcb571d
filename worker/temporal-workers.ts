import { fileURLToPath } from "node:url";
import { IllegalStateError } from "@temporalio/common";
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type InjectedSinks,
  type WorkerOptions,
} from "@temporalio/worker";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { Store } from "../src/store/store.js";
import { migrationActivities } from "../temporal/migration/inherit.js";
import { Migrator } from "../temporal/migration/migrator.js";
import type { Temporal } from "../temporal/services.js";
import type { MigrationSinks } from "../workflows/inheritance.js";

export const WORKFLOW_BUNDLE = fileURLToPath(new URL("../workflows/workflows.bundle.js", import.meta.url));
const FAILURE_CONVERTER = fileURLToPath(new URL("../workflows/failure-converter.js", import.meta.url));

/**
 * Temporal's SDK stops workflow code that has not returned in five seconds, as happens when the process is frozen in the
 * middle of it. That corrupts Node's async hooks, and Node ends the process. The SDK's types leave this option out.
 */
const OUTLIVE_FREEZES = { isolateExecutionTimeout: 2 ** 32 - 1 };

/** A poller of one task queue. */
export interface Poller {
  /** Rejects if it fails for good. */
  running: Promise<void>;
  /** Takes no more work, and resolves when what it has is done and reported. */
  stop(): Promise<void>;
}

type QueueOptions = Partial<WorkerOptions> & { taskQueue: string };

/** Starts Temporal's workers, all on one connection. */
export class Pollers {
  private readonly migrator: Migrator;

  private constructor(
    private readonly connection: NativeConnection,
    private readonly temporal: Temporal,
    private readonly store: Store,
  ) {
    this.migrator = new Migrator(temporal.client, store);
  }

  static async connect(temporal: Temporal, store: Store, env: NodeJS.ProcessEnv): Promise<Pollers> {
    installRuntime(env.PERDURE_DEBUG ? "DEBUG" : "ERROR");
    const given = Object.entries(temporal.target).filter(([, value]) => value !== undefined);
    return new Pollers(await NativeConnection.connect(Object.fromEntries(given)), temporal, store);
  }

  /** For workflows, and the activities that go with them. */
  workflows(options: QueueOptions): Promise<Poller> {
    const sinks: InjectedSinks<MigrationSinks> = {
      migration: {
        meet: { fn: ({ workflowId, runId }) => this.migrator.meet(workflowId, runId), callDuringReplay: true },
      },
    };
    return this.activities({
      ...OUTLIVE_FREEZES,
      sinks,
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
      // A dead worker's cached workflows move to another after this long. The default would add ten seconds.
      stickyQueueScheduleToStartTimeout: "1s",
      maxCachedWorkflows: 200,
      // A frozen worker's open polls go on taking work, so it should have few.
      workflowTaskPollerBehavior: { type: "simple-maximum", maximum: 2 },
      ...options,
      activities: { ...options.activities, ...migrationActivities(this.temporal.client, this.store) },
    });
  }

  async activities(options: QueueOptions): Promise<Poller> {
    const { namespace, workerCodec } = this.temporal;
    const worker = await Worker.create({
      connection: this.connection,
      namespace,
      dataConverter: { payloadCodecs: [workerCodec], failureConverterPath: FAILURE_CONVERTER },
      activityTaskPollerBehavior: { type: "simple-maximum", maximum: 1 },
      maxHeartbeatThrottleInterval: "250ms",
      ...options,
    });
    const running = worker.run();
    const stop = async () => {
      if (worker.getState() === "RUNNING") worker.shutdown();
      await ignoreErrors(running);
    };
    return { running, stop };
  }

  async close(): Promise<void> {
    await this.migrator.close();
    await this.connection.close();
  }
}

/** Process signals are left to the caller. Temporal's own handling would stop the queues in an order that loses results. */
function installRuntime(level: "DEBUG" | "ERROR"): void {
  try {
    const filter = makeTelemetryFilterString({ core: level === "DEBUG" ? "WARN" : "ERROR", other: "ERROR" });
    Runtime.install({
      shutdownSignals: [],
      logger: new DefaultLogger(level),
      telemetryOptions: { logging: { filter, forward: {} } },
    });
  } catch (error) {
    // A process has one runtime, and this one already has it.
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
