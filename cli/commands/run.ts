import { randomUUID } from "node:crypto";
import { checkId, newId, type TaskClient } from "../../client/task-client.js";
import { taskOf, type TaskOptions } from "../../src/config/task-options.js";
import { serveInBackground } from "../background.js";
import { checkServable, chooseAgent } from "../choose-agent.js";
import { checkOutFile, type OutFile } from "../out-file.js";
import { commandFor, printJson, say, type JsonFlag } from "../output.js";
import { runOptionsFrom, type RunFlags } from "../run-flags.js";
import { forgetAgent, ONE_TASK_PREFIX, saveAgent, type AgentSource } from "../saved-agents.js";
import { followAndServe, isServed, report } from "../serving.js";
import { abandonedTask } from "../taking-up.js";
import { withClient } from "../with-client.js";

interface Flags extends RunFlags, JsonFlag {
  id?: string;
  detach?: boolean;
  out?: string;
}

export default async function run(instruction: string, flags: Flags): Promise<number> {
  const options = await runOptionsFrom(instruction, flags);
  taskOf(options);
  const id = flags.id === undefined ? undefined : checkId(flags.id);
  const out = flags.out === undefined ? undefined : await checkOutFile(flags.out);
  return withClient(async (client) => {
    if (id === undefined || !(await client.reader.result(id))) return startOrJoin(client, options, flags, out);
    await client.start({ ...options, id });
    say(`The task ${id} has run before, and this is its result. To run it again, use a new id.`);
    return report(client, await client.result(id), { json: flags.json, out });
  });
}

async function startOrJoin(client: TaskClient, task: TaskOptions, flags: Flags, out?: OutFile): Promise<number | void> {
  const chosen = await chooseAgent(flags, ONE_TASK_PREFIX + randomUUID());
  const { name, source } = chosen;
  if (!flags.detach) client.workers.preload();
  await checkServable(client, chosen, task);
  const id = flags.id ?? (await abandonedTask(client, task, chosen)) ?? newId();
  await saveAgent(name, source);
  const { agent } = await client.start({ ...task, id, agent: name });
  if (agent !== name) await adoptExisting(agent, name, source);
  say(`Task ${id}`);
  if (!flags.detach) return followAndServe(client, id, { json: flags.json, out });
  if (out || !(await isServed(client, id)))
    await client.equalTasks.entrust(
      await client.claimOf(id),
      serveInBackground(id, agent, out ? ["--out", out.path] : []),
    );
  if (flags.json) printJson(await client.status(id));
  else console.log(id);
  say(`Follow it with: ${commandFor("attach", id)}`);
}

/** The id has an agent already. If flags made that agent, this command's flags replace them, to correct a mistake. */
async function adoptExisting(existing: string, unused: string, source: AgentSource): Promise<void> {
  if (!("flags" in source)) return;
  await forgetAgent(unused);
  if (existing.startsWith(ONE_TASK_PREFIX)) await saveAgent(existing, source);
}
