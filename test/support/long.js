import { test } from "node:test";

const OPTIONS = { skip: { skip: "slow, so npm run test:slow runs it" }, only: { only: true } };

/**
 * For a test that is too slow for `npm test`, which lists it as left out. It runs with `npm run test:slow`, and when its
 * file is asked for by name. The docs' examples, the stored formats and one test of each promise are never slow.
 */
export function longTest(name, ...rest) {
  const [body, options] = rest.reverse();
  return test(name, { ...options, ...OPTIONS[process.env.SLOW_TESTS] }, body);
}
