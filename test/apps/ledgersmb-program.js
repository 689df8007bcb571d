// LedgerSMB's files, unpacked from Debian's packages. Installing the package instead would start the machine's own
// PostgreSQL and leave a superuser in it.
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, ensurePackages, run } from "./debian.js";

export const VERSION = "1.6.33";
const RELEASE = "bookworm";

/** The names of the packages that Debian's LedgerSMB depends on. */
async function dependencies() {
  const { stdout } = await run("apt-cache", ["depends", "--important", "ledgersmb"], {
    env: { ...process.env, LC_ALL: "C" },
  }).catch(() => ({ stdout: "" }));
  return [...stdout.matchAll(/Depends: ([a-z]\S+)$/gm)].map(([, name]) => name);
}

/** Resolves with the folder that holds the program, once all that it needs is installed. */
export async function ensureLedgerSmb() {
  // Installing these also fetches apt's lists, which a new machine lacks and `dependencies` reads.
  await ensurePackages("LedgerSMB", ["postgresql", "starman", "xz-utils"]);
  await ensurePackages("LedgerSMB", await dependencies());
  return join(await cached(`ledgersmb-${VERSION}`, unpack), "program");
}

async function unpack(folder) {
  const [downloads, program] = [join(folder, "downloads"), join(folder, "program")];
  mkdirSync(join(downloads, "lists/partial"), { recursive: true });
  const inDownloads = (command, ...args) => run(command, args, { cwd: downloads });
  const downloaded = (ending) => readdirSync(downloads).find((name) => name.endsWith(ending));

  const mirror = await inDownloads("apt-get", "indextargets", "--format", "$(REPO_URI)", `Codename: ${RELEASE}`);
  if (!mirror.stdout) throw new Error(`LedgerSMB ${VERSION} comes from Debian ${RELEASE}, which apt does not list.`);
  const source = `[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror.stdout.split("\n")[0]}`;
  writeFileSync(join(downloads, "sources.list"), `deb-src ${source} ${RELEASE} main\n`);
  const ownLists = Object.entries({
    "Dir::Etc::SourceList": join(downloads, "sources.list"),
    "Dir::Etc::SourceParts": "-",
    "Dir::State::Lists": join(downloads, "lists"),
    "Dir::Cache": downloads,
  }).map(([name, value]) => `-o${name}=${value}`);
  await inDownloads("apt-get", ...ownLists, "update");
  await inDownloads("apt-get", ...ownLists, "source", "--download-only", "ledgersmb");
  await inDownloads("apt-get", "download", "ledgersmb");

  await inDownloads("dpkg-deb", "--extract", downloaded(".deb"), "binary");
  renameSync(join(downloads, "binary/usr/share/ledgersmb"), program);
  // The binary package lacks the folder that holds the screens for payables and receivables.
  const screens = ["--strip-components=1", "--no-same-owner", "ledgersmb/old/bin"];
  await inDownloads("tar", "--extract", "--file", downloaded(".orig.tar.xz"), "--directory", program, ...screens);
  for (const library of ["dojo", "dijit"]) {
    rmSync(join(program, "UI/js-src", library));
    symlinkSync(join("/usr/share/javascript", library), join(program, "UI/js-src", library));
  }
  rmSync(downloads, { recursive: true });
}
