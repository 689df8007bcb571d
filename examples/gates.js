import { Agent, CustomGate, NoopMonitor } from "perdure";
import { z } from "zod";

class Refusals extends NoopMonitor {
  terminationRejected(step, reason) {
    console.log(`Step ${step}: ${reason}`);
  }
}

const { status, output } = await Agent.run({
  model: process.env.PERDURE_MODEL,
  baseURL: process.env.PERDURE_BASE_URL,
  verifier: new CustomGate(async (screenshot, url, { output }) => {
    const response = await fetch(`${process.env.ERP_URL}/api/payments/${encodeURIComponent(output.invoice)}`);
    return { pass: response.ok, reason: "The ERP has no such payment." };
  }),
  monitor: new Refusals(),
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
  outputSchema: z.object({ invoice: z.string() }),
  signal: AbortSignal.timeout(600_000),
});
console.log(status, output.invoice);
