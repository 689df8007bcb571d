import type { Client, ConnectionOptions } from "@temporalio/client";
import type { DataConverter, PayloadCodec } from "@temporalio/common";
import { messageOf, TemporalUnreachableError } from "../src/base/errors.js";
import { ignoreErrors, succeeds } from "../src/base/ignore-errors.js";
import type { TaskRunner } from "../src/batches/task-template.js";
import { ownService, type OwnService } from "../src/browser/gate/off-limits.js";
import { openStore } from "../src/store/open-store.js";
import { Presence } from "../src/store/presence.js";
import type { Store } from "../src/store/store.js";
import { TaskRecords } from "../src/store/task-records.js";
import { within } from "../src/system/change-notifier.js";
import { joinEmbeddedServer } from "./embedded/join.js";
import { clientCodec, workerCodec } from "./payload-codec.js";
import { taskRunner } from "./task-runner.js";

const NOT_FOUND = 5;
const PROBE_MS = 3000;
/** The usual ports of Temporal's HTTP API and its web UI. */
const USUAL_HTTP_PORTS = [7243, 8233];

export interface Temporal {
  client: Client;
  /** For a worker's own connection to the same server. */
  target: Pick<ConnectionOptions, "address" | "tls" | "metadata"> & { apiKey?: string };
  namespace: string;
  /** The converter of `client`, and of the user's own workers. */
  dataConverter: DataConverter;
  workerCodec: PayloadCodec;
  /** Where the server, its HTTP API and its web UI listen. */
  service: OwnService;
  close(): Promise<void>;
}

/** The store and the Temporal server that an environment names. The server is reached only when first needed. */
export class Services {
  readonly records: TaskRecords;
  readonly runner: TaskRunner;
  /** Something to do in the seconds that the embedded server takes to start. */
  whileServerStarts: (() => Promise<unknown>) | undefined;
  private readonly ownServices: OwnService[] = [];
  private connecting: Promise<Temporal> | undefined;

  private constructor(
    readonly env: NodeJS.ProcessEnv,
    readonly store: Store,
  ) {
    this.records = new TaskRecords(store);
    this.runner = taskRunner(this.records, async () => (await this.temporal()).client);
  }

  static async open(env: NodeJS.ProcessEnv): Promise<Services> {
    return new Services(env, await openStore(env));
  }

  temporal(): Promise<Temporal> {
    return (this.connecting ??= this.connect().catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    }));
  }

  /** The servers that no task's browser may reach, since it could approve its own actions there. The list is updated in place. */
  async own(): Promise<OwnService[]> {
    const [{ service }, consoles] = await Promise.all([
      this.temporal(),
      ignoreErrors(new Presence(this.store).list("consoles")),
    ]);
    const others = consoles?.flatMap(({ services }) => services) ?? this.ownServices.slice(1);
    this.ownServices.splice(0, Infinity, service, ...others);
    return this.ownServices;
  }

  /** Says whether the Temporal server or the store does not answer. */
  async obstacle(): Promise<string | undefined> {
    const ask = async () => {
      const { client } = await this.temporal();
      return client.withDeadline(Date.now() + PROBE_MS, () => client.workflowService.getSystemInfo({}));
    };
    const [temporal, store] = await Promise.all([
      succeeds(ask()),
      ignoreErrors(within(PROBE_MS, this.store.read("format"))),
    ]);
    if (!temporal) return "The Temporal server does not answer.";
    return store ? undefined : "The store cannot be read.";
  }

  async close(): Promise<void> {
    const connected = await ignoreErrors(this.connecting);
    this.connecting = undefined;
    await connected?.close();
  }

  private async connect(): Promise<Temporal> {
    const { env } = this;
    const external = Boolean(env.TEMPORAL_ADDRESS || env.TEMPORAL_PROFILE);
    // Loading the SDK blocks this process, so it is done while the server starts.
    const load = () => void ignoreErrors(import("@temporalio/client").then(this.whileServerStarts));
    const server = external ? undefined : await joinEmbeddedServer(env, load);
    const { Client, Connection, isGrpcServiceError } = await import("@temporalio/client");
    const { connectionOptions: target, namespace = "default" } = server
      ? { connectionOptions: { address: server.address } }
      : (await import("@temporalio/envconfig")).loadClientConnectConfig({
          overrideEnvVars: env as Record<string, string>,
        });
    // gRPC's own pause between reconnections grows to minutes, and a lease would expire over it.
    const channelArgs = {
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 1000,
      ...(server && { "grpc.enable_http_proxy": 0 }),
    };
    try {
      const connection = await Connection.connect({ ...target, channelArgs, connectTimeout: server ? "30s" : "5s" });
      // A key may lack the right to ask this, so only a plain "not found" counts.
      const [known] = await Promise.allSettled([server ?? connection.workflowService.describeNamespace({ namespace })]);
      if (known.status === "rejected" && isGrpcServiceError(known.reason) && Number(known.reason.code) === NOT_FOUND) {
        await connection.close();
        throw new Error(`it has no namespace "${namespace}". Set TEMPORAL_NAMESPACE to one that it has.`);
      }
      const dataConverter = { payloadCodecs: [clientCodec(this.store.cipher)] };
      const [, host = "localhost", given = "7233"] = /^(?:\w+:\/\/)?(.+?)(?::(\d+))?$/.exec(target.address ?? "") ?? [];
      const port = Number(given);
      const service = await ownService(host, server?.ports ?? [port, port + 1000, ...USUAL_HTTP_PORTS]);
      const close = () => connection.close().finally(() => server?.leave());
      return {
        client: new Client({ connection, namespace, dataConverter }),
        target,
        namespace,
        dataConverter,
        workerCodec: workerCodec(this.store.cipher),
        service,
        close,
      };
    } catch (error) {
      server?.leave();
      const source = server ? "the embedded one" : "from TEMPORAL_ADDRESS";
      const why =
        error instanceof Error && error.cause ? `${error.message}: ${messageOf(error.cause)}` : messageOf(error);
      throw new TemporalUnreachableError(`Cannot reach the Temporal server at ${target.address} (${source}): ${why}`);
    }
  }
}
