import { Agent } from "perdure";

const { status } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  policy: { allowedDomains: [new URL(process.env.ERP_URL).host] },
  preActionHook(action, { control, subject }) {
    if (control !== 'button "Pay"') return { decision: "allow" };
    const amount = Number(/^Amount: (.*)$/m.exec(subject)?.[1]);
    if (!(amount <= 5000)) return { decision: "deny", reason: "Payments over 5,000 are made by hand." };
    return amount > 50 ? { decision: "ask", reason: "It is over 50." } : { decision: "allow" };
  },
  // Without this, the task waits for `perdure approve`.
  onRequest({ kind, proposal }) {
    console.log(kind, proposal.action);
    return { decision: "approve", by: "the example" };
  },
  verbose: 0,
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
});
console.log(status);
