import { createHash } from "node:crypto";
import { extname } from "node:path";
import { ignoreErrors } from "../base/ignore-errors.js";
import { sizeOf } from "../base/text.js";
import type { Ref } from "../loop/journal/identity.js";
import type { CopiedTable, StoredFile } from "../loop/task.js";
import { StoreError } from "./backend.js";
import type { Artifacts } from "./store.js";

const MAX_DOWNLOADS = 1000;
const MAX_DOWNLOADED_BYTES = 2 * 2 ** 30;
const MAX_NAME_BYTES = 200;

/** The files that a task was given, and those that it has downloaded. It can upload and read no others. */
export class TaskFiles {
  private given: StoredFile[] = [];
  private downloaded: StoredFile[] = [];
  private lastKept: Promise<unknown> = Promise.resolve();

  constructor(readonly artifacts: Artifacts) {}

  get all(): StoredFile[] {
    return [...this.given, ...this.downloaded];
  }

  /** @param downloads what `save` returned in the task's last browser */
  async open(given: StoredFile[] = [], downloads?: Ref): Promise<void> {
    this.given = given;
    if (downloads) this.downloaded = await this.artifacts.getJson(downloads);
  }

  async save(): Promise<Ref | undefined> {
    return this.downloaded.length > 0 ? this.artifacts.putJson(this.downloaded) : undefined;
  }

  find(name: string): StoredFile | undefined {
    return this.all.find((file) => folded(file.name) === folded(name));
  }

  content(file: StoredFile): Promise<Buffer> {
    return this.artifacts.get(file.content);
  }

  /** Stores a download, and returns a note for the model. Downloads are stored in turn, so that no two take one name. */
  keep(suggestedName: string, content: Buffer, charset?: string): Promise<string> {
    const kept = this.lastKept.then(() => this.keepAlone(safeName(suggestedName), content, charset));
    this.lastKept = ignoreErrors(kept);
    return kept;
  }

  whyNotTable(name: string): string | undefined {
    const taken = this.find(name);
    if (taken && !taken.table) return `The task has another file named ${JSON.stringify(name)}. Give another name.`;
    return !taken && this.downloaded.length >= MAX_DOWNLOADS ? `A task may make ${MAX_DOWNLOADS} files.` : undefined;
  }

  async keepTable(name: string, content: Buffer, table: CopiedTable): Promise<void> {
    await this.artifacts.put(content, { cached: false });
    const others = this.downloaded.filter((file) => folded(file.name) !== folded(name));
    this.downloaded = [...others, { ...describeFile(name, content, this.artifacts), table }];
  }

  private async keepAlone(wanted: string, content: Buffer, charset: string | undefined): Promise<string> {
    const ref = this.artifacts.digest(content);
    let name = wanted;
    for (let copy = 2, taken = this.find(name); taken; taken = this.find((name = numbered(wanted, copy++)))) {
      if (taken.content === ref && this.downloaded.includes(taken))
        return `The file ${JSON.stringify(name)} was downloaded before.`;
    }
    const lost = (why: string) => `The file ${JSON.stringify(name)} was not kept: ${why}`;
    const total = this.downloaded.reduce((sum, file) => sum + file.bytes, content.length);
    if (this.downloaded.length >= MAX_DOWNLOADS || total > MAX_DOWNLOADED_BYTES) {
      return lost(`a task may download ${MAX_DOWNLOADS} files, and ${sizeOf(MAX_DOWNLOADED_BYTES)} in all.`);
    }
    try {
      await this.artifacts.put(content);
    } catch (error) {
      if (error instanceof StoreError) return lost("the store failed. Download it again.");
      throw error;
    }
    this.downloaded.push({ ...describeFile(name, content, this.artifacts), charset });
    return `Downloaded ${JSON.stringify(name)} (${sizeOf(content.length)}). It is saved with the task's result.`;
  }
}

export function describeFile(name: string, content: Buffer, artifacts: Artifacts): StoredFile {
  const sha256 = createHash("sha256").update(content).digest("hex");
  return { name, bytes: content.length, sha256, content: artifacts.digest(content) };
}

/** A name in the form that is compared. macOS, Windows and models do not tell other spellings apart. */
export function folded(name: string): string {
  return name.normalize().toLowerCase();
}

/** A name that any file system takes, and that is neither a path, a hidden file nor a command's flag. */
export function safeName(given: string): string {
  const name = given
    .normalize()
    .replace(/[\p{C}/\\:*?"<>|]/gu, "_")
    .replace(/^[\s.-]+|[\s.]+$/g, "");
  const extension = extname(name).length <= 12 ? extname(name) : "";
  const stem = [...name.slice(0, name.length - extension.length)].slice(0, MAX_NAME_BYTES);
  while (Buffer.byteLength(stem.join("") + extension) > MAX_NAME_BYTES) stem.pop();
  return (stem.join("") || "file") + extension;
}

function numbered(name: string, copy: number): string {
  const extension = extname(name);
  return `${name.slice(0, name.length - extension.length)} (${copy})${extension}`;
}
