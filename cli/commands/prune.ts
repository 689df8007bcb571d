import { rm } from "node:fs/promises";
import { count } from "../../src/base/text.js";
import { printJson, type JsonFlag } from "../output.js";
import { forgetAgent, ONE_TASK_PREFIX } from "../saved-agents.js";
import { shownFile } from "../shown-requests.js";
import { withClient } from "../with-client.js";

export default function prune({ olderThan, json }: JsonFlag & { olderThan: number }): Promise<number> {
  return withClient(async (client) => {
    const pruned = await client.prune({ olderThanMs: olderThan });
    for (const id of pruned.tasks) {
      const { agent } = await client.claimOf(id);
      await rm(shownFile(id), { force: true });
      if (agent.startsWith(ONE_TASK_PREFIX)) await forgetAgent(agent);
    }
    if (json) return printJson(pruned);
    console.log(
      `Deleted ${count(pruned.artifacts, "artifact")} of ${count(pruned.tasks.length, "task")}. Their results stay.`,
    );
  });
}
