import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf, UsageError } from "../../base/errors.js";
import { oneLine } from "../../base/text.js";
import { condaInstall, ensureProgram, findExecutable, type Program } from "../../system/program-cache.js";
import { homesIn } from "./read.js";

/** The only system paths that a command sees, all read-only. */
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"];

async function bubblewrapProgram(env: NodeJS.ProcessEnv): Promise<Program> {
  const micromamba = await findExecutable(["micromamba"], env);
  const install = (folder: string) => condaInstall(micromamba, "bubblewrap", folder, env);
  return {
    name: "Bubblewrap, which confines the bash tool,",
    variable: "PERDURE_BWRAP_PATH",
    candidates: ["bwrap"],
    sources: [{ description: "conda-forge's bubblewrap", folder: "bubblewrap", executable: "bin/bwrap", install }],
    advice: "Install your system's bubblewrap package",
  };
}

const tested = new Set<string>();

/** A command prefix that lets a program write only in `folder`, with no network, keys or other processes. */
export async function sandboxFor(folder: string): Promise<[string, ...string[]]> {
  const { env } = process;
  const program = await ensureProgram(await bubblewrapProgram(env), env);
  const args = [
    ...["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
    ...SYSTEM.flatMap((path) => ["--ro-bind-try", path, path]),
    ...["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ...["--bind", folder, folder, "--chdir", folder],
    ...homesIn(folder).flatMap((home) => ["--tmpfs", home]),
    ...["--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin", "--setenv", "HOME", folder, "--setenv", "LANG", "C.UTF-8"],
  ];
  if (!tested.has(program)) {
    await promisify(execFile)(program, [...args, "true"], { env: {} }).catch((error: { stderr?: string }) => {
      throw new UsageError(
        `Commands cannot be confined on this machine, so none is run: ${oneLine(error.stderr || messageOf(error))}`,
      );
    });
    tested.add(program);
  }
  return [program, ...args];
}
