import { findConfig } from "../config-file.js";
import type { JsonFlag } from "../output.js";
import { localAgent } from "../saved-agents.js";
import { followAndServe } from "../serving.js";
import { withClient } from "../with-client.js";

export default function attach(id: string, flags: JsonFlag & { config?: string; quiet?: boolean }): Promise<number> {
  const config = flags.config === undefined ? undefined : findConfig(flags.config);
  return withClient(async (client) => {
    const { agent } = await client.claimOf(id);
    return followAndServe(client, id, { ...flags, localAgent: () => localAgent(agent, config) });
  });
}
