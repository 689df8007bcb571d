import { clip } from "../../base/text.js";
import { SHORTENED, type Notice } from "./notice.js";

/** Teams takes 28 KB. The rest is room for what a workflow adds when it posts the card. */
const MAX_BYTES = 26_000;

/** The body for the trigger "When a Teams webhook request is received": one Adaptive Card, cut to the size limit. */
export function teamsMessage(notice: Notice): object {
  for (let limit = MAX_BYTES; ; limit = Math.floor(limit * 0.8)) {
    const message = messageOf(notice, limit);
    const json = JSON.stringify(message);
    // Teams counts a message in UTF-16, and the request is in UTF-8.
    if (Math.max(json.length * 2, Buffer.byteLength(json)) <= MAX_BYTES || limit < 50) return message;
  }
}

/** @param limit the most characters of the text, and of the remarks */
function messageOf({ headline, instruction, text, remarks, expiry, link }: Notice, limit: number): object {
  const parts = [text, remarks.join("\n")];
  const body = [
    line(headline, { weight: "Bolder", size: "Medium" }),
    ...(instruction ? [line(instruction, { isSubtle: true })] : []),
    ...parts.flatMap((part) => paragraph(clip(part, limit))),
    ...(parts.some((part) => part.length > limit) ? [line(SHORTENED, { isSubtle: true })] : []),
    ...(expiry ? [line(expiry, { weight: "Bolder" })] : []),
  ];
  const content = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.2",
    body,
    actions: link ? [{ type: "Action.OpenUrl", title: link.label, url: link.url }] : [],
    msteams: { width: "Full" },
  };
  // The trigger requires contentUrl, though it is null.
  const attachment = { contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content };
  return { type: "message", attachments: [attachment] };
}

/** A block for each line, so that the breaks do not depend on how a client shows a newline. */
function paragraph(text: string): object[] {
  const lines = text.split("\n").filter((each) => each.trim());
  return lines.map((each, index) => ({ ...line(each), ...(index > 0 && { spacing: "None" }) }));
}

/** A TextRun, unlike a TextBlock, is not read as Markdown. It does expand {{DATE()}}, which a zero-width space stops. */
function line(text: string, style: object = {}): object {
  return {
    type: "RichTextBlock",
    inlines: [{ type: "TextRun", text: text.replace(/\{(?=\{)/g, "{\u200b"), ...style }],
  };
}
