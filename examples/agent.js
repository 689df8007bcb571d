import { Agent } from "perdure";

const { status, output, writes } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  // With a name and an id, running this program again takes the task up, or prints its result.
  name: "payables",
  id: "pay-A-1",
  verbose: 0,
  instruction: "Pay invoice {{invoice}}, for 100.",
  inputs: { invoice: "A-1" },
  startUrl: process.env.ERP_URL,
  outputSchema: { type: "object", properties: { invoice: { type: "string" } }, required: ["invoice"] },
});
console.log(status, output, writes.length);
