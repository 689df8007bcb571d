import assert from "node:assert/strict";
import { test } from "node:test";
import { joined, withoutRefills } from "../../dist/src/routines/retracing.js";

const step = (type, name, more) => ({ page: "/", action: { type }, target: { role: "button", name }, ...more });
const pay = step("click", "Pay", { ledTo: { page: "/", writes: ["POST http://erp/pay"] } });
const [open, line, note] = [step("click", "New"), step("click", "Add line"), step("type", "Note")];

test("steps that are taken again in a new browser count once, and a new one on the way voids the recording", () => {
  assert.deepEqual(
    joined([
      [open, line],
      [open, line, pay, open],
    ]),
    [open, line, pay, open],
  );
  assert.equal(joined([[open], [open, note, pay]]), undefined);
  assert.equal(joined([[open], [open]]), undefined);
  assert.equal(joined([[open, step("click", "Pay")], [pay]]), undefined);
});

test("a form that is filled again and again does not make a routine grow", () => {
  const sum = step("type", "Sum");
  assert.deepEqual(withoutRefills([note, sum, note, sum, note, sum, pay]), [note, sum, note, sum, pay]);
  assert.deepEqual(withoutRefills([note, note, line, note, line, line]), [note, note, line, note, line, line]);
});

test("a change of mind or a second write in a new browser voids the recording, and a field's last entry is never dropped", () => {
  const [tick, untick] = [false, true].map((wasChecked) => step("click", "Express", { wasChecked }));
  const [gross, net] = ["{{gross}}", "{{net}}"].map((text) => step("type", "Sum", { action: { type: "type", text } }));
  const add = step("click", "Add", { ledTo: { page: "/", writes: ["POST http://erp/lines"] } });
  assert.equal(joined([[tick], [untick, pay]]), undefined);
  assert.equal(
    joined([
      [gross, net],
      [gross, pay],
    ]),
    undefined,
  );
  assert.equal(
    joined([
      [add, open],
      [add, open, pay],
    ]),
    undefined,
  );
  assert.deepEqual(withoutRefills([net, note, net, step("type", "Currency"), net]).at(-1), net);
});
