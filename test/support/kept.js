import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter(
    (file) => !file.includes("/.") && statSync(join(folder, file), { throwIfNoEntry: false })?.isFile(),
  );

/** Everything that the home and Temporal hold of a task, decrypted. */
export async function everythingKept(home, client, id) {
  const { store } = client.services;
  const { client: temporal, dataConverter } = await client.services.temporal();
  // A file that is being written has a hidden name, and is soon gone.
  const kept = filesIn(home.env.PERDURE_HOME).map((file) => {
    const bytes = readFileSync(join(home.env.PERDURE_HOME, file));
    return file.startsWith("store/") && bytes.length > 0 ? store.cipher.open(bytes, file.slice(6)) : bytes;
  });
  const payloads = [];
  const collect = (value) => {
    if (value?.metadata && value.data) payloads.push(value);
    else if (typeof value === "object" && !ArrayBuffer.isView(value)) Object.values(value ?? {}).forEach(collect);
  };
  const history = await temporal.workflow.getHandle(id).fetchHistory();
  collect(history);
  assert.ok(payloads.length > 20);
  const decoded = await dataConverter.payloadCodecs[0].decode(payloads);
  return [...kept, ...decoded.map(({ data }) => Buffer.from(data)), Buffer.from(JSON.stringify(history))];
}
