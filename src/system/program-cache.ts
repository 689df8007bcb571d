import { execFile } from "node:child_process";
import { constants, createWriteStream } from "node:fs";
import { access, copyFile, mkdir, mkdtemp, rename, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { promisify } from "node:util";
import { hasCode, messageOf, UsageError } from "../base/errors.js";

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

/** A program that Perdure runs but does not ship. */
export interface Program {
  name: string;
  /** The environment variable that overrides the search. */
  variable: string;
  /** Names to look for on PATH, then absolute paths. */
  candidates: string[];
  /** In order of preference. */
  sources: ProgramSource[];
  advice: string;
}

export interface ProgramSource {
  description: string;
  /** `executable` is a path inside `folder`, which is in the cache. */
  folder: string;
  executable: string;
  /** Fills `folder`, which does not exist yet. `scratch` does, and is deleted afterwards. */
  install(folder: string, scratch: string): Promise<void>;
}

/** The cache is shared by all homes, since a program is large and holds no data. */
export function cacheOf(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "perdure");
}

export async function findExecutable(names: string[], env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folders = (env.PATH ?? "").split(delimiter).filter(Boolean);
  for (const path of names.flatMap((name) => (name.includes("/") ? name : folders.map((each) => join(each, name))))) {
    if (await isExecutable(path)) return path;
  }
  return undefined;
}

export async function findProgram(program: Program, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const given = env[program.variable];
  if (!given) {
    const cached = program.sources.map((source) => join(cacheOf(env), source.folder, source.executable));
    return findExecutable([...program.candidates, ...cached], env);
  }
  const path = await findExecutable([given], env);
  if (!path) throw new UsageError(`${program.variable} is "${given}", which is not an executable file.`);
  return path;
}

export async function ensureProgram(
  program: Program,
  env: NodeJS.ProcessEnv,
  log: (line: string) => void = console.error,
): Promise<string> {
  const found = await findProgram(program, env);
  if (found) return found;
  const failures: string[] = [];
  for (const source of program.sources) {
    log(`Fetching ${program.name}: ${source.description}`);
    try {
      return await install(source, join(cacheOf(env), source.folder));
    } catch (error) {
      failures.push(`\n  ${source.description}: ${messageOf(error)}`);
    }
  }
  throw new UsageError(
    `${program.name} is not installed, and could not be fetched.${failures.join("")}\n` +
      `${program.advice}, or set ${program.variable} to its path.`,
  );
}

/** Renames the folder into place, so that neither a crash nor a second process leaves a partial install. */
async function install(source: ProgramSource, folder: string): Promise<string> {
  await mkdir(dirname(folder), { recursive: true });
  const scratch = await mkdtemp(`${folder}.partial-`);
  const draft = join(scratch, "program");
  try {
    await source.install(draft, scratch);
    if (!(await isExecutable(join(draft, source.executable)))) throw new Error(`it has no ${source.executable}`);
    await rename(draft, folder);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return join(folder, source.executable);
}

export async function condaInstall(
  micromamba: string | undefined,
  name: string,
  prefix: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  if (!micromamba) throw new Error("there is no micromamba");
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", name];
  await promisify(execFile)(micromamba, args, { env, timeout: DOWNLOAD_TIMEOUT_MS });
}

export function condaSource(
  micromamba: string,
  name: string,
  cached: Pick<ProgramSource, "folder" | "executable">,
  env: NodeJS.ProcessEnv,
): ProgramSource {
  return {
    ...cached,
    description: `conda-forge's ${name}`,
    async install(folder, scratch) {
      const prefix = join(scratch, "conda");
      await condaInstall(micromamba, name, prefix, env);
      await mkdir(folder);
      await copyFile(join(prefix, "bin", cached.executable), join(folder, cached.executable));
    },
  };
}

export async function download(url: string, file: string): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`cannot reach ${url}: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
  await pipeline(Readable.fromWeb(response.body as ReadableStream), createWriteStream(file));
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
