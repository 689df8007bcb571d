import assert from "node:assert/strict";
import { test } from "node:test";
import { finish, inTurn, kindsAsked, late, pay, runTask } from "./fake-task.js";

const steeredBy = (text, reply, options) => (_, task) => (task.steer(text, options), reply);
const heard = ({ briefings }) => briefings.map(({ steering }) => steering.join("+"));

test("steering drops what the model had decided, even a finish, and is read once", async () => {
  const task = await runTask({
    model: inTurn(steeredBy("Wait", pay("A-1")), steeredBy("Stop", [finish()]), [finish()]),
  });
  assert.deepEqual([task.received, heard(task)], [[], ["", "Wait", "Stop"]]);
});

test("steering during one payment stops the next payment of the same reply", async () => {
  const model = inTurn([...pay("A-1"), ...pay("A-2")], [finish()]);
  assert.deepEqual((await runTask({ model, faults: [(task) => task.steer("No more")] })).received, ["A-1"]);
});

test("steering while an approval is awaited stops the approved payment", async () => {
  const person = [(task) => (task.steer("Do not pay"), "approve")];
  const { received, told } = await runTask({ model: inTurn(pay("A-1"), [finish()]), askBefore: ["request"], person });
  assert.deepEqual(received, []);
  assert.match(told, /it was approved, but a person has stepped in/);
});

test("steering takes back an approval that has not been used", async () => {
  const person = [(task) => (task.steer("Check the amount"), late("approve")(task))];
  const task = await runTask({ model: inTurn(pay("A-1"), pay("A-1"), [finish()]), askBefore: ["request"], person });
  assert.deepEqual([task.received, kindsAsked(task)], [[], ["approval", "approval"]]);
});

test("a follow-up stops nothing, and is read when the model would finish", async () => {
  const model = inTurn(steeredBy("And A-2", pay("A-1"), { followUp: true }), [finish()], pay("A-2"), [finish()]);
  const task = await runTask({ model });
  assert.deepEqual(
    [task.received, heard(task)],
    [
      ["A-1", "A-2"],
      ["", "", "And A-2", ""],
    ],
  );
});

test("a paused task sends nothing, and decides again when it is resumed", async () => {
  const model = inTurn((_, task) => (task.pause(), pay("A-1")), pay("A-2"), [finish()]);
  const { asked, received } = await runTask({ model });
  assert.deepEqual([asked, received], [[{ kind: "pause", received: [] }], ["A-2"]]);
});

test("a payment that is approved during a pause goes only when the task is resumed", async () => {
  const person = [(task) => (task.pause(), "approve")];
  const { asked, received } = await runTask({ model: inTurn(pay("A-1"), [finish()]), askBefore: ["request"], person });
  assert.deepEqual([asked[1], received], [{ kind: "pause", received: [] }, ["A-1"]]);
});
