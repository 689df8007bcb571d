import { defineConfig } from "perdure";

const { PERDURE_MODEL: model, PERDURE_BASE_URL: baseURL, TICKETS_URL, LEDGER_URL } = process.env;
const passwordFor = (url) => ({ hosts: [new URL(url).host] });

export default defineConfig({
  agents: {
    tickets: {
      model,
      baseURL,
      systemPrompt: "Sign in to Gitea as clerk, with {{secret:TICKETS_PASSWORD}}.",
      secrets: { TICKETS_PASSWORD: passwordFor(TICKETS_URL) },
      policy: { safeToRepeat: ["gitea"] },
    },
    ledger: {
      model,
      baseURL,
      maxSteps: 60,
      systemPrompt: "Sign in to LedgerSMB as clerk of the company office, with {{secret:LEDGER_PASSWORD}}.",
      secrets: { LEDGER_PASSWORD: passwordFor(LEDGER_URL) },
      policy: { safeToRepeat: ["POST /ap.pl action=update"] },
    },
  },
  stages: {
    book: {
      agent: "ledger",
      startUrl: `${LEDGER_URL}/login.pl`,
      instruction: "Book invoice {{output.number}} from {{output.vendor}}, for {{output.amount}}. Attach its PDF.",
    },
    close: {
      instruction: "Close the ticket, with the comment: Booked as {{output.number}}.",
      policy: { receipts: [`${TICKETS_URL}/issues/{{Ticket}}`] },
    },
  },
});
