import { defineConfig } from "perdure";

export default defineConfig({
  agents: {
    payables: {
      model: process.env.PERDURE_MODEL,
      baseURL: process.env.PERDURE_BASE_URL,
      policy: { askBefore: ["Pay"] },
      webhooks: [
        {
          format: "email",
          url: process.env.SMTP_URL, // such as smtp://mail.example.com:587
          user: "perdure@example.com",
          password: process.env.SMTP_PASSWORD,
          from: "Perdure <perdure@example.com>",
          to: ["ann@example.com", "bo@example.com"],
        },
        { format: "teams", url: process.env.TEAMS_URL },
      ],
    },
  },
});
