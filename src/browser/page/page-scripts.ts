import { readFileSync } from "node:fs";

const loaded = new Map<string, string>();

/** The source of one of the entry points in `in-page/`, as the build bundled it. */
export function pageScript(name: "index" | "watch" | "keep-downloads"): string {
  const source = loaded.get(name) ?? readFileSync(new URL(`../in-page/${name}.bundle.js`, import.meta.url), "utf8");
  loaded.set(name, source);
  return source;
}
