import { Agent, SiteKB } from "perdure";

const tips = SiteKB.fromFile("site-kb.json");
tips.addRule(new URL(process.env.ERP_URL).host, "Amounts are entered without a currency sign.");
tips.save("site-kb.json");

const { status } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  siteKB: "site-kb.json",
  workflowMemory: "workflows.json",
  cacheDir: "action-cache",
  confidenceGate: true,
  actionVerifier: true,
  checkpointInterval: 5,
  verbose: 0,
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
});
console.log(status);
