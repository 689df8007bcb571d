import { createRequire } from "node:module";
import { hasCode, UsageError } from "../base/errors.js";

/** @throws UsageError that says what to install, if an optional peer is missing */
export function requirePackages(feature: string, ...names: string[]): void {
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  throw new UsageError(
    `${feature} needs what is not installed. Run this where Perdure is: npm install ${missing.join(" ")}`,
  );
}

function isInstalled(name: string): boolean {
  try {
    return createRequire(import.meta.url).resolve(`${name}/package.json`) !== "";
  } catch (error) {
    // A package may be installed without exporting its package.json.
    return !hasCode(error, "MODULE_NOT_FOUND");
  }
}
