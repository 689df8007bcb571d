import { test } from "node:test";

/**
 * For a slow variant of what another test covers. CI has no time for it, so it runs with `npm run test:all`, and when
 * its file is asked for by name.
 */
export const longTest = process.env.LONG_TESTS ? test : () => undefined;
