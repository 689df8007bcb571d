import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type * as Jsonc from "jsonc-parser";
import type * as Lockfile from "proper-lockfile";
import type { z } from "zod";
import { hasCode, messageOf, UsageError } from "../base/errors.js";
import { decodeText } from "../system/decode-text.js";

const MAX_MEGABYTES = 10;
/** A killed process's lock is taken over after `stale` ms. */
const LOCK = { realpath: false, stale: 5000 };
const LOCK_WAIT_MS = 15_000;
const LOCK_POLL_MS = 25;

const load = createRequire(import.meta.url);
const jsonc = () => load("jsonc-parser") as typeof Jsonc;
const lockfile = () => load("proper-lockfile") as typeof Lockfile;

/** Undefined if the file does not exist. @throws UsageError */
export function readTextFile(path: string, what: string): string | undefined {
  try {
    const found = statSync(path);
    if (!found.isFile()) throw new Error("it is not an ordinary file");
    if (found.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
    return decodeText(readFileSync(path));
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw new UsageError(`${what} cannot be read: ${messageOf(error)}.`);
  }
}

/** @throws UsageError that names the line and the field of the first fault */
export function parseChecked<Schema extends z.ZodType>(text: string, schema: Schema, what: string): z.output<Schema> {
  const fault = (offset: number | undefined, problem: string) => {
    const lines = text.slice(0, offset).split("\n");
    const place = offset === undefined ? "" : `, at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
    return new UsageError(`${what} is not valid${place}: ${problem}.`);
  };
  const tree = (errors: Jsonc.ParseError[]) => {
    try {
      return jsonc().parseTree(text, errors, { disallowComments: true });
    } catch {
      // The JSON nests too deeply, so the error has no position.
      return undefined;
    }
  };
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    const errors: Jsonc.ParseError[] = [];
    tree(errors);
    throw fault(errors[0]?.offset, "that is not JSON");
  }
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const { path = [], message } = error.issues[0] ?? {};
  const root = tree([]);
  const at = (steps: PropertyKey[]) => root && jsonc().findNodeAtLocation(root, steps as Jsonc.JSONPath)?.offset;
  throw fault(at(path) ?? at(path.slice(0, -1)), `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`);
}

/** A JSON file that people edit and several processes update. A malformed file is never overwritten. */
export class KnowledgeFile<Schema extends z.ZodType> {
  readonly path: string;
  private readonly what: string;

  constructor(
    path: string,
    private readonly schema: Schema,
    kind: string,
  ) {
    this.path = resolve(path);
    this.what = `The ${kind} ${this.path}`;
  }

  /** Undefined if the file is missing or empty. @throws UsageError */
  read(): z.output<Schema> | undefined {
    const text = readTextFile(this.path, this.what);
    return text?.trim() ? parseChecked(text, this.schema, this.what) : undefined;
  }

  async update(change: (now: z.output<Schema> | undefined) => z.output<Schema>): Promise<void> {
    const retries = { retries: LOCK_WAIT_MS / LOCK_POLL_MS, factor: 1, minTimeout: LOCK_POLL_MS };
    const release = await lockfile().lock(this.target(), { ...LOCK, retries });
    try {
      this.write(change(this.read()));
    } finally {
      await release();
    }
  }

  updateSync(change: (now: z.output<Schema> | undefined) => z.output<Schema>): void {
    const release = this.lockSync();
    try {
      this.write(change(this.read()));
    } finally {
      release();
    }
  }

  private lockSync(): () => void {
    for (const deadline = Date.now() + LOCK_WAIT_MS; ;) {
      try {
        return lockfile().lockSync(this.target(), LOCK);
      } catch (error) {
        if (!hasCode(error, "ELOCKED") || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_POLL_MS);
      }
    }
  }

  /** Resolves a symlink, so that a write does not replace it. */
  private target(): string {
    mkdirSync(dirname(this.path), { recursive: true });
    return existsSync(this.path) ? realpathSync(this.path) : this.path;
  }

  private write(value: unknown): void {
    const target = this.target();
    const draft = `${target}.${randomUUID()}`;
    const mode = statSync(target, { throwIfNoEntry: false })?.mode;
    try {
      writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode, flush: true });
      renameSync(draft, target);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}
