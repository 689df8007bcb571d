import { mkdirSync, writeFileSync } from "node:fs";
import { Agent, tools } from "perdure";

mkdirSync("skills/paying", { recursive: true });
writeFileSync("skills/paying/SKILL.md", "---\ndescription: How we pay invoices\n---\nCheck the amount before you pay.");
mkdirSync("work", { recursive: true });

const agent = new Agent({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  conversation: "december-close",
  skills: ["skills"],
  promptTemplates: { pay: "Pay invoice $1, for $2." },
  verbose: 0,
});
const steps = tools.browser.batch({ actions: ["click", "fill", "text"] });
agent.setTools([...agent.getTools(), steps, tools.read({ cwd: "work" }), tools.bash({ cwd: "work" })]);

const run = agent.promptFromTemplate("pay", ["A-1", "100"], { startUrl: process.env.ERP_URL });
agent.followUp("Then note the receipt's number in receipts.txt.");
console.log((await run).status);
await agent.close();
