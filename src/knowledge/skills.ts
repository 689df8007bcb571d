import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import type * as Yaml from "yaml";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { clip, oneLine } from "../base/text.js";
import { checked } from "../system/checked.js";
import { defineTool, ToolError } from "../tools/caller-tools.js";
import type { Tool } from "../tools/tool.js";
import { readInside } from "../tools/workspace/read.js";
import { readTextFile } from "./knowledge-file.js";

const MAX_SKILLS = 100;
const MAX_TEXT = 40_000;
const MAX_DEPTH = 3;

/** Instructions for one kind of work, which the model reads only when it needs them. */
export interface Skill {
  name: string;
  description: string;
  text: string;
  folder: string;
  /** Not listed for the model. Only `skill()` invokes it. */
  hidden: boolean;
}

const headSchema = z.looseObject({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,63}$/u, "must be up to 64 letters, digits, spaces and hyphens"),
  description: z.string().trim().min(1).max(1024),
  "disable-model-invocation": z.boolean().default(false),
});

/** @param folders each has a SKILL.md, or subfolders that do. @throws UsageError */
export function loadSkills(folders: readonly string[]): Skill[] {
  const skills = folders.flatMap((given) => {
    const found = skillFolders(resolve(given), MAX_DEPTH);
    if (found.length === 0) throw new UsageError(`There is no SKILL.md in ${resolve(given)}.`);
    return found.map(readSkill);
  });
  if (skills.length > MAX_SKILLS) throw new UsageError(`An agent may have ${MAX_SKILLS} skills, not ${skills.length}.`);
  for (const skill of skills) {
    const duplicate = skills.find((other) => other !== skill && other.name === skill.name);
    if (duplicate)
      throw new UsageError(`${skill.folder} and ${duplicate.folder} are both the skill ${skill.name}. Rename one.`);
  }
  return skills;
}

function skillFolders(folder: string, depth: number): string[] {
  if (existsSync(join(folder, "SKILL.md"))) return [folder];
  if (depth === 0 || !existsSync(`${folder}/.`)) return [];
  const inner = readdirSync(folder).filter((name) => !/^(\.|node_modules$)/.test(name));
  return inner.sort().flatMap((name) => skillFolders(join(folder, name), depth - 1));
}

function readSkill(folder: string): Skill {
  const path = join(folder, "SKILL.md");
  const what = `The skill ${path}`;
  const { head, body } = readMarkdown(path, what);
  const fields = checked(headSchema, { name: basename(folder), ...head }, what);
  return {
    name: fields.name,
    description: oneLine(fields.description),
    text: body,
    folder,
    hidden: fields["disable-model-invocation"],
  };
}

/** `head` is the file's YAML front matter. @throws UsageError */
export function readMarkdown(path: string, what: string): { head: object; body: string } {
  const text = (readTextFile(path, what) ?? "").replace(/\r\n?/g, "\n");
  const [, yaml = "", rest = text] = /^\s*?---[ \t]*(\n[^]*?)??\n---[ \t]*(?:\n|$)([^]*)$/.exec(text) ?? [];
  const body = rest.trim();
  if (body === "" || body.length > MAX_TEXT)
    throw new UsageError(`${what} must have 1 to ${MAX_TEXT} characters of text.`);
  try {
    const head: unknown = (createRequire(import.meta.url)("yaml") as typeof Yaml).parse(yaml, { logLevel: "error" });
    return { head: typeof head === "object" ? { ...head } : {}, body };
  } catch (error) {
    throw new UsageError(
      `${what} is not valid: ${clip(messageOf(error).split("\n")[0] ?? "", 200).replace(/:$/, ".")}`,
    );
  }
}

export function skillsText(skills: readonly Skill[]): string {
  const lines = skills.filter(({ hidden }) => !hidden).map(({ name, description }) => `- ${name}: ${description}`);
  if (lines.length === 0) return "";
  return [
    "Skills\nThese are the operator's instructions for kinds of work. Before you begin such work, read its skill with use_skill.",
    ...lines,
  ].join("\n");
}

export function skillTools(all: readonly Skill[]): Tool[] {
  const skills = all.filter(({ hidden }) => !hidden);
  if (skills.length === 0) return [];
  const tool = defineTool({
    name: "use_skill",
    description: "Read a skill's instructions, or a file that they refer to.",
    schema: z.strictObject({
      name: z.enum(skills.map(({ name }) => name)),
      file: z.string().optional().describe("A path inside the skill's folder."),
    }),
    safeToRepeat: true,
    execute({ name, file }) {
      const skill = skills.find((each) => each.name === name);
      if (!skill) throw new ToolError("There is no such skill.");
      return file ? readInside(skill.folder, file) : skill.text;
    },
  });
  return [tool];
}
