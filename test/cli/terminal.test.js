import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { CLI, makeHome } from "../support/home.js";
import { inTurn, startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

test("in a terminal, run asks there, takes no line that was typed ahead, and stops asking what is answered elsewhere", async (t) => {
  const site = await startSite(t, paymentRoutes());
  const pay = (view) => [view.click('button "Pay"')];
  const question = [["ask_human", { question: "How much?" }]];
  const model = await startModel(
    t,
    inTurn(
      pay,
      question,
      question,
      (view) => [view.fill("Amount", /answered: (\d+)/.exec(view.results[0].text)[1]), ...pay(view)],
      [finish()],
    ),
  );
  const home = makeHome(t);
  const client = await home.client();
  const command = [
    process.execPath,
    CLI,
    "run",
    "Pay",
    "--id",
    "t",
    "--url",
    site.url,
    "--ask-before",
    "Pay",
    ...model.flags,
  ];
  const terminal = spawn("script", ["-qec", command.map((word) => `'${word}'`).join(" "), "/dev/null"], {
    env: home.env,
  });
  t.after(() => terminal.kill("SIGKILL"));
  const closed = once(terminal, "close");
  let screen = "";
  terminal.stdout.on("data", (text) => (screen += text));
  const prompted = (prompt) => eventually(() => screen.includes(prompt), prompt).then(() => (screen = ""));
  terminal.stdin.write("yes\n");
  for (const line of ["\n", "no, the amount is missing\n"])
    await prompted("Approve?").then(() => terminal.stdin.write(line));
  await prompted("Your answer:").then(() => client.answer("t", "Ask again"));
  await prompted("Your answer:").then(() => terminal.stdin.write("42\n"));
  await prompted("Approve?");
  assert.deepEqual(site.writes, []);
  terminal.stdin.write("y\n");
  assert.deepEqual([(await closed)[0], site.writes.map(({ body }) => body)], [0, ["invoice=&amount=42"]]);
  assert.match(model.requests[1].results[0].text, /did not approve it. the amount is missing/);
});
