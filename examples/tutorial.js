import { Agent } from "perdure";

const { status, result, writes } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  name: "payables",
  id: "pay-2047",
  instruction: "Pay invoice INV-2047.",
  startUrl: process.env.SITE,
  verbose: 0,
});
console.log(`${status}: ${result} Writes: ${writes.length}`);
