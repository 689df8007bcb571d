import type { Protocol } from "devtools-protocol";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import type { Login } from "../store/profiles.js";
import { checked } from "../system/checked.js";
import { readJsonFile } from "../system/json-file.js";
import { webUrl } from "./option-shapes.js";

const MAX_MEGABYTES = 20;

const cookieSchema = z.object({
  name: z.string().regex(/^[^\p{Cc};=]*$/u, "is not a cookie's name"),
  value: z
    .string()
    .max(4096)
    .regex(/^[^\p{Cc};]*$/u, "is not a cookie's value"),
  domain: z
    .string()
    .refine(
      (domain) => /^\.?[^\s/.]/.test(domain) && URL.canParse(`http://${domain.replace(/^\./, "")}`),
      "is not a domain",
    ),
  path: z.string().startsWith("/").default("/"),
  expires: z.number().default(-1),
  httpOnly: z.boolean().default(false),
  secure: z.boolean().default(false),
  sameSite: z.enum(["Strict", "Lax", "None"]).optional(),
  partitionKey: z.string().optional(),
});

const stateSchema = z.object({
  cookies: z.array(cookieSchema).max(5000),
  origins: z
    .array(
      z.object({
        origin: webUrl,
        localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
        indexedDB: z.array(z.unknown()).default([]),
      }),
    )
    .max(100)
    .default([]),
});

/** Reads what Playwright's `context.storageState()` writes. No error quotes the file, which holds credentials. */
export async function readStorageState(file: string, say: (text: string) => void): Promise<Login> {
  const { cookies, origins } = checked(stateSchema, await readJson(file), `The storage state in ${file}`);
  if (origins.some(({ indexedDB }) => indexedDB.length > 0))
    say("Its IndexedDB data is left out: a saved login has none.");
  const live = cookies.filter(({ expires }) => expires < 0 || expires * 1000 > Date.now());
  if (live.length < cookies.length) say(`Cookies that have expired are left out: ${cookies.length - live.length}.`);
  const stored = origins.filter(({ localStorage }) => localStorage.length > 0);
  return {
    cookies: live.map(({ partitionKey: topLevelSite, ...cookie }) => {
      const partition = topLevelSite && { partitionKey: { topLevelSite, hasCrossSiteAncestor: true } };
      return { ...cookie, ...partition, session: cookie.expires < 0 } as Protocol.Network.Cookie;
    }),
    local: Object.fromEntries(
      stored.map(({ origin, localStorage }) => [
        new URL(origin).origin,
        localStorage.map(({ name, value }) => [name, value]),
      ]),
    ),
  };
}

async function readJson(file: string): Promise<unknown> {
  try {
    return await readJsonFile(file, MAX_MEGABYTES);
  } catch (error) {
    throw new UsageError(
      `Cannot read a storage state from ${file}: ${error instanceof SyntaxError ? "it is not JSON" : messageOf(error)}.`,
    );
  }
}
