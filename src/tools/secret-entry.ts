import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import { focusField, type Aimed } from "../browser/page/aiming.js";
import type { ActionContext } from "./handler.js";

/**
 * Enters text with secret placeholders, if the secrets are allowed in the receiving frame.
 * @param ref the field whose value is replaced. Without it, the text goes to the focused field.
 */
export async function enterSecrets(
  template: string,
  aimed: Aimed,
  ref: string | undefined,
  context: ActionContext,
): Promise<void> {
  const { tab, tabs, perform } = context;
  const choose = async ({ frame = tab.frames.main }: Aimed, field = ref) => {
    const place = await frame.call("aimSecret", field);
    tabs.keyring.check(template, ...place.addresses);
    return { frame, ...place };
  };
  // Check first, so that nobody is asked to approve an entry that would be refused.
  await choose(aimed);
  let taken = true;
  const enter = async (at: Aimed) => {
    const field = ref && (await focusField(at.frame ?? tab.frames.main, ref));
    const { frame, addresses, boxes, own } = await choose(at, field);
    const text = await tabs.keyring.fillIn(template, addresses[0] ?? "", `${tab.documents} ${tab.url()}`);
    taken = await insertSecret({ frame, boxes, own }, text, template, ref !== undefined);
  };
  await perform(aimed, enter, { enters: template, words: `Enter ${JSON.stringify(template)} in` });
  if (!taken) throw new PageError(`${aimed.control} did not take all of it.`);
}

/** The field that the page's `aimSecret` has chosen. `own` is its place in a row of so many one-character `boxes`. */
interface SecretField {
  frame: NonNullable<Aimed["frame"]>;
  boxes: number;
  own: number;
}

/** Inserts `text`, and has the field read as `standIn` from then on. Returns whether the page took all of the text. */
export async function insertSecret(
  { frame, boxes, own }: SecretField,
  text: string,
  standIn: string,
  replace: boolean,
): Promise<boolean> {
  if (boxes === 1 || boxes !== text.length) return frame.call("enterSecret", text, standIn, { box: own, replace });
  let taken = true;
  for (const [box, character] of [...text].entries()) {
    const entering = frame.call("enterSecret", character, "•", { box, replace: true });
    // The last character often submits the form, and the page then leaves or clears its boxes.
    if (box === boxes - 1) await unlessChanged(entering);
    else taken = (await entering) && taken;
  }
  return taken;
}

export function secretError({ control }: Pick<Aimed, "control">): PageError {
  return new PageError(`${control} holds a secret, which cannot be edited. To replace it, press Control+a first.`);
}
