import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { cached, run } from "./debian.js";
import { ensureLedgerSmb, VERSION } from "./ledgersmb-program.js";
import { isRoot, makeServer, withCleanUp } from "./server.js";

const COMPANY = "office";
const USER = "clerk";
const PASSWORD = "Quiet-harbour-42";
export const VENDORS = ["Harbour Paper", "Ridgeline Freight", "Bluegate Facilities"];
// Raise this when the template's contents change.
const TEMPLATE = 1;

// Neither PostgreSQL nor LedgerSMB will run as root.
const NOBODY = 65534;
const account = isRoot() ? { uid: NOBODY, gid: NOBODY } : {};

const POSTGRES = "/usr/lib/postgresql";
const postgresVersion = () => Math.max(...readdirSync(POSTGRES).map(Number));
const postgresProgram = (name) => join(POSTGRES, String(postgresVersion()), "bin", name);

const settings = (folder) => `
[main]
auth = DB
log_level = ERROR
cookie_name = LedgerSMB
tempdir = ${folder}
[database]
host = ${folder}
sslmode = disable
[debug]
dojo_built = 0
`;

/**
 * A real LedgerSMB on loopback, with a PostgreSQL of its own. Its one company has the `VENDORS` and no transaction.
 *
 * - `url` is where it listens, with no closing slash. The sign-in page is `/login.pl`.
 * - `execute(statements)` runs SQL in the company's database, and `select(query)` resolves with a query's rows.
 * - `invoices()` resolves with the vendors' invoices, each `{ vendor, number, total, lines, files }`.
 */
export async function startLedgerSmb(t) {
  const program = await ensureLedgerSmb();
  const name = `ledgersmb-${VERSION}-postgresql-${postgresVersion()}-template-${TEMPLATE}`;
  const template = await cached(name, (folder) => makeTemplate(program, folder));
  const { url, execute } = await serve(t, program, join(template, "data"));
  const select = async (query) => JSON.parse(await execute(`select coalesce(json_agg(r), '[]') from (${query}) r`));
  const invoices = async () =>
    (await select(INVOICES)).map(({ files, ...invoice }) => ({
      ...invoice,
      files: files.map(({ name, hex }) => ({ name, data: Buffer.from(hex, "hex") })),
    }));
  return { url, company: COMPANY, user: USER, password: PASSWORD, execute, select, invoices };
}

const INVOICES = `
  select entity.name as vendor, invnumber as number, ap.amount as total,
    array(
      select json_build_object('amount', -amount, 'memo', memo) from acc_trans
      where trans_id = ap.id and amount < 0 order by entry_id
    ) as lines,
    array(
      select json_build_object('name', file_name, 'hex', encode(content, 'hex')) from file_transaction
      where ref_key = ap.id order by id
    ) as files
  from ap
    join entity_credit_account credit on credit.id = ap.entity_credit_account
    join entity on entity.id = credit.entity_id
  order by ap.id`;

/** Runs both servers on copies of `program` and of the cluster `data`, or on a new cluster. */
async function serve(t, program, data) {
  // Root's TMPDIR may be closed to the account that runs them.
  const { folder, start } = makeServer(t, "LedgerSMB", isRoot() ? "/tmp" : undefined);
  const env = { PATH: "/usr/bin:/bin", HOME: folder, TMPDIR: folder, TZ: "UTC", PGHOST: folder };
  const options = { ...account, env, cwd: folder };
  const cluster = join(folder, "data");
  await run("cp", ["--archive", program, ...(data ? [data] : []), folder]);
  writeFileSync(join(folder, "settings.conf"), settings(folder));
  if (isRoot()) await run("chown", ["--recursive", `${NOBODY}:${NOBODY}`, folder]);
  if (!data) {
    await run(postgresProgram("initdb"), ["--username=postgres", "--encoding=UTF8", "--no-sync", cluster], options);
    writeFileSync(join(cluster, "pg_hba.conf"), "local all postgres trust\nlocal all all scram-sha-256\n");
  }

  async function execute(statements, database = COMPANY) {
    const flags = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--username=postgres"];
    return (await run(postgresProgram("psql"), [...flags, "--command", statements, database], options)).stdout;
  }
  const isUp = () => run(postgresProgram("pg_isready"), [], options).catch(() => false);
  const stopDatabase = () => run(postgresProgram("pg_ctl"), ["stop", "--mode=fast", "--pgdata", cluster], options);
  // It listens only on a socket in the folder.
  const tuning = ["--listen_addresses=", `--unix_socket_directories=${folder}`, "--fsync=off", "--jit=off"];
  await start(postgresProgram("postgres"), ["-D", cluster, ...tuning], { ...options, isUp, shutDown: stopDatabase });

  const address = `127.0.0.1:${await freePort()}`;
  // Debian's build uses the module Template without loading it.
  const modules = ["-MTemplate", "-I", join(folder, "program"), "-I", "lib", "-I", "old/lib"];
  const serving = ["--listen", address, "--workers", "4", "--disable-keepalive", "--preload-app"];
  await start("/usr/bin/starman", [...modules, ...serving, "bin/ledgersmb-server.psgi"], {
    ...account,
    cwd: join(folder, "program"),
    env: { ...env, LSMB_CONFIG_FILE: join(folder, "settings.conf") },
    readyUrl: `http://${address}/login.pl`,
  });
  return { url: `http://${address}`, execute, cluster, stopDatabase };
}

/** Has LedgerSMB's own set-up pages make the company and its user, and leaves the cluster in `folder`. */
async function makeTemplate(program, folder) {
  await withCleanUp(async (t) => {
    const { url, execute, cluster, stopDatabase } = await serve(t, program);
    await execute(`create role installer superuser login password '${PASSWORD}'`, "postgres");
    const person = { first_name: "Robin", last_name: "Hale", employeenumber: 1, dob: "1990-05-05", ssn: 1 };
    const rights = { username: USER, password: PASSWORD, pls_import: 0, perms: 1 };
    for (const fields of [
      { action: "create_db" },
      { action: "select_coa", coa_lc: "us", chart: "General.sql" },
      { action: "load_templates", template_dir: "demo" },
      { action: "save_user", ...person, ...rights, country_id: 232, salutation_id: 1 },
    ]) {
      const response = await fetch(`${url}/setup.pl`, {
        method: "POST",
        headers: { authorization: `Basic ${btoa(`installer:${PASSWORD}`)}` },
        body: new URLSearchParams({ database: COMPANY, ...fields }),
      });
      const page = await response.text();
      if (!response.ok) throw new Error(`LedgerSMB answered ${fields.action} with ${response.status}: ${page}`);
    }
    await execute(OFFICE + VENDORS.map(addVendor).join(""));
    await stopDatabase();
    await run("cp", ["--archive", cluster, folder]);
  });
}

// A new user's password would last a day, and a second person would have to approve each invoice.
const OFFICE = `
  alter role ${USER} valid until 'infinity';
  update defaults set value = '0' where setting_key = 'separate_duties';`;

const addVendor = (name, index) => `
  with vendor as (
    insert into entity (name, entity_class, control_code, country_id) values ('${name}', 1, 'S${index}', 232) returning id
  ), named as (
    insert into company (entity_id, legal_name) select id, '${name}' from vendor
  )
  insert into entity_credit_account (entity_id, entity_class, meta_number, curr, terms, startdate, ar_ap_account_id)
    select vendor.id, 1, 'S${index}', 'USD', 30, '2000-01-01', account.id from vendor, account where accno = '2100';`;
