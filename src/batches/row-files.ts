// The files that only one row gets. Their paths have placeholders, as `pdf/{{Invoice}}.pdf` does.
import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { ConflictError, UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { describeFiles, readGivenFiles, type GivenFile } from "../config/given-files.js";
import type { StoredFile } from "../loop/task.js";
import { quoted } from "../sheets/sheet.js";
import type { Artifacts } from "../store/store.js";
import { isSameJson } from "../system/json-file.js";
import type { RowPlan } from "./batch-plan.js";
import type { TaskTemplate } from "./task-template.js";

const isInside = (folder: string, path: string) => {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
};

/** A row that has succeeded or is under way needs no file, so its own may have been archived. */
const needsFiles = ({ need }: RowPlan) => need !== "succeeded" && need !== "under_way";

export class RowFiles {
  /** @param paths with each placeholder under the name of its input */
  constructor(
    private readonly paths: string[],
    private readonly template: TaskTemplate,
    private readonly artifacts: Artifacts,
  ) {}

  /**
   * Reads one row at a time, since all the files together may not fit in memory.
   * @param isKeyless nothing but a file's name may tell its row from another
   * @throws UsageError that names the first row at fault
   */
  async check(rows: RowPlan[], isKeyless: boolean): Promise<void> {
    for (const row of this.paths.length > 0 ? rows : []) {
      if (needsFiles(row)) await this.read(row);
      else if (isKeyless && row.files) await this.checkUnchanged(row, row.files);
    }
  }

  /** Puts the files in the store, and notes them in their rows. */
  async keep(rows: RowPlan[]): Promise<void> {
    for (const row of rows.filter(needsFiles)) {
      const files = await this.read(row);
      for (const { data } of files) await this.artifacts.put(data);
      row.files = files.length > 0 ? describeFiles(files, this.artifacts) : undefined;
    }
  }

  private async checkUnchanged(row: RowPlan, before: StoredFile[]): Promise<void> {
    const files = await ignoreErrors(this.read(row));
    if (!files || isSameJson(describeFiles(files, this.artifacts), before)) return;
    throw new ConflictError(
      `Row ${row.number} (${quoted(row.key)}) has run with another file of that name. If this one is further work, give it a name of its own. If not, take the row out of the sheet.`,
    );
  }

  private async read({ number, inputs }: RowPlan): Promise<GivenFile[]> {
    const shared = this.template.files.map(({ name }) => ({ name, data: "" }));
    try {
      const { inputs: given = {} } = this.template.options;
      const paths = await Promise.all(this.paths.map((path) => confined(filled(path, given), inputs)));
      return (await readGivenFiles([...shared, ...paths])).slice(shared.length);
    } catch (error) {
      throw error instanceof UsageError ? new UsageError(`Row ${number}: ${error.message}`) : error;
    }
  }
}

function filled(path: string, inputs: Record<string, string>): string {
  return path.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (whole, name: string) => {
    if (inputs[name] === "") throw new UsageError(`${quoted(name)} is empty, so it names no file.`);
    return Object.hasOwn(inputs, name) ? String(inputs[name]) : whole;
  });
}

/** A cell is anybody's text. It chooses a file only within the folder that the path names before its first column. */
async function confined(path: string, inputs: Record<string, string>): Promise<string> {
  const whole = filled(path, inputs);
  const folder = dirname(`${path.split("{{")[0]}-`);
  const [realFolder, real] = await Promise.all([folder, whole].map((each) => ignoreErrors(realpath(each))));
  if (isInside(resolve(folder), resolve(whole)) && (!realFolder || !real || isInside(realFolder, real))) return whole;
  throw new UsageError(`${quoted(whole)} leads out of the folder ${quoted(folder)}.`);
}
