import { z } from "zod";
import { SignInWindow } from "../../src/browser/sign-in-window.js";
import { UsageError } from "../../src/loop/errors.js";
import { count } from "../../src/loop/text.js";
import { webUrl } from "../../src/session/options.js";
import { openStore } from "../../src/store/open-store.js";
import { checkProfileName, Profiles, type Login } from "../../src/store/profiles.js";
import { checked } from "../../src/tools/checked.js";
import { EXIT } from "../exit.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";
import { askInTerminal, hasTerminal } from "../prompt.js";
import { readStorageState } from "../../src/session/storage-state.js";

export default async function login(
  name: string,
  flags: { url?: string; import?: string; delete?: boolean },
): Promise<number> {
  checkProfileName(name);
  checked(z.object({ "--url": webUrl.optional() }), { "--url": flags.url }, "A flag");
  const profiles = new Profiles(await openStore(process.env));
  if (flags.delete) {
    if (!(await profiles.delete(name))) throw new UsageError(`There is no saved login "${name}".`);
    say(`Deleted the saved login "${name}". The site itself has not been signed out of.`);
    return EXIT.success;
  }
  const given = flags.import === undefined ? await byHand(flags.url) : await readStorageState(flags.import, say);
  if (!given) return EXIT.interrupted;
  const origins = Object.keys(given.local).length;
  if (given.cookies.length + origins === 0)
    throw new UsageError("Nothing was saved, since there is no cookie and no web storage to save.");
  await profiles.save(name, given);
  say(
    `Saved "${name}": ${count(given.cookies.length, "cookie")}, and the storage of ${count(origins, "site")}. Use it with --profile ${name}`,
  );
  return EXIT.success;
}

async function byHand(url: string | undefined): Promise<Login | undefined> {
  const [interrupted, over] = [interruption(), new AbortController()];
  const window = await SignInWindow.open(process.env);
  interrupted.addEventListener("abort", window.finish);
  if (hasTerminal()) {
    void askInTerminal("Sign in, then close the window or press Enter here. ", () => true, over.signal).then(
      (pressed) => pressed && window.finish(),
    );
  } else {
    say("Sign in, then close the window.");
  }
  const login = await window.signIn(url).finally(() => over.abort());
  return interrupted.aborted ? undefined : login;
}
