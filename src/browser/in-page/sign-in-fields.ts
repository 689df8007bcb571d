// The fields by which a sign-in form is known again.
import { describe, valueOf } from "./aria.js";
import { isConcealed, sealOf } from "./concealed.js";
import { descendants, isPassword, isShown, isTag, isToggle } from "./dom.js";
import { asksForCode } from "./subject.js";

export interface SignInField {
  control: string;
  kind: "password" | "code" | "other";
  /** Equal for the fields of one form. */
  form: number;
  isShown: boolean;
  /** For a password, this is the placeholder by which a secret was entered. */
  value: string;
}

export function signInFields(): SignInField[] {
  const inputs = [...descendants(document.documentElement)]
    .filter((each) => isTag(each, "input"))
    .filter((each) => !isToggle(each) && /^(text|password|email|tel|number)$/.test(each.type));
  return inputs.map((each) => ({
    control: describe(each),
    kind: isPassword(each) || sealOf(each)?.includes("secret") ? "password" : asksForCode(each) ? "code" : "other",
    form: inputs.findIndex(({ form }) => form === each.form),
    isShown: isShown(each),
    value: isConcealed(each) ? (sealOf(each) ?? "") : valueOf(each),
  }));
}
