import { count, printable } from "../../src/base/text.js";
import { UNKNOWN_SITE } from "../../src/loop/journal/endpoints.js";
import type { StoredSiteRule } from "../../src/store/site-rules.js";
import { commandFor, printJson, say, shellWord, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

const titleOf = ({ id, pattern }: StoredSiteRule) => `${id}  ${pattern ? shellWord(pattern) : "(unnamed)"}`;

export function list({ json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const rules = await client.sites.list();
    if (json) return printJson(rules);
    const sites = rules.map(({ origin }) => origin ?? UNKNOWN_SITE);
    for (const site of new Set(sites))
      console.log(`${count(sites.filter((each) => each === site).length, "rule").padEnd(10)}${site}`);
    say(rules.length > 0 ? `To see a site's rules: ${commandFor("site show HOST")}` : "There are no site rules yet.");
  });
}

export function show(host: string, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const rules = await client.sites.show(host);
    if (json) return printJson(rules);
    for (const rule of rules) {
      const { kind, covers, by, at, task } = rule;
      console.log(printable(`${titleOf(rule)}\n  ${kind === "saves_nothing" ? "Saves nothing" : "Covers"}: ${covers}`));
      if (at) console.log(printable(`  Made by ${by} on ${at.slice(0, 10)}, in answer to the task ${task}.`));
    }
  });
}

export function forget(host: string, rule: string | undefined, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const forgotten = await client.sites.forget(host, rule);
    if (json) return printJson(forgotten);
    say([`Forgot ${count(forgotten.length, "rule")}:`, ...forgotten.map(titleOf)].join("\n  "));
  });
}
