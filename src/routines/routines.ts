import { messageOf, NotFoundError, UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { parseChecked } from "../knowledge/knowledge-file.js";
import type { Backend } from "../store/backend.js";
import { inBatches } from "../store/store.js";
import { decodeText } from "../system/decode-text.js";
import { routineSchema, type Routine, type RoutineStore } from "./routine-format.js";

export const ROUTINE_NAME = /^[a-z\d][\w.-]{0,99}$/i;

/** One routine in a list of routines. If the routine cannot be read, `problem` says why. */
export type RoutineSummary = { name: string } & (
  | (Pick<Routine, "instruction" | "revision" | "recordedAt"> & { steps: number; problem?: undefined })
  | { problem: string }
);

/** A store's routines. Each is a file of plain JSON, which people may read, edit and copy. */
export class Routines {
  /** @internal */
  constructor(private readonly backend: Backend) {}

  async list(): Promise<RoutineSummary[]> {
    const names = (await this.backend.list("routines")).flatMap((key) => /^routines\/(.+)\.json$/.exec(key)?.[1] ?? []);
    return inBatches(names.sort(), async (name) => {
      try {
        const { instruction, revision, recordedAt, steps } = await this.get(name);
        return { name, instruction, revision, recordedAt, steps: steps.length };
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        return { name, problem: error.message };
      }
    });
  }

  /** @throws UsageError if the routine is missing or malformed */
  async get(name: string): Promise<Routine> {
    return (await this.routineStore(name).read()) ?? Promise.reject(missing(name));
  }

  async delete(name: string): Promise<void> {
    if (!(await this.backend.get(keyOf(name)))) throw missing(name);
    await this.backend.delete(keyOf(name));
  }

  /** @internal */
  routineStore(name: string): RoutineStore {
    const { backend } = this;
    const key = keyOf(name);
    const what = `The routine ${backend.location}/${key}`;
    return {
      async read() {
        const bytes = await backend.get(key);
        return bytes && parseChecked(decoded(bytes, what), routineSchema, what);
      },
      write: (routine) => backend.put(key, Buffer.from(`${JSON.stringify(routine, null, 2)}\n`)),
    };
  }
}

function decoded(bytes: Buffer, what: string): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new UsageError(`${what} cannot be read: ${messageOf(error)}.`);
  }
}

/** Names are compared in lower case, as some file systems do. */
function keyOf(name: string): string {
  if (ROUTINE_NAME.test(name)) return `routines/${name.toLowerCase()}.json`;
  throw new UsageError(
    `${JSON.stringify(clip(String(name), 100))} is not a routine's name. Use up to 100 letters, digits, dots, hyphens and underscores.`,
  );
}

const missing = (name: string) => new NotFoundError(`There is no routine "${name}".`);
