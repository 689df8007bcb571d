// The files of a request, and the paths that it may name.
import { resolve } from "node:path";
import { z } from "zod";
import { bindingOf, type BatchSetup } from "../../src/batches/batch-setup.js";
import { isRowFile } from "../../src/batches/placeholders.js";
import { isInside, namesFolder } from "../../src/batches/row-files.js";
import type { FileInput } from "../../src/config/given-files.js";
import { Refusal } from "../refusal.js";
import type { Upload } from "./route.js";

export const rowFiles = z
  .array(z.string().max(1000).refine(isRowFile, "must name a column, as {{Invoice}}.pdf does"))
  .max(20)
  .optional()
  .describe("The names of each row's own files, such as {{Invoice}}.pdf.");

/** Undefined if the request changes neither the files that all rows share nor each row's own. */
export async function filesFor(
  shared: Upload[],
  own: string[] | undefined,
  kept?: { shared: () => Promise<FileInput[]>; own?: string[] },
): Promise<FileInput[] | undefined> {
  if (shared.length === 0 && own === undefined) return undefined;
  return [...(shared.length > 0 ? shared : ((await kept?.shared()) ?? [])), ...(own ?? kept?.own ?? [])];
}

/** The paths that a worker would read for a batch. */
function pathsOf(setup: BatchSetup | undefined): string[] {
  const { folder = "", from, find } = setup?.source ?? {};
  if (!setup?.source) return [];
  const { inputs = {} } = setup.template.options;
  const filled = (path: string) =>
    path.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (whole, name: string) => inputs[name] ?? whole);
  const own = bindingOf(setup)
    .paths.map(filled)
    .filter((path) => !find || namesFolder(path));
  // A row's cells choose a file only within the folder that stands before them.
  return [...(from === undefined ? [] : [filled(from)]), ...own.map((path) => `${path.split("{{")[0]}-`)].map((path) =>
    resolve(folder, path),
  );
}

/** Whoever can reach the console must not choose among all the files of a worker's machine. @param before paths that it had already stay */
export function checkPaths(setup: BatchSetup | undefined, folder: string | undefined, before?: BatchSetup): void {
  const known = pathsOf(before);
  if (pathsOf(setup).every((path) => known.includes(path) || (folder !== undefined && isInside(folder, path)))) return;
  throw new Refusal(
    400,
    folder === undefined
      ? "The console may name no file on a worker's machine. To allow one folder, start it with: perdure serve --files FOLDER"
      : "A path must lead to a file in the console's folder for files.",
    { field: "from" },
  );
}
