// The files that only one row gets. Their paths have placeholders, as `pdf/{{Invoice}}.pdf` does.
import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { ConflictError, UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { describeFiles, readGivenFiles, type FileInput, type GivenFile } from "../config/given-files.js";
import type { StoredFile } from "../loop/task.js";
import { quoted } from "../sheets/sheet.js";
import type { Artifacts } from "../store/store.js";
import { folded } from "../store/task-files.js";
import { isSameJson } from "../system/json-file.js";
import type { RowPlan } from "./batch-plan.js";
import type { BatchSetup } from "./batch-setup.js";
import { placeOf } from "./row-tasks.js";

/** Where the files of a sheet's rows are. */
export interface FileSource {
  /** The folder in which paths begin. Without it, no path is read from a disk. */
  folder?: string;
  /** A path that names no folder chooses among these. `what` says which they are, after "the files". */
  pool?: { files: { name: string; read(): Promise<Uint8Array> }[]; what: string };
}

export const isInside = (folder: string, path: string): boolean => {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
};

export const namesFolder = (path: string): boolean => /[/\\]/.test(path.replace(/\{\{[^{}]*\}\}/g, ""));

export class RowFiles {
  /** @param paths with each placeholder under the name of its input */
  constructor(
    private readonly paths: string[],
    private readonly source: FileSource,
    private readonly setup: BatchSetup,
    private readonly artifacts: Artifacts,
  ) {}

  /**
   * Reads one row at a time, since all the files together may not fit in memory.
   * @throws UsageError that names the first row at fault
   */
  async check(rows: RowPlan[]): Promise<void> {
    for (const row of this.paths.length > 0 ? rows : []) {
      if (this.needsFiles(row)) await this.read(row);
      // With no key, nothing but a file's content may tell its row from another.
      else if (this.setup.keyColumn === undefined && row.files) await this.checkUnchanged(row, row.files);
    }
  }

  /** Puts the files in the store, and notes them in their rows. */
  async keep(rows: RowPlan[]): Promise<void> {
    for (const row of rows.filter((each) => this.needsFiles(each))) {
      const files = await this.read(row);
      for (const { data } of files) await this.artifacts.put(data, { cached: false });
      row.files = files.length > 0 ? describeFiles(files, this.artifacts) : undefined;
    }
  }

  /** A row keeps the files that it has begun with, so its own may have been archived. */
  private needsFiles({ need, id }: RowPlan): boolean {
    if (placeOf(this.setup.name, id).stage > 0) return false;
    return this.setup.source ? need === "new" || need === "retry" : need !== "succeeded" && need !== "under_way";
  }

  private async checkUnchanged(row: RowPlan, before: StoredFile[]): Promise<void> {
    const files = await ignoreErrors(this.read(row));
    if (!files || isSameJson(describeFiles(files, this.artifacts), before)) return;
    throw new ConflictError(
      `Row ${row.number} (${quoted(row.key)}) has run with another file of that name. If this one is further work, give it a name of its own. If not, take the row out of the sheet.`,
    );
  }

  private async read({ number, inputs }: RowPlan): Promise<GivenFile[]> {
    const { files, options } = this.setup.template;
    const shared = files.map(({ name }) => ({ name, data: "" }));
    try {
      const own = await Promise.all(this.paths.map((path) => this.fileAt(filled(path, options.inputs ?? {}), inputs)));
      return (await readGivenFiles([...shared, ...own])).slice(shared.length);
    } catch (error) {
      throw error instanceof UsageError ? new UsageError(`Row ${number}: ${error.message}`) : error;
    }
  }

  private async fileAt(path: string, inputs: Record<string, string>): Promise<FileInput> {
    const { folder, pool } = this.source;
    if (folder !== undefined && (!pool || namesFolder(path))) return confined(path, inputs, folder);
    const name = filled(path, inputs);
    const file = pool?.files.find((each) => folded(each.name) === folded(name));
    if (!file) throw new UsageError(`There is no file ${quoted(name)} among those ${pool?.what ?? "that were given"}.`);
    return { name: file.name, data: await file.read() };
  }
}

function filled(path: string, inputs: Record<string, string>): string {
  return path.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (whole, name: string) => {
    if (inputs[name] === "") throw new UsageError(`${quoted(name)} is empty, so it names no file.`);
    return Object.hasOwn(inputs, name) ? String(inputs[name]) : whole;
  });
}

/** A cell is anybody's text. It chooses a file only within the folder that the path names before its first column. */
async function confined(path: string, inputs: Record<string, string>, base: string): Promise<string> {
  const [whole, folder] = [filled(path, inputs), dirname(`${path.split("{{")[0]}-`)];
  const [fullFolder, full] = [resolve(base, folder), resolve(base, whole)];
  const [realFolder, real] = await Promise.all([fullFolder, full].map((each) => ignoreErrors(realpath(each))));
  if (isInside(fullFolder, full) && (!realFolder || !real || isInside(realFolder, real)))
    return base === "." ? whole : full;
  throw new UsageError(`${quoted(whole)} leads out of the folder ${quoted(folder)}.`);
}
