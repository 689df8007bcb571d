import { z } from "zod";
import { Logins, type SavedLogin } from "../../client/logins.js";
import { count } from "../../src/base/text.js";
import { webUrl } from "../../src/config/task-options.js";
import { openStore } from "../../src/store/open-store.js";
import { checkProfileName } from "../../src/store/profiles.js";
import { checked } from "../../src/system/checked.js";
import { EXIT } from "../exit.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";
import { askInTerminal, hasTerminal } from "../prompt.js";

export default async function login(
  name: string,
  flags: { url?: string; import?: string; delete?: boolean },
): Promise<number | void> {
  checkProfileName(name);
  checked(z.object({ "--url": webUrl.optional() }), { "--url": flags.url }, "A flag");
  const logins = new Logins(await openStore(process.env), process.env);
  if (flags.delete) {
    await logins.delete(name);
    return say(`Deleted the saved login "${name}". The site itself has not been signed out of.`);
  }
  const saved = await (flags.import === undefined
    ? byHand(logins, name, flags.url)
    : logins.import(name, flags.import, say));
  if (!saved) return EXIT.interrupted;
  say(
    `Saved "${name}": ${count(saved.cookies, "cookie")}, and the storage of ${count(saved.origins, "site")}. Use it with --profile ${name}`,
  );
}

async function byHand(logins: Logins, name: string, url: string | undefined): Promise<SavedLogin | undefined> {
  const [signal, over] = [interruption(), new AbortController()];
  const onOpen = (finish: () => void) => {
    if (!hasTerminal()) return say("Sign in, then close the window.");
    void askInTerminal("Sign in, then close the window or press Enter here. ", () => true, over.signal).then(
      (pressed) => pressed && finish(),
    );
  };
  try {
    return await logins.signIn(name, { url, onOpen, signal });
  } catch (error) {
    if (!signal.aborted) throw error;
    return undefined;
  } finally {
    over.abort();
  }
}
