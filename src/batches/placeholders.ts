import { UsageError } from "../base/errors.js";
import { foldName } from "../base/text.js";
import type { TaskOptions } from "../config/task-options.js";

const PLACEHOLDER = /\{\{(?!\s*(?:secret|totp):)\s*([^{}]*[^{}\s])\s*\}\}/g;

type Texts = Pick<TaskOptions, "instruction" | "startUrl">;

interface Binding {
  /** With each placeholder under the name of its input. */
  texts: Texts;
  /** The column for each input, as the placeholder spells it. */
  columns: Map<string, string>;
}

/**
 * Finds the placeholders that a row must fill. A column may be called "Amount (€)", which no input can be, so such a
 * placeholder is given a plainer name.
 */
export function bindPlaceholders({ instruction, startUrl, inputs = {} }: TaskOptions): Binding {
  const columns = new Map<string, string>();
  const isGiven = (name: string) => Object.hasOwn(inputs, name);
  const rename = (text: string) =>
    text.replace(PLACEHOLDER, (whole, column: string) => {
      if (isGiven(column)) return whole;
      let name = column.replace(/[^\p{L}\p{N}_ .-]|^[ .-]/gu, "_");
      while (isGiven(name) || foldName(columns.get(name) ?? column) !== foldName(column)) name += "_";
      columns.set(name, column);
      return `{{${name}}}`;
    });
  const texts = { instruction: rename(instruction), ...(startUrl !== undefined && { startUrl: rename(startUrl) }) };
  if (columns.size > 0) return { texts, columns };
  throw new UsageError("The instruction names no column, so every row would do the same. Name one as {{Column}}.");
}
