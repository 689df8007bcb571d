import { describe } from "./aria.js";
import { isField, type Field } from "./dom.js";

const refused: Field[] = [];
addEventListener(
  "invalid",
  (event) => {
    const field = event.composedPath()[0] as Node;
    if (isField(field) && refused.length < 10 && !refused.includes(field)) refused.push(field);
  },
  true,
);

export function takeRefusedFields(): string[] {
  const fields = refused.splice(0).filter((field) => field.isConnected && field.validationMessage);
  return fields.map((field) => `${describe(field)}: ${field.validationMessage}`);
}
