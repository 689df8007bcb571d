import assert from "node:assert/strict";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { inTerminal } from "../support/terminal.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";

longTest(
  "in a terminal, run asks there, takes no line that was typed ahead, and stops asking what is answered elsewhere",
  async (t) => {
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
    const { terminal, closed, prompted } = inTerminal(
      t,
      home,
      "run",
      "Pay",
      "--id",
      "t",
      "--url",
      site.url,
      "--ask-before",
      "Pay",
      ...model.flags,
    );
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
  },
);

longTest("in a terminal, the demo ends by offering the console, with a payment waiting in its inbox", async (t) => {
  const { terminal, closed, prompted } = inTerminal(t, makeHome(t), "demo");
  await prompted("Open the console");
  terminal.stdin.write("\n");
  const [, url, token] = /(http\S+)\/#token=([\w-]+)/.exec(await prompted("Press Ctrl-C"));
  const api = (path, body) =>
    fetch(`${url}/api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
  const { id, task, proposal } = await eventually(async () => (await (await api("requests")).json())[0], "the payment");
  assert.deepEqual(proposal.values.at(-1), { name: "Reference", value: "INV-2043" });
  await api(`tasks/${task.id}/decisions`, { request: id, decision: "approve" });
  assert.match(await prompted("stays up"), /Success.*1 write sent/);
  terminal.stdin.write("\x03");
  assert.equal((await closed)[0], 0);
});
