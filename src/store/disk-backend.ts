import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, messageOf } from "../base/errors.js";
import { createFile, readIfPresent, replaceFile } from "../system/files.js";
import { StoreError, type Backend } from "./backend.js";

export class DiskBackend implements Backend {
  constructor(readonly location: string) {}

  get(key: string): Promise<Buffer | undefined> {
    return this.attempt("read", key, readIfPresent);
  }

  put(key: string, bytes: Buffer): Promise<void> {
    return this.attempt("write", key, (file) => replaceFile(file, bytes));
  }

  create(key: string, bytes: Buffer): Promise<boolean> {
    return this.attempt("write", key, (file) => createFile(file, bytes));
  }

  list(folder: string): Promise<string[]> {
    return this.attempt("list", folder, async (path) => {
      try {
        return (await readdir(path)).filter((name) => !name.startsWith(".")).map((name) => `${folder}/${name}`);
      } catch (error) {
        if (hasCode(error, "ENOENT")) return [];
        throw error;
      }
    });
  }

  delete(key: string): Promise<void> {
    return this.attempt("delete", key, (file) => rm(file, { force: true }));
  }

  private async attempt<T>(verb: string, key: string, operation: (path: string) => Promise<T>): Promise<T> {
    try {
      return await operation(join(this.location, key));
    } catch (error) {
      // The message leaves out the key, so that a full disk is reported as one problem and not as a new one at each try.
      const [what, cause] = hasCode(error, "ENOSPC", "EDQUOT")
        ? [verb, "the disk is full"]
        : [`${verb} ${key}`, messageOf(error)];
      throw new StoreError(`Cannot ${what} in the store at ${this.location}: ${cause}`, true, { cause: error });
    }
  }
}
