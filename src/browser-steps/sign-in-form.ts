// Reads a sign-in form, and what the page shows after it has been sent.
import { setTimeout as sleep } from "node:timers/promises";
import { unlessChanged } from "../browser/cdp/errors.js";
import type { SignInField } from "../browser/in-page/sign-in-fields.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";

/** A page may take this long to put its form away, or to bring it back. */
const SEQUEL = { ms: 3000, everyMs: 150 };

export interface SignInForm {
  secret: string;
  password: string;
  /** The other fields that were filled in, such as the user's name, and their values. */
  names: string[];
  others: string;
  /** Every field that the page showed. */
  shown: string[];
}

type Sequel = "asks again" | "asks for a code" | "hides the form" | "has moved on";

async function fieldsIn({ frames }: CDPTab): Promise<SignInField[][]> {
  return Promise.all(frames.known.map(async (frame) => (await unlessChanged(frame.call("signInFields"))) ?? []));
}

/** The form in whose password field a secret stands. */
export async function signInFormOf(tab: CDPTab): Promise<SignInForm | undefined> {
  for (const fields of await fieldsIn(tab)) {
    const shown = fields.filter(({ isShown }) => isShown);
    for (const { control, form, value } of shown.filter(({ kind }) => kind === "password")) {
      const secret = placeholdersIn(value).find(({ kind }) => kind === "secret")?.name;
      if (secret === undefined) continue;
      const filled = shown.filter((each) => each.form === form && each.kind === "other" && each.value);
      const [names, others] = [controlsOf(filled), filled.map((each) => each.value).join("\n")];
      return { secret, password: control, names, others, shown: controlsOf(shown) };
    }
  }
  return undefined;
}

export async function lookAt(tab: CDPTab, { password, names, shown: before }: SignInForm): Promise<Sequel> {
  // A dialog hides the page, which stays as it was.
  if (tab.dialog) return "asks again";
  const all = (await fieldsIn(tab)).flat();
  const shown = all.filter(({ isShown }) => isShown);
  if (shown.some(({ kind, control }) => kind === "code" && !before.includes(control))) return "asks for a code";
  const controls = controlsOf(shown);
  const hasNames = names.every((name) => controls.includes(name));
  const isFirstStep = names.length > 0 && controls.length === names.length;
  if (hasNames && (controls.includes(password) || isFirstStep)) return "asks again";
  return all.some(({ kind, isShown }) => kind === "password" && !isShown) ? "hides the form" : "has moved on";
}

/** Waits for as long as the page may yet change its mind. */
export async function sequelOf(tab: CDPTab, form: SignInForm): Promise<Sequel> {
  for (const deadline = performance.now() + SEQUEL.ms; ; await sleep(SEQUEL.everyMs)) {
    if (tab.dialog) return "hides the form";
    const sequel = await lookAt(tab, form);
    if (sequel === "has moved on" || sequel === "asks for a code" || performance.now() >= deadline) return sequel;
  }
}

const controlsOf = (fields: SignInField[]) => fields.map(({ control }) => control);
