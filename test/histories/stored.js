import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import proto from "@temporalio/proto";

/** The histories in one folder here, or in all. Each has the id that it was recorded with, for which it is sealed. */
export function storedHistories(name = "") {
  const folder = join(fileURLToPath(new URL(".", import.meta.url)), name);
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(".pb.gz"))
    .map((file) => ({
      file,
      workflowId: basename(file).replace(/-\d+\.pb\.gz$/, ""),
      history: proto.temporal.api.history.v1.History.decode(gunzipSync(readFileSync(join(folder, file)))),
    }));
}
