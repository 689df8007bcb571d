// A real worker, which also tells its parent of each boundary of a write and waits there until told to go on.
import { CustomGate } from "perdure";
import { createWorker } from "perdure/worker";
import { Gate } from "../../dist/src/browser/gate/gate.js";
import { LeaseProxy } from "../../dist/src/browser/proxy/lease-proxy.js";
import { BrowserSteps } from "../../dist/src/browser-steps/browser-steps.js";

const { agent, journal } = JSON.parse(process.argv[2]);
const waiting = new Map();
let serial = 0;

process.on("message", (id) => waiting.get(id)?.());
function reach(boundary) {
  return new Promise((resolve) => {
    waiting.set(++serial, resolve);
    process.send({ boundary, id: serial });
  });
}

// This is all that the suite knows of the gate: `admit` records some writes, and gives a verdict for each.
const { reset } = Gate.prototype;
Gate.prototype.reset = function (hooks) {
  process.send({ holding: true });
  const admit = async (group) => {
    await reach("unrecorded");
    const verdicts = journal ? await hooks.admit(group) : group.writes.map(() => ({ do: "send" }));
    if (verdicts.some((verdict) => verdict.do === "send")) await reach("recorded");
    return verdicts;
  };
  reset.call(this, { ...hooks, admit });
};
if (!journal) LeaseProxy.prototype.watchWrite = () => ({ stop() {} });

// The parent knows whether the site has answered a write meanwhile.
const { act } = BrowserSteps.prototype;
BrowserSteps.prototype.act = async function (input) {
  const acted = await act.call(this, input);
  await reach("answered");
  return acted;
};

const hooks = agent.plannerModel && {
  verifier: new CustomGate((_, url) => url.startsWith("http")),
  preActionHook: () => undefined,
};
const worker = await createWorker({ agents: { default: { ...agent, ...hooks } }, slots: 2 });
process.on("SIGTERM", () => worker.stop());
process.on("disconnect", () => process.exit());
process.send({ ready: true });
await worker.stopped;
process.exit();
