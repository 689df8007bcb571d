import { createHash } from "node:crypto";
import { constants, realpathSync, statSync } from "node:fs";
import { open, readdir, readlink, realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { z } from "zod";
import { hasCode, messageOf, UsageError } from "../../base/errors.js";
import { sizeOf } from "../../base/text.js";
import { homesInUse } from "../../store/open-store.js";
import { checked } from "../../system/checked.js";
import { defineTool, ToolError } from "../caller-tools.js";
import { encodingArgument, textOfFile } from "../file-text.js";
import { offsetArgument, pageOf } from "../page-content.js";
import type { Tool } from "../tool.js";

const MAX_BYTES = 20 * 2 ** 20;

export interface WorkspaceOptions {
  /** The only folder that the tool can see. */
  cwd: string;
  /** @default "read" or "bash" */
  name?: string;
}

export const workspaceShape = { cwd: z.string().min(1), name: z.string().optional() };

export function workingFolder(cwd: string): string {
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(cwd);
  throw new UsageError(`There is no working folder ${resolve(cwd)}.`);
}

const isIn = (folder: string, path: string) => (path + sep).startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Perdure's homes are hidden from the tools, since a home holds its store's key. */
export const homesIn = (folder: string): string[] => homesInUse().filter((home) => isIn(folder, home));

export function readTool(options: WorkspaceOptions): Tool {
  const { cwd, name = "read" } = checked(z.strictObject(workspaceShape), options ?? {}, "The tool read");
  const folder = workingFolder(cwd);
  return defineTool({
    name,
    description: "Read a text file or a PDF in the working folder, or list a folder there. A long one comes in parts.",
    schema: z.strictObject({
      path: z.string().min(1).describe('Relative to the working folder, which is ".".'),
      offset: offsetArgument,
      encoding: encodingArgument,
    }),
    safeToRepeat: true,
    execute: async ({ path, offset, encoding }) => pageOf(await readInside(folder, path, encoding), offset),
  });
}

/** A file's text, or a folder's names. No path and no link leads out of `root`. */
export async function readInside(root: string, path: string, encoding?: string): Promise<string> {
  const top = await realpath(root);
  const homes = homesIn(top);
  const refuseOutside = (real: string) => {
    if (!isIn(top, real)) throw new ToolError("That is outside the folder.");
    if (homes.some((home) => isIn(home, real))) throw new ToolError("That is Perdure's own.");
  };
  try {
    refuseOutside(resolve(top, path));
    const real = await realpath(resolve(top, path));
    refuseOutside(real);
    const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      // A concurrent command could have swapped in a symlink.
      if (process.platform === "linux") refuseOutside(await readlink(`/proc/self/fd/${file.fd}`));
      const found = await file.stat();
      if (found.isDirectory()) {
        const entries = await readdir(real, { withFileTypes: true });
        return entries
          .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""))
          .sort()
          .join("\n");
      }
      if (!found.isFile() || found.size > MAX_BYTES)
        throw new ToolError(`Only ordinary files of up to ${sizeOf(MAX_BYTES)} can be read.`);
      const bytes = await file.readFile();
      const sha256 = createHash("sha256").update(bytes).digest("hex");
      return await textOfFile({ name: path, sha256 }, async () => bytes, encoding);
    } finally {
      await file.close();
    }
  } catch (error) {
    throw new ToolError(hasCode(error, "ENOENT", "ENOTDIR") ? "There is no such file." : messageOf(error));
  }
}
