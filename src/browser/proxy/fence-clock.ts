/** Smaller differences between the two clocks are rounding and drift. */
const JUMP_MS = 250;

let skipped = 0;
let lastGap = Date.now() - performance.now();

/**
 * Monotonic milliseconds that include time for which the machine was suspended. Without that time, a worker that wakes
 * up could trust a lease that has long since passed to another worker.
 */
export function fenceClock(): number {
  const now = performance.now();
  const gap = Date.now() - now;
  if (gap - lastGap > JUMP_MS) skipped += gap - lastGap;
  lastGap = gap;
  return now + skipped;
}
