import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import {
  condaSource,
  download,
  findExecutable,
  type Program,
  type ProgramSource,
} from "../../src/system/program-cache.js";

const VERSION = "1.7.0";
const DOWNLOADS = "https://temporal.download";

export async function temporalProgram(env: NodeJS.ProcessEnv): Promise<Program> {
  const micromamba = await findExecutable(["micromamba"], env);
  return {
    name: "The Temporal CLI",
    variable: "PERDURE_TEMPORAL_PATH",
    candidates: ["temporal", ...(env.HOME ? [join(env.HOME, ".temporalio/bin/temporal")] : [])],
    sources: [
      ...(micromamba ? [condaSource(micromamba, "temporalio-cli", CACHED, env)] : []),
      makers(env.PERDURE_TEMPORAL_MIRROR || DOWNLOADS),
    ],
    advice: "Install it (see docs.temporal.io/cli), set TEMPORAL_ADDRESS to a server that is running",
  };
}

// Both sources fill the same folder, so a cached copy is found whether or not micromamba is on the PATH.
const CACHED = { folder: "temporal-cli", executable: "temporal" };

function makers(base: string): ProgramSource {
  return {
    ...CACHED,
    description: `version ${VERSION} from its makers`,
    async install(folder, scratch) {
      const file = join(scratch, "temporal.tar.gz");
      const arch = process.arch === "x64" ? "amd64" : process.arch;
      await download(`${base}/cli/archive/v${VERSION}?platform=${process.platform}&arch=${arch}`, file);
      await mkdir(folder);
      await (await import("tar")).extract({ file, cwd: folder, strict: true, preserveOwner: false });
    },
  };
}
