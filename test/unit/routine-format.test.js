import assert from "node:assert/strict";
import { test } from "node:test";
import { ROUTINE_FORMAT, routineSchema } from "../../dist/src/routines/routine-format.js";

const page = "https://bank.example/";
const click = (name, writes) => ({
  page,
  action: { type: "click" },
  target: { role: "button", name },
  ledTo: { page, ...(writes && { writes }) },
});
const [add, pay, help] = [click("Add", [`POST ${page}add`]), click("Pay", [`POST ${page}pay`]), click("Help")];
const read = (format, steps) =>
  routineSchema.parse({ format, instruction: "Pay", revision: 1, recordedAt: "2026-01-01", assumes: {}, steps });

test("in a routine of format 1, each step that repeats an earlier one and writes is marked as meant again", () => {
  const { format, steps } = read(1, [add, help, add, help, pay, add]);
  assert.equal(format, ROUTINE_FORMAT);
  assert.deepEqual(steps, [add, help, { ...add, again: true }, help, pay, { ...add, again: true }]);
});

test("in a routine of today's format, only the steps that were recorded as meant again are marked", () => {
  const steps = [add, add, { ...add, again: true }];
  assert.deepEqual(read(ROUTINE_FORMAT, steps).steps, steps);
});
