// Does whatever a fresh clone still lacks. It uses only Node's own modules until the packages are installed.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const SOURCES = ["cli", "console", "client", "worker", "temporal", "activities", "workflows", "src"];

const changedAt = (path) => statSync(resolve(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Output goes to stderr, so that stdout stays the command's own. */
function run(command, args, env = {}) {
  execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
}

export async function setUp() {
  try {
    installPackages();
    build();
    await installPrograms();
  } catch (error) {
    console.error(error.message);
    process.exit(2);
  }
}

function installPackages() {
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  console.error("Installing packages");
  run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}

function build() {
  const files = SOURCES.flatMap((folder) => {
    return readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file));
  });
  const built = changedAt("dist/workflows/workflows.bundle.js");
  if ([...files, "package-lock.json", "tsconfig.json"].every((file) => changedAt(file) <= built)) return;
  console.error("Building");
  run(process.execPath, ["scripts/build.js"]);
}

async function installPrograms() {
  const { env } = process;
  const { ensureProgram, findExecutable, findProgram } = await import("../dist/src/system/program-cache.js");
  const { chromiumProgram } = await import("../dist/src/browser/launch/chromium-program.js");
  const { temporalProgram } = await import("../dist/temporal/embedded/temporal-program.js");
  if (!(await findProgram(chromiumProgram(env), env))) {
    const has = (name) => findExecutable([name], env);
    await installSystemChromium(has);
  }
  await ensureProgram(chromiumProgram(env), env);
  if (!env.TEMPORAL_ADDRESS) await ensureProgram(await temporalProgram(env), env);
}

/** The tests run Chromium in a second language, which Debian ships apart. */
export function installChromiumLanguages() {
  const locales = "/usr/lib/chromium/locales";
  if (!changedAt(locales) || changedAt(`${locales}/de.pak`)) return;
  if (process.getuid?.() !== 0) return console.error("One test needs German in Chromium: install chromium-l10n.");
  run("apt-get", ["update", "-qq"]);
  run("apt-get", ["install", "-y", "-qq", "chromium-l10n"], { DEBIAN_FRONTEND: "noninteractive" });
}

const PACKAGE_MANAGERS = {
  "apt-get": [
    ["update", "-qq"],
    ["install", "-y", "-qq", "--no-install-recommends", "chromium", "fonts-liberation"],
  ],
  dnf: [["install", "-y", "chromium"]],
  apk: [["add", "chromium"]],
};

/** Only root may install packages without being asked for a password. For anyone else, a download follows. */
async function installSystemChromium(has) {
  // Ubuntu's package is a stub for a snap, which does not work in a container.
  const ubuntu = changedAt("/etc/os-release") && /^ID=ubuntu$/m.test(readFileSync("/etc/os-release", "utf8"));
  if (process.getuid?.() !== 0 || ubuntu) return;
  for (const [manager, commands] of Object.entries(PACKAGE_MANAGERS)) {
    if (!(await has(manager))) continue;
    console.error(`Installing Chromium with ${manager}`);
    try {
      for (const args of commands) run(manager, args, { DEBIAN_FRONTEND: "noninteractive" });
    } catch (error) {
      console.error(`${manager} could not install Chromium: ${error.message}`);
    }
    return;
  }
}
