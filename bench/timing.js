export async function timed(work) {
  const began = performance.now();
  const value = await work();
  return { ms: performance.now() - began, value };
}

/** Of an odd number of values. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
