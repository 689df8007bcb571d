import { describe } from "./aria.js";
import { isField, type Field } from "./dom.js";

let refused: Field[] = [];
addEventListener(
  "invalid",
  (event) => {
    const field = event.composedPath()[0] as Node;
    if (isField(field) && refused.length < 10 && !refused.includes(field)) refused.push(field);
  },
  true,
);

/** The fields that the browser's own validation has refused since the last call, with its words for why. */
export function takeRefusedFields(): string[] {
  const fields = refused.filter((field) => field.isConnected && field.validationMessage);
  refused = [];
  return fields.map((field) => `${describe(field)}: ${field.validationMessage}`);
}
