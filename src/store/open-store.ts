import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { UsageError } from "../base/errors.js";
import { createFile, readIfPresent } from "../system/files.js";
import type { Backend } from "./backend.js";
import { Cipher, WrongKeyError } from "./cipher.js";
import { DiskBackend } from "./disk-backend.js";
import { Store } from "./store.js";

const STORE_FORMAT = 1;
const MARKER = "format";

export function homeOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.PERDURE_HOME || join(homedir(), ".perdure"));
}

const opened = new Set<string>();

/** The real paths of the homes that this process may have a key in. */
export function homesInUse(): string[] {
  return [homeOf(process.env), ...opened].filter((home) => existsSync(home)).map((home) => realpathSync(home));
}

/** Opens the store that `env` names, and proves at once that our key and format are the ones it was written with. */
export async function openStore(env: NodeJS.ProcessEnv): Promise<Store> {
  opened.add(homeOf(env));
  const backend = await openBackend(env);
  const { cipher, source } = await loadKey(env, backend);
  const store = new Store(backend, cipher);
  try {
    const { format } =
      (await store.read<{ format: number }>(MARKER)) ?? (await store.writeOnce(MARKER, { format: STORE_FORMAT }));
    if (format !== STORE_FORMAT) {
      throw new UsageError(`The store at ${backend.location} has format ${format}, which needs a newer Perdure.`);
    }
  } catch (error) {
    if (!(error instanceof WrongKeyError)) throw error;
    throw new UsageError(`${source} is not the key that the store at ${backend.location} is encrypted with.`);
  }
  return store;
}

async function openBackend(env: NodeJS.ProcessEnv): Promise<Backend> {
  const location = env.PERDURE_STORE || join(homeOf(env), "store");
  if (location.startsWith("s3://")) return new (await import("./s3-backend.js")).S3Backend(location, env);
  if (/^\w+:\/\//.test(location)) {
    throw new UsageError(`PERDURE_STORE is "${location}", but must be a folder or s3://BUCKET/PREFIX.`);
  }
  return new DiskBackend(resolve(location));
}

async function loadKey(env: NodeJS.ProcessEnv, backend: Backend): Promise<{ cipher: Cipher; source: string }> {
  const using = (secret: string, source: string) => ({ cipher: new Cipher(secret, source), source });
  if (env.PERDURE_ENCRYPTION_KEY) return using(env.PERDURE_ENCRYPTION_KEY, "PERDURE_ENCRYPTION_KEY");
  const file = join(homeOf(env), "encryption.key");
  // A store that is in use has its key somewhere. Making a new key would only hide that it is missing.
  if (!(await backend.get(MARKER))) await createFile(file, `${Cipher.newSecret()}\n`);
  const secret = await readIfPresent(file);
  if (secret) return using(secret.toString(), `The key in ${file}`);
  throw new UsageError(
    `The store at ${backend.location} is encrypted, and its key is missing. ` +
      `Set PERDURE_ENCRYPTION_KEY, or put the key back in ${file}.`,
  );
}
