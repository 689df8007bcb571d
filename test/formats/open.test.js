import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Agent } from "perdure";
import { extract } from "tar";
import { serve } from "../support/console.js";
import { ERP, openDesk } from "./desk.js";

for (const name of readdirSync(new URL(".", import.meta.url)).filter((file) => file.endsWith(".tar.gz")))
  test(`all that is stored in ${name} opens, and the work goes on from it`, async (t) => {
    const { site, home, model, at, options, agent, batch } = await openDesk(t);
    mkdirSync(at(""));
    await extract({ file: fileURLToPath(new URL(name, import.meta.url)), cwd: at("") });
    const json = (file) => JSON.parse(readFileSync(at(file), "utf8"));
    const client = await home.client();

    const { result, events, audit } = await client.show("approved");
    assert.deepEqual([result.status, result.writes.map(({ url }) => url)], ["success", [`${ERP}/pay`]]);
    assert.ok(events.length > 0 && audit.some(({ by }) => by === "ann"));
    assert.equal((await client.list()).length, 4);
    const { api } = await serve(home);
    assert.match((await api("/api/schedules", { token: json("token.json") })).text, /0 6 29 2 \*.*"success"/);

    // The row that was paid is not paid again, and the new one needs only the routine and the saved login.
    const { code, stderr } = await batch(["D-4,400", "A-1,100"]);
    assert.deepEqual([code, model.requests.length], [0, 0], stderr);
    assert.equal(site.writes[0].headers.cookie, "session=ann");

    const knowledge = { siteKB: at("site-kb.json"), workflowMemory: at("memory.json") };
    const resumed = home.closing(Agent.resume(json("agent.json"), { ...options, ...knowledge }));
    assert.equal((await resumed.run({ instruction: "Pay C-3, for 300." })).steps, 2, "its fields are as they were");
    await resumed.close();
    for (const told of [/Pay B-2/, /no currency sign/, /Click button/])
      assert.match(JSON.stringify(model.requests[0]), told);

    const asked = model.requests.length;
    const payer = agent({ name: "payables", conversation: "close", cacheDir: at("cache") });
    await payer.run({ instruction: "Pay B-2, for 200.", startUrl: ERP });
    assert.equal(model.requests.length, asked + 1, "the cache takes all steps but the summary");
    assert.equal((await client.conversations.list())[0].runs, 3);
    assert.deepEqual(
      site.writes.map(({ form }) => form.invoice),
      ["D-4", "C-3", "B-2"],
    );
  });
