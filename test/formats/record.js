// Stores one of everything with today's code, into a file that must be new: node test/formats/record.js NAME
import assert from "node:assert/strict";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { SiteKB } from "perdure";
import { create } from "tar";
import { eventually } from "../support/waiting.js";
import { ERP, openDesk } from "./desk.js";

const file = fileURLToPath(new URL(`${process.argv[2]}.tar.gz`, import.meta.url));
assert.ok(!existsSync(file), `${file} is there already.`);

await test("one of everything", async (t) => {
  const { home, model, at, agent, batch } = await openDesk(t);
  const client = await home.client();
  const cookie = { name: "session", value: "ann", domain: "erp.test", path: "/", expires: -1 };
  const flags = { httpOnly: true, secure: false, sameSite: "Lax" };
  await client.logins.import("erp", home.file("erp.json", JSON.stringify({ cookies: [{ ...cookie, ...flags }] })));
  writeFileSync(at("token.json"), JSON.stringify(await client.tokens.create("ann", "approver")));
  assert.equal((await batch(["A-1,100"])).code, 0);

  const tips = new SiteKB([{ domain: "erp.test", rules: ["Amounts have no currency sign."] }]);
  tips.save(at("site-kb.json"));
  const payer = agent({
    name: "payables",
    conversation: "close",
    workflowMemory: at("memory.json"),
    cacheDir: at("cache"),
    policy: { askBefore: ["pay"] },
    onRequest: () => ({ decision: "approve", by: "ann" }),
  });
  await payer.run({ id: "approved", instruction: "Pay B-2, for 200.", startUrl: ERP });
  await payer.run({ instruction: "Pay C-3, for 300.", startUrl: ERP, maxSteps: 1 });
  writeFileSync(at("agent.json"), JSON.stringify(await payer.serialize()));
  await payer.close();

  const times = ["--cron", "0 6 29 2 *", "--timezone", "Europe/Berlin"];
  await home.run("schedule", "create", "rent", "Pay R-1, for 900.", ...times, "--url", ERP, ...model.flags);
  await home.worker(model.agent);
  await client.result((await client.schedules.trigger("rent")).id);
  await eventually(async () => JSON.stringify(await client.schedules.list()).includes("success"), "its record");

  // The server's database is Temporal's own format. What Perdure puts there is in test/histories.
  const kept = readdirSync(at("")).filter((name) => name !== "temporal");
  await create({ file, gzip: true, cwd: at(""), portable: true }, kept);
});
