import { readFileSync } from "node:fs";

/** The page's files, as the build bundled them, with their types. */
export const ASSETS = { "app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml" };

export function asset(name: keyof typeof ASSETS): string {
  return readFileSync(new URL(`built/${name}`, import.meta.url), "utf8");
}
