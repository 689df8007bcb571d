import { startTask, steerSignal } from "perdure/workflows";

export async function payInvoice({ invoice, amount, erp }) {
  const task = await startTask({
    id: `pay-${invoice}`,
    agent: "payables",
    instruction: "Pay invoice {{invoice}}, for {{amount}}.",
    inputs: { invoice, amount: String(amount) },
    startUrl: erp,
    policy: { askBefore: ["pay"] },
    // Small payments are approved here. The others wait for a person.
    onRequest: ({ kind }) =>
      kind === "approval" && amount <= 500 ? { decision: "approve", by: "the rule" } : undefined,
  });
  await task.signal(steerSignal, { text: "Leave the memo empty." });
  return (await task.result()).status;
}
