import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../base/errors.js";
import { count } from "../base/text.js";
import { readMarkdown } from "./skills.js";

const ARGUMENT = /\$(?:([1-9])(?![\d]|[.,]\d)|@|ARGUMENTS\b)/g;

/** Instructions by name, with `$1` to `$9` for an argument, and `$@` or `$ARGUMENTS` for all of them. */
export class PromptTemplates {
  private readonly texts: Map<string, string>;

  /** @param source the texts by name, or a folder with NAME.md for each */
  constructor(source: string | Record<string, string> = {}) {
    this.texts = new Map(typeof source === "string" ? readFolder(resolve(source)) : Object.entries(source));
  }

  /** The arguments become inputs, so that nothing in them is taken for a placeholder. @throws UsageError */
  expand(name: string, args: readonly string[]): { instruction: string; inputs: Record<string, string> } {
    const text = this.texts.get(name);
    if (text === undefined)
      throw new UsageError(
        `There is no template "${name}". There are: ${[...this.texts.keys()].join(", ") || "none"}.`,
      );
    const instruction = text.replace(ARGUMENT, (_, number?: string) => {
      if (Number(number) > args.length)
        throw new UsageError(
          `The template "${name}" uses $${number}, and was given ${count(args.length, "argument")}.`,
        );
      return `{{${number ?? "arguments"}}}`;
    });
    return {
      instruction,
      inputs: { ...Object.fromEntries(args.map((value, index) => [index + 1, value])), arguments: args.join(" ") },
    };
  }
}

function readFolder(folder: string): [string, string][] {
  if (!existsSync(`${folder}/.`)) throw new UsageError(`There is no folder of templates at ${folder}.`);
  return readdirSync(folder)
    .filter((file) => /^[^.].*\.md$/i.test(file))
    .map((file) => [file.slice(0, -3), readMarkdown(join(folder, file), `The template ${join(folder, file)}`).body]);
}
