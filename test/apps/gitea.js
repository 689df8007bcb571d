import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensureProgram } from "../../dist/src/system/program-cache.js";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { condaProgram } from "../support/conda.js";
import { isRoot, makeServer } from "./server.js";

const run = promisify(execFile);

const USER = "clerk";
const PASSWORD = "Quiet-harbour-42";

export const GITEA = condaProgram("gitea");

const settings = (folder, port, rootUrl) => `
WORK_PATH = ${folder}
${isRoot() ? "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true" : ""}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${rootUrl}
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${join(folder, "gitea.db")}
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[service]
DISABLE_REGISTRATION = true
[openid]
ENABLE_OPENID_SIGNIN = false
[oauth2]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
[time]
DEFAULT_UI_LOCATION = UTC
[log]
LEVEL = Warn
`;

/**
 * A real Gitea on loopback, with one user, who is its administrator, and no repository.
 *
 * - `url` is where it listens, with no closing slash. `publicUrl` is the address in its links, for a proxy in front.
 * - `api(method, path, body)` calls `/api/v1` + `path` as the user, with JSON or a `FormData`. It resolves with the
 *   parsed answer, and rejects for a status other than 2xx.
 * - `attachment(uuid)` resolves with an attachment's bytes.
 */
export async function startGitea(t, { publicUrl } = {}) {
  const gitea = await ensureProgram(GITEA, process.env);
  const { folder, start } = makeServer(t, "Gitea");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, "app.ini");
  writeFileSync(config, settings(folder, port, publicUrl ?? url));
  const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, TZ: "UTC", GITEA_WORK_DIR: folder };
  await start(gitea, ["web", "--config", config], { env, readyUrl: `${url}/api/healthz` });
  const account = ["--username", USER, "--password", PASSWORD, "--email", `${USER}@example.com`, "--admin"];
  await run(gitea, ["admin", "user", "create", "--config", config, ...account, "--must-change-password=false"], {
    env,
  });

  async function send(method, path, body) {
    const json = body !== undefined && !(body instanceof FormData);
    const headers = { authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}` };
    if (json) headers["content-type"] = "application/json";
    const response = await fetch(url + path, { method, headers, body: json ? JSON.stringify(body) : body });
    const bytes = Buffer.from(await response.arrayBuffer());
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${bytes}`);
    return bytes;
  }

  return {
    url,
    user: USER,
    password: PASSWORD,
    async api(method, path, body) {
      const bytes = await send(method, `/api/v1${path}`, body);
      return bytes.length > 0 ? JSON.parse(bytes) : undefined;
    },
    attachment: (uuid) => send("GET", `/attachments/${uuid}`),
  };
}
