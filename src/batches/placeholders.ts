import { UsageError } from "../base/errors.js";
import { foldName } from "../base/text.js";
import type { FileInput } from "../config/given-files.js";
import { webUrl, type TaskOptions } from "../config/task-options.js";
import { columnIndex, quoted } from "../sheets/sheet.js";

const PLACEHOLDER = /\{\{(?!\s*(?:secret|totp):)\s*([^{}]*[^{}\s])\s*\}\}/g;

const OUTPUT = /\{\{\s*output\.([\p{L}\p{N}_ .-]+?)\s*\}\}/gu;

type Texts = Pick<TaskOptions, "instruction" | "startUrl">;

export interface Binding {
  /** With each placeholder under the name of its input. */
  texts: Texts;
  /** The same for the paths of each row's own files. */
  paths: string[];
  /** The same for each further stage. */
  later: Texts[];
  /** The column for each input, as the placeholder spells it. */
  columns: Map<string, string>;
}

/**
 * Finds the placeholders that a row must fill. A column may be called "Amount (€)", which no input can be, so such a
 * placeholder is given a plainer name.
 */
export function bindPlaceholders(
  { inputs = {}, ...first }: Texts & Pick<TaskOptions, "inputs">,
  rowFiles: string[] = [],
  stages: Texts[] = [],
): Binding {
  const columns = new Map<string, string>();
  const isGiven = (name: string) => Object.hasOwn(inputs, name);
  const rename = (text: string, isLater = false) =>
    text.replace(PLACEHOLDER, (whole, column: string) => {
      if (isGiven(column) || (isLater && outputFieldsIn({ instruction: whole }).length > 0)) return whole;
      let name = column.replace(/[^\p{L}\p{N}_ .-]|^[ .-]/gu, "_");
      while (isGiven(name) || foldName(columns.get(name) ?? column) !== foldName(column)) name += "_";
      columns.set(name, column);
      return `{{${name}}}`;
    });
  const renamed = ({ instruction, startUrl }: Texts, isLater = false) => ({
    instruction: rename(instruction, isLater),
    ...(startUrl !== undefined && { startUrl: rename(startUrl, isLater) }),
  });
  const [texts, paths] = [renamed(first), rowFiles.map((path) => rename(path))];
  return { texts, paths, later: stages.map((stage) => renamed(stage, true)), columns };
}

/** The fields of earlier stages' outputs that a later stage names. In a first stage, `{{output.X}}` is a column. */
export const outputFieldsIn = ({ instruction, startUrl = "" }: Texts): string[] => [
  ...new Set([...`${instruction} ${startUrl}`.matchAll(OUTPUT)].map(([, field = ""]) => field)),
];

export const isRowFile = (file: FileInput): file is string => typeof file === "string" && /\{\{[^{}]+\}\}/.test(file);

const BROKEN = /\{\{[^{}\n]{0,80}(?:\}(?!\})|(?=\{\{|$))|(?<!\{)\{[\p{L}\p{N}_ .-]+\}\}/mu;

/** A placeholder that lacks a brace would reach the model as it is, with no value. @throws UsageError */
export function checkBraces({ instruction, startUrl = "" }: Texts, names: string[] = []): void {
  for (const [what, text] of Object.entries({ instruction, "start page": startUrl })) {
    const rest = text.replace(/\{\{[^{}]*\}\}/g, " ");
    const single = [...rest.matchAll(/\{([^{}]+)\}/g)].find(([, name = ""]) => columnIndex(names, name) >= 0);
    const [broken] = BROKEN.exec(rest) ?? single ?? [];
    if (broken !== undefined)
      throw new UsageError(`The ${what} has ${quoted(broken)}, where a brace is missing. Write it as {{Name}}.`);
  }
}

/** An address that begins with a placeholder is checked with each row. @throws UsageError */
export function checkStartPage(startUrl: string | undefined): void {
  if (startUrl === undefined || startUrl.startsWith("{{")) return;
  if (!webUrl.safeParse(startUrl.replace(/\{\{[^{}]*\}\}/g, "1")).success)
    throw new UsageError(`The start page must be a whole http:// or https:// address, and not ${quoted(startUrl)}.`);
}
