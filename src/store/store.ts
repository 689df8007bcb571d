import { LRUCache } from "lru-cache";
import type { Ref } from "../loop/journal/identity.js";
import { StoreError, type Backend } from "./backend.js";
import { Cipher } from "./cipher.js";
import { MemoryBackend } from "./memory-backend.js";

const CACHE_BYTES = 16 * 1024 * 1024;

/** Encrypted JSON records under names, and each task's artifacts. */
export class Store {
  private readonly cache = new LRUCache<string, Buffer>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (bytes) => bytes.length + 256,
  });

  constructor(
    readonly backend: Backend,
    readonly cipher: Cipher,
  ) {}

  static inMemory(): Store {
    return new Store(new MemoryBackend(), new Cipher(Cipher.newSecret()));
  }

  async read<T>(key: string): Promise<T | undefined> {
    const sealed = await this.backend.get(key);
    return sealed && (JSON.parse(this.cipher.open(sealed, key).toString()) as T);
  }

  write(key: string, value: unknown): Promise<void> {
    return this.backend.put(key, this.cipher.seal(toBytes(value), key));
  }

  /** Writes `value` unless `key` has one, and returns whichever it has now. */
  async writeOnce<T>(key: string, value: T): Promise<T> {
    if (await this.backend.create(key, this.cipher.seal(toBytes(value), key))) return value;
    const existing = await this.read<T>(key);
    if (existing === undefined) throw new StoreError(`The stored ${key} exists but cannot be read yet.`, true);
    return existing;
  }

  artifacts(taskId: string): Artifacts {
    return new Artifacts(this, `artifacts/${this.cipher.digest(taskId)}`, this.cache);
  }
}

interface Caching {
  /** False for bulk that is seldom read twice, and would only push the rest out of memory. */
  cached?: boolean;
}

/** One task's screenshots, snapshots, checkpoints and transcript. They are addressed by content and never change. */
export class Artifacts {
  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly cache: LRUCache<string, Buffer>,
  ) {}

  digest(content: Uint8Array | string): string {
    return this.store.cipher.digest(content);
  }

  async put(bytes: Buffer, { cached = true }: Caching = {}): Promise<Ref> {
    const ref = this.digest(bytes);
    const key = `${this.folder}/${ref}`;
    if (!this.cache.has(key)) await this.store.backend.put(key, this.store.cipher.seal(bytes, key));
    if (cached) this.cache.set(key, unshared(bytes));
    return ref;
  }

  async get(ref: Ref, { cached = true }: Caching = {}): Promise<Buffer> {
    const key = `${this.folder}/${ref}`;
    const known = this.cache.get(key);
    if (known) return known;
    const { backend, cipher } = this.store;
    const sealed = await backend.get(key);
    if (!sealed) throw new StoreError(`The artifact ${key} is missing from the store at ${backend.location}.`, false);
    const bytes = cipher.open(sealed, key);
    if (cached) this.cache.set(key, unshared(bytes));
    return bytes;
  }

  putJson(value: unknown, caching?: Caching): Promise<Ref> {
    return this.put(toBytes(value), caching);
  }

  async getJson<T>(ref: Ref, caching?: Caching): Promise<T> {
    return JSON.parse((await this.get(ref, caching)).toString()) as T;
  }

  /** A note has a name, and can change. It is deleted with the artifacts. */
  writeNote(name: string, value: unknown): Promise<void> {
    return this.store.write(this.keyOfNote(name), value);
  }

  readNote<T>(name: string): Promise<T | undefined> {
    return this.store.read(this.keyOfNote(name));
  }

  deleteNote(name: string): Promise<void> {
    return this.store.backend.delete(this.keyOfNote(name));
  }

  /** Returns how many artifacts there were. */
  async deleteAll(): Promise<number> {
    const keys = await this.store.backend.list(this.folder);
    await inBatches(keys, (key) => this.store.backend.delete(key));
    for (const key of keys) this.cache.delete(key);
    return keys.length;
  }

  private keyOfNote(name: string): string {
    return `${this.folder}/note-${this.digest(name)}`;
  }
}

/** Maps over `items` a few at a time, so that a long list exhausts neither file handles nor sockets. */
export async function inBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += 32) {
    results.push(...(await Promise.all(items.slice(start, start + 32).map(work))));
  }
  return results;
}

/** A small buffer is a slice of one of Node's slabs, and to keep it would keep the whole slab. */
function unshared(bytes: Buffer): Buffer {
  return bytes.length === bytes.buffer.byteLength ? bytes : Buffer.from(new Uint8Array(bytes).buffer);
}

function toBytes(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}
