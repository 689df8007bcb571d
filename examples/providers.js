import { Agent, providers, tools } from "perdure";

const { status, costUsd } = await Agent.run({
  model: "anthropic/claude-sonnet-5",
  tools: [providers.anthropic.tools.computer(), tools.browser.click(), tools.browser.fill()],
  // Used only if the first keeps failing. It gets the computer tool as an ordinary function.
  fallbackModels: [{ model: "house-model", baseURL: process.env.PERDURE_BASE_URL }],
  models: { "house-model": { contextWindowTokens: 64_000, price: { input: 0, output: 0 } } },
  maxCostUsd: 2,
  verbose: 0,
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
});
console.log(status, costUsd > 0);
