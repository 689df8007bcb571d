import { defineConfig } from "perdure";

export default defineConfig({
  agents: {
    payables: {
      model: process.env.PERDURE_MODEL ?? "anthropic/claude-sonnet-5",
      baseURL: process.env.PERDURE_BASE_URL,
      policy: { safeToRepeat: ["POST /search*"] },
      // Asked before a person is. Only a payment that is found settles the matter.
      async reconcile(write) {
        const invoice = /^Invoice: (.+)$/m.exec(write.subject ?? "")?.[1];
        if (!invoice) return undefined;
        const response = await fetch(`${process.env.ERP_URL}/api/payments/${encodeURIComponent(invoice)}`);
        return response.ok ? "arrived" : undefined;
      },
    },
  },
  worker: { slots: 2 },
});
