import assert from "node:assert/strict";
import { test } from "node:test";
import { Provenance } from "../../dist/src/routines/provenance.js";
import { taskOf } from "../../dist/src/config/task-options.js";
import { changes } from "../../dist/src/routines/step-kinds.js";

const of = (instruction, inputs, startUrl) => new Provenance(taskOf({ instruction, inputs, startUrl }));

test("an address is left to the model if its host has an input, or its query may be a token", () => {
  const start = "https://erp.test/in?token=abc";
  const task = of("Go to https://{{firm}}.erp.test/ and then https://erp.test/{{firm}}", { firm: "acme" }, start);
  assert.deepEqual(
    ["https://acme.erp.test/", start, "https://erp.test/acme", "back"].map((url) => task.address(url)),
    [undefined, undefined, "https://erp.test/{{firm}}", "back"],
  );
});

test("a number in a control's name stays fixed if the instruction has it", () => {
  const radio = { role: "radio", name: "Acme 4711 (2027)", choices: [], beside: [] };
  assert.equal(of("Pay {{firm}} at account 4711", { firm: "Acme" }).locator(radio).name, "{{firm}} 4711 {{*}}");
});

test("searching and signing in change nothing, and a payment with such a word in it does", () => {
  const isChange = ([name, path]) =>
    changes({ target: { role: "button", name }, ledTo: { writes: [`POST https://login.test${path}`] } });
  // prettier-ignore
  const [looks, payments] = [
    [["Sign in", "/"], ["Search invoices", "/rpc"], ["Go", "/login.php"], ["Go", "/api/{{*}}/sessions"]],
    [["Find and pay", "/"], ["Go", "/payments/auth"], ["Go", "/sessions/{{*}}/confirm"], ["Go", "/search/pay"]],
  ];
  assert.deepEqual([looks.filter(isChange), payments.filter(isChange)], [[], payments]);
});
