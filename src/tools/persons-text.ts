// What a person types in a takeover. No result or record has the text.
import { PageError } from "../browser/cdp/errors.js";
import { aimKeys, type Aimed } from "../browser/page/aiming.js";
import type { ActionContext } from "./handler.js";
import { insertSecret, secretError } from "./secret-entry.js";

const NO_FIELD = "Nothing was typed: no field is chosen. Click a field in the picture first.";
const TO_PAGE = "No field is chosen, so the keys went to the page itself. To fill a field, click it first.";
/** Roles that can have the focus and take no text. A single key, such as a space, may still be meant for them. */
const TAKES_NO_TEXT = /^(button|link|checkbox|radio|main|dialog|region|heading)\b/;

/** @param secret the text is hidden whatever the field. In a password field, it always is. */
export async function typeForPerson(sealed: string, secret: boolean, context: ActionContext): Promise<string> {
  const { tab, tabs, perform } = context;
  const { keyring } = tabs;
  const text = keyring.sealingKey.open(sealed);
  if (text === undefined) throw new PageError("The browser has been replaced. Type that again.");
  const aimed = await aimKeys(tab.frames, false);
  if (!aimed.takesText || (text.length > 1 && TAKES_NO_TEXT.test(aimed.control))) throw new PageError(NO_FIELD);
  // Something with no role may be a canvas that draws its own fields. What it draws cannot be hidden.
  const isBare = /^generic\b/.test(aimed.control);
  if (isBare && secret) throw new PageError(NO_FIELD);
  if (aimed.editsSecret && !secret) throw secretError(aimed);
  let taken = true;
  const enter = async ({ frame = tab.frames.main }: Aimed) => {
    const around = aimed.editsSecret ? null : await frame.call("passwordSoFar");
    if (around) {
      keyring.expect(around.join(text), around.join(""));
      // Inserted at once, or a page that logs its field would reveal each prefix of the password.
      await tab.send("Input.insertText", { text });
    } else if (secret) {
      const { boxes, own } = await frame.call("aimSecret", undefined);
      // A code is often written in groups, which its page joins.
      const joined = text.replace(/[\s-]/g, "") || text;
      const isSpread = boxes > 1 && boxes === joined.length;
      for (const form of new Set([text, joined])) keyring.expect(form, "");
      if (isSpread) keyring.hideUntilSent([...joined]);
      taken = await insertSecret({ frame, boxes, own }, isSpread ? joined : text, "••••••", aimed.editsSecret);
    } else await tab.keyboard.type(text, { literal: true });
  };
  await perform(aimed, enter, { typing: true, words: "Type a person's text in" });
  if (!taken) throw new PageError(`${aimed.control} did not take all of it.`);
  if (isBare) return TO_PAGE;
  return aimed.editsSecret ? `Replaced the hidden text in ${aimed.control}.` : `Typed into ${aimed.control}.`;
}
