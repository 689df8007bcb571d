import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { cached, ensurePackages, run } from "./debian.js";
import { makeServer, withCleanUp } from "./server.js";
import { openBooks } from "./tryton-books.js";

const DATABASE = "office";
const USER = "admin";
const PASSWORD = "Quiet-harbour-42";
// Raise this when a template's contents change.
const TEMPLATE = 1;

/**
 * A real Tryton on loopback, with its web client, the party module and no party. `bus` switches the long poll on.
 * `invoicing` adds the modules that post and pay invoices, and the records of `openBooks`.
 *
 * - `url` is the web client's address, with no closing slash. `database` is the first segment of its calls' paths.
 * - `rpc(method, ...params)` calls a method such as `model.party.party.read` as the user, and adds the context, under
 *   which searches find inactive records too. Bytes are a `Buffer` both ways. It rejects for an error of Tryton's.
 * - `all(model, ...fields)` resolves with those fields of each of a model's records, oldest first.
 */
export async function startTryton(t, { bus = false, invoicing = false } = {}) {
  const module = invoicing ? "account_invoice" : "party";
  const packages = ["tryton-server", "tryton-sao", `tryton-modules-${module.replace("_", "-")}`];
  const versions = await ensurePackages("Tryton", packages);
  // Invoices can be posted only in the fiscal years that the template has.
  const year = new Date().getUTCFullYear();
  const name = ["tryton", module, ...versions, year, "template", TEMPLATE].join("-");
  const fill = invoicing ? (rpc) => openBooks(rpc, year) : undefined;
  const template = await cached(name, (folder) => makeTemplate(folder, module, fill));
  const { url, rpc } = await serve(t, template, bus);
  const all = (model, ...fields) => rpc(`model.${model}.search_read`, [], 0, null, [["id", "ASC"]], fields);
  return { url, database: DATABASE, user: USER, password: PASSWORD, rpc, all };
}

const databaseIn = (folder) => join(folder, `${DATABASE}.sqlite`);

/** Nothing else is inherited, since the caller's PATH or PYTHONPATH may lead to a Python that is not Debian's. */
function environmentFor(folder) {
  return { PATH: "/usr/bin:/bin", HOME: folder, TMPDIR: folder, TZ: "UTC", TRYTOND_DATABASE__PATH: folder };
}

/** Runs the server on a copy of the database in the folder `template`. */
async function serve(t, template, bus) {
  const { folder, start } = makeServer(t, "Tryton");
  copyFileSync(databaseIn(template), databaseIn(folder));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...environmentFor(folder),
    TRYTOND_WEB__LISTEN: `127.0.0.1:${port}`,
    TRYTOND_WEB__ROOT: "/usr/share/tryton-sao/www",
    TRYTOND_BUS__ALLOW_SUBSCRIBE: String(bus),
  };
  await start("/usr/bin/trytond", ["--database", DATABASE], { env, readyUrl: url });
  return { url, folder, rpc: await signIn(`${url}/${DATABASE}/`) };
}

async function makeTemplate(template, module, fill) {
  const env = { ...environmentFor(template), TRYTONPASSFILE: join(template, "password") };
  writeFileSync(env.TRYTONPASSFILE, PASSWORD);
  writeFileSync(databaseIn(template), "");
  const modules = ["--update", module, "--activate-dependencies"];
  await run("/usr/bin/trytond-admin", ["--database", DATABASE, "--email", "admin@example.com", ...modules], { env });
  await withCleanUp(async (t) => {
    const { folder, rpc } = await serve(t, template, false);
    // The configuration wizard opens at sign-in for as long as one of these is open.
    const items = await rpc("model.ir.module.config_wizard.item.search", []);
    await rpc("model.ir.module.config_wizard.item.write", items, { state: "done" });
    await fill?.(rpc);
    copyFileSync(databaseIn(folder), databaseIn(template));
  });
}

async function signIn(endpoint) {
  async function call(method, params, headers) {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ id: 1, method, params }, encode),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Tryton answered ${method} with ${response.status}: ${text}`);
    const { result, error } = JSON.parse(text, decode);
    if (error) throw new Error(`Tryton refused ${method}: ${JSON.stringify(error)}`);
    return result;
  }
  const [userId, session] = await call("common.db.login", [USER, { password: PASSWORD }]);
  const authorization = `Session ${btoa(`${USER}:${userId}:${session}`)}`;
  return async (method, ...params) => {
    const { company } = await call("model.res.user.get_preferences", [true, {}], { authorization });
    return call(method, [...params, { active_test: false, company }], { authorization });
  };
}

/** A replacer is given what `toJSON` made of a `Buffer`, so the `Buffer` itself is taken from its holder. */
function encode(key, value) {
  return Buffer.isBuffer(this[key]) ? { __class__: "bytes", base64: this[key].toString("base64") } : value;
}

function decode(_, value) {
  if (value?.__class__ === "Decimal") return Number(value.decimal);
  return value?.__class__ === "bytes" ? Buffer.from(value.base64, "base64") : value;
}
