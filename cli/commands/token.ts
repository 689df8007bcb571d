import { openStore } from "../../src/store/open-store.js";
import { signInLink, Tokens, type Role } from "../../src/store/tokens.js";
import { consoleUrlIn } from "../../worker/agent-config.js";
import { printJson, say, type JsonFlag } from "../output.js";
import { USUAL_PORT } from "../usual-port.js";

const open = async () => new Tokens(await openStore(process.env));

export async function create(name: string, { role, group }: { role: Role; group?: string[] }): Promise<void> {
  const given = consoleUrlIn(process.env);
  const address = given ?? `http://127.0.0.1:${USUAL_PORT}`;
  const token = await (await open()).create(name, role, { groups: group });
  say(`${name} has the role ${role}. The token is shown only now. It signs in by: ${signInLink(address, token)}`);
  if (!given) say("If the console is at another address, put that in the link, or set PERDURE_CONSOLE_URL.");
  console.log(token);
}

export async function list({ json }: JsonFlag): Promise<void> {
  const tokens = await (await open()).list();
  if (json) return printJson(tokens);
  if (tokens.length === 0) say("There are no tokens yet.");
  for (const { name, role, groups, createdAt } of tokens)
    console.log(`${role.padEnd(10)}${createdAt.slice(0, 10)}  ${name}${groups ? ` (${groups.join(", ")})` : ""}`);
}

export async function revoke(name: string): Promise<void> {
  await (await open()).revoke(name);
  say(`The token of ${name} is revoked, and whoever had signed in with it is signed out.`);
}
