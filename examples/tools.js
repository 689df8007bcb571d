import { Agent, defineTool, tools, toolsets } from "perdure";

const findPayment = defineTool({
  name: "find_payment",
  description: "Says whether the ERP has a payment for an invoice.",
  schema: { type: "object", properties: { invoice: { type: "string" } }, required: ["invoice"] },
  safeToRepeat: true,
  async execute({ invoice }, { toolContext, signal }) {
    const response = await fetch(`${toolContext.erp}/api/payments/${encodeURIComponent(invoice)}`, { signal });
    return { paid: response.ok };
  },
});

const { status } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  tools: [...toolsets.browser(), tools.browser.act(), findPayment],
  toolContext: { erp: process.env.ERP_URL },
  verbose: 0,
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
});
console.log(status);
