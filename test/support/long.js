import { test } from "node:test";

/**
 * For a test that CI has no time for. It runs with `npm run test:all`, and when its file is asked for by name. The
 * docs' examples, the stored formats and one test of each promise are never long.
 */
export const longTest = process.env.LONG_TESTS ? test : () => undefined;
