import { posix } from "node:path";
import type { Backend } from "./backend.js";

/** For `Session`, which keeps nothing beyond its process. */
export class MemoryBackend implements Backend {
  readonly location = "memory";
  private readonly objects = new Map<string, Buffer>();

  async get(key: string): Promise<Buffer | undefined> {
    return this.objects.get(key);
  }

  async put(key: string, bytes: Buffer): Promise<void> {
    this.objects.set(key, bytes);
  }

  async create(key: string, bytes: Buffer): Promise<boolean> {
    if (this.objects.has(key)) return false;
    this.objects.set(key, bytes);
    return true;
  }

  async list(folder: string): Promise<string[]> {
    return [...this.objects.keys()].filter((key) => posix.dirname(key) === folder);
  }

  async delete(key: string): Promise<void> {
    this.objects.delete(key);
  }
}
