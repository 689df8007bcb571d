import assert from "node:assert/strict";
import { test } from "node:test";
import { press, refIn } from "../support/view.js";
import { runOn, startRelay } from "./rig.js";
import { startTryton } from "./tryton.js";

const POLICY = { name: "policy.txt", data: "Insured until 2031." };
const RENAMED = "Harbour Paper & Print";

function stagesFor({ user, password }) {
  function* signIn(view) {
    view = yield [view.fill('"User name"', user), view.click('button "Login"')];
    yield [view.fill('"Password', password), press("Enter")];
  }
  /** Shows the list of parties as the server has it, whatever was open. */
  function* list(view) {
    if (view.shows('tab "Close')) view = yield [view.click('button "Close"')];
    if (view.shows("has been modified")) view = yield [view.click('button "No"')];
    if (!view.shows("]: Parties")) view = yield [view.click("]: Party")];
    return yield [view.click("]: Parties")];
  }
  const create = (name, city) =>
    function* (view) {
      view = yield* list(view);
      if (view.shows(`]: ${name}`)) return;
      view = yield [view.click('button "New"')];
      yield [view.fill('textbox "Name:"', name), view.fill('"City:"', city), view.click('button "Save"')];
    };
  function* rename(view) {
    view = yield* list(view);
    if (view.shows(`]: ${RENAMED}`)) return;
    view = yield [["browser_click", { ref: refIn(view.page, "]: Harbour Paper"), num_clicks: 2 }]];
    view = yield [view.fill('textbox "Name:"', RENAMED)];
    yield [view.click('button "Save"')];
  }
  function* attach(view) {
    view = yield* list(view);
    view = yield [["browser_click", { ref: refIn(view.page, "]: Ridgeline"), num_clicks: 2 }]];
    if (view.shows("Attachment (1)")) return;
    view = yield [view.click('button "Attachment (0)"')];
    view = yield [["browser_upload", { ref: refIn(view.page, "[type=file]"), file: POLICY.name }]];
    yield [view.click('button "OK"')];
  }
  return [signIn, create("Harbour Paper", "Hull"), create("Ridgeline Freight", "Leeds"), rename, attach];
}

async function keepAddresses(t, options) {
  const [relay, tryton] = [await startRelay(t), await startTryton(t, { bus: true })];
  relay.target = tryton.url;
  const outcome = await runOn(t, relay, { stages: stagesFor(tryton), files: [POLICY], ...options });
  const all = (model, ...fields) => tryton.rpc(`model.${model}.search_read`, [], 0, null, [["id", "ASC"]], fields);
  const parties = await all("party.party", "name", "addresses.city");
  assert.deepEqual(
    parties.map((party) => [party.name, party["addresses."].map(({ city }) => city)]),
    [
      [RENAMED, ["Hull"]],
      ["Ridgeline Freight", ["Leeds"]],
    ],
  );
  const attachments = await all("ir.attachment", "name", "resource", "data");
  assert.deepEqual(
    attachments.map(({ name, resource, data }) => [name, resource, String(data)]),
    [[POLICY.name, `party.party,${parties[1].id}`, POLICY.data]],
  );
  return outcome;
}

test("without the preset, and with the long poll on, a task that meets no fault asks nobody", async (t) => {
  const { result, repeats } = await keepAddresses(t, {});
  assert.deepEqual(repeats, []);
  assert.ok(result.writes.length > 50, "its reads are journaled too");
});

test("killed three times, a task makes each thing once and whole, and no read or poll is a repeat", async (t) => {
  const kills = [
    { answered: /party\.party\.create/ },
    { shown: /"Name:".*: Harbour Paper & Print/ },
    { answered: /ir\.attachment\.create/ },
  ];
  const { result, repeats } = await keepAddresses(t, { kills, safeToRepeat: ["tryton"] });
  assert.deepEqual(
    result.writes.map(({ operation, outcome }) => `${operation} ${outcome}`),
    [
      "model.party.party.create in_doubt",
      "model.party.party.create answered",
      "model.party.party.write answered",
      "model.ir.attachment.create in_doubt",
    ],
  );
  // The second party goes to the endpoint that the first left in doubt, which only a person can clear.
  assert.deepEqual(
    repeats.map((summary) => /Held now: .*\((model\S+)\)/.exec(summary)[1]),
    ["model.party.party.create"],
  );
});
