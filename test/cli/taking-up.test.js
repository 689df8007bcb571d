import assert from "node:assert/strict";
import { test } from "node:test";
import { openDesk } from "../office/desk.js";
import { makeHome, nextRequest, ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const PAY = "Pay invoice A-1, for 100.";

const killed = (child) => (child.kill("SIGKILL"), child.done);
const idOf = async (child) => (await child.says("Task task-"), /Task (task-\w+)/.exec(child.output.stderr)[1]);

/** Says that the payment in doubt arrived. */
async function confirm(client, id) {
  assert.equal((await nextRequest(client, id)).kind, "repeat");
  await client.settle(id, "arrived");
}

test("the same command after kill -9 during a payment takes the task up, also with another model", async (t) => {
  const home = makeHome(t);
  const { site, paid, flags } = await openDesk(t, { onPay: never });
  const first = home.start(["run", PAY, ...flags]);
  const id = await idOf(first);
  await eventually(() => paid().length === 1, "the payment");
  const client = await home.client();
  await killed(first);

  const stricter = await home.run("run", PAY, ...flags, "--ask-before", "Pay");
  assert.equal(stricter.code, 2);
  assert.match(stricter.stderr, new RegExp(`unfinished as ${id}, with other rules[^]*perdure cancel ${id}`));

  const other = await startModel(t, stubbornPayer(site));
  const again = home.start(["run", PAY, "--url", site.url, ...other.flags, "--max-steps", "50", "--json"]);
  await confirm(client, id);
  const { code, json, stderr } = await again.done;
  assert.deepEqual([code, json.id, paid(), (await client.list()).length], [0, id, ["A-1 100"], 1]);
  assert.match(stderr, new RegExp(`unfinished as ${id}, so this takes it up[^]*--max-steps`));
  assert.ok(other.requests.length > 0);
});

longTest("two commands that race for a task that was left unfinished both follow it", async (t) => {
  const home = makeHome(t);
  const { paid, flags } = await openDesk(t, { onPay: never });
  const command = ["run", PAY, ...flags, "--json"];
  const first = home.start([...command, "--id", "bill"]);
  await eventually(() => paid().length === 1, "the payment");
  const client = await home.client();
  await killed(first);
  const racers = [home.start(command), home.start(command)];
  await confirm(client, "bill");
  const ids = await Promise.all(racers.map(async ({ done }) => (await done).json.id));
  assert.deepEqual([ids, paid()], [["bill", "bill"], ["A-1 100"]]);
});

longTest("an equal task that has a live process, or has finished, is not taken up", async (t) => {
  const home = makeHome(t);
  const thinking = latch();
  const { paid, flags } = await openDesk(t, { quirk: () => thinking.opened });
  const command = ["run", PAY, ...flags];
  const client = await home.client();
  // Its background process is still starting when the next command looks.
  const id = (await home.run(...command, "--detach")).stdout.trim();
  const second = home.start(command);
  assert.notEqual(await idOf(second), id);
  assert.match(second.output.stderr, new RegExp(`already running as ${id}`));
  thinking.open();
  await Promise.all([second.done, client.result(id)]);
  const third = await home.run(...command);
  assert.doesNotMatch(third.stderr, /The same task/);
  assert.equal(paid().length, 3);
});

test("tasks are equal by their filled-in instruction, start page and files, also if no note of them was made", async (t) => {
  const home = makeHome(t);
  const client = await home.client();
  const { records, store } = client.services;
  await records.claim({ id: "old", agent: "default", task: { instruction: "Look" }, createdAt: "2026-01-01" });
  const bill = (data) => ({ name: "bill.txt", data });
  const task = { instruction: "Pay {{n}}", inputs: { n: "1" }, startUrl: "http://127.0.0.1/", files: [bill("one")] };
  await client.start({ ...task, id: "new" });
  const starter = home.node(["-e", ""]);
  await starter.done;
  await client.equalTasks.entrust(await client.claimOf("new"), starter.pid);
  const found = async (options) => (await client.equalTasks.find(options, () => true)).abandoned?.id;
  assert.equal(await found({ instruction: "Look" }), "old");

  const listed = [];
  const list = store.backend.list.bind(store.backend);
  store.backend.list = (folder) => (listed.push(folder), list(folder));
  assert.equal(await found({ ...task, instruction: "Pay 1", maxSteps: 5 }), "new");
  for (const change of [{ inputs: { n: "2" } }, { startUrl: undefined }, { files: [bill("two")] }, { files: [] }])
    assert.equal(await found({ ...task, ...change }), undefined, JSON.stringify(change));
  assert.deepEqual(new Set(listed.map((folder) => /^start-notes\/\w+$/.test(folder))), new Set([true]));
});

longTest("a program whose Agent has no name takes up its own run after kill -9, and no other account's", async (t) => {
  const home = makeHome(t);
  let stalls = false;
  const { site, model, paid } = await openDesk(t, {
    onPay: () => paid().length === 1 && never(),
    quirk(_, view) {
      if (stalls) return never();
      // The second run's history also names the first invoice.
      if (view.turns.some(({ text }) => text.includes("Pay invoice B-2"))) return stubbornPayer(site, "B-2", "5")(view);
    },
  });
  const options = { ...model.agent, secrets: { ACCOUNT: { hosts: ["127.0.0.1"] } } };
  const source = `import { Agent } from "perdure";
    const agent = new Agent(${JSON.stringify(options)});
    const ids = [(await agent.run({ instruction: "${PAY}", startUrl: "${site.url}" })).id];
    if (process.env.MORE) ids.push((await agent.run({ instruction: "Pay invoice B-2, for 5.", startUrl: "${site.url}" })).id);
    console.error("ids " + ids.join());
    await agent.close();`;
  const program = (env) => home.node(["--input-type=module", "-e", source], { cwd: ROOT, env });
  const first = program({ ACCOUNT: "north-office" });
  await eventually(() => paid().length === 1, "the payment");
  const client = await home.client();
  const [{ id }] = await client.list();
  await killed(first);

  stalls = true;
  const stranger = program({ ACCOUNT: "south-office" });
  await eventually(async () => (await client.list()).length === 2, "the other account's own task");
  await killed(stranger);

  stalls = false;
  const last = program({ ACCOUNT: "north-office", MORE: "1" });
  await confirm(client, id);
  const { code, stdout, stderr } = await last.done;
  assert.deepEqual([code, paid()], [0, ["A-1 100", "B-2 5"]], stderr);
  assert.match(stderr, new RegExp(`ids ${id},task-`));
  assert.match(stdout, /is not made twice/);
});
