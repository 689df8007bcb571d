// Turns the flags that need more than a parser into agent options.
import { UsageError } from "../src/base/errors.js";
import type { RemoteBrowserOptions } from "../src/browser/remote/choose-browser.js";
import type { SecretConfig } from "../src/rules/secret-sources.js";

/** What `--browser` and `--browser-session` name. An address that may hold a credential goes into the environment. */
export function browserFrom(
  given: string | undefined,
  sessionId: string | undefined,
): RemoteBrowserOptions | undefined {
  if (given === "browserbase" || given === "kernel") return { type: given, sessionId };
  if (sessionId !== undefined)
    throw new UsageError("--browser-session needs --browser browserbase or --browser kernel.");
  if (given === undefined || given === "local") return undefined;
  if (given === "cdp") return { type: "cdp" };
  const url = /^(ws|http)s?:/.test(given) ? URL.parse(given) : null;
  if (!url)
    throw new UsageError(
      "--browser takes local, browserbase, kernel, cdp, or the ws:// or http:// address of a browser.",
    );
  // The agent's settings are saved in the clear.
  const plain = url.href === url.origin + url.pathname && /^\/(devtools\/browser\/[\w-]+)?$/.test(url.pathname);
  if (!plain) process.env.PERDURE_CDP_URL = given;
  return { type: "cdp", ...(plain && { url: given }) };
}

/** What `--secret` and `--http-auth` name. No error quotes them, since a user may have given the value by mistake. */
export function secretsFrom(given: string[] = [], logins: string[] = []): Record<string, SecretConfig> | undefined {
  const secrets = new Map<string, SecretConfig>();
  const add = (name: string, host: string, httpUser = secrets.get(name)?.httpUser) =>
    secrets.set(name, { hosts: [...(secrets.get(name)?.hosts ?? []), host], httpUser });
  for (const text of given) {
    const [, name, host] = /^([a-z_]\w*)@(.+)$/i.exec(text) ?? [];
    if (!name || !host)
      throw new UsageError(
        "--secret takes NAME@HOST, as BANK_PASSWORD@bank.example. NAME is the variable that holds it.",
      );
    add(name, host);
  }
  for (const text of logins) {
    const [, user, name, host] = /^([^:]*):([a-z_]\w*)@([^@]+)$/i.exec(text) ?? [];
    if (!name || !host)
      throw new UsageError(
        "--http-auth takes USER:NAME@HOST, as ann:ERP_PASSWORD@erp.example. NAME is the variable that holds the password.",
      );
    add(name, host, user);
  }
  return secrets.size > 0 ? Object.fromEntries(secrets) : undefined;
}
