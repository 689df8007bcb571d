import type { Located } from "../browser/in-page/locating.js";
import type { Neighbour } from "../browser/in-page/records.js";
import type { Locator } from "../loop/routine.js";
import type { Task } from "../loop/task.js";
import { inputsIn, literalOf, loosely, mentions, withSlots, type Inputs } from "./patterns.js";

const CHOICES = /^(option|radio|menuitemradio|treeitem)$/;
const FIELDS = /^(textbox|searchbox|combobox|listbox|spinbutton|slider|checkbox|switch)$/;
/** An instruction often has such a small number by chance, as when it numbers its steps. */
const SMALL_NUMBER = /^\s*\d{1,2}\s*$/;
const SECRET = /\{\{\s*(secret|totp):\w+\s*\}\}/g;

/** Tells values that the task gave from values that the model read or worked out. Only given values may be replayed. */
export class Provenance {
  readonly inputs: Inputs;
  private readonly instruction: string;
  /** The inputs that have been entered as values so far. */
  private readonly entered = new Set<string>();

  constructor(private readonly task: Task) {
    this.inputs = task.template?.inputs ?? {};
    this.instruction = task.template?.instruction ?? task.instruction;
  }

  /** A value that is entered, as a pattern. Undefined unless it is an input, a secret, or words of the instruction. */
  value(text: string): string | undefined {
    if (text.replace(SECRET, "") === "") return text;
    const pattern = withSlots(text, this.inputs, "u");
    for (const name of inputsIn(pattern)) this.entered.add(name);
    const isInput = inputsIn(pattern).length === 1 && literalOf(pattern) === " ";
    const source = inputsIn(pattern).length > 0 ? this.instruction : literalOf(this.instruction);
    const isGiven = !SMALL_NUMBER.test(pattern) && mentions(source, pattern, "u");
    return (isInput || isGiven) && this.isPlain(pattern) ? pattern : undefined;
  }

  file(name: string): string | undefined {
    return this.value(name) ?? (this.task.files?.length === 1 && this.task.files[0]?.name === name ? name : undefined);
  }

  address(url: string): string | undefined {
    const encoded = Object.entries(this.inputs).map(([name, value]) => [name, encodeURIComponent(value)] as const);
    const [, origin = "", rest = ""] = /^(https?:\/\/[^/?#]+)?(.*)$/s.exec(url) ?? [];
    // A routine's pages are on one host, which must not be the one that this run's input led to.
    if (origin.includes("@") || inputsIn(withSlots(origin, this.inputs)).length > 0) return undefined;
    if (/^(back|forward|reload|\/?)$/.test(rest)) return url;
    const path = withSlots(rest, Object.fromEntries(encoded), "u");
    // The query of a start address may be a token, and a routine is not encrypted.
    const isGiven = mentions(this.instruction, origin + path) || (url === this.task.startUrl && !url.includes("="));
    const isBuilt = inputsIn(path).length > 0 && !/\d|=(?! |&|$)/.test(literalOf(path));
    return (isGiven ? this.isPlain(path) : isBuilt && this.identifies(path, literalOf(path)))
      ? origin + path
      : undefined;
  }

  /**
   * Describes a control by all that the task says of it, even where less would do on this page. Undefined if the model
   * picked the control by reading the page, such as a row that the task does not name.
   */
  locator({ role, name: own, within: group, beside, inRecord, choices }: Located): Locator | undefined {
    const open = (text: string) => loosely(text, this.inputs, literalOf(this.instruction));
    const named = FIELDS.test(role) && !inRecord ? own : withSlots(own, this.inputs);
    const hasInput = inputsIn(named).length > 0;
    const placed = ({ column }: Neighbour, pattern: string) => (column ? `${column}: ${pattern}` : pattern);
    const byInput = beside.flatMap((each) => {
      const pattern = open(each.text);
      return inputsIn(pattern).length > 0 && this.identifies(pattern, each.column) ? placed(each, pattern) : [];
    });
    const byWords = beside.flatMap((each) =>
      each.text.length > 2 && this.says(each.text) ? placed(each, each.text) : [],
    );
    const isNamed = hasInput || this.says(own);
    // "Pay" is in the instruction and in every row, so in a list it takes more than a word to name a record.
    const namesRecord = hasInput || (isNamed && role !== "button" && (/\d/.test(own) || beside.length === 0));
    const isData = !FIELDS.test(role) && /\d\d|\S\d/.test(literalOf(named));
    const isPlaced = byInput.length + byWords.length > 0;
    if (hasInput && !this.identifies(named, literalOf(named))) return undefined;
    if (CHOICES.test(role) ? !isNamed || (!hasInput && this.weighs(choices)) : isData && !isNamed && !isPlaced)
      return undefined;
    if (inRecord && !namesRecord && !isPlaced) return undefined;
    const name = isData && (hasInput || !isNamed) ? open(own) : named;
    const texts = [...new Set([...byInput, ...byWords])];
    return { role, name, ...(group && { within: open(group) }), ...(isPlaced && { beside: texts }) };
  }

  /** Whether the instruction names several of these choices, so that the model must judge which is right. */
  weighs(choices: readonly string[]): boolean {
    return new Set(choices.filter((choice) => choice.length > 1 && this.says(choice))).size > 1;
  }

  private says(words: string): boolean {
    return mentions(literalOf(this.instruction), words);
  }

  /** A short value, such as a quantity of 1, is in many a row and address by chance. It counts only under a label that the task uses. */
  private identifies(pattern: string, label = ""): boolean {
    const isLabelled = (name: string) =>
      (label.match(/\p{L}{2,}/gu) ?? []).some((word) => word !== "column" && (this.says(word) || mentions(name, word)));
    const isTelling = (name: string) =>
      (this.inputs[name]?.length ?? 0) > 2 || (isLabelled(name) && !this.entered.has(name));
    return this.isPlain(pattern) && inputsIn(pattern).every(isTelling);
  }

  /** Whether each input in the pattern is the only source of its value. If not, only a later run can tell the source. */
  private isPlain(pattern: string): boolean {
    return inputsIn(pattern).every((name) => {
      const value = this.inputs[name] ?? "";
      const twins = Object.values(this.inputs).filter((other) => other === value);
      return twins.length === 1 && !mentions(literalOf(this.instruction), value, "u");
    });
  }
}
