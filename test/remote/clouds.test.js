import assert from "node:assert/strict";
import { test } from "node:test";
import { CdpConnection, CDPTab, connectBrowserbase, connectKernel } from "perdure";
import { startCloud } from "../support/clouds.js";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const asked = (view, words) => view.turns[0].text.includes(`Task:\n${words}`);

for (const type of ["browserbase", "kernel"]) {
  longTest(
    `${type}: each task gets one session, though its create is retried, and it is released however the task ends`,
    async (t) => {
      const [cloud, site] = [await startCloud(t, type), await startSite(t, paymentRoutes())];
      const model = await startModel(t, (view) =>
        asked(view, "Wait") ? never() : asked(view, "Fail") ? { status: 401 } : stubbornPayer(site)(view),
      );
      const given = await cloud.create();
      const agentWith = (more) => ({ ...model.agent, browser: { ...cloud.browser, ...more } });
      const agents = {
        default: agentWith(),
        given: agentWith({ sessionId: given.id }),
        wrong: agentWith({ apiKey: "not-the-key" }),
      };
      const { client, run, start } = await openOffice(t, undefined, { agents, env: { PERDURE_CHROME_PATH: "/none" } });
      cloud.losing = 1;
      assert.equal((await run({ startUrl: site.url })).status, "success");
      assert.equal((await run({ instruction: "Fail" })).reason, "model_error");
      assert.deepEqual(cloud.states(), ["open", "ended", "ended"]);

      const waiting = async () => {
        const id = await start({ instruction: "Wait" });
        await eventually(
          async () => (await client.status(id)).liveViewUrl === cloud.sessions.at(-1).liveViewUrl,
          "the live view",
        );
        return id;
      };
      const cancelled = await waiting();
      await client.cancel(cancelled);
      assert.equal((await client.result(cancelled)).reason, "cancelled");
      assert.deepEqual(cloud.states().slice(3), ["ended"]);
      await (await client.services.temporal()).client.workflow.getHandle(await waiting()).terminate();
      await eventually(() => cloud.states()[4] === "ended", "the terminated task's session to end");

      assert.equal((await run({ agent: "given", startUrl: site.url })).status, "success");
      assert.deepEqual([cloud.states(), site.writes.length], [["open", "ended", "ended", "ended", "ended"], 2]);
      const { reason, result } = await run({ agent: "wrong" });
      assert.equal(reason, "browser_error");
      assert.match(result, /401.*Invalid key …/);
    },
  );

  longTest(
    `${type}: after kill -9 a task has its page as it was, or is cancelled, and no session is left or made twice`,
    async (t) => {
      const [cloud, site] = [await startCloud(t, type), await startSite(t, paymentRoutes())];
      let stall;
      const model = await startModel(t, (view) =>
        stall && view.shows("]: A-1") ? (stall.open(), never()) : stubbornPayer(site)(view),
      );
      const home = makeHome(t, cloud.env);
      const killedMidway = async (id) => {
        stall = latch();
        const running = home.start(["run", "Pay", "--url", site.url, "--id", id, "--browser", type, ...model.flags]);
        await stall.opened;
        await running.says(`Live view: ${cloud.sessions.at(-1).liveViewUrl}`);
        running.kill("SIGKILL");
        stall = undefined;
      };
      await killedMidway("one");
      const { json } = await home.run("attach", "one", "--json");
      assert.deepEqual([json.status, json.recoveries, cloud.states()], ["success", 1, ["ended"]]);
      assert.deepEqual(
        [site.requests.filter(({ path }) => path === "/").length, site.writes.map(({ body }) => body)],
        [1, ["invoice=A-1&amount=100"]],
      );
      await killedMidway("two");
      assert.equal((await home.run("cancel", "two", "--json")).json.result, "The task was cancelled.");
      assert.deepEqual(cloud.states(), ["ended", "ended"]);
    },
  );

  test(`${type}: a caller can connect by itself`, async (t) => {
    const cloud = await startCloud(t, type);
    const { wsUrl, release } = await { browserbase: connectBrowserbase, kernel: connectKernel }[type](cloud.browser);
    const tab = new CDPTab((await CdpConnection.connect(wsUrl)).mainSession());
    assert.equal((await tab.screenshot()).width, 1280);
    await release();
    assert.deepEqual(cloud.states(), ["ended"]);
  });
}

test("a session that cannot be kept alive is replaced, and the task goes on from its checkpoint", async (t) => {
  const [cloud, site] = [await startCloud(t, "browserbase", { paid: false }), await startSite(t, paymentRoutes())];
  const model = await startModel(
    t,
    (view) => (
      view.number === 2 && cloud.sessions[0].cut(),
      view.shows("Paid") ? [finish()] : stubbornPayer(site)(view)
    ),
  );
  const { run } = await openOffice(t, { ...model.agent, browser: cloud.browser });
  assert.equal((await run({ startUrl: site.url })).status, "success");
  assert.deepEqual(
    [cloud.states(), site.writes.map(({ body }) => body)],
    [["ended", "ended"], ["invoice=A-1&amount=100"]],
  );
});
