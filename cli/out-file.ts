import { access, constants, realpath, stat } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import { hasCode, messageOf, UsageError } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { SHEET_FORMATS, type SheetFormat } from "../src/sheets/sheet.js";

export interface OutFile {
  path: string;
  format: SheetFormat;
}

/** @param input the batch's own file, which must not be written over */
export async function checkOutFile(given: string, input?: string): Promise<OutFile> {
  const extension = extname(given).slice(1).toLowerCase().replace("ndjson", "jsonl");
  const format = SHEET_FORMATS.find((each) => each === extension);
  if (!format) throw new UsageError(`--out needs a name that ends in one of: .${SHEET_FORMATS.join(", .")}.`);
  // Each write replaces the whole file, so a symbolic link must be followed first or it would be replaced itself.
  const path = (await ignoreErrors(realpath(given))) ?? resolve(given);
  const there = await ignoreErrors(stat(path));
  const source = input && (await ignoreErrors(stat(input)));
  if (there && !there.isFile()) throw new UsageError(`--out needs a file, and ${given} is not an ordinary one.`);
  if (there && source && there.ino === source.ino && there.dev === source.dev)
    throw new UsageError("--out names the batch's own file, which would be written over. Give another name.");
  await access(dirname(path), constants.W_OK).catch((error: unknown) => {
    const why = hasCode(error, "ENOENT") ? `there is no folder ${dirname(given)}.` : messageOf(error);
    throw new UsageError(`--out cannot be written: ${why}`);
  });
  return { path, format };
}
