import type { ReceiptsPageOptions } from "../../client/sites.js";
import { count, printable } from "../../src/base/text.js";
import { UNKNOWN_SITE } from "../../src/loop/journal/endpoints.js";
import type { StoredSiteRule } from "../../src/store/site-rule-records.js";
import { commandFor, printJson, say, shellWord, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

const KINDS: Record<StoredSiteRule["kind"], string> = {
  saves_nothing: "Saves nothing",
  receipts: "Receipts page",
  varies: "Changes by itself",
  unreadable: "Covers",
};

function titleOf({ id, pattern, url }: StoredSiteRule): string {
  const name = pattern ?? url;
  return `${id}  ${name ? shellWord(name) : "(unnamed)"}`;
}

function printRule(rule: StoredSiteRule): void {
  const { kind, covers, by, at, task } = rule;
  console.log(printable(`${titleOf(rule)}\n  ${KINDS[kind]}: ${covers}`));
  const occasion = task ? `, in ${kind === "receipts" ? "" : "answer to "}the task ${task}` : "";
  if (at) console.log(printable(`  Made by ${by} on ${at.slice(0, 10)}${occasion}.`));
}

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
    rules.forEach(printRule);
  });
}

export function receipts(url: string, { json, control, origin, by }: ReceiptsPageOptions & JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const rule = await client.sites.addReceiptsPage(url, { control, origin, by });
    if (json) return printJson(rule);
    printRule(rule);
  });
}

export function forget(host: string, rule: string | undefined, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    const forgotten = await client.sites.forget(host, rule);
    if (json) return printJson(forgotten);
    say([`Forgot ${count(forgotten.length, "rule")}:`, ...forgotten.map(titleOf)].join("\n  "));
  });
}
