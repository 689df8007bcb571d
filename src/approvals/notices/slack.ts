import { clip } from "../../base/text.js";
import type { Notice } from "./notice.js";

const plain = (text: string, limit: number) => ({
  type: "plain_text",
  text: clip(text || "(nothing)", limit),
  emoji: false,
});

/** All that a page, a model or a user wrote goes in plain text, where it can mention nobody and link to nothing. */
export function slackMessage({ headline, instruction, text, remarks, expiry, link }: Notice): object {
  return {
    text: headline.replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] ?? ""),
    mrkdwn: false,
    blocks: [
      { type: "header", text: plain(headline, 150) },
      { type: "context", elements: [plain(instruction, 300)] },
      { type: "section", text: plain(text, 3000) },
      ...(remarks.length > 0 ? [{ type: "section", text: plain(remarks.join("\n"), 3000) }] : []),
      ...(expiry ? [{ type: "context", elements: [plain(expiry, 300)] }] : []),
      ...(link
        ? [{ type: "actions", elements: [{ type: "button", text: plain(link.label, 75), url: link.url }] }]
        : []),
    ],
  };
}
