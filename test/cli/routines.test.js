import assert from "node:assert/strict";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { stubbornPayer } from "../support/view.js";

longTest(
  "with a routine, a batch's first row records and the others replay with no model; it is listed, shown and deleted",
  async (t) => {
    const home = makeHome(t);
    const site = await startSite(t, paymentRoutes());
    const model = await startModel(t, (view) =>
      stubbornPayer(site, ...view.turns[0].text.match(/[A-Z]-\d|\d\d\d/g))(view),
    );
    const file = home.file("bills.csv", "Invoice,Amount\nA-1,100\nB-2,200\nC-3,300\n");
    const flags = ["--key", "Invoice", "--url", site.url, "--routine", "pay", "--no-summary", ...model.flags];
    const { code, stderr } = await home.run("batch", file, "Pay {{Invoice}}, for {{Amount}}.", ...flags);
    assert.deepEqual([code, model.requests.length], [0, 3], stderr);
    assert.deepEqual(site.writes.map(({ body }) => body).sort(), [
      "invoice=A-1&amount=100",
      "invoice=B-2&amount=200",
      "invoice=C-3&amount=300",
    ]);

    assert.match((await home.run("routine", "list")).stdout, /^pay .* 3 steps {2}Pay \{\{Invoice\}\}/);
    assert.match(
      (await home.run("routine", "show", "pay")).stdout,
      /2 {2}type "\{\{Amount\}\}" at textbox "Amount"\n {2}3 {2}click button "Pay"\n +sends POST/,
    );
    const { routines } = await home.client();
    await routines.delete("PAY");
    await assert.rejects(routines.get("../pay"), /is not a routine's name/);
    const again = await home.run("routine", "delete", "pay");
    assert.deepEqual([again.code, await routines.list()], [2, []]);
    assert.match(again.stderr, /There is no routine "pay"/);
  },
);
