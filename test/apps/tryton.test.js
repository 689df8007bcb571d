import assert from "node:assert/strict";
import { test } from "node:test";
import { makeHome } from "../support/home.js";
import { following } from "./models.js";
import { startRelay } from "./relay.js";
import { assertFewSteps, assertNobodyAsked, assertSettledByPage, runOn } from "./rig.js";
import { attachToParty, createParty, renameParty, signIn, signOut } from "./tryton-clerks.js";
import { startTryton } from "./tryton.js";

const POLICY = { name: "policy.txt", data: "Insured until 2031." };
const RENAMED = "Harbour Paper & Print";

async function keepAddresses(t, tryton, options) {
  const model = following([
    signIn(tryton),
    createParty("Harbour Paper", "Hull"),
    createParty("Ridgeline Freight", "Leeds"),
    renameParty("Harbour Paper", RENAMED),
    attachToParty("Ridgeline Freight", POLICY),
  ]);
  const outcome = await runOn(t, await startRelay(t, tryton.url), { model, files: [POLICY], ...options });
  const parties = await tryton.all("party.party", "name", "addresses.city");
  assert.deepEqual(
    parties.map((party) => [party.name, party["addresses."].map(({ city }) => city)]),
    [
      [RENAMED, ["Hull"]],
      ["Ridgeline Freight", ["Leeds"]],
    ],
  );
  const attachments = await tryton.all("ir.attachment", "name", "resource", "data");
  assert.deepEqual(
    attachments.map(({ name, resource, data }) => [name, resource, String(data)]),
    [[POLICY.name, `party.party,${parties[1].id}`, POLICY.data]],
  );
  return outcome;
}

test("without the preset, and with the long poll on, a task that meets no fault asks nobody", async (t) => {
  const outcome = await keepAddresses(t, await startTryton(t, { bus: true }));
  assertNobodyAsked(outcome);
  assertFewSteps(outcome, 22);
  assert.ok(outcome.result.writes.length > 50, "its reads are journaled too");
});

test("with the preset and a receipts page, a task that meets no fault is verified", async (t) => {
  const tryton = await startTryton(t);
  const { result } = await runOn(t, await startRelay(t, tryton.url), {
    model: following([signIn(tryton), createParty("Harbour Paper", "Hull")]),
    policy: { safeToRepeat: ["tryton"], receipts: ["/#office/model/party.party"] },
  });
  assert.equal(result.verified, true);
});

test("killed three times, a task makes each thing once and whole, finds its receipts, and takes no read or poll for a repeat", async (t) => {
  const tryton = await startTryton(t, { bus: true });
  const kills = [
    { answered: /party\.party\.create/ },
    { shown: /"Name:".*: Harbour Paper & Print/ },
    { answered: /ir\.attachment\.create/ },
  ];
  const receipts = ["/#office/model/party.party", "/#office/model/ir.attachment"];
  const outcome = await keepAddresses(t, tryton, { kills, policy: { safeToRepeat: ["tryton"], receipts } });
  assertSettledByPage(outcome, /Harbour Paper/, /policy\.txt/);
  assert.deepEqual(
    outcome.result.writes.filter(({ outcome }) => outcome !== "blocked").map(({ operation }) => operation),
    ["model.party.party.create", "model.party.party.create", "model.party.party.write", "model.ir.attachment.create"],
  );
});

test("reads that a kill cuts off, a long poll that gets 501 and a sign-out hinder neither this task nor the next", async (t) => {
  const tryton = await startTryton(t);
  const [relay, home] = [await startRelay(t, tryton.url), makeHome(t)];
  const add = (name, kills) =>
    runOn(t, relay, { home, kills, model: following([signIn(tryton), createParty(name, "Hull"), signOut]) });
  // The first read is sent as the start page loads, and the second as the menu does.
  assertNobodyAsked(await add("Harbour Paper", [{ answered: /common\.db\.list/ }, { answered: /ir\.ui\.menu\.read/ }]));
  const later = await add("Ridgeline Freight");
  assertNobodyAsked(later);
  assert.deepEqual(
    later.result.writes.filter(({ outcome }) => outcome === "blocked"),
    [],
  );
  assert.deepEqual(
    (await tryton.all("party.party", "name")).map(({ name }) => name),
    ["Harbour Paper", "Ridgeline Freight"],
  );
});
