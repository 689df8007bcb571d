import { Agent } from "perdure";

const options = { model: process.env.PERDURE_MODEL, baseURL: process.env.PERDURE_BASE_URL, verbose: 0 };
const agent = new Agent(options);
await agent.run({ instruction: "Fill in invoice A-1, for 100.", startUrl: process.env.ERP_URL, maxSteps: 1 });
const saved = JSON.stringify(await agent.serialize());
await agent.close();

// Later, and in another browser, which opens the page with its fields as they were.
const resumed = Agent.resume(JSON.parse(saved), options);
for await (const event of resumed.stream({ instruction: "Now pay it." })) {
  if (event.type === "action") console.log(event.action.type);
  if (event.type === "done") console.log(event.result.status);
}
await resumed.close();
