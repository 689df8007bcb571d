import { execFile } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { cacheOf } from "../../dist/src/system/program-cache.js";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { isRoot, makeServer } from "./server.js";

const run = promisify(execFile);

const PACKAGES = ["tryton-server", "tryton-sao", "tryton-modules-party"];
const DATABASE = "office";
const USER = "admin";
// The cached template holds its hash, so a new password needs a new name for the template.
const PASSWORD = "Quiet-harbour-42";

/**
 * A real Tryton on loopback, with its web client, the party module and no party. `bus` switches the long poll on.
 *
 * - `url` is the web client's address, with no closing slash. `database` is the first segment of its calls' paths.
 * - `rpc(method, ...params)` calls a method such as `model.party.party.read` as the user, and adds the context, under
 *   which searches find inactive records too. Bytes are a `Buffer` both ways. It rejects for an error of Tryton's.
 */
export async function startTryton(t, { bus = false } = {}) {
  const template = await ensureTemplate(await ensurePackages());
  const { folder, start } = makeServer(t, "Tryton");
  copyFileSync(template, databaseIn(folder));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...environmentFor(folder),
    TRYTOND_WEB__LISTEN: `127.0.0.1:${port}`,
    TRYTOND_WEB__ROOT: "/usr/share/tryton-sao/www",
    TRYTOND_BUS__ALLOW_SUBSCRIBE: String(bus),
  };
  await start("/usr/bin/trytond", ["--database", DATABASE], { env, readyUrl: url });
  const rpc = await signIn(`${url}/${DATABASE}/`);
  // The configuration wizard opens at sign-in for as long as one of these is open.
  const items = await rpc("model.ir.module.config_wizard.item.search", []);
  await rpc("model.ir.module.config_wizard.item.write", items, { state: "done" });
  return { url, database: DATABASE, user: USER, password: PASSWORD, rpc };
}

const databaseIn = (folder) => join(folder, `${DATABASE}.sqlite`);

function cacheFolder() {
  const folder = join(cacheOf(process.env), "tryton");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Nothing else is inherited, since the caller's PATH or PYTHONPATH may lead to a Python that is not Debian's. */
function environmentFor(folder) {
  return { PATH: "/usr/bin:/bin", HOME: folder, TMPDIR: folder, TZ: "UTC", TRYTOND_DATABASE__PATH: folder };
}

/** The packages' versions, or nothing if one of them is not installed. */
async function installedVersions() {
  const query = run("dpkg-query", ["--show", "--showformat=${db:Status-Status} ${Version}\n", ...PACKAGES]);
  const { stdout } = await query.catch(() => ({ stdout: "" }));
  const versions = [...stdout.matchAll(/^installed (\S+)$/gm)].map(([, version]) => version);
  return versions.length === PACKAGES.length ? versions : undefined;
}

async function ensurePackages() {
  const versions = await installedVersions();
  if (versions) return versions;
  const install = ["install", "-y", "-qq", "--no-install-recommends", ...PACKAGES];
  const advice = `It comes from Debian's packages. As root, run: apt-get ${install.join(" ")}`;
  if (!isRoot()) throw new Error(`Tryton is not installed. ${advice}`);
  console.error("Installing Tryton with apt-get");
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  // Two test files may find Tryton missing at once, and apt-get fails rather than wait for another.
  const lock = join(cacheFolder(), "apt.lock");
  try {
    for (const args of [["update", "-qq"], install]) await run("flock", [lock, "apt-get", ...args], { env });
  } catch (error) {
    throw new Error(`Tryton could not be installed: ${error.message.trim()}\n${advice}`);
  }
  return installedVersions();
}

/** An initialised database, which is slow to make. It appears in the cache whole or not at all. */
async function ensureTemplate(versions) {
  const template = join(cacheFolder(), `${versions.join("_")}.sqlite`);
  if (existsSync(template)) return template;
  console.error("Making Tryton's template database");
  const scratch = mkdtempSync(`${template}.partial-`);
  try {
    const env = { ...environmentFor(scratch), TRYTONPASSFILE: join(scratch, "password") };
    writeFileSync(env.TRYTONPASSFILE, PASSWORD);
    writeFileSync(databaseIn(scratch), "");
    const modules = ["--update", "party", "--activate-dependencies"];
    await run("/usr/bin/trytond-admin", ["--database", DATABASE, "--email", "admin@example.com", ...modules], { env });
    renameSync(databaseIn(scratch), template);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return template;
}

async function signIn(endpoint) {
  async function call(method, params, headers) {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ id: 1, method, params }, encodeBytes),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Tryton answered ${method} with ${response.status}: ${text}`);
    const { result, error } = JSON.parse(text, decodeBytes);
    if (error) throw new Error(`Tryton refused ${method}: ${JSON.stringify(error)}`);
    return result;
  }
  const [userId, session] = await call("common.db.login", [USER, { password: PASSWORD }]);
  const authorization = `Session ${btoa(`${USER}:${userId}:${session}`)}`;
  return (method, ...params) => call(method, [...params, { active_test: false }], { authorization });
}

/** A replacer is given what `toJSON` made of a `Buffer`, so the `Buffer` itself is taken from its holder. */
function encodeBytes(key, value) {
  return Buffer.isBuffer(this[key]) ? { __class__: "bytes", base64: this[key].toString("base64") } : value;
}

function decodeBytes(_, value) {
  return value?.__class__ === "bytes" ? Buffer.from(value.base64, "base64") : value;
}
