import { namesBatch } from "../batch-words.js";
import { findConfig } from "../config-file.js";
import { checkOutFile } from "../out-file.js";
import type { JsonFlag } from "../output.js";
import { followAndServe } from "../serving.js";
import { withClient } from "../with-client.js";

export default function attach(
  id: string,
  flags: JsonFlag & { config?: string; quiet?: boolean; out?: string },
): Promise<number> {
  const config = flags.config === undefined ? undefined : findConfig(flags.config);
  return withClient(async (client) => {
    if (await namesBatch(client, id))
      return (await import("../follow-batch.js")).followBatch(client, id, { ...flags, config });
    await client.claimOf(id);
    const out = flags.out === undefined ? undefined : await checkOutFile(flags.out);
    return followAndServe(client, id, { ...flags, config, out });
  });
}
