import { createWriteStream } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { Entry, ZipFile } from "yauzl";
import { download, type Program, type ProgramSource } from "../../system/program-cache.js";

const DOWNLOADS = "https://storage.googleapis.com/chrome-for-testing-public";
const VERSIONS = "https://googlechromelabs.github.io/chrome-for-testing";

const MAC_EXECUTABLE = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";
const BUILDS: Record<string, [platform: string, executable: string]> = {
  "linux-x64": ["linux64", "chrome"],
  "darwin-x64": ["mac-x64", MAC_EXECUTABLE],
  "darwin-arm64": ["mac-arm64", MAC_EXECUTABLE],
};

export function chromiumProgram(env: NodeJS.ProcessEnv): Program {
  const build = BUILDS[`${process.platform}-${process.arch}`];
  return {
    name: "Chromium",
    variable: "PERDURE_CHROME_PATH",
    candidates: [
      "chromium",
      "google-chrome",
      "google-chrome-stable",
      "chromium-browser",
      ...(process.platform === "darwin"
        ? [
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            "/Applications/Chromium.app/Contents/MacOS/Chromium",
          ]
        : ["/opt/google/chrome/chrome"]),
    ],
    sources: build ? [chromeForTesting(...build, env.PERDURE_CHROME_MIRROR)] : [],
    advice: "Install Chromium or Google Chrome (on Debian: apt-get install chromium)",
  };
}

function chromeForTesting(platform: string, executable: string, mirror: string | undefined): ProgramSource {
  return {
    description: "Chrome for Testing",
    folder: `chrome-for-testing-${platform}`,
    executable: `chrome-${platform}/${executable}`,
    async install(folder, scratch) {
      await download(`${mirror || VERSIONS}/LATEST_RELEASE_STABLE`, join(scratch, "version"));
      const version = (await readFile(join(scratch, "version"), "utf8")).trim();
      if (!/^[\d.]+$/.test(version)) throw new Error("the list of releases gave no version number");
      await download(`${mirror || DOWNLOADS}/${version}/${platform}/chrome-${platform}.zip`, join(scratch, "zip"));
      await unzip(join(scratch, "zip"), folder);
    },
  };
}

/** Keeps modes and symbolic links, which the macOS bundle needs. yauzl refuses names that leave the folder. */
async function unzip(file: string, folder: string): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const zip = await promisify<string, { autoClose: boolean }, ZipFile>(yauzl.open)(file, { autoClose: false });
  try {
    const entries: Entry[] = [];
    await new Promise((resolve, reject) => {
      zip.on("entry", (entry: Entry) => entries.push(entry));
      zip.on("end", resolve).on("error", reject);
    });
    const links: [target: string, path: string][] = [];
    for (const entry of entries.filter(({ fileName }) => !fileName.endsWith("/"))) {
      const path = join(folder, entry.fileName);
      const mode = entry.externalFileAttributes >>> 16;
      const content = await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
      await mkdir(dirname(path), { recursive: true });
      if ((mode & 0o170000) === 0o120000) links.push([await text(content), path]);
      else await pipeline(content, createWriteStream(path, { mode: mode & 0o777 || 0o644 }));
    }
    // Links come last, so that no file is written through one.
    for (const [target, path] of links) await symlink(target, path);
  } finally {
    zip.close();
  }
}
