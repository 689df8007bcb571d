import type { Client } from "@temporalio/client";
import type { DataConverter } from "@temporalio/common";
import type { NativeConnection } from "@temporalio/worker";
import { Services } from "./services.js";

/** What `connectTemporal` returns: a Temporal client, and the options for Temporal workers of your own. */
export interface TemporalAccess {
  client: Client;
  /** To be spread into the options of `Worker.create`. */
  workerOptions: { connection: NativeConnection; namespace: string; dataConverter: DataConverter };
  /** Call it once your workers have stopped. */
  close(): Promise<void>;
}

/** Connects to Perdure's Temporal server, with the codec that seals its payloads, for workflows of your own. */
export async function connectTemporal({
  env = process.env,
}: { env?: NodeJS.ProcessEnv } = {}): Promise<TemporalAccess> {
  const services = await Services.open(env);
  try {
    const { client, target, namespace, dataConverter } = await services.temporal();
    const given = Object.entries(target).filter(([, value]) => value !== undefined);
    const connection = await (await import("@temporalio/worker")).NativeConnection.connect(Object.fromEntries(given));
    const close = () => connection.close().finally(() => services.close());
    return { client, workerOptions: { connection, namespace, dataConverter }, close };
  } catch (error) {
    await services.close();
    throw error;
  }
}
